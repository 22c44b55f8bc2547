"""Random mazes: a tree of chambers, with the goal in a dead end whose walls show green rings."""

import dataclasses

import numpy as np

from gym_visualrl.core import checks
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
        grids = np.empty((2, self.maze_size, self.maze_size), np.int64)
        lists = np.empty((3, self.maze_size**2), np.int64)
        _draw(
            site.slots, site.cells, site.things, site.marks, indices, site.test, self.max_route, grids, lists
        )
        dress(site, indices)
        _mark_goals(site.scenes, site.things, indices, site.photo_count + self._signs_before)


@kernel_in_place
def _draw(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    indices: np.ndarray,
    test: bool,
    max_route: int,
    grids: np.ndarray,
    lists: np.ndarray,
) -> None:
    doors, regions, size = grids[0], grids[1], grids.shape[1]
    for index in indices:
        slot = slots[index]
        while True:
            fill(doors, 0, 0, size, size, 0)
            fill(regions, 0, 0, size, size, 0)
            grow_tree(slot, doors, regions, lists[0], below(slot, size), below(slot, size), 1)
            carve(cells[index], doors, PITCH)
            if belongs_to_test(cells[index]) == test:
                break
        x, y = below(slot, size), below(slot, size)
        while not is_dead_end(doors[x, y]):
            x, y = below(slot, size), below(slot, size)
        put(things[index, 0], marks, GOAL, centre_of(PITCH * x + 1.5), centre_of(PITCH * y + 1.5))
        x, y = _other_chamber(slot, doors, lists, x, y, max_route)
        place_robot(slot, centre_of(PITCH * x + 1.5), centre_of(PITCH * y + 1.5), random_quarter(slot))


@subroutine
def _other_chamber(
    slot: Record, doors: np.ndarray, lists: np.ndarray, x: int, y: int, max_route: int
) -> tuple[int, int]:
    """Draw one of the chambers within `max_route` passages of (x, y). It uses `doors` up."""
    xs, ys, routes = lists[0], lists[1], lists[2]
    xs[0], ys[0], routes[0], count, done = x, y, 0, 1, 0
    while done < count and routes[done] < max_route:
        x, y = xs[done], ys[done]
        for side in range(4):
            if doors[x, y] >> side & 1:
                next_x, next_y = x + OUTWARD[side][0], y + OUTWARD[side][1]
                doors[next_x, next_y] &= ~(1 << (side ^ 1))
                xs[count], ys[count], routes[count] = next_x, next_y, routes[done] + 1
                count += 1
        done += 1
    chosen = 1 + below(slot, count - 1)
    return xs[chosen], ys[chosen]


@kernel_in_place
def _mark_goals(scenes: np.ndarray, things: np.ndarray, indices: np.ndarray, picture: int) -> None:
    for index in indices:
        scene, goal = scenes[index], things[index, 0]
        for x in range(cell_of(goal.x - CELL / 2), cell_of(goal.x + CELL / 2) + 1):
            for y in range(cell_of(goal.y - CELL / 2), cell_of(goal.y + CELL / 2) + 1):
                for side in range(4):
                    if scene[x - OUTWARD[side][0], y - OUTWARD[side][1], side] != OPEN:
                        scene[x - OUTWARD[side][0], y - OUTWARD[side][1], side] = picture
