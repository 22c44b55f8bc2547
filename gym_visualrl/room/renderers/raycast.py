"""The default renderer: paints the columns that `rays` finds with the textures of `atlas`."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gym_visualrl.core.compiled import kernel, subroutine
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.atlas import BACKGROUND, EVEN_BYTES, atlas_of, first_row
from gym_visualrl.room.renderers.rays import cast
from gym_visualrl.room.scene import CELL, DEPTH_UNIT, TAN_HALF_HEIGHT
from gym_visualrl.room.world import Look, World

TEXELS_PER_PIXEL = 1.0
"""Each column uses the coarsest copy of its photo with more than this many texels to a pixel."""
_BYTES_PER_THREAD = 300_000
"""Less than this is drawn sooner than another thread wakes."""
_ONE = 1 << 16
"""1.0 in the fixed-point numbers that step down a texture."""


class RayCaster:
    can_be_copied = True

    def __init__(self, world: World, photos: PhotoSet, look: Look, num_threads: int) -> None:
        self._world = world
        self._atlas = atlas_of(photos)
        self._threads = num_threads

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        scenes = self._world.scenes
        if self._threads == 1 or (count := min(self._threads, frames.size // _BYTES_PER_THREAD)) < 2:
            _draw(self._atlas, scenes, poses, indices, frames)
            return
        shares = [slice(len(frames) * k // count, len(frames) * (k + 1) // count) for k in range(count)]
        jobs = [(self._atlas, scenes, poses, indices[share], frames[share]) for share in shares]
        others = [_pool(self._threads - 1, os.getpid()).submit(_draw, *job) for job in jobs[1:]]
        _draw(*jobs[0])
        for other in others:
            other.result()

    def close(self) -> None:
        """Nothing to release: the atlas and the threads belong to the process."""


@functools.cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(workers, "raycast")


@intrinsic
def _store_word(typing_context: Any, array: Any, offset: Any, word: Any) -> Any:
    """Write four bytes at any offset of a byte array, which is one instruction where three are three."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(32).as_pointer())
        builder.store(builder.trunc(arguments[2], ir.IntType(32)), address, align=1)

    return types.void(array, types.int64, types.uint64), generate


@kernel
def _draw(
    atlas: np.ndarray, scenes: np.ndarray, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray
) -> None:
    _, height, width, channels = frames.shape
    whole, real = np.empty((6, width), np.int32), np.empty((4, width), np.float32)
    photo, start, slope, limit, rows, lookups = whole[0], whole[1], whole[2], whole[3], whole[4], whole[5]
    depth, u, du, reach = real[0], real[1], real[2], real[3]
    plain = np.empty((2, width * channels), np.uint8)
    for x in range(width):
        _put_pair(plain[0], plain[1], x * channels, BACKGROUND)
    texels = atlas.ravel()

    for k in range(len(indices)):
        frame = frames[k].reshape(height, width * channels)
        cast(scenes[indices[k] % len(scenes)], poses[indices[k]], photo, depth, u, du)
        _choose_texels(atlas, height, photo, depth, u, du, start, slope, limit, rows, reach)
        _paint(texels, start, slope, limit, rows, lookups, plain, frame)
        _soften_edges(texels, start, limit, rows, reach, frame)
        if channels == 4:
            _write_depth(depth, frame)


@subroutine
def _level(texels: np.float32, finest: int) -> int:
    """The least level whose `2**level` exceeds `texels`, read off the float's exponent."""
    return min(max((np.float32(texels).view(np.int32) >> 23) - 126, 0), finest)  # type: ignore[return-value]


@subroutine
def _choose_texels(
    atlas: np.ndarray,
    height: int,
    photo: np.ndarray,
    depth: np.ndarray,
    u: np.ndarray,
    du: np.ndarray,
    start: np.ndarray,
    slope: np.ndarray,
    limit: np.ndarray,
    rows: np.ndarray,
    reach: np.ndarray,
) -> None:
    """Pick each column's filter levels.

    Its texels begin at `start`, number `limit` and go by at `slope` per half pixel. Its wall ends
    `reach` pixels from the horizon, and wholly covers `rows` rows of each half of the frame.
    """
    _, columns, column_length = atlas.shape
    finest = _level(np.float32(columns // 4), 30)
    focal, odd = np.float32(height / 4 / TAN_HALF_HEIGHT), np.float32(height % 2 / 2)
    for x in range(len(photo)):
        reach[x] = focal / depth[x]
        rows[x] = min(np.int32(reach[x] + odd), (height + 1) // 2)
        across = 1 << _level(np.float32(TEXELS_PER_PIXEL) / du[x], finest)
        column = across + min(max(int(np.int32(u[x] * np.float32(np.int32(across)))), 0), across - 1)
        level = _level(np.float32(TEXELS_PER_PIXEL) * reach[x], finest - 1)
        start[x] = (photo[x] * columns + column) * column_length + first_row(level)
        limit[x] = 1 << level
        slope[x] = np.int32(np.float32(_ONE / 2) * np.float32(limit[x]) / max(reach[x], np.float32(0.01)))


@subroutine
def _paint(
    texels: np.ndarray,
    start: np.ndarray,
    slope: np.ndarray,
    limit: np.ndarray,
    rows: np.ndarray,
    lookups: np.ndarray,
    plain: np.ndarray,
    frame: np.ndarray,
) -> None:
    """Paint pairs of rows from the horizon outwards, while the span that has walls in it narrows."""
    height, width = len(frame), len(start)
    channels = frame.shape[1] // width
    left, right = 0, width
    for row in range((height + 1) // 2):
        upper, lower = frame[(height - 1) // 2 - row], frame[height // 2 + row]
        while left < right and rows[left] <= row:
            left += 1
        while left < right and rows[right - 1] <= row:
            right -= 1
        if right - left < width:
            for byte in range(len(upper)):
                upper[byte] = plain[0, byte]
            for byte in range(len(lower)):
                lower[byte] = plain[1, byte]
        if left == right:
            continue
        half_pixels = np.uint32(2 * row + 1 - height % 2)
        for x in range(np.uint32(left), np.uint32(right)):
            down = np.int32(np.uint32(np.uint32(slope[x]) * half_pixels) >> np.uint32(16))
            lookups[x] = start[x] + min(down, limit[x])
        # Each word spills a byte into the next pixel, so the last pixel is written byte by byte.
        for x in range(np.uint32(left), np.uint32(right - 1)):
            pair = texels[np.uint32(lookups[x])]
            _store_word(upper, x * channels, pair)
            _store_word(lower, x * channels, pair >> np.uint64(32))
        _put_pair(upper, lower, (right - 1) * channels, texels[lookups[right - 1]])


@subroutine
def _put_pair(upper: np.ndarray, lower: np.ndarray, offset: int, pair: np.uint64) -> None:
    for channel in range(3):
        upper[np.uint32(offset + channel)] = pair >> np.uint64(8 * channel)
        lower[np.uint32(offset + channel)] = pair >> np.uint64(8 * channel + 32)


@subroutine
def _soften_edges(
    texels: np.ndarray,
    start: np.ndarray,
    limit: np.ndarray,
    rows: np.ndarray,
    reach: np.ndarray,
    frame: np.ndarray,
) -> None:
    """Mix wall and background in the pixels where a wall ends, so that its edges do not crawl."""
    height, channels, eight = len(frame), frame.shape[1] // len(start), np.uint64(8)
    for x in range(len(start)):
        row = rows[x]
        if row < (height + 1) // 2:
            share = np.uint64(np.int32(256 * (reach[x] + height % 2 / 2 - row)))
            wall, rest = texels[np.uint32(start[x] + limit[x] - 1)], np.uint64(256) - share
            even = (wall & EVEN_BYTES) * share + (BACKGROUND & EVEN_BYTES) * rest
            odd = (wall >> eight & EVEN_BYTES) * share + (BACKGROUND >> eight & EVEN_BYTES) * rest
            upper, lower = frame[np.uint32((height - 1) // 2 - row)], frame[np.uint32(height // 2 + row)]
            _put_pair(upper, lower, x * channels, even >> eight & EVEN_BYTES | odd & ~EVEN_BYTES)


@subroutine
def _write_depth(depth: np.ndarray, frame: np.ndarray) -> None:
    height = len(frame)
    for y in range(height):
        to_plane = height / 4 / TAN_HALF_HEIGHT / abs(y + 0.5 - height / 2)  # Floor or ceiling, in cells.
        for x in range(len(depth)):
            frame[y, 4 * x + 3] = np.int32(min(min(depth[x], to_plane) * (CELL / DEPTH_UNIT) + 0.5, 255.0))
