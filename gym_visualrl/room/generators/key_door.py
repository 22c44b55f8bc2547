"""Two to four rooms. A wall with a door parts the robot and the key from the goal."""

import dataclasses

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine
from gym_visualrl.core.streams import below
from gym_visualrl.room.generators.base import (
    Generator,
    Site,
    belongs_to_test,
    dress,
    fill,
    place_robot,
    random_quarter,
)
from gym_visualrl.room.legend import FIRST_OWN_MARK, FLOOR, GOAL, WALL
from gym_visualrl.room.scene import CELL, centre_of
from gym_visualrl.room.things import is_on_plain_floor, put, touches_nothing

SIDE = 10
"""Cells across, inside the border."""
_COLOURS = {"r": "red", "y": "yellow", "b": (30, 90, 255)}


@dataclasses.dataclass
class KeyDoor(Generator):
    """Each episode has a key and a door of one of three colours."""

    own_legend = {  # noqa: RUF012
        **{key: {"kind": "key", "colour": colour} for key, colour in _COLOURS.items()},
        **{key.upper(): {"kind": "door", "colour": colour} for key, colour in _COLOURS.items()},
        "G": {"kind": "goal", "colour": "lime"},
    }
    thing_count = 2

    @property
    def shape(self) -> tuple[int, int]:
        return SIDE + 2, SIDE + 2

    def draw(self, site: Site, indices: np.ndarray) -> None:
        _draw(site.slots, site.cells, site.things, site.marks, indices, site.test, len(_COLOURS))
        dress(site, indices)


@kernel_in_place
def _draw(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    indices: np.ndarray,
    test: bool,
    colours: int,
) -> None:
    for index in indices:
        slot, plan, key = slots[index], cells[index], FIRST_OWN_MARK + below(slots[index], colours)
        while True:
            divider = _draw_walls(slot, plan, key + colours)
            if belongs_to_test(plan) == test:
                break
        axis, high = below(slot, 2), below(slot, 2) == 1
        if axis:
            _transpose(plan)
        things[index, 0].present = things[index, 1].present = False
        for k in range(3):  # The goal on one side, and then the key and the robot on the other.
            while True:
                x, y = (1 + below(slot, SIDE - 1)) * CELL, (1 + below(slot, SIDE - 1)) * CELL
                on_its_side = ((y if axis else x) > centre_of(divider)) == (high if k else not high)
                if (
                    on_its_side
                    and is_on_plain_floor(plan, x, y)
                    and touches_nothing(things[index], marks, x, y, 0.1)
                ):
                    break
            if k < 2:
                put(things[index, k], marks, key if k else GOAL, x, y)
        place_robot(slot, x, y, random_quarter(slot))


@subroutine
def _draw_walls(slot: Record, cells: np.ndarray, door: int) -> int:
    """Draw a wall from south to north with the door in it, and return its column."""
    fill(cells, 0, 0, SIDE + 2, SIDE + 2, WALL)
    fill(cells, 1, 1, SIDE, SIDE, FLOOR)
    divider, door_row = 4 + below(slot, SIDE - 6), 1 + below(slot, SIDE - 1)
    fill(cells, divider, 1, 1, SIDE, WALL)
    fill(cells, divider, door_row, 1, 2, door)
    for first, width in ((1, divider - 1), (divider + 1, SIDE - divider)):
        row = 4 + below(slot, SIDE - 6)  # A wall across this side, with an open doorway.
        if below(slot, 4) and not door_row <= row <= door_row + 1:
            fill(cells, first, row, width, 1, WALL)
            fill(cells, first + below(slot, width - 1), row, 2, 1, FLOOR)
    return divider


@subroutine
def _transpose(cells: np.ndarray) -> None:
    for x in range(len(cells)):
        for y in range(x):
            cells[x, y], cells[y, x] = cells[y, x], cells[x, y]
