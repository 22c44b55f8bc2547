"""An empty pool with an invisible platform, after Morris's water maze."""

import dataclasses

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place
from gym_visualrl.core.streams import uniform
from gym_visualrl.room.generators.base import Generator, Site, dress, fill, place_robot
from gym_visualrl.room.legend import FLOOR, GOAL, WALL
from gym_visualrl.room.scene import CELL, EAST, NORTH, SOUTH, WEST
from gym_visualrl.room.things import clear_pose, put

SIDE = 14
"""Cells across, inside the border. In a smaller pool, searching is hardly slower than remembering."""
START_GAP = 0.4
"""How far from the platform's edge the robot starts, at least."""
_FROM_WALLS = 0.45
"""To the platform's middle, so that following the walls does not find it."""


@dataclasses.dataclass
class WaterMaze(Generator):
    """The walls are always the same, so only the photos tell the splits apart."""

    thing_count = 1

    @property
    def shape(self) -> tuple[int, int]:
        return SIDE + 2, SIDE + 2

    def draw(self, site: Site, indices: np.ndarray) -> None:
        _draw(site.slots, site.cells, site.things, site.marks, site.junctions, indices)
        dress(site, indices)
        _widen_landmarks(site.scenes, indices)


@kernel_in_place
def _draw(
    slots: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    junctions: np.ndarray,
    indices: np.ndarray,
) -> None:
    for index in indices:
        slot, far = slots[index], SIDE * CELL - _FROM_WALLS
        fill(cells[index], 0, 0, SIDE + 2, SIDE + 2, WALL)
        fill(cells[index], 1, 1, SIDE, SIDE, FLOOR)
        put(things[index, 0], marks, GOAL, uniform(slot, _FROM_WALLS, far), uniform(slot, _FROM_WALLS, far))
        x, y, heading = clear_pose(slot, cells[index], things[index], marks, junctions, START_GAP, 0.0)
        place_robot(slot, x, y, heading)


@kernel_in_place
def _widen_landmarks(scenes: np.ndarray, indices: np.ndarray) -> None:
    """Repeat one photo along each half of a wall. A single one would be a speck from across the pool."""
    for index in indices:
        scene = scenes[index]
        for along in range(1, SIDE + 1):
            model = 2 if along <= SIDE // 2 else SIDE - 1
            scene[0, along, EAST], scene[-1, along, WEST] = scene[0, model, EAST], scene[-1, model, WEST]
            scene[along, 0, NORTH], scene[along, -1, SOUTH] = scene[model, 0, NORTH], scene[model, -1, SOUTH]
