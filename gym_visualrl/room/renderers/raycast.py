"""The default renderer: one ray for each column of a frame, and a painter for each thread."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.border import draw_borders
from gym_visualrl.room.renderers.plain import PlainPainter
from gym_visualrl.room.renderers.shaded import ShadedPainter
from gym_visualrl.room.world import Look, World

__all__ = ["RayCaster"]

_BYTES_PER_THREAD = 300_000
"""Less than this is drawn sooner than another thread wakes."""
_LARGE_FRAME = 200_000
"""From this many bytes on, drawing a frame mostly waits for texels to come from memory."""


class RayCaster:
    """A `Renderer` that needs nothing but Numba."""

    can_be_copied = True

    def __init__(self, world: World, photos: PhotoSet, look: Look, num_threads: int) -> None:
        painter: Any = ShadedPainter if look.shaded else PlainPainter
        self.painters = [painter(world, photos, look) for _ in range(num_threads)]
        self._borders = world.borders if look.has_borders else None
        self._shares_scene = len(world.scenes) == 1

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        """See `Renderer.draw`."""
        painters, order = self.painters, _in_turn(len(frames))
        if len(frames) >= 32 and self._shares_scene and frames.strides[0] >= _LARGE_FRAME:
            order = _alike_together(poses[indices])
        if len(painters) == 1 or (count := min(len(painters), frames.size // _BYTES_PER_THREAD)) < 2:
            painters[0].draw(poses, indices, frames, order)
        else:
            self._share_out(poses, indices, frames, order, count)
        if self._borders is not None:
            draw_borders(self._borders, indices, frames)

    def _share_out(
        self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray, order: np.ndarray, count: int
    ) -> None:
        first, *rest = (order[len(order) * k // count : len(order) * (k + 1) // count] for k in range(count))
        pool = _pool(len(self.painters) - 1, os.getpid())
        others = [
            pool.submit(painter.draw, poses, indices, frames, share)
            for painter, share in zip(self.painters[1:], rest, strict=False)
        ]
        try:
            self.painters[0].draw(poses, indices, frames, first)
        finally:  # Even after Ctrl-C, no painter may still be at work when it is next called.
            for other in others:
                other.result()

    def close(self) -> None:
        """Nothing to release: the atlas and the threads belong to the process."""


@functools.lru_cache(maxsize=64)
def _in_turn(count: int) -> np.ndarray:
    return np.arange(count)


def _alike_together(poses: np.ndarray) -> np.ndarray:
    """An order in which each view is like the last, whose texels are then still in the cache."""
    x, y, heading = poses.T
    return np.lexsort((y, np.round(x / 0.3), np.round(heading / 0.4)))


@functools.cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(workers, "raycast")
