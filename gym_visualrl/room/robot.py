"""How the room's robot moves and bumps. Metres and radians.

Every action is a pair of shares, from -1 to 1: of a stride forward, and of a turn to the left.
"""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.core.streams import normal, uniform
from gym_visualrl.room.scene import CELL, OPEN, cell_of, centre_of

FORWARD, LEFT, RIGHT = range(3)
SHARES = ((1.0, 0.0), (0.0, 1.0), (0.0, -1.0))
"""What the three discrete actions stand for."""
STRIDE = 0.1
TURN = math.pi / 4
"""The paper's stride and turn."""
CLEARANCE = 0.1
"""The width of the no-entry zone round every wall."""
MAX_HEADING = 1e6
"""Past this, a heading that a user gives has too few digits left once it is wrapped."""
ROUNDING = 1e-9
"""The edge of a zone is free and the edge of the goal counts, whichever way a sum was rounded."""


@subroutine
def _times_inside(start: float, change: float, cell: int, margin: float) -> tuple[float, float]:
    """When, as shares of a move along one axis, the robot enters and leaves a cell with its margin."""
    reach, offset = CELL / 2 + margin - ROUNDING, centre_of(cell) - start
    if change == 0.0:
        return (0.0, 1.0) if abs(offset) < reach else (1.0, 0.0)
    first, second = (offset - reach) / change, (offset + reach) / change
    return min(first, second), max(first, second)


@subroutine
def enters_cell(column: int, row: int, margin: float, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether the straight path from (x, y) by (dx, dy) has a point inside a cell or its margin."""
    enter_x, leave_x = _times_inside(x, dx, column, margin)
    enter_y, leave_y = _times_inside(y, dy, row, margin)
    return max(enter_x, enter_y, 0.0) < min(leave_x, leave_y, 1.0)


@subroutine
def cells_along(start: float, change: float, margin: float, count: int) -> tuple[int, int]:
    """The range of the `count` columns or rows that a move comes within `margin` of."""
    low, high = min(start, start + change) - margin, max(start, start + change) + margin
    return max(cell_of(low), 0), min(cell_of(high) + 1, count)


@subroutine
def enters_zone(scene: np.ndarray, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether the straight path from (x, y) by (dx, dy) has a point inside a no-entry zone."""
    left, right = cells_along(x, dx, CLEARANCE, scene.shape[0])
    bottom, top = cells_along(y, dy, CLEARANCE, scene.shape[1])
    for column in range(left, right):
        for row in range(bottom, top):
            if scene[column, row, 0] != OPEN and enters_cell(column, row, CLEARANCE, x, y, dx, dy):
                return True
    return False


@subroutine
def is_free(scene: np.ndarray, x: float, y: float) -> bool:
    """Whether the robot may stand at a point, which may be anything."""
    inside = 0 < x < (scene.shape[0] - 2) * CELL and 0 < y < (scene.shape[1] - 2) * CELL
    return inside and not enters_zone(scene, x, y, 0.0, 0.0)


@subroutine
def wrapped(heading: float) -> float:
    """The same heading in (-π, π]."""
    return heading - math.tau * math.ceil(heading / math.tau - 0.5)


@subroutine
def move(
    scene: np.ndarray, x: float, y: float, heading: float, length: float, turn: float, drift: float
) -> tuple[float, float, float, bool]:
    """The pose after a move, and whether it bumped. A bump cancels the length and the drift."""
    if length == 0.0:
        return x, y, wrapped(heading + turn + drift), False
    course = heading + (turn + drift) / 2
    dx, dy = length * math.cos(course), length * math.sin(course)
    if enters_zone(scene, x, y, dx, dy):
        return x, y, wrapped(heading + turn), True
    return x + dx, y + dy, wrapped(heading + turn + drift), False


@subroutine
def _noise_factor(slot: Record) -> float:
    noise = normal(slot) if slot.gaussian else uniform(slot, -1.0, 1.0)
    return min(max(1.0 + slot.action_noise * noise, 0.0), 2.0)


@subroutine
def drive(slot: Record, scene: np.ndarray, forward: float, left: float) -> None:
    """Carry out one action with its noise, and set `pose` and `bumped`."""
    factor = _noise_factor(slot)
    stride_scale = (1.0 + slot.stride_bias) * factor
    turn_scale = (1.0 + slot.turn_bias) * (_noise_factor(slot) if forward and left else factor)
    if slot.stop:
        stride_scale, turn_scale, slot.stop = slot.stop, slot.stop, 0.0
    drift = slot.heading_drift * normal(slot) * abs(forward) if slot.heading_drift else 0.0
    length, turn = slot.stride * stride_scale * forward, slot.turn_angle * turn_scale * left
    x, y, heading, slot.bumped = move(scene, slot.pose[0], slot.pose[1], slot.pose[2], length, turn, drift)
    slot.pose[0], slot.pose[1], slot.pose[2] = x, y, heading
