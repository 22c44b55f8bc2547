"""Random mazes: a tree of chambers, with the goal in a dead end whose walls show green rings."""

import dataclasses

import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.compiled import Record, kernel, kernel_in_place, subroutine
from gym_visualrl.core.streams import below
from gym_visualrl.room.generators.base import (
    Generator,
    Site,
    belongs_to_test,
    dress,
    place_robot,
    random_quarter,
)
from gym_visualrl.room.generators.lattice import carve, grow_tree, is_dead_end
from gym_visualrl.room.legend import GOAL, Legend
from gym_visualrl.room.maps import MAX_CELLS
from gym_visualrl.room.scene import CELL, OPEN, OUTWARD, cell_of, centre_of
from gym_visualrl.room.signs import Sign
from gym_visualrl.room.things import put

PITCH = 3
"""Cells from one chamber to the next."""


@dataclasses.dataclass
class Maze(Generator):
    """`maze_size` chambers a side. The way from the start to the goal has at most `max_route` passages."""

    maze_size: int = 4
    max_route: int = 60

    signs = (Sign("rings", (0, 230, 60), (235, 255, 120)),)  # Unlike anything in a photograph.
    thing_count = 1

    def __post_init__(self) -> None:
        checks.whole_number("maze_size", self.maze_size, 3, (MAX_CELLS - 1) // PITCH)
        checks.whole_number("max_route", self.max_route, 1, MAX_CELLS**2)

    def prepare(self, legend: Legend, has_rules: bool) -> None:
        self._signs_before = len(legend.signs)

    @property
    def shape(self) -> tuple[int, int]:
        return PITCH * self.maze_size + 1, PITCH * self.maze_size + 1

    def draw(self, site: Site, indices: np.ndarray) -> None:
        _draw(site.slots, site.cells, site.things, site.marks, indices, site.test, self.max_route)
        dress(site, indices)
        _mark_goals(site.scenes, site.things, indices, site.photo_count + self._signs_before)


@kernel
def _draw(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    indices: np.ndarray,
    test: bool,
    max_route: int,
) -> None:
    size = cells.shape[1] // PITCH
    for index in indices:
        slot = slots[index]
        while True:
            doors, regions = np.zeros((size, size), np.int64), np.zeros((size, size), np.int64)
            grow_tree(slot, doors, regions, below(slot, size), below(slot, size), 1)
            carve(cells[index], doors, PITCH)
            if belongs_to_test(cells[index]) == test:
                break
        x, y = below(slot, size), below(slot, size)
        while not is_dead_end(doors[x, y]):
            x, y = below(slot, size), below(slot, size)
        put(things[index, 0], marks, GOAL, centre_of(PITCH * x + 1.5), centre_of(PITCH * y + 1.5))
        x, y = _other_chamber(slot, doors, x, y, max_route)
        place_robot(slot, centre_of(PITCH * x + 1.5), centre_of(PITCH * y + 1.5), random_quarter(slot))


@subroutine
def _other_chamber(slot: Record, doors: np.ndarray, x: int, y: int, max_route: int) -> tuple[int, int]:
    """Draw one of the chambers within `max_route` passages of (x, y). It uses `doors` up."""
    found = np.empty((doors.size, 3), np.int64)  # Each chamber, and the passages that lead to it.
    found[0, 0], found[0, 1], found[0, 2], count, done = x, y, 0, 1, 0
    while done < count and found[done, 2] < max_route:
        x, y = found[done, 0], found[done, 1]
        for side in range(4):
            if doors[x, y] >> side & 1:
                next_x, next_y = x + OUTWARD[side][0], y + OUTWARD[side][1]
                doors[next_x, next_y] &= ~(1 << (side ^ 1))
                found[count, 0], found[count, 1], found[count, 2] = next_x, next_y, found[done, 2] + 1
                count += 1
        done += 1
    chosen = 1 + below(slot, count - 1)
    return found[chosen, 0], found[chosen, 1]


@kernel_in_place
def _mark_goals(scenes: np.ndarray, things: np.ndarray, indices: np.ndarray, picture: int) -> None:
    for index in indices:
        scene, goal = scenes[index], things[index, 0]
        for x in range(cell_of(goal.x - CELL / 2), cell_of(goal.x + CELL / 2) + 1):
            for y in range(cell_of(goal.y - CELL / 2), cell_of(goal.y + CELL / 2) + 1):
                for side in range(4):
                    if scene[x - OUTWARD[side][0], y - OUTWARD[side][1], side] != OPEN:
                        scene[x - OUTWARD[side][0], y - OUTWARD[side][1], side] = picture
