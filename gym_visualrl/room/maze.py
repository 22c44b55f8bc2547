"""Random mazes: square chambers of 2 × 2 cells, joined into a tree by a depth-first walk."""

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.core.streams import below, scramble
from gym_visualrl.room.scene import OPEN, OUTWARD, centre_of, hang_photos

PITCH = 3
"""Cells from one chamber to the next."""
TEST_SHARE = 4
"""One wall plan in this many belongs to the test split."""


def cells_across(size: int) -> int:
    return PITCH * size + 1


@kernel
def build_mazes(slots: np.ndarray, scenes: np.ndarray, indices: np.ndarray, photos: int, test: bool) -> None:
    for index in indices:
        _build(slots[index], scenes[index], photos, test)


@subroutine
def _build(slot: Record, scene: np.ndarray, photos: int, test: bool) -> None:
    """Draw walls, photos, start and goal. The goal is a dead end whose walls show photo number `photos`."""
    size = scene.shape[0] // PITCH
    doors = _plan(slot, size)
    while _belongs_to_test(doors) != test:
        doors = _plan(slot, size)
    scene.fill(0)
    for x in range(size):
        for y in range(size):
            east, north = doors[x, y] >> 1 & 1, doors[x, y] >> 3 & 1
            _clear(scene, PITCH * x + 1, PITCH * y + 1, 2 + east, 2)
            _clear(scene, PITCH * x + 1, PITCH * y + 3, 2, north)
    hang_photos(scene, photos, slot)

    x, y = below(slot, size), below(slot, size)
    while doors[x, y] & (doors[x, y] - 1):  # More than one door.
        x, y = below(slot, size), below(slot, size)
    _mark_walls(scene, PITCH * x + 1, PITCH * y + 1, photos)
    slot.goal[0], slot.goal[1] = centre_of(PITCH * x + 1.5), centre_of(PITCH * y + 1.5)
    x, y = divmod((x * size + y + 1 + below(slot, size * size - 1)) % (size * size), size)
    slot.pose[0], slot.pose[1] = centre_of(PITCH * x + 1.5), centre_of(PITCH * y + 1.5)
    slot.pose[2] = (below(slot, 4) - 1) * np.pi / 2


@subroutine
def _plan(slot: Record, size: int) -> np.ndarray:
    """For each chamber, a bit for each side that has a door."""
    doors = np.zeros((size, size), np.int64)
    path, choices = np.empty((size * size, 2), np.int64), np.empty(4, np.int64)
    path[0, 0], path[0, 1], depth = below(slot, size), below(slot, size), 0
    while depth >= 0:
        x, y, count = path[depth, 0], path[depth, 1], 0
        for side in range(4):
            next_x, next_y = x + OUTWARD[side][0], y + OUTWARD[side][1]
            if 0 <= next_x < size and 0 <= next_y < size and not doors[next_x, next_y]:
                choices[count] = side
                count += 1
        if count:
            side = choices[below(slot, count)]
            depth += 1
            path[depth, 0], path[depth, 1] = x + OUTWARD[side][0], y + OUTWARD[side][1]
            doors[x, y] |= 1 << side
            doors[path[depth, 0], path[depth, 1]] |= 1 << (side ^ 1)
        else:
            depth -= 1
    return doors


@subroutine
def _belongs_to_test(doors: np.ndarray) -> bool:
    """Decided by the walls alone, so that no plan is in both splits."""
    digest = np.uint64(0)
    for sides in doors.ravel():
        digest = scramble(digest + np.uint64(sides))
    return digest % np.uint64(TEST_SHARE) == 0


@subroutine
def _clear(scene: np.ndarray, column: int, row: int, columns: int, rows: int) -> None:
    for x in range(column, column + columns):
        for y in range(row, row + rows):
            for side in range(4):
                scene[x, y, side] = OPEN


@subroutine
def _mark_walls(scene: np.ndarray, column: int, row: int, photo: int) -> None:
    for x in range(column, column + 2):
        for y in range(row, row + 2):
            for side in range(4):
                if scene[x - OUTWARD[side][0], y - OUTWARD[side][1], side] != OPEN:
                    scene[x - OUTWARD[side][0], y - OUTWARD[side][1], side] = photo
