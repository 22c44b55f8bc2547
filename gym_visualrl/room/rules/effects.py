"""The kernels behind `Rooms`. Each works on the slots that are both in `where` and active."""

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place, subroutine
from gym_visualrl.core.streams import uniform
from gym_visualrl.room.legend import is_solid, is_thing
from gym_visualrl.room.robot import MAX_HEADING, is_free, wrapped
from gym_visualrl.room.things import clear_pose, replace_cells

DONE, NOT_A_CELL, WALL_ON_FLOOR = range(3)
_BETWEEN_THINGS, _FROM_ROBOT = 0.1, 0.6


@kernel_in_place
def count(things: np.ndarray, bits: np.ndarray, counts: np.ndarray) -> None:
    """Add to `counts` the standing things whose marks are in `bits`, in every slot."""
    for index in range(len(things)):
        for k in range(things.shape[1]):
            counts[index] += things[index, k].present and bits[index] >> things[index, k].mark & 1 == 1


@kernel_in_place
def draw_uniform(slots: np.ndarray, where: np.ndarray, values: np.ndarray) -> None:
    """Write a number in [0, 1) from each slot's stream into `values`."""
    for index in range(len(slots)):
        if where[index] and slots[index].active:
            values[index] = uniform(slots[index], 0.0, 1.0)


@kernel_in_place
def set_aims(slots: np.ndarray, where: np.ndarray, bits: np.ndarray) -> None:
    """Set each slot's `aim`."""
    for index in range(len(slots)):
        if where[index] and slots[index].active:
            slots[index].aim = bits[index]


@kernel_in_place
def set_borders(
    slots: np.ndarray, borders: np.ndarray, marks: np.ndarray, where: np.ndarray, chosen: np.ndarray
) -> None:
    """A chosen mark of -1 takes the border away."""
    for index in range(len(slots)):
        if where[index] and slots[index].active:
            for channel in range(3):
                borders[index, channel] = marks[max(chosen[index], 0)].colour[channel]
            borders[index, 3] = chosen[index] >= 0


@subroutine
def _problem_with(marks: np.ndarray, old: int, new: int) -> int:
    for mark in range(len(marks)):
        kind = marks[mark].kind
        if mark == new or old >> mark & 1:
            if is_thing(kind):
                return NOT_A_CELL
            if not is_solid(kind) and is_solid(marks[new].kind):
                return WALL_ON_FLOOR
    return DONE


@kernel_in_place
def replace(
    slots: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    marks: np.ndarray,
    where: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
) -> int:
    """Return `DONE`, or the first problem."""
    for index in range(len(slots)):
        if where[index] and slots[index].active:
            problem = _problem_with(marks, old[index], new[index])
            if problem != DONE:
                return problem
            replace_cells(scenes[index], cells[index], marks, old[index], new[index])
    return DONE


@kernel_in_place
def respawn(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    junctions: np.ndarray,
    where: np.ndarray,
    bits: np.ndarray,
) -> None:
    """Stand the vanished things whose marks are in `bits` at random clear places."""
    for index in range(len(slots)):
        for k in range(things.shape[1] if where[index] and slots[index].active else 0):
            thing = things[index, k]
            if not thing.present and bits[index] >> thing.mark & 1:
                thing.x, thing.y, _ = clear_pose(
                    slots[index], cells[index], things[index], marks, junctions, _BETWEEN_THINGS, _FROM_ROBOT
                )
                thing.present = True


@kernel_in_place
def move_robots(slots: np.ndarray, scenes: np.ndarray, where: np.ndarray, poses: np.ndarray) -> int:
    """Return -1, or the first slot whose pose is not free. `poses` has one row, or one for each slot."""
    for index in range(len(slots)):
        slot, pose = slots[index], poses[index % len(poses)]
        if where[index] and slot.active:
            if not (is_free(scenes[index], pose[0], pose[1]) and abs(pose[2]) <= MAX_HEADING):
                return index
            slot.pose[0], slot.pose[1], slot.pose[2] = pose[0], pose[1], wrapped(pose[2])
    return -1


@kernel_in_place
def scatter(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    junctions: np.ndarray,
    where: np.ndarray,
    gap: float,
) -> None:
    """Put each robot at a random pose, `gap` from touching anything."""
    for index in range(len(slots)):
        slot = slots[index]
        if where[index] and slot.active:
            x, y, heading = clear_pose(slot, cells[index], things[index], marks, junctions, gap, 0.0)
            slot.pose[0], slot.pose[1], slot.pose[2] = x, y, heading
