"""How the room's robot moves, bumps and arrives. Metres and radians."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.core.simulation import EPISODE_FIELDS
from gym_visualrl.core.streams import below, normal, uniform
from gym_visualrl.room.scene import CELL, OPEN, cell_of, centre_of

FORWARD, LEFT, RIGHT = range(3)
STRIDE = 0.1
TURN = math.pi / 4
CLEARANCE = 0.1
"""The width of the no-entry zone round every wall."""
GOAL_REACH = 0.25
"""Half the side of the goal region. The paper's corner region is what its walls leave of this."""
GOAL_REWARD, BUMP_REWARD = 1.0, -0.01
START_HEADING = -math.pi / 2

_ROUNDING = 1e-9
"""The edge of a zone is free and the edge of the goal counts, whichever way a sum was rounded."""

SLOT = np.dtype(
    [
        *EPISODE_FIELDS,
        ("bumped", np.bool_),
        ("gaussian", np.bool_),
        ("pose", np.float64, (3,)),
        ("goal", np.float64, (3,)),  # the region's centre, and the heading of the goal picture
        ("stride_bias", np.float64),
        ("turn_bias", np.float64),
        ("stop", np.float64),  # set by fine control: the next action's exact scale; else 0
        ("action_noise", np.float64),
        ("action_bias", np.float64),
        ("heading_drift", np.float64),
    ],
    align=True,
)


@kernel
def begin(slots: np.ndarray, indices: np.ndarray, start: np.ndarray, goal: np.ndarray) -> None:
    for index in indices:
        slot = slots[index]
        slot.steps, slot.reward, slot.stop = 0, 0.0, 0.0
        slot.terminated, slot.is_success, slot.bumped = False, False, False
        for axis in range(3):
            slot.pose[axis], slot.goal[axis] = start[axis], goal[axis]
        if slot.action_bias:
            slot.stride_bias = uniform(slot, -slot.action_bias, slot.action_bias)
            slot.turn_bias = uniform(slot, -slot.action_bias, slot.action_bias)


@kernel
def scatter(slots: np.ndarray, indices: np.ndarray, junctions: np.ndarray, start: bool, goal: bool) -> None:
    """Draw starts, goals or both, evenly over the reachable floor and with the start outside the goal."""
    for index in indices:
        slot = slots[index]
        for _ in range(1000):  # A tiny room may lie wholly inside its goal.
            if goal:
                _anywhere(slot, junctions, slot.goal)
            if start:
                _anywhere(slot, junctions, slot.pose)
            if not in_goal(slot.goal, slot.pose[0], slot.pose[1]):
                break


@subroutine
def _anywhere(slot: Record, junctions: np.ndarray, pose: np.ndarray) -> None:
    junction = below(slot, len(junctions))
    for axis in range(2):
        pose[axis] = centre_of(junctions[junction, axis] - uniform(slot, 0.0, 1.0))
    pose[2] = uniform(slot, -math.pi, math.pi)


@subroutine
def in_goal(goal: np.ndarray, x: float, y: float) -> bool:
    return max(abs(x - goal[0]), abs(y - goal[1])) <= GOAL_REACH + _ROUNDING


@subroutine
def _times_inside(start: float, change: float, cell: int) -> tuple[float, float]:
    """When, as shares of a move along one axis, the robot enters and leaves a cell's zone."""
    reach, offset = CELL / 2 + CLEARANCE - _ROUNDING, centre_of(cell) - start
    if change == 0.0:
        return (0.0, 1.0) if abs(offset) < reach else (1.0, 0.0)
    first, second = (offset - reach) / change, (offset + reach) / change
    return min(first, second), max(first, second)


@subroutine
def enters_zone(scene: np.ndarray, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether the straight path from (x, y) by (dx, dy) has a point inside a no-entry zone."""
    last_column = min(cell_of(max(x, x + dx) + CLEARANCE), scene.shape[0] - 1)
    last_row = min(cell_of(max(y, y + dy) + CLEARANCE), scene.shape[1] - 1)
    for column in range(max(cell_of(min(x, x + dx) - CLEARANCE), 0), last_column + 1):
        for row in range(max(cell_of(min(y, y + dy) - CLEARANCE), 0), last_row + 1):
            if scene[column, row, 0] != OPEN:
                enter_x, leave_x = _times_inside(x, dx, column)
                enter_y, leave_y = _times_inside(y, dy, row)
                if max(enter_x, enter_y, 0.0) < min(leave_x, leave_y, 1.0):
                    return True
    return False


@subroutine
def wrapped(heading: float) -> float:
    """The same heading in (-π, π]."""
    return heading - math.tau * math.ceil(heading / math.tau - 0.5)


@subroutine
def move(
    scene: np.ndarray, x: float, y: float, heading: float, action: int, scale: float, drift: float
) -> tuple[float, float, float, bool]:
    """The pose after an action of `scale` times its nominal length, and whether it was cancelled."""
    if action != FORWARD:
        return x, y, wrapped(heading + scale * (TURN if action == LEFT else -TURN)), False
    course = heading + drift / 2
    dx, dy = STRIDE * scale * math.cos(course), STRIDE * scale * math.sin(course)
    if enters_zone(scene, x, y, dx, dy):
        return x, y, heading, True
    return x + dx, y + dy, wrapped(heading + drift), False


@subroutine
def bias_of(slot: Record, action: int) -> float:
    return 1.0 + (slot.stride_bias if action == FORWARD else slot.turn_bias)


@subroutine
def advance_slot(slot: Record, scene: np.ndarray, action: int) -> None:
    noise = normal(slot) if slot.gaussian else uniform(slot, -1.0, 1.0)
    scale = bias_of(slot, action) * min(max(1.0 + slot.action_noise * noise, 0.0), 2.0)
    if slot.stop:
        scale, slot.stop = slot.stop, 0.0
    drift = slot.heading_drift * normal(slot) if slot.heading_drift else 0.0
    x, y, heading, slot.bumped = move(scene, slot.pose[0], slot.pose[1], slot.pose[2], action, scale, drift)
    slot.pose[0], slot.pose[1], slot.pose[2] = x, y, heading
    slot.steps += 1
    slot.terminated = slot.is_success = in_goal(slot.goal, x, y)
    slot.reward = GOAL_REWARD if slot.is_success else BUMP_REWARD if slot.bumped else 0.0


@kernel
def advance(
    slots: np.ndarray, scenes: np.ndarray, trails: np.ndarray, actions: np.ndarray, skip: np.ndarray
) -> bool:
    """Step every slot and return True, or, if any action is out of range, step none and return False."""
    for action in actions:
        if not FORWARD <= action <= RIGHT:
            return False
    for index in range(len(slots)):
        if not skip[index]:
            slot = slots[index]
            advance_slot(slot, scenes[index % len(scenes)], actions[index])
            trails[index, slot.steps & (trails.shape[1] - 1)] = complex(slot.pose[0], slot.pose[1])
    return True
