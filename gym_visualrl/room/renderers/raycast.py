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


class RayCaster:
    """A `Renderer` that needs nothing but Numba."""

    can_be_copied = True

    def __init__(self, world: World, photos: PhotoSet, look: Look, num_threads: int) -> None:
        painter: Any = ShadedPainter if look.shaded else PlainPainter
        self.painters = [painter(world, photos, look) for _ in range(num_threads)]
        self._borders = world.borders if look.has_borders else None

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        """See `Renderer.draw`."""
        painters = self.painters
        if len(painters) == 1 or (count := min(len(painters), frames.size // _BYTES_PER_THREAD)) < 2:
            painters[0].draw(poses, indices, frames)
        else:
            self._share_out(count, poses, indices, frames)
        if self._borders is not None:
            draw_borders(self._borders, indices, frames)

    def _share_out(self, count: int, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        first, *rest = (slice(len(frames) * k // count, len(frames) * (k + 1) // count) for k in range(count))
        pool = _pool(len(self.painters) - 1, os.getpid())
        others = [
            pool.submit(painter.draw, poses, indices[share], frames[share])
            for painter, share in zip(self.painters[1:], rest, strict=False)
        ]
        try:
            self.painters[0].draw(poses, indices[first], frames[first])
        finally:  # Even after Ctrl-C, no painter may still be at work when it is next called.
            for other in others:
                other.result()

    def close(self) -> None:
        """Nothing to release: the atlas and the threads belong to the process."""


@functools.cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(workers, "raycast")
