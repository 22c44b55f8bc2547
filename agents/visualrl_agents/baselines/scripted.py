"""The two agents that learn nothing: the floor and the ceiling of every comparison."""

import copy
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core.simulation import Observation
from gym_visualrl.oracle import Oracle
from visualrl_agents.core.agent import Actor, Agent, Arrays, Config, OnlineAgent


class ScriptedAgent(OnlineAgent[Config]):
    config_type = Config

    def default_budget(self) -> tuple[int | None, int | None]:
        return 0, None

    def _start(self, observation: Observation) -> Any:
        return self.choose([observation], self._rng, deterministic=False)[0]

    def _respond(self, observation: Observation, reward: float, terminated: bool, truncated: bool) -> Any:
        return None if terminated or truncated else self._start(observation)

    def get_arrays(self) -> Arrays:
        return {}

    def set_arrays(self, arrays: Arrays) -> None:
        """There is nothing to restore."""


class RandomAgent(ScriptedAgent):
    name = "random"

    def _build(self) -> None:
        self._space = copy.deepcopy(self.env.action_space)

    def choose(self, observations: list[Observation], rng: np.random.Generator, deterministic: bool) -> Any:
        self._space._np_random = rng
        return [self._space.sample() for _ in observations]


class _OracleActor(Actor):
    def __init__(self, agent: Agent, envs: Sequence[gym.Env], rng: np.random.Generator) -> None:
        super().__init__(agent, envs, rng)
        self._oracles = [Oracle(env) for env in envs]

    def act(self, playing: list[int], observations: list[Observation]) -> Sequence[Any]:
        return [self._oracles[index].act() for index in playing]


class OracleAgent(ScriptedAgent):
    """`predict` ignores the observation and reads the true state of `self.env`."""

    name = "oracle"
    actor_type = _OracleActor

    def _build(self) -> None:
        self._oracle = Oracle(self.env)

    def choose(self, observations: list[Observation], rng: np.random.Generator, deterministic: bool) -> Any:
        if len(observations) != 1:
            raise ValueError("the oracle reads the state of its own environment, so it takes no batches")
        return [self._oracle.act()]
