"""Square chambers of 2 × 2 cells on a lattice, and the passages that join them.

`doors` is int64, `(size, size)`: for each chamber, a bit for each side that has a passage.
"""

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.core.streams import below
from gym_visualrl.room.generators.base import fill
from gym_visualrl.room.legend import FLOOR, WALL
from gym_visualrl.room.scene import EAST, NORTH, OUTWARD


@subroutine
def join(doors: np.ndarray, x: int, y: int, side: int) -> None:
    """Open the passage on one side of a chamber."""
    doors[x, y] |= 1 << side
    doors[x + OUTWARD[side][0], y + OUTWARD[side][1]] |= 1 << (side ^ 1)


@subroutine
def is_dead_end(sides: int) -> bool:
    """Whether a chamber with these bits has exactly one passage."""
    return sides != 0 and sides & (sides - 1) == 0


@subroutine
def grow_tree(
    slot: Record, doors: np.ndarray, regions: np.ndarray, path: np.ndarray, x: int, y: int, region: int
) -> None:
    """From (x, y), join the chambers of region 0 into a tree by a depth-first walk, and label them.

    `path` is room to work in: int64, with a place for each chamber.
    """
    size, depth = len(doors), 0
    path[0], regions[x, y] = x * size + y, region
    while depth >= 0:
        x, y, choices, count = path[depth] // size, path[depth] % size, 0, 0
        for side in range(4):
            next_x, next_y = x + OUTWARD[side][0], y + OUTWARD[side][1]
            if 0 <= next_x < size and 0 <= next_y < size and not regions[next_x, next_y]:
                choices |= side << 2 * count
                count += 1
        if count:
            side = choices >> 2 * below(slot, count) & 3
            join(doors, x, y, side)
            x, y, depth = x + OUTWARD[side][0], y + OUTWARD[side][1], depth + 1
            path[depth], regions[x, y] = x * size + y, region
        else:
            depth -= 1


@subroutine
def carve(cells: np.ndarray, doors: np.ndarray, pitch: int) -> None:
    """Make all cells walls, but for the chambers that have passages, `pitch` cells apart, and those."""
    fill(cells, 0, 0, cells.shape[0], cells.shape[1], WALL)
    for x in range(len(doors)):
        for y in range(len(doors)):
            if doors[x, y]:
                fill(cells, pitch * x + 1, pitch * y + 1, pitch if doors[x, y] >> EAST & 1 else 2, 2, FLOOR)
                fill(cells, pitch * x + 1, pitch * y + 1, 2, pitch if doors[x, y] >> NORTH & 1 else 2, FLOOR)
