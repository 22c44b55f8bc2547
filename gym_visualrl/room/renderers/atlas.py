"""The ray caster's textures: every photo, pre-filtered at every pair of width and height (a rip-map).

The camera is at half the walls' height, so a frame's upper and lower halves mirror each other. A texel
is therefore stored with its mirror image, as one uint64 of two RGBX pixels, and one load colours two
pixels. The atlas is `(photos, 2 * size, size + padding)`:

- the copy that is `n` texels wide starts at column `n`;
- the copy with `n` texels from the horizon to the wall's edge starts at row `first_row(n)`, and is
  followed by one texel of ceiling and floor.
"""

import functools

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place, subroutine
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.surfaces import shade_wall
from gym_visualrl.room.scene import CEILING_COLOUR, FLOOR_COLOUR

BACKGROUND = np.array([*CEILING_COLOUR, 0, *FLOOR_COLOUR, 0], np.uint8).view(np.uint64)[0]


@subroutine
def first_row(level: int) -> int:
    """Where the copy with `2**level` texels starts: after the smaller ones and their backgrounds."""
    return (1 << level) - 1 + level


@functools.lru_cache(maxsize=4)
def atlas_of(photos: PhotoSet, shaded: bool) -> np.ndarray:
    """The atlas of these photos, as they are or as the shaded style hangs them."""
    pixels, size = photos.pixels(), photos.size
    finest = size.bit_length() - 2
    atlas = np.empty((len(pixels), 2 * size, size + finest), np.uint64)
    for photo, page in zip(pixels, atlas, strict=True):
        _fill(shade_wall(photo) if shaded else photo, page, finest)
    return atlas


@kernel_in_place
def _fill(photo: np.ndarray, page: np.ndarray, finest: int) -> None:
    size = len(photo)
    for x in range(size):
        column, first = page[size + x], first_row(finest)
        for k in range(size // 2):
            texel = np.int64(0)
            for channel in range(3):
                upper, lower = photo[size // 2 - 1 - k, x, channel], photo[size // 2 + k, x, channel]
                texel |= (np.int64(upper) | np.int64(lower) << 32) << 8 * channel
            column[first + k] = texel
        column[first + size // 2] = BACKGROUND
        for level in range(finest - 1, -1, -1):
            fine, first = first, first_row(level)
            for k in range(1 << level):
                column[first + k] = _mean(column[fine + 2 * k], column[fine + 2 * k + 1], level & 1)
            column[first + (1 << level)] = BACKGROUND
    for level in range(finest, -1, -1):
        for x in range(1 << level, 2 << level):
            for k in range(page.shape[1]):
                page[x, k] = _mean(page[2 * x, k], page[2 * x + 1, k], level & 1)


@subroutine
def _mean(a: np.uint64, b: np.uint64, round_up: int) -> np.uint64:
    """The mean of each of eight bytes. Levels round up and down in turn, so that none drifts brighter."""
    half_difference = (a ^ b) >> np.uint64(1) & np.uint64(0x7F7F7F7F7F7F7F7F)
    return (a | b) - half_difference if round_up else (a & b) + half_difference
