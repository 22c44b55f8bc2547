"""How the baselines take in observations: pictures shrunk for a small CNN, and the rest flat."""

import functools
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from gym_visualrl.core.compiled import kernel_in_place
from visualrl_agents.core import spaces
from visualrl_agents.core.spaces import Batch

__all__ = ["Sensed", "Senses", "SmallCnn", "has_pictures", "shrink"]


def has_pictures(space: gym.Space) -> bool:
    """Whether any part of an observation is a picture."""
    return any(spaces.picture_axes(part) for part, _ in spaces.leaves(space))


class Senses:
    """Turns batches of observations into the networks' input, which has the form of `space`.

    All pictures, stacked frames included, become the channels of one. Without `picture_size`, pictures
    are numbers like any other.
    """

    def __init__(self, observed: gym.Space, picture_size: tuple[int, int] | None) -> None:
        self._observed, self._size = observed, picture_size
        parts = [part for part, _ in spaces.leaves(observed)]
        pictures = [part for part in parts if picture_size and spaces.picture_axes(part)]
        self.changes_nothing = not pictures and isinstance(observed, gym.spaces.Box | gym.spaces.Discrete)
        length = sum(gym.spaces.flatdim(part) for part in parts) - sum(map(gym.spaces.flatdim, pictures))
        self.space: gym.Space = (
            observed if self.changes_nothing else gym.spaces.Box(-np.inf, np.inf, (length,))
        )
        if pictures and picture_size:
            channels = sum(planes * colours for planes, _, _, colours in map(spaces.picture_shape, pictures))
            small = gym.spaces.Box(0, 255, (channels, *picture_size[::-1]), np.uint8)
            self.space = gym.spaces.Dict(pictures=small, vector=self.space) if length else small

    def __call__(self, batch: Batch) -> Batch:
        if self.changes_nothing:
            return batch
        pictures, vectors = [], []
        for space, part in spaces.leaves(self._observed, batch):
            if self._size and spaces.picture_axes(space):
                pictures.append(shrink(spaces.as_pictures(space, part), self._size))
            else:
                vectors.append(np.array([gym.spaces.flatten(space, row) for row in part], np.float32))
        inputs = {
            name: parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
            for name, parts in (("pictures", pictures), ("vector", vectors))
            if parts
        }
        return inputs if len(inputs) > 1 else inputs.popitem()[1]


class Sensed(VecEnvWrapper):
    """A `VecEnv` as `Senses` gives it."""

    def __init__(self, venv: VecEnv, senses: Senses) -> None:
        self._senses = senses
        super().__init__(venv, observation_space=senses.space)

    def reset(self) -> Batch:
        return self._senses(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for index in dones.nonzero()[0]:
            last, _ = spaces.as_batch(infos[index]["terminal_observation"], self.venv.observation_space)
            infos[index]["terminal_observation"] = spaces.rows(self._senses(last), 0)
        return self._senses(observations), rewards, dones, infos


class SmallCnn(BaseFeaturesExtractor):
    """Sized for a CPU: SB3's default encoder needs larger pictures and many times the arithmetic."""

    def __init__(self, observation_space: Any, width: int = 128) -> None:
        has_vector = isinstance(observation_space, gym.spaces.Dict)
        super().__init__(
            observation_space, width + (observation_space["vector"].shape[0] if has_vector else 0)
        )
        channels, rows, columns = (observation_space["pictures"] if has_vector else observation_space).shape
        self.layers = torch.nn.Sequential(
            torch.nn.Conv2d(channels, 16, kernel_size=4, stride=4),
            torch.nn.ReLU(inplace=True),
            torch.nn.Conv2d(16, 32, kernel_size=3, stride=2, padding=1),
            torch.nn.ReLU(inplace=True),
            torch.nn.Flatten(),
            torch.nn.Linear(32 * ((rows // 4 + 1) // 2) * ((columns // 4 + 1) // 2), width),
            torch.nn.ReLU(inplace=True),
        )

    def forward(self, inputs: Any) -> torch.Tensor:
        """Pictures hold levels from 0 to 255, which become -2 to 2."""
        if isinstance(inputs, dict):
            return torch.cat([self.forward(inputs["pictures"]), inputs["vector"]], dim=1)
        return self.layers(inputs.mul(4 / 255).sub_(2))


def shrink(pictures: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Means over areas: uint8 `(n, planes, height, width, colours)` as `(n, channels, rows, columns)`.

    The result's channels are last in memory where there is one plane, which torch convolves fastest.
    """
    count, planes, height, width, colours = pictures.shape
    small = np.empty((count * planes, size[1], size[0] * colours), np.uint8)
    lines = np.ascontiguousarray(pictures).reshape(count * planes, height, width * colours)
    places, across = _along_a_line(width, size[0], colours)
    line, sums = np.zeros(2 * width * colours, np.float32), np.empty(across[:, 0].size, np.float32)
    _shrink(lines, *_overlaps(height, size[1]), places, across, colours, line, sums, small)
    planar = small.reshape(count, planes, size[1], size[0], colours).transpose(0, 1, 4, 2, 3)
    return planar.reshape(count, planes * colours, size[1], size[0])


@functools.cache
def _overlaps(large: int, small: int) -> tuple[np.ndarray, np.ndarray]:
    """For each small pixel of an axis: its first large pixel, and `(taps, small)` shares from there on."""
    edges = np.arange(small + 1) * large / small
    taps = min(large, int((np.ceil(edges[1:]) - np.floor(edges[:-1])).max()))
    firsts = np.minimum(edges[:-1].astype(int), large - taps)
    pixels = firsts + np.arange(taps)[:, None]
    shares = (np.minimum(pixels + 1, edges[1:]) - np.maximum(pixels, edges[:-1])).clip(0) * small / large
    return firsts, shares.astype(np.float32)


@functools.cache
def _along_a_line(large: int, small: int, colours: int) -> tuple[np.ndarray, np.ndarray]:
    """`_overlaps` for each value of a line, with the shares placed where the small pixel begins."""
    firsts, shares = _overlaps(large, small)
    # Where pixels are enlarged, several begin at one place, so each repeat has a stretch of its own.
    repeats = np.arange(small) - np.searchsorted(firsts, firsts)
    spread = np.zeros((repeats.max() + 1, len(shares), large, colours), np.float32)
    spread[repeats, :, firsts] = shares.T[:, :, None]
    places = (repeats * large + firsts)[:, None] * colours + np.arange(colours)
    return places.ravel().astype(np.uint32), spread.reshape(*spread.shape[:2], -1)


@kernel_in_place
def _shrink(
    pictures: np.ndarray,
    tops: np.ndarray,
    down: np.ndarray,
    places: np.ndarray,
    across: np.ndarray,
    colours: int,
    line: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    # Summing at every place of a line takes a few vector instructions, so the wanted ones are picked last.
    length = pictures.shape[2]
    for k in range(len(pictures)):
        for row in range(out.shape[1]):
            for place in range(length):
                line[place] = 0
            for tap in range(len(down)):
                source, share = pictures[k, tops[row] + tap], down[tap, row]
                for place in range(length if share else 0):
                    line[place] += share * np.float32(source[place])
            for repeat in range(len(across)):
                own = sums[repeat * length :]
                for place in range(length):
                    own[place] = 0.5
                for tap in range(across.shape[1]):
                    shares, values = across[repeat, tap], line[tap * colours :]
                    for place in range(length):
                        own[place] += shares[place] * values[place]
            for place in range(len(places)):
                out[k, row, place] = np.int32(sums[places[place]])
