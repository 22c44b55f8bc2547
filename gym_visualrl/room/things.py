"""What the robot meets on the floor: goals, items, keys, landmarks and hazards, and where things can go."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.core.streams import below, uniform
from gym_visualrl.room.legend import FLOOR, GOAL, HAZARD, WALL, is_solid
from gym_visualrl.room.robot import CLEARANCE, ROUNDING, cells_along, enters_cell
from gym_visualrl.room.scene import OPEN, centre_of

GOAL_REACH = 0.25
"""Half the side of a goal's region. The paper's corner region is what its walls leave of this."""
TOUCH_REACH = 0.16
"""How near to any other thing the robot's path must come. It is less than a cell, and more than a thing."""
_TRIES = 1000


@subroutine
def put(thing: Record, marks: np.ndarray, mark: int, x: float, y: float) -> None:
    """Stand a thing of the legend's entry `mark` at (x, y)."""
    thing.x, thing.y, thing.present, thing.mark, thing.shape = x, y, True, mark, marks[mark].shape
    for channel in range(3):
        thing.colour[channel] = marks[mark].colour[channel]


@subroutine
def gap_to(thing: Record, marks: np.ndarray, x: float, y: float) -> float:
    """How far a point is from touching a thing. It is negative within the thing's reach."""
    if marks[thing.mark].kind == GOAL:
        return max(abs(x - thing.x), abs(y - thing.y)) - GOAL_REACH
    return math.sqrt((x - thing.x) ** 2 + (y - thing.y) ** 2) - TOUCH_REACH


@subroutine
def touches(thing: Record, marks: np.ndarray, x: float, y: float, dx: float, dy: float) -> bool:
    """Whether a move by (dx, dy) that ended at (x, y) touches a thing. In a goal, the move must end."""
    if marks[thing.mark].kind != GOAL and (dx or dy):
        back = min(max(((x - thing.x) * dx + (y - thing.y) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        x, y = x - back * dx, y - back * dy
    return gap_to(thing, marks, x, y) <= ROUNDING


@subroutine
def hazard_on(
    cells: np.ndarray, marks: np.ndarray, x: float, y: float, dx: float, dy: float, margin: float
) -> int:
    """The mark of a hazard that the path from (x, y) by (dx, dy) comes within `margin` of, or else FLOOR."""
    left, right = cells_along(x, dx, margin, cells.shape[0])
    bottom, top = cells_along(y, dy, margin, cells.shape[1])
    for column in range(left, right):
        for row in range(bottom, top):
            mark = cells[column, row]
            # Two hazards leave no line between them, so their edges count.
            if marks[mark].kind == HAZARD and enters_cell(column, row, margin + 2 * ROUNDING, x, y, dx, dy):
                return mark
    return FLOOR


@subroutine
def set_cell(
    scene: np.ndarray, cells: np.ndarray, marks: np.ndarray, column: int, row: int, mark: int
) -> None:
    """Give a cell a new mark, and its faces the picture of that mark."""
    cells[column, row] = mark
    for side in range(4):
        scene[column, row, side] = marks[mark].picture if is_solid(marks[mark].kind) else OPEN


@subroutine
def replace_cells(scene: np.ndarray, cells: np.ndarray, marks: np.ndarray, old: int, new: int) -> None:
    """Give the mark `new` to the cells whose marks are in the bits of `old`. The border stays a wall."""
    edge = 0 if marks[new].kind == WALL else 1
    for column in range(edge, cells.shape[0] - edge):
        for row in range(edge, cells.shape[1] - edge):
            if old >> cells[column, row] & 1:
                set_cell(scene, cells, marks, column, row, new)


@subroutine
def random_pose(slot: Record, junctions: np.ndarray) -> tuple[float, float, float]:
    """A pose drawn evenly over the squares round some junctions."""
    junction = below(slot, len(junctions))
    x = centre_of(junctions[junction, 0] - uniform(slot, 0.0, 1.0))
    y = centre_of(junctions[junction, 1] - uniform(slot, 0.0, 1.0))
    return x, y, uniform(slot, -math.pi, math.pi)


@subroutine
def is_on_plain_floor(cells: np.ndarray, x: float, y: float) -> bool:
    """Whether a point is half a cell from every wall, door and hazard."""
    left, right = cells_along(x, 0.0, CLEARANCE - ROUNDING, cells.shape[0])
    bottom, top = cells_along(y, 0.0, CLEARANCE - ROUNDING, cells.shape[1])
    for column in range(left, right):
        for row in range(bottom, top):
            if cells[column, row] != FLOOR:
                return False
    return True


@subroutine
def touches_nothing(things: np.ndarray, marks: np.ndarray, x: float, y: float, gap: float) -> bool:
    """Whether a point is more than `gap` from touching any thing."""
    for index in range(len(things)):
        if things[index].present and gap_to(things[index], marks, x, y) <= gap + ROUNDING:
            return False
    return True


@subroutine
def clear_pose(
    slot: Record,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    junctions: np.ndarray,
    gap: float,
    from_robot: float,
) -> tuple[float, float, float]:
    """A random pose on plain floor, `gap` from touching any thing and `from_robot` from the robot.

    Both distances shrink where the room is too crowded for them. Failing that, it is the robot's own pose.
    """
    for attempt in range(_TRIES if len(junctions) else 0):
        x, y, heading = random_pose(slot, junctions)
        share = min(1.0, 2.0 - 2.0 * attempt / _TRIES)
        far = (x - slot.pose[0]) ** 2 + (y - slot.pose[1]) ** 2 >= (share * from_robot) ** 2
        if far and is_on_plain_floor(cells, x, y) and touches_nothing(things, marks, x, y, share * gap):
            return x, y, heading
    return slot.pose[0], slot.pose[1], slot.pose[2]
