"""How new a picture is within its episode, after Savinov et al.'s episodic curiosity (2018).

A view is the mean colour of each row of a picture. That changes more with a move than with a turn.
"""

import numpy as np

from gym_visualrl.core.compiled import kernel

REMEMBERED = 128
"""Views."""
WHOLLY_NEW = 24
"""The mean difference in levels, from the most similar remembered view, at which novelty reaches 1."""


class Novelty:
    """For `count` environments. `lines` numbers the row and colour of each entry of a patch."""

    def __init__(self, count: int, lines: np.ndarray, bands: int) -> None:
        self._lines = lines
        self.views = np.zeros((count, bands * (lines.max() + 1), REMEMBERED), np.int8)
        self.seen = np.zeros(count, np.int64)
        """How many views each has had since it last forgot."""
        self._bands = bands

    def measure(self, pixels: np.ndarray, forget: np.ndarray, out: np.ndarray) -> None:
        """Fill `out`, `(steps, envs)`, with numbers from 0 to 1. Where `forget` is set, memory is cleared."""
        _measure(pixels, forget, self._lines, self._bands, self.views, self.seen, WHOLLY_NEW, out)


@kernel
def _measure(
    pixels: np.ndarray,
    forget: np.ndarray,
    lines: np.ndarray,
    bands: int,
    views: np.ndarray,
    seen: np.ndarray,
    wholly_new: float,
    out: np.ndarray,
) -> None:
    steps, envs, patches, length = pixels.shape
    across, features = patches // bands, views.shape[1]
    share = np.float32(features / (patches * length))
    band_sums, view = np.empty(length, np.int16), np.empty(features, np.int32)
    distances = np.empty(REMEMBERED, np.int32)
    for env in range(envs):
        for step in range(steps):
            view[:] = 0
            for band in range(bands):
                band_sums[:] = 0
                for patch in range(band * across, (band + 1) * across):
                    for k in range(length):
                        band_sums[k] += pixels[step, env, np.uint64(patch), k]
                for k in range(length):
                    view[np.uint64(band * (features // bands) + lines[k])] += band_sums[k]
            if forget[step, env]:
                seen[env] = 0
            distances[:] = 0
            for feature in range(features):
                level = np.int8(np.float32(view[feature]) * share)
                for k in range(REMEMBERED):
                    distances[k] += np.uint8(
                        max(views[env, feature, k], level) - min(views[env, feature, k], level)
                    )
                views[env, feature, seen[env] % REMEMBERED] = level
            nearest = np.int32(wholly_new * features)
            for k in range(min(seen[env], REMEMBERED)):
                nearest = min(nearest, distances[k])
            out[step, env] = nearest / (wholly_new * features) if seen[env] else 0.0
            seen[env] += 1
