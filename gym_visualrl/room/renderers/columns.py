"""What the ray caster works out for each column of a frame, before it paints any pixel."""

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.room.config import MAX_SIDE
from gym_visualrl.room.renderers.atlas import column_start
from gym_visualrl.room.scene import CELL, DEPTH_UNIT

TEXELS_PER_PIXEL = 1.0
"""Each column uses the coarsest copy of its photo with more than this many texels to a pixel."""
_ONE = 1 << 16
"""1.0 in the fixed-point numbers that step down a texture."""

LENGTH = (MAX_SIDE + 80,)
"""Of the arrays in a work record. Multiples of 4,096 would all compete for the same cache lines."""
COLUMNS = np.dtype(
    [
        # From `rays.cast`. Lengths are in cells.
        ("photo", np.int32, LENGTH),
        ("side", np.int32, LENGTH),  # of its cell, on which that photo hangs
        ("depth", np.float32, LENGTH),
        ("u", np.float32, LENGTH),  # the place across the photo, from 0 to 1
        ("du", np.float32, LENGTH),  # the column's width on the photo
        # From `choose_texels`.
        ("start", np.int32, LENGTH),  # of its texels in the atlas
        ("limit", np.int32, LENGTH),  # how many there are
        ("slope", np.int32, LENGTH),  # how many go by in half a pixel
        ("reach", np.float32, LENGTH),  # the pixels from the horizon to the wall's edge
        ("rows", np.int32, LENGTH),  # that the wall wholly covers, in each half of the frame
    ]
)
"""One record of arrays, whose fixed places let the compiler see that they do not overlap."""


@subroutine
def level_above(texels: np.float32, finest: int) -> int:
    """The least level whose `2**level` exceeds `texels`, read off the float's exponent."""
    return min(max((np.float32(texels).view(np.int32) >> 23) - 126, 0), finest)  # type: ignore[return-value]


@subroutine
def choose_texels(columns: Record, atlas: np.ndarray, width: int, height: int, tan_up: float) -> None:
    """Pick each column's filter levels."""
    size, page = atlas.shape[1] // 2, atlas.shape[1] * atlas.shape[2]
    finest = level_above(np.float32(size // 2), 30)
    focal, odd = np.float32(height / 4 / tan_up), np.float32(height % 2 / 2)
    for x in range(width):
        reach = columns.reach[x] = focal / columns.depth[x]
        columns.rows[x] = min(np.int32(reach + odd), (height + 1) // 2)
        across = 1 << level_above(np.float32(TEXELS_PER_PIXEL) / columns.du[x], finest)
        column = across + min(max(int(np.int32(columns.u[x] * np.float32(np.int32(across)))), 0), across - 1)
        level = level_above(np.float32(TEXELS_PER_PIXEL) * reach, finest - 1)
        columns.start[x] = columns.photo[x] * page + column_start(size, level, column)
        limit = columns.limit[x] = np.int32(1 << level)
        columns.slope[x] = np.int32(np.float32(_ONE / 2) * np.float32(limit) / max(reach, np.float32(0.01)))


@subroutine
def depth_level(metres: float) -> np.int32:
    """The value of the depth channel."""
    return np.int32(min(metres * (1 / DEPTH_UNIT) + 0.5, 255.0))


@subroutine
def write_depth(columns: Record, tan_up: float, frame: np.ndarray) -> None:
    """Fill the fourth channel of `frame`, which is `(height, width, 4)`, for walls, floor and ceiling."""
    height = len(frame)
    for y in range(height):
        to_plane = height / 4 / tan_up / abs(y + 0.5 - height / 2)  # Floor or ceiling, in cells.
        for x in range(frame.shape[1]):
            frame[y, x, 3] = depth_level(min(columns.depth[x], to_plane) * CELL)
