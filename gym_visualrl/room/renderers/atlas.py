"""The ray caster's textures: every photo, pre-filtered at every pair of width and height (a rip-map).

The camera is at half the walls' height, so a frame's upper and lower halves mirror each other. A texel
is therefore stored with its mirror image, as one uint64 of two RGBX pixels, and one load colours two
pixels. Each photo has a page, which holds one block of columns for each height:

- in the block of level `k`, a column has `2**k` texels from the horizon to the wall's edge, and then one of
  ceiling and floor;
- in each block, the copy that is `n` texels wide starts at column `n`.

The texels that one wall needs thus lie side by side in memory.
"""

import functools

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place, subroutine
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.surfaces import shade_wall
from gym_visualrl.room.scene import CEILING_COLOUR, FLOOR_COLOUR

BACKGROUND = np.array([*CEILING_COLOUR, 0, *FLOOR_COLOUR, 0], np.uint8).view(np.uint64)[0]


@subroutine
def column_start(size: int, level: int, column: int) -> int:
    """Where a column starts on the page of a photo of `size` pixels."""
    return ((1 << level) - 1 + level) * 2 * size + column * ((1 << level) + 1)


@functools.lru_cache(maxsize=4)
def atlas_of(photos: PhotoSet, shaded: bool) -> np.ndarray:
    """uint64, `(photos, 2 * size, size + padding)`: the photos' pages, in the plain or the shaded style."""
    pixels, size = photos.pixels(), photos.size
    finest = size.bit_length() - 2
    atlas = np.empty((len(pixels), 2 * size, size + finest), np.uint64)
    for photo, page in zip(pixels, atlas, strict=True):
        _fill(shade_wall(photo) if shaded else photo, page.ravel(), finest)
    return atlas


@kernel_in_place
def _fill(photo: np.ndarray, page: np.ndarray, finest: int) -> None:
    size = len(photo)
    for level in range(finest, -1, -1):
        count = 1 << level
        for x in range(size, 2 * size):
            start, finer = column_start(size, level, x), column_start(size, level + 1, x)
            for k in range(count):
                if level == finest:
                    page[start + k] = _pair(photo[count - 1 - k, x - size], photo[count + k, x - size])
                else:
                    page[start + k] = _mean(page[finer + 2 * k], page[finer + 2 * k + 1], level & 1)
            page[start + count] = BACKGROUND
        for across in range(finest, -1, -1):
            for x in range(1 << across, 2 << across):
                column = page[column_start(size, level, x) :]
                one, other = (
                    page[column_start(size, level, 2 * x) :],
                    page[column_start(size, level, 2 * x + 1) :],
                )
                for k in range(count + 1):
                    column[k] = _mean(one[k], other[k], across & 1)


@subroutine
def _pair(upper: np.ndarray, lower: np.ndarray) -> np.uint64:
    texel = np.int64(0)
    for channel in range(3):
        texel |= (np.int64(upper[channel]) | np.int64(lower[channel]) << 32) << 8 * channel
    return np.uint64(texel)


@subroutine
def _mean(a: np.uint64, b: np.uint64, round_up: int) -> np.uint64:
    """The mean of each of eight bytes. Levels round up and down in turn, so that none drifts brighter."""
    half_difference = (a ^ b) >> np.uint64(1) & np.uint64(0x7F7F7F7F7F7F7F7F)
    return (a | b) - half_difference if round_up else (a & b) + half_difference
