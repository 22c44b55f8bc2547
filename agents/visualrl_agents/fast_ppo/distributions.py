"""How the network's outputs become actions. The last output is always the value, which these leave alone."""

import abc
import math
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from gym_visualrl.core.compiled import kernel, subroutine

__all__ = ["Distribution", "Likelihood", "distribution_for"]

LOG_STD_RANGE = (-4.0, 0.5)
"""Of a continuous action, where its bounds are -1 and 1."""
_LOG_STD_OFFSET = 1.5
_HALF_LOG_TAU = 0.5 * math.log(math.tau)


class Likelihood(NamedTuple):
    """Of `count` actions. Slopes are derivatives by the outputs, `(count, outputs)`. All are float32."""

    log_probs: np.ndarray
    entropies: np.ndarray
    log_prob_slopes: np.ndarray
    entropy_slopes: np.ndarray


class Distribution(abc.ABC):
    """Actions are held as float32 `(count, length)`: one-hot if discrete, and scaled to ±1 if continuous."""

    length: int
    outputs: int
    spreads = slice(0)
    """The outputs that say how widely actions vary, if any say only that."""

    @abc.abstractmethod
    def noise(self, rng: np.random.Generator, *counts: int) -> np.ndarray:
        """The random numbers for `choose`, `(*counts, length)`."""

    @abc.abstractmethod
    def choose(self, outputs: np.ndarray, noise: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Fill `actions`, and return them as the environment takes them. Zero noise gives the likeliest."""

    @abc.abstractmethod
    def held(self, env_actions: np.ndarray) -> np.ndarray:
        """The environment's actions in the form in which they are held here."""

    @abc.abstractmethod
    def _fill(self, outputs: np.ndarray, actions: np.ndarray, likelihood: Likelihood) -> None: ...

    def likelihood(self, outputs: np.ndarray, actions: np.ndarray) -> Likelihood:
        """Of `actions` under `outputs`, row by row."""
        result = Likelihood(
            *np.zeros((2, len(outputs)), np.float32), *np.zeros((2, *outputs.shape), np.float32)
        )
        self._fill(outputs, actions, result)
        return result


def distribution_for(space: gym.Space) -> Distribution:
    """The distribution over this action space."""
    if isinstance(space, gym.spaces.Discrete):
        return Categorical(space)
    if isinstance(space, gym.spaces.Box) and space.dtype is not None and space.dtype.kind == "f":
        return Gaussian(space)
    raise ValueError(f"fast-ppo needs Discrete actions or a Box of floats, and these are {space}")


class Categorical(Distribution):
    """The outputs are logits."""

    def __init__(self, space: gym.spaces.Discrete) -> None:
        self.length, self.outputs, self._first = int(space.n), int(space.n) + 1, int(space.start)

    def noise(self, rng: np.random.Generator, *counts: int) -> np.ndarray:
        return rng.gumbel(size=(*counts, self.length)).astype(np.float32)

    def choose(self, outputs: np.ndarray, noise: np.ndarray, actions: np.ndarray) -> np.ndarray:
        env_actions = np.empty(len(outputs), np.int64)
        _choose_largest(outputs, noise, self._first, actions, env_actions)
        return env_actions

    def held(self, env_actions: np.ndarray) -> np.ndarray:
        return (np.reshape(env_actions, (-1, 1)) - self._first == np.arange(self.length)).astype(np.float32)

    def _fill(self, outputs: np.ndarray, actions: np.ndarray, likelihood: Likelihood) -> None:
        _categorical(outputs, actions, *likelihood)


class Gaussian(Distribution):
    """The outputs are means, then numbers that a sigmoid maps into `LOG_STD_RANGE`."""

    def __init__(self, space: gym.spaces.Box) -> None:
        self._space, self.length = space, space.low.size
        self.outputs, self.spreads = 2 * self.length + 1, slice(self.length, 2 * self.length)
        low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        bounded = (low > -1e6) & (high < 1e6) & (low < high)
        ends = np.where(bounded, [low, high], [[-1], [1]])
        self._scaling = np.array([ends.mean(axis=0), (ends[1] - ends[0]) / 2, low, high])

    def noise(self, rng: np.random.Generator, *counts: int) -> np.ndarray:
        return rng.standard_normal((*counts, self.length), np.float32)

    def choose(self, outputs: np.ndarray, noise: np.ndarray, actions: np.ndarray) -> np.ndarray:
        env_actions = np.empty(actions.shape, self._space.dtype)
        _choose_near_means(outputs, noise, self._scaling, actions, env_actions)
        return env_actions.reshape(-1, *self._space.shape)

    def held(self, env_actions: np.ndarray) -> np.ndarray:
        middle, reach, low, high = self._scaling
        return ((np.reshape(env_actions, (-1, self.length)).clip(low, high) - middle) / reach).astype(
            np.float32
        )

    def _fill(self, outputs: np.ndarray, actions: np.ndarray, likelihood: Likelihood) -> None:
        _gaussian(outputs, actions, *likelihood)


@kernel
def _choose_largest(
    logits: np.ndarray, noise: np.ndarray, first: int, actions: np.ndarray, env_actions: np.ndarray
) -> None:
    for row in range(len(actions)):
        best = 0
        for k in range(actions.shape[1]):
            actions[row, k] = 0
            if logits[row, k] + noise[row, k] > logits[row, best] + noise[row, best]:
                best = k
        actions[row, best], env_actions[row] = 1, first + best


@kernel
def _categorical(
    logits: np.ndarray,
    actions: np.ndarray,
    log_probs: np.ndarray,
    entropies: np.ndarray,
    log_prob_slopes: np.ndarray,
    entropy_slopes: np.ndarray,
) -> None:
    length = actions.shape[1]
    chances = np.empty(length, np.float32)
    for row in range(len(actions)):
        largest, total = logits[row, 0], np.float32(0)
        for k in range(length):
            largest = max(largest, logits[row, k])
        for k in range(length):
            chances[k] = math.exp(logits[row, k] - largest)
            total += chances[k]
        log_total = largest + math.log(total)
        for k in range(length):
            chances[k] /= total
            log_probs[row] += actions[row, k] * (logits[row, k] - log_total)
            entropies[row] -= chances[k] * (logits[row, k] - log_total)
        for k in range(length):
            log_prob_slopes[row, k] = actions[row, k] - chances[k]
            entropy_slopes[row, k] = -chances[k] * (logits[row, k] - log_total + entropies[row])


@subroutine
def _log_std(output: np.float32) -> tuple[np.float32, np.float32]:
    """The log of the standard deviation, and its derivative."""
    share = np.float32(1) / (np.float32(1) + np.exp(-output - np.float32(_LOG_STD_OFFSET)))
    span = np.float32(LOG_STD_RANGE[1] - LOG_STD_RANGE[0])
    return np.float32(LOG_STD_RANGE[0]) + span * share, span * share * (np.float32(1) - share)


@kernel
def _choose_near_means(
    outputs: np.ndarray, noise: np.ndarray, scaling: np.ndarray, actions: np.ndarray, env_actions: np.ndarray
) -> None:
    length, middle, reach, low, high = actions.shape[1], scaling[0], scaling[1], scaling[2], scaling[3]
    for row in range(len(actions)):
        for k in range(length):
            actions[row, k] = outputs[row, k] + noise[row, k] * math.exp(
                _log_std(outputs[row, length + k])[0]
            )
            env_actions[row, k] = min(max(middle[k] + reach[k] * actions[row, k], low[k]), high[k])


@kernel
def _gaussian(
    outputs: np.ndarray,
    actions: np.ndarray,
    log_probs: np.ndarray,
    entropies: np.ndarray,
    log_prob_slopes: np.ndarray,
    entropy_slopes: np.ndarray,
) -> None:
    length = actions.shape[1]
    for row in range(len(actions)):
        for k in range(length):
            log_std, slope = _log_std(outputs[row, length + k])
            sharpness = math.exp(-log_std)
            distance = (actions[row, k] - outputs[row, k]) * sharpness
            log_probs[row] -= 0.5 * distance * distance + log_std + _HALF_LOG_TAU
            entropies[row] += 0.5 + log_std + _HALF_LOG_TAU
            log_prob_slopes[row, k] = distance * sharpness
            log_prob_slopes[row, length + k] = (distance * distance - 1) * slope
            entropy_slopes[row, length + k] = slope
