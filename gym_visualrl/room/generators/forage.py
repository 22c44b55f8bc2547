"""An arena with pillars, patches of lava, and good and bad items."""

import dataclasses

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine
from gym_visualrl.core.streams import below
from gym_visualrl.room.generators.base import Generator, Site, belongs_to_test, dress, fill, place_robot
from gym_visualrl.room.legend import FIRST_OWN_MARK, FLOOR, WALL
from gym_visualrl.room.things import clear_pose, put

SIDE = 16
"""Cells across, inside the border."""
PILLARS, PATCHES, ITEMS = 3, 2, 12
_GOOD, _BAD, _LAVA = range(FIRST_OWN_MARK, FIRST_OWN_MARK + 3)


@dataclasses.dataclass
class Forage(Generator):
    """Half of the items are good. Pillars and patches leave two cells of floor all round them."""

    own_legend = {  # noqa: RUF012
        "+": {"kind": "item", "colour": (0, 220, 40), "reward": 1},
        "-": {"kind": "item", "colour": (170, 0, 230), "reward": -1},
        "~": {"kind": "hazard"},
    }
    thing_count = ITEMS
    has_goal = False

    @property
    def shape(self) -> tuple[int, int]:
        return SIDE + 2, SIDE + 2

    def draw(self, site: Site, indices: np.ndarray) -> None:
        _draw(site.slots, site.cells, site.things, site.marks, site.junctions, indices, site.test)
        dress(site, indices)


@kernel_in_place
def _draw(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    junctions: np.ndarray,
    indices: np.ndarray,
    test: bool,
) -> None:
    for index in indices:
        slot, plan = slots[index], cells[index]
        while True:
            fill(plan, 0, 0, SIDE + 2, SIDE + 2, WALL)
            fill(plan, 1, 1, SIDE, SIDE, FLOOR)
            for k in range(PATCHES + PILLARS):
                _add_block(slot, plan, 2 if k < PATCHES else 1, _LAVA if k < PATCHES else WALL)
            if belongs_to_test(plan) == test:
                break
        for k in range(ITEMS + 1):  # The robot comes last, and keeps clear of the items.
            x, y, heading = clear_pose(slot, plan, things[index, :k], marks, junctions, 0.2, 0.0)
            if k < ITEMS:
                put(things[index, k], marks, _BAD if k % 2 else _GOOD, x, y)
        place_robot(slot, x, y, heading)


@subroutine
def _add_block(slot: Record, cells: np.ndarray, side: int, mark: int) -> None:
    """Four blocks rule out at most 122 of the 144 places for a pillar, so the search ends."""
    crowded = True
    while crowded:
        column, row, crowded = 3 + below(slot, SIDE - 3 - side), 3 + below(slot, SIDE - 3 - side), False
        for x in range(column - 2, column + side + 2):
            for y in range(row - 2, row + side + 2):
                crowded |= cells[x, y] != FLOOR
    fill(cells, column, row, side, side, mark)
