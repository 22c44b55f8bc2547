"""One thread's environments, and the steps that they have taken since the last update.

The environments reset on the step after an episode's last. So the true last observation has a row like
any other and is valued like any other. The action of that row is ignored, and it is not learned from.
"""

from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from gym_visualrl.core.compiled import kernel
from visualrl_agents.core.spaces import Batch
from visualrl_agents.fast_ppo import environments
from visualrl_agents.fast_ppo.config import FastPpoConfig
from visualrl_agents.fast_ppo.distributions import Distribution
from visualrl_agents.fast_ppo.network import Network
from visualrl_agents.fast_ppo.novelty import Novelty
from visualrl_agents.fast_ppo.senses import in_one_stretch

__all__ = ["Rollout"]

TALLY = np.dtype([("steps", np.int64), ("return", np.float64), ("discounted", np.float64)])
"""Of an episode in progress."""
EPISODE = np.dtype([("row", np.int64), ("steps", np.int64), ("return", np.float64), ("success", np.float64)])
"""Of one that has ended. Success is NaN where the environment has no such thing."""


class Rollout:
    """Arrays begin `(steps, envs)`. Those that describe observations have one row more, for the latest."""

    def __init__(
        self,
        count: int,
        config: FastPpoConfig,
        network: Network,
        distribution: Distribution,
        rng: np.random.Generator,
    ) -> None:
        self.config, self.network, self.distribution, self.rng = config, network, distribution, rng
        self.count, self.filled = count, 0
        steps, rows = (config.n_steps, count), (config.n_steps + 1, count)
        self.inputs = network.senses.blank(*rows)
        self.starts, self.terminated, self.ended = np.zeros((3, *rows), bool)
        self.outputs = np.zeros((*rows, len(network.head.bias)), np.float32)
        self.actions = np.zeros((*steps, distribution.length), np.float32)
        self.rewards, self.successes = np.zeros((2, *steps))
        self.discounted = np.zeros(steps, np.float32)
        """Each episode's rewards so far, the earlier ones discounted. They give the rewards' scale."""
        self.first_state, self.state = network.blank_state(count), network.blank_state(count)
        self.noise = distribution.noise(rng, count)
        self.tallies = np.zeros(count, TALLY)
        self.novelty = Novelty(count, network.senses.bands) if config.curiosity or config.foresight else None

    def begin(self, envs: VectorEnv) -> None:
        """Start new episodes, and forget any steps not yet learned from."""
        self.filled = 0
        self._start(envs.reset(seed=int(self.rng.integers(2**62)))[0], np.ones(self.count, bool))

    def give_up(self, envs: VectorEnv, patience: float) -> np.ndarray:
        """Between two rollouts, end the episodes that are longer than `patience`, and return them."""
        long = (self.tallies["steps"] > patience) & ~self.ended[0]
        # A reset draws every environment, so it waits until there may be several to end.
        if not (long.any() and self.tallies["steps"].max() > 1.25 * patience):
            return np.zeros(0, EPISODE)
        episodes = np.zeros(long.sum(), EPISODE)
        episodes["steps"], episodes["return"] = self.tallies["steps"][long], self.tallies["return"][long]
        episodes["success"] = self.successes[-1, long]
        self._start(envs.reset(options={"reset_mask": long})[0], long)
        return episodes

    def _start(self, observations: Batch, mask: np.ndarray) -> None:
        self.starts[0, mask], self.terminated[0, mask], self.ended[0, mask] = True, False, False
        self.tallies[mask], first = 0, self.network.senses.blank(self.count)
        self.network.senses.write(in_one_stretch(observations), self.actions[0], first.pixels, mask, first)
        for array, new in zip(self.inputs, first, strict=True):
            array[0, mask] = new[mask]

    def play(self, envs: VectorEnv, steps: int, correlation: float = 0.0) -> tuple[int, np.ndarray]:
        """Fill this many more rows. Returns how many true steps that was, and the episodes that ended."""
        rows, inputs, senses = range(self.filled, self.filled + steps), self.inputs, self.network.senses
        noises = self._noises(steps, correlation)
        with torch.inference_mode():
            for row, noise in zip(rows, noises, strict=True):
                actions = self._choose(row, noise)
                observations, self.rewards[row], terminated, truncated, info = self._step(envs, actions)
                self.successes[row] = info.get("is_success", np.nan)
                self.terminated[row + 1], self.ended[row + 1] = terminated, terminated | truncated
                self.starts[row + 1] = starts = self.ended[row]
                senses.write(observations, self.actions[row], inputs.pixels[row], starts, inputs.at(row + 1))
            self.filled = rows.stop
            if self.filled == self.config.n_steps:
                self.outputs[-1] = self._look(self.filled, self.state.copy())
        episodes = np.empty(steps * self.count, EPISODE)
        arrays = self.rewards, self.ended, self.successes, self.tallies, self.discounted, episodes
        taken, ended = _tally(rows.start, rows.stop, self.config.gamma, *arrays)
        return taken, episodes[:ended]

    def turn_over(self) -> None:
        """Make the latest observation the first of the next rollout."""
        for array in (*self.inputs, self.starts, self.terminated, self.ended):
            array[0] = array[-1]
        self.first_state[:], self.filled = self.state, 0

    def live_arrays(self, filled: int) -> dict[str, np.ndarray]:
        """Views of all that matters when this many rows are filled."""
        observed = {**self.inputs._asdict(), **self._named("starts", "terminated", "ended")}
        arrays = {name: array[: filled + 1] for name, array in observed.items()}
        for name, array in self._named("outputs", "actions", "rewards", "discounted").items():
            arrays[name] = array[:filled]
        if self.novelty:
            arrays |= self.novelty.live_arrays()
        return arrays | self._named("first_state", "state", "noise", "tallies")

    def _named(self, *names: str) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in names}

    def _choose(self, row: int, noise: np.ndarray) -> Any:
        self.outputs[row] = outputs = self._look(row, self.state)
        return self.distribution.choose(outputs, noise, self.actions[row])

    def _step(self, envs: VectorEnv, actions: Any) -> tuple[Any, ...]:
        return environments.step(envs, actions)

    def _look(self, row: int, state: np.ndarray) -> np.ndarray:
        one = slice(row, row + 1)
        return self.network.forward(self.inputs.at(one), self.starts[one], state).numpy()

    def _noises(self, steps: int, correlation: float) -> np.ndarray:
        noises = self.distribution.noise(self.rng, steps, self.count)
        if correlation:
            _correlate(noises.reshape(steps, -1), self.noise.ravel(), correlation)
        return noises


@kernel
def _correlate(noises: np.ndarray, last: np.ndarray, correlation: float) -> None:
    """Each step's noise stays standard normal."""
    fresh = (1 - correlation**2) ** 0.5
    for step in range(len(noises)):
        for k in range(len(last)):
            noises[step, k] = last[k] = correlation * last[k] + fresh * noises[step, k]


@kernel
def _tally(
    first: int,
    stop: int,
    gamma: float,
    rewards: np.ndarray,
    ended: np.ndarray,
    successes: np.ndarray,
    tallies: np.ndarray,
    discounted: np.ndarray,
    episodes: np.ndarray,
) -> tuple[int, int]:
    taken = count = 0
    for row in range(first, stop):
        for env in range(len(tallies)):
            tally = tallies[env]
            if ended[row, env]:
                tally["steps"], tally["return"], tally["discounted"] = 0, 0.0, 0.0
            else:
                taken += 1
                tally["steps"] += 1
                tally["return"] += rewards[row, env]
                tally["discounted"] = gamma * tally["discounted"] + rewards[row, env]
            discounted[row, env] = tally["discounted"]
            if ended[row + 1, env]:
                episode = episodes[count]
                episode["row"], episode["success"] = row, successes[row, env]
                episode["steps"], episode["return"] = tally["steps"], tally["return"]
                count += 1
    return taken, count
