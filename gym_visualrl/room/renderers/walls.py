"""Painting walls, a pair of rows at a time: the one `row` above the horizon and its mirror image."""

from typing import Any

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.room.renderers.columns import LENGTH
from gym_visualrl.room.renderers.pixels import mix, prefetch, put_pair, spill_pair

WALLS = np.dtype(
    [
        ("texel", np.int32, LENGTH),  # that the column shows in the present row
        ("dimming", np.uint64, LENGTH),  # `QUARTERS` or 0, in the shaded style
        ("fetched", np.int64, (8,)),  # first: the bytes on each side of the horizon that were asked for
    ]
)
"""Fields of the work record, beside those of `COLUMNS`."""
QUARTERS = np.uint64(0x3F3F3F3F3F3F3F3F)
"""After a shift by two, this keeps a quarter of each byte: what a wall loses by being `DIMMED`."""

_STRETCH = 16
_LINE = 64
"""Of the processor's cache, in bytes."""


@subroutine
def walls_in_row(work: Record, row: int, left: int, right: int) -> tuple[int, int]:
    """Narrow a span of columns to the first and the last whose wall covers `row`."""
    while left < right and work.rows[left] <= row:
        left += 1
    while left < right and work.rows[right - 1] <= row:
        right -= 1
    return left, right


@subroutine
def paint_walls(
    work: Record, atlas: np.ndarray, row: int, left: int, right: int, shaded: bool, frame: np.ndarray
) -> None:
    """Paint a span of columns. Those whose wall has ended get the plain style's floor and ceiling."""
    height, width, channels = frame.shape
    upper, lower = frame[(height - 1) // 2 - row], frame[height // 2 + row]
    half_pixels = np.uint32(2 * row + 1 - height % 2)
    for x in range(np.uint32(left), np.uint32(right)):
        down = np.int32(np.uint32(np.uint32(work.slope[x]) * half_pixels) >> np.uint32(16))
        work.texel[x] = work.start[x] + min(down, work.limit[x])

    # Large frames wait for memory, in an order that the processor cannot foresee. So between stretches of
    # pixels we ask for the next texels of every fourth column, and for the rows that are still to come.
    horizon, first = height // 2 * width * channels, left
    fetched = max(work.fetched[0] if row else 0, (row + 1) * width * channels)
    while first + _STRETCH < right:
        for turn in range(0, _STRETCH, 4):
            prefetch(atlas, work.texel[np.uint64(first + turn + (row & 3))] + _LINE // 8)
        if fetched < horizon:
            for offset in (fetched, fetched + _LINE):
                prefetch(frame, horizon + offset)
                prefetch(frame, horizon - offset)
            fetched += 2 * _LINE
        for step in range(_STRETCH):
            spill_pair(upper, lower, (first + step) * channels, _pair(work, atlas, first + step, shaded))
        first += _STRETCH
    work.fetched[0] = fetched
    for rest in range(first, right - 1):
        spill_pair(upper, lower, rest * channels, _pair(work, atlas, rest, shaded))
    put_pair(upper, lower, right - 1, _pair(work, atlas, right - 1, shaded))


@subroutine
def _pair(work: Record, atlas: np.ndarray, x: Any, shaded: bool) -> np.uint64:
    pair = atlas.flat[np.uint32(work.texel[np.uint64(x)])]
    return pair - (pair >> np.uint64(2) & work.dimming[np.uint64(x)]) if shaded else pair


@subroutine
def soften_edges(
    work: Record, atlas: np.ndarray, background: np.uint64, shaded: bool, frame: np.ndarray
) -> None:
    """Mix wall and background in the pixels where a wall ends, so that its edges do not crawl.

    In the shaded style, `background` has only the ceiling, and the floor is read from the frame.
    """
    height, width, _ = frame.shape
    for x in range(width):
        row = work.rows[x]
        if row < (height + 1) // 2:
            share = np.uint64(np.int32(256 * (work.reach[x] + height % 2 / 2 - row)))
            work.texel[x] = work.start[x] + work.limit[x] - 1
            upper, lower = frame[np.uint32((height - 1) // 2 - row)], frame[np.uint32(height // 2 + row)]
            floor = np.uint64(lower[x, 0] | lower[x, 1] << 8 | lower[x, 2] << 16 if shaded else 0)
            behind = background | floor << np.uint64(32)
            put_pair(upper, lower, x, mix(_pair(work, atlas, x, shaded), behind, share))
