"""One step of a room: the robot drives, meets what is on its path, and the standard rules judge that."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine
from gym_visualrl.room.legend import FLOOR, GOAL, ITEM, KEY
from gym_visualrl.room.robot import SHARES, drive
from gym_visualrl.room.things import hazard_on, replace_cells, touches


@subroutine
def _step(
    slot: Record,
    scene: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    trail: np.ndarray,
    forward: float,
    left: float,
) -> None:
    slot.reward, slot.touched, slot.bumped, slot.active = 0.0, 0, False, not slot.terminated
    if slot.terminated:
        return
    x, y = slot.pose[0], slot.pose[1]
    drive(slot, scene, forward, left)
    slot.steps += 1
    record_position(slot, trail)
    dx, dy = slot.pose[0] - x, slot.pose[1] - y

    hazard = hazard_on(cells, marks, x, y, dx, dy, 0.0) if len(marks) > GOAL + 1 else FLOOR
    if hazard != FLOOR:
        slot.touched |= 1 << hazard
        slot.reward += marks[hazard].reward
        slot.terminated = True
    for index in range(len(things)):
        if things[index].present and touches(things[index], marks, slot.pose[0], slot.pose[1], dx, dy):
            _meet(slot, scene, cells, marks, things[index])
    if slot.bumped and not slot.terminated:
        slot.reward += slot.bump_reward
    slot.reward += slot.step_reward


@subroutine
def _meet(slot: Record, scene: np.ndarray, cells: np.ndarray, marks: np.ndarray, thing: Record) -> None:
    entry = marks[thing.mark]
    slot.touched |= 1 << thing.mark
    if entry.kind == ITEM or entry.kind == KEY:
        thing.present = False
        slot.reward += entry.reward
        if entry.opens:
            replace_cells(scene, cells, marks, entry.opens, FLOOR)
    elif entry.kind == GOAL and not slot.terminated:
        slot.terminated = True
        if slot.aim >> thing.mark & 1:
            slot.is_success = True
            slot.reward += entry.reward


@subroutine
def record_position(slot: Record, trail: np.ndarray) -> None:
    """Note where the robot is, in the ring that the map view draws."""
    trail[slot.steps & (len(trail) - 1)] = complex(slot.pose[0], slot.pose[1])


@subroutine
def _is_valid(actions: np.ndarray, index: int) -> bool:
    if actions.ndim == 1:
        return 0 <= actions[index] < len(SHARES)
    return math.isfinite(actions[index, 0]) and math.isfinite(actions[index, 1])


@subroutine
def _shares(actions: np.ndarray, index: int) -> tuple[float, float]:
    if actions.ndim == 1:
        return SHARES[actions[index]]
    return min(max(actions[index, 0], -1.0), 1.0), min(max(actions[index, 1], -1.0), 1.0)


@kernel_in_place
def step_all(
    slots: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    trails: np.ndarray,
    actions: np.ndarray,
    skip: np.ndarray,
) -> bool:
    """Step every slot but those in `skip` and return True, or, if any action is invalid, none and False.

    `actions` is int64, `(slots,)`, or float64, `(slots, 2)`.
    """
    for index in range(len(slots)):
        if not _is_valid(actions, index):
            return False
    for index in range(len(slots)):
        slot, room = slots[index], index if len(scenes) > 1 else 0
        if skip[index]:
            slot.reward, slot.touched, slot.active = 0.0, 0, False
        else:
            forward, left = _shares(actions, index)
            _step(slot, scenes[room], cells[room], things[index], marks, trails[index], forward, left)
    return True


@kernel_in_place
def step_first(
    slots: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    trails: np.ndarray,
    forward: float,
    left: float,
) -> tuple[float, bool, bool, bool]:
    """Step a batch of one, and return its reward, `terminated`, `is_success` and `bumped`."""
    slot = slots[0]
    _step(slot, scenes[0], cells[0], things[0], marks, trails[0], forward, left)
    return slot.reward, slot.terminated, slot.is_success, slot.bumped
