"""Where the robot fits. No-entry zones and hazards are whole squares of half a cell, so this is exact.

Square (i, j) is a quarter of cell (i // 2, j // 2). A gap of one cell, or a point where two zones meet, has
no free square. Only a robot with no noise at all could pass it, so it counts as closed.
"""

import numpy as np

from gym_visualrl.room.scene import CELL

__all__ = ["SQUARE", "free_squares", "reached_squares"]

SQUARE = CELL / 2
"""A square's side, in metres."""


def free_squares(solid: np.ndarray, hazards: np.ndarray) -> np.ndarray:
    """bool, `(2 * columns, 2 * rows)`, from the cells that are solid and those that are hazards."""
    blocked = np.ones((2 * solid.shape[0], 2 * solid.shape[1]), bool)
    at_junctions = solid[1:, 1:] | solid[:-1, 1:] | solid[1:, :-1] | solid[:-1, :-1]
    blocked[1:-1, 1:-1] = at_junctions.repeat(2, axis=0).repeat(2, axis=1)
    return ~(blocked | hazards.repeat(2, axis=0).repeat(2, axis=1))


def reached_squares(free: np.ndarray, cell: tuple[int, int]) -> np.ndarray:
    """The free squares that the robot can reach from the middle of a cell."""
    unvisited = free.tolist()
    frontier = [(2 * cell[0] + right, 2 * cell[1] + up) for right in (0, 1) for up in (0, 1)]
    while frontier:
        x, y = frontier.pop()
        if unvisited[x][y]:
            unvisited[x][y] = False
            frontier += [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
    return free & ~np.array(unvisited)
