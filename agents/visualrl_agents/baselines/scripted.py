"""The two agents that learn nothing: the floor and the ceiling of every comparison."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.oracle import Oracle
from visualrl_agents.core.agent import Arrays, Budget, Config, Policy
from visualrl_agents.core.online import OnlineAgent
from visualrl_agents.core.spaces import Batch, stacked

__all__ = ["OracleAgent", "RandomAgent"]


class ScriptedAgent(OnlineAgent[Config]):
    """An agent with nothing to learn. Training it only plays episodes."""

    config_type = Config
    learns = False

    def default_budget(self) -> Budget:
        return Budget(steps=0)

    def _respond(self, observation: Any, reward: float, terminated: bool, truncated: bool) -> Any:
        return None if terminated or truncated else self._start(observation)

    def get_arrays(self) -> Arrays:
        return {}

    def set_arrays(self, arrays: Arrays) -> None:
        """There is nothing to restore."""


class RandomAgent(ScriptedAgent):
    """Uniform random actions."""

    name = "random"

    def _build(self) -> None:
        self._space = copy.deepcopy(self.env.action_space)

    def _start(self, observation: Any) -> Any:
        return self._draw(1, self._rng)[0]

    def _act(self, observations: Batch, state: Any, episode_start: np.ndarray, deterministic: bool) -> Any:
        return self._draw(len(episode_start), self._predict_rng), None

    def _draw(self, count: int, rng: np.random.Generator) -> Any:
        space = self._space
        if isinstance(space, gym.spaces.Discrete):
            return space.start + rng.integers(space.n, size=count)
        if isinstance(space, gym.spaces.Box) and space.is_bounded() and space.dtype.kind == "f":
            return rng.uniform(space.low, space.high, (count, *space.shape)).astype(space.dtype)
        space.seed(int(rng.integers(2**31)))
        return stacked(space, [space.sample() for _ in range(count)])


class OracleAgent(ScriptedAgent):
    """A planner on the true state. `predict` ignores the observation, and reads the state of `self.env`."""

    name = "oracle"

    def _build(self) -> None:
        self._oracles = [_oracle_of(self.env)]

    @property
    def help(self) -> str:
        return "true state"

    def player(self, envs: Sequence[gym.Env] | gym.vector.VectorEnv, seed: int) -> Policy:
        player = copy.copy(self)
        if isinstance(envs, Sequence):
            player._oracles = [_oracle_of(env) for env in envs]
        else:
            player._oracles = [Oracle(envs, index) for index in range(envs.num_envs)]
        return player

    def _start(self, observation: Any) -> Any:
        return self._oracles[0].act()

    def _act(self, observations: Batch, state: Any, episode_start: np.ndarray, deterministic: bool) -> Any:
        """The state is the number of each row's environment."""
        slots = np.arange(len(episode_start)) if state is None else state
        if len(slots) > len(self._oracles):
            raise ValueError("the oracle reads the state of its own environment, so it takes no batches")
        return [self._oracles[slot].act() for slot in slots], slots


def _oracle_of(env: gym.Env) -> Oracle:
    oracle = Oracle(env)
    if env.action_space != env.unwrapped.action_space:
        raise ValueError("the oracle plans the robot's own actions, which a wrapper has changed here")
    return oracle
