"""How new each picture is in its episode, judged from the pictures alone.

A view is summed up by the mean colours of its rows. Those change little when the robot turns, and much when
it comes to other walls. Its novelty is the distance to the nearest of the views that came before it.
"""

from typing import NamedTuple

import numpy as np

from gym_visualrl.core.compiled import kernel
from visualrl_agents.fast_ppo.moments import Moments

__all__ = ["News", "Novelty"]

REMEMBERED = 128
"""The most views that a new one is compared with."""
LARGEST = 2.5
"""Novelty is cut off at this many standard deviations, so that one startling view is not worth many."""
_VECTOR_BYTES = 64


class News(NamedTuple):
    """What each step led to: float32 `(steps, envs)`."""

    novelty: np.ndarray
    """In standard deviations from the mean of all training so far."""
    stuck: np.ndarray
    """1 where the picture has not changed at all, and else 0."""


class Novelty:
    """The recent views of `count` environments. `bands` gives each number in a patch its row and colour."""

    def __init__(self, count: int, bands: np.ndarray) -> None:
        self._bands = bands
        padded = -(-(bands.max() + 1) // _VECTOR_BYTES) * _VECTOR_BYTES
        self.views = np.zeros((count, REMEMBERED, padded), np.uint8)
        self.counts = np.zeros(count, np.int64)
        """Of the views since each environment last forgot them."""
        self.moments = Moments(1)

    def judge(self, pixels: np.ndarray, starts: np.ndarray, rewards: np.ndarray) -> News:
        """Take in a full rollout. Views are forgotten at each reward, when the search begins anew."""
        distances, stuck = np.zeros((2, *rewards.shape), np.float32)
        _judge(pixels, starts, rewards, self._bands, self.views, self.counts, distances, stuck)
        self.moments.add(distances.reshape(-1, 1))
        novelty = (distances - self.moments.mean.item()) / (self.moments.deviation.item() + 1e-6)
        return News(novelty.clip(-LARGEST, LARGEST), stuck)

    def live_arrays(self) -> dict[str, np.ndarray]:
        """Views of all that it remembers."""
        return {"views": self.views, "view_counts": self.counts, "novelty_moments": self.moments.sums}


@kernel
def _judge(
    pixels: np.ndarray,
    starts: np.ndarray,
    rewards: np.ndarray,
    bands: np.ndarray,
    views: np.ndarray,
    counts: np.ndarray,
    distances: np.ndarray,
    stuck: np.ndarray,
) -> None:
    rows, envs, patches, length = pixels.shape
    columns, sums, view = np.empty(length, np.int32), np.empty(views.shape[2], np.int32), views[0, 0].copy()
    shares = (1 / (patches * np.maximum(np.bincount(bands, minlength=len(view)), 1))).astype(np.float32)
    for env in range(envs):
        for row in range(rows):
            if starts[row, env] or (row and rewards[row - 1, env] > 0):
                counts[env] = 0
            elif not row and counts[env]:
                continue  # It was the last of the rollout before.
            columns[:], sums[:], changed = 0, 0, np.int8(0)
            for patch in range(patches):
                for k in range(length):
                    columns[k] += pixels[row, env, patch, k]
                    changed |= pixels[row, env, patch, k] ^ pixels[max(row - 1, 0), env, patch, k]
            for k in range(length):
                sums[bands[k]] += columns[k]
            for k in range(len(view)):
                view[k] = np.int32(np.float32(sums[k]) * shares[k] + np.float32(128.5))

            nearest = np.int32(2**30 if counts[env] else 0)
            for earlier in range(min(counts[env], REMEMBERED)):
                total = np.int32(0)
                for k in range(len(view)):
                    gap = np.int16(np.int16(view[k]) - np.int16(views[env, earlier, k]))
                    total = np.int32(total + np.int32(abs(gap)))
                nearest = min(nearest, total)
            if row:
                distances[row - 1, env], stuck[row - 1, env] = nearest, not changed
            if nearest or not counts[env]:
                for k in range(len(view)):
                    views[env, counts[env] % REMEMBERED, k] = view[k]
                counts[env] += 1
