"""A T: a start between two cue walls, a corridor to the north, and a goal at the end of each arm."""

import dataclasses
import math

import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.compiled import kernel_in_place
from gym_visualrl.room.generators.base import Generator, Site, dress, fill, place_robot
from gym_visualrl.room.legend import FIRST_OWN_MARK, FLOOR, WALL
from gym_visualrl.room.scene import CELL
from gym_visualrl.room.things import put

ARM = 3
"""The length of each arm, in cells."""
MIDDLE = (ARM + 1) * CELL
"""The x of the corridor's middle line."""
CORRIDOR_START = 2 * CELL
"""The y at which the start ends."""
_CUE, _LEFT_GOAL, _RIGHT_GOAL = range(FIRST_OWN_MARK, FIRST_OWN_MARK + 3)


@dataclasses.dataclass
class TMaze(Generator):
    """`corridor` cells lie between the start and the arms. The rules choose the arm and show the cue."""

    corridor: int = 10

    own_legend = {  # noqa: RUF012
        "?": {"kind": "wall", "colour": "grey"},
        "L": {"kind": "goal", "colour": "lime"},
        "R": {"kind": "goal", "colour": "lime"},
        "l": {"kind": "wall", "colour": "red", "pattern": "rings"},
        "r": {"kind": "wall", "colour": "blue", "pattern": "stripes"},
    }
    thing_count = 2

    def __post_init__(self) -> None:
        checks.whole_number("corridor", self.corridor, 1, 120)

    @property
    def shape(self) -> tuple[int, int]:
        return 2 * ARM + 4, self.corridor + 6

    def draw(self, site: Site, indices: np.ndarray) -> None:
        _draw(site.slots, site.cells, site.things, site.marks, indices)
        dress(site, indices)


@kernel_in_place
def _draw(
    slots: np.ndarray, cells: np.ndarray, things: np.ndarray, marks: np.ndarray, indices: np.ndarray
) -> None:
    _, columns, rows = cells.shape
    for index in indices:
        fill(cells[index], 0, 0, columns, rows, WALL)
        fill(cells[index], ARM, 0, 4, 5, _CUE)
        fill(cells[index], ARM + 1, 1, 2, rows - 2, FLOOR)
        fill(cells[index], 1, rows - 3, columns - 2, 2, FLOOR)
        put(things[index, 0], marks, _LEFT_GOAL, CELL / 2, (rows - 3) * CELL)
        put(things[index, 1], marks, _RIGHT_GOAL, 2 * MIDDLE - CELL / 2, (rows - 3) * CELL)
        place_robot(slots[index], MIDDLE, CELL / 2, math.pi / 2)
