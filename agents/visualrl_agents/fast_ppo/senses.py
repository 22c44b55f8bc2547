"""Observations of any supported space, as the two arrays that the network takes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gym_visualrl.core.compiled import kernel
from visualrl_agents.core.spaces import Batch, leaves, picture_axes
from visualrl_agents.fast_ppo.config import FastPpoConfig
from visualrl_agents.fast_ppo.moments import Moments
from visualrl_agents.fast_ppo.shrinking import Shrinker, write_change

__all__ = ["Inputs", "Senses", "Stretches", "in_one_stretch"]

type Stretches = Iterable[tuple[slice, Batch]]
"""A batch of observations in parts, each with its place in the whole."""

DEVIATION_FLOOR, SHARE_FLOOR = 0.01, 0.25
"""Added to an input's standard deviation before it is divided by that. The second is for inputs that run from
0 to 1, such as a retina's cells: one that is seldom lit means no more than any other."""
ADAPT_ROWS = 512
LARGEST_INPUT = np.float32(10)


def in_one_stretch(observations: Batch) -> Stretches:
    """A whole batch, as `Senses.write` takes it."""
    return [(slice(None), observations)]


class Inputs(NamedTuple):
    """Both arrays begin with the same axes: `(envs,)` or `(steps, envs)`."""

    pixels: np.ndarray
    """int8 `(..., patches, patch_length)`. The patches of all pictures lie side by side."""
    vectors: np.ndarray
    """float32 `(..., vector_length)`: all else that is observed and, with memory, what the last step did."""

    def at(self, index: Any) -> Inputs:
        """Both arrays at `index`."""
        return Inputs(self.pixels[index], self.vectors[index])


class Senses:
    """Pictures are shrunk, other boxes flattened, and discrete observations made one-hot."""

    def __init__(self, space: gym.Space, config: FastPpoConfig, action_length: int) -> None:
        self._space = space
        self._parts: list[tuple[Shrinker | None, slice]] = []
        """For each of the space's leaves: its shrinker if it is a picture, and its place in the last axis."""
        self._floors: list[float] = []
        self.bands = np.zeros(0, np.int64)
        """Each picture's `Shrinker.bands`, numbered on from those of the one before."""
        patches = patch_length = length = 0
        for part, _ in leaves(space):
            if isinstance(part, gym.spaces.Box) and picture_axes(part):
                shrinker = Shrinker(part, config.picture_size, config.patch_size)
                self._parts.append((shrinker, slice(patch_length, patch_length + shrinker.patch_length)))
                patches, patch_length = shrinker.patches, patch_length + shrinker.patch_length
                self.bands = np.append(self.bands, self.bands.max(initial=-1) + 1 + shrinker.bands)
            elif isinstance(part, gym.spaces.Box | gym.spaces.MultiBinary | gym.spaces.Discrete):
                self._parts.append((None, slice(length, length + gym.spaces.flatdim(part))))
                length += gym.spaces.flatdim(part)
                flat: Any = gym.spaces.flatten_space(part)
                self._floors += [*np.where((flat.low == 0) & (flat.high == 1), SHARE_FLOOR, DEVIATION_FLOOR)]
            else:
                raise ValueError(f"fast-ppo observes Box, Discrete and MultiBinary spaces, not {part}")
        self._memory, self._observed = config.memory, length
        self.pixels_shape = (patches, patch_length)
        self.vector_length = length + config.memory * (action_length + bool(patches))
        self.last_action = slice(length, length + config.memory * action_length)
        self.moments = Moments(length)
        self.rescale()

    def blank(self, *counts: int) -> Inputs:
        """Zeros, with `counts` as their first axes."""
        pixels = np.zeros((*counts, *self.pixels_shape), np.int8)
        return Inputs(pixels, np.zeros((*counts, self.vector_length), np.float32))

    def write(
        self,
        observations: Stretches,
        actions: np.ndarray,
        earlier: np.ndarray,
        starts: np.ndarray,
        out: Inputs,
    ) -> None:
        """Fill `out`. `actions` and `earlier`, the pixels, are the last step's, unless `starts` is set."""
        pixels, vectors = out
        for envs, batch in observations:
            for (space, values), (shrinker, place) in zip(
                leaves(self._space, batch), self._parts, strict=True
            ):
                if shrinker:
                    shrinker.write(values, pixels[envs], place.start)
                elif isinstance(space, gym.spaces.Discrete):
                    vectors[envs, place] = values[:, None] - space.start == np.arange(space.n)
                else:
                    vectors[envs, place] = values.reshape(len(values), -1)
        if self._memory:
            if pixels.size:
                write_change(pixels, earlier, vectors[:, -1])
            _write_last_step(actions, starts, vectors, self._observed)

    def adapt(self, vectors: np.ndarray) -> None:
        """Take a sample of these into the mean and deviation by which vectors are standardised."""
        if self._observed:
            rows = vectors.reshape(-1, self.vector_length)
            self.moments.add(np.ascontiguousarray(rows[:: len(rows) // ADAPT_ROWS | 1]))
            self.rescale()

    def rescale(self) -> None:
        """Follow a change of `moments`."""
        self._offsets = np.zeros(self.vector_length, np.float32)
        self._scales = np.ones(self.vector_length, np.float32)
        self._offsets[: self._observed] = self.moments.mean
        self._scales[: self._observed] = 1 / (self.moments.deviation + self._floors)

    def standardised(self, vectors: np.ndarray) -> np.ndarray:
        """`(steps, envs, length)` as `(steps × envs, length)`, with mean 0 and deviation about 1."""
        out = np.empty((vectors.shape[0] * vectors.shape[1], self.vector_length), np.float32)
        _standardise(vectors, self._offsets, self._scales, out)
        return out


@kernel
def _write_last_step(actions: np.ndarray, starts: np.ndarray, vectors: np.ndarray, first: int) -> None:
    for env in range(len(vectors)):
        for k in range(actions.shape[1]):
            vectors[env, first + k] = min(max(actions[env, k], -1), 1)
        if starts[env]:
            for k in range(first, vectors.shape[1]):
                vectors[env, k] = 0


@kernel
def _standardise(vectors: np.ndarray, offsets: np.ndarray, scales: np.ndarray, out: np.ndarray) -> None:
    steps, envs, length = vectors.shape
    for step in range(steps):
        for env in range(envs):
            for k in range(length):
                value = (vectors[step, env, k] - offsets[k]) * scales[k]
                out[step * envs + env, k] = min(max(value, -LARGEST_INPUT), LARGEST_INPUT)
