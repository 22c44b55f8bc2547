"""Where a policy is scored: a batch of environments, each playing one episode from a given start."""

import abc
import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from gym_visualrl.oracle import Oracle
from gym_visualrl.single import VisualEnv
from visualrl_agents.core import spaces, wrappers
from visualrl_agents.core.agent import Agent, Policy
from visualrl_agents.core.copies import can_batch, twin
from visualrl_agents.core.spaces import Batch

__all__ = ["FIRST_SEED", "Arena", "Start", "arena_for", "env_for"]

FIRST_SEED = 2**63
"""Evaluation episode k is seeded with this plus k. Training draws its seeds from below it."""
NO_TIME_LIMIT = 10_000
"""Where episodes are cut in an environment that has no limit of its own."""
type Start = dict[str, Any] | None
"""The options of one episode's `reset`."""

_MAX_NATIVE, _MAX_SINGLE, _MAX_PYBULLET = 256, 16, 4
_CACHED_VALUES = 2**20
"""A batch of observations this large is still in the processor's cache when the policy reads it."""


class Arena(abc.ABC):
    """`size` environments. Methods take and give rows for those that are `playing`, by their indices."""

    envs: Any
    size: int
    time_limit: int
    frees_the_gil = False
    """Whether its steps are kernels, so that several arenas can be played at once."""

    @abc.abstractmethod
    def reset(self, first: int, starts: Sequence[Start]) -> Batch:
        """Begin evaluation episodes `first`, `first + 1`, ... in the first `len(starts)` environments."""

    @abc.abstractmethod
    def step(self, actions: Batch, playing: np.ndarray) -> tuple[Batch, np.ndarray, np.ndarray, Any]:
        """Observations, rewards, whether each episode has ended, and each `is_success` or None."""

    @abc.abstractmethod
    def shortest_steps(self, index: int) -> int | None:
        """The oracle's plan from the present state, if there is an oracle and it has one."""

    @abc.abstractmethod
    def true_steps(self, index: int) -> int | None:
        """The simulator's count of the episode's steps, which a frame skip does not hide."""


class _Native(Arena):
    def __init__(self, envs: Any) -> None:
        self.envs, self.size = envs, envs.num_envs
        self.frees_the_gil = envs.settings.get("renderer") != "pybullet"

    def reset(self, first: int, starts: Sequence[Start]) -> Batch:
        slots, seed = np.arange(self.size), FIRST_SEED + first
        observations, _ = self.envs.reset(seed=seed)
        for index, options in enumerate(starts):
            if options:
                observations, _ = self.envs.reset(
                    seed=seed, options={**options, "reset_mask": slots == index}
                )
        self.envs.retire(slots >= len(starts))
        return spaces.rows(observations, slots[: len(starts)])

    def step(self, actions: Batch, playing: np.ndarray) -> tuple[Batch, np.ndarray, np.ndarray, Any]:
        everyone = np.zeros((self.size, *actions.shape[1:]), actions.dtype)
        everyone[playing] = actions
        observations, rewards, terminated, truncated, infos = self.envs.step(everyone)
        ended = terminated | truncated
        if ended.any():
            self.envs.retire(ended)
        success = infos["is_success"][playing] if "is_success" in infos else [None] * len(playing)
        return spaces.rows(observations, playing), rewards[playing], ended[playing], success

    def shortest_steps(self, index: int) -> int | None:
        return Oracle(self.envs, index).shortest_steps()

    def true_steps(self, index: int) -> int | None:
        return int(self.envs.elapsed_steps[index])


class _Singles(Arena):
    def __init__(self, envs: list[gym.Env]) -> None:
        self.envs, self.size = envs, len(envs)

    def reset(self, first: int, starts: Sequence[Start]) -> Batch:
        resets = (
            self.envs[k].reset(seed=FIRST_SEED + first + k, options=own) for k, own in enumerate(starts)
        )
        return self._batch([observation for observation, _ in resets])

    def step(self, actions: Batch, playing: np.ndarray) -> tuple[Batch, np.ndarray, np.ndarray, Any]:
        results = [self.envs[index].step(spaces.rows(actions, k)) for k, index in enumerate(playing)]
        observations, rewards, terminated, truncated, infos = zip(*results, strict=True)
        success = [info.get("is_success") for info in infos]
        return (
            self._batch(observations),
            np.array(rewards, float),
            np.logical_or(terminated, truncated),
            success,
        )

    def shortest_steps(self, index: int) -> int | None:
        env = self.envs[index]
        return Oracle(env).shortest_steps() if isinstance(env.unwrapped, VisualEnv) else None

    def true_steps(self, index: int) -> int | None:
        core = self.envs[index].unwrapped
        return core.elapsed_steps if isinstance(core, VisualEnv) else None

    def _batch(self, observations: Sequence[Any]) -> Batch:
        return spaces.stacked(self.envs[0].observation_space, observations)


def env_for(policy: Policy, env: gym.Env | str | None) -> gym.Env:
    """The environment to play `policy` in: the one given, if it suits, or else the agent's own."""
    if not callable(getattr(policy, "predict", None)):
        raise ValueError(f"a policy needs a method predict, and a {type(policy).__name__} has none")
    if env is None:
        env = getattr(policy, "env", None)
        if not isinstance(env, gym.Env):
            raise ValueError("pass the environment to play this policy in, as env=gym.make(...)")
    env = gym.make(env) if isinstance(env, str) else env
    if not isinstance(env, gym.Env):
        raise ValueError(f"env must be one environment from gym.make, or its id, not a {type(env).__name__}")
    if isinstance(policy, Agent) and policy.learns and env is not policy.env:
        wrappers.require_same_meaning(wrappers.signature(policy.env), env)
    return env


@contextlib.contextmanager
def arena_for(
    policy: Policy, env: gym.Env, episodes: int, time_limit: int | None, *, filmed: bool = False
) -> Iterator[Arena]:
    """The quickest arena in which episodes go as they would in `env`.

    An agent's own environment is copied, so that its training is not disturbed. One that was passed is
    played itself if its wrappers may be watching. A `filmed` arena is a single environment that renders.
    """
    core, is_own = env.unwrapped, env is getattr(policy, "env", None)
    copied = is_own or (can_batch(env) and env.render_mode != "human")
    limit = time_limit or wrappers.time_limit_of(env) or NO_TIME_LIMIT
    with contextlib.ExitStack() as stack:
        arena: Arena
        size = 1 if filmed else math.ceil(episodes / math.ceil(episodes / _most_side_by_side(env)))
        batched = not (filmed or getattr(policy, "plays_single_envs", False))
        if isinstance(core, VisualEnv) and copied and batched and wrappers.is_plain(env):
            native = core.make_vec(size, limit, autoreset_mode=AutoresetMode.DISABLED, copy=False)
            arena = _Native(stack.enter_context(contextlib.closing(native)))
        else:
            if filmed and env.render_mode != "rgb_array":
                copied = True
            twins = (
                twin(env, "rgb_array" if filmed else None) for _ in range(min(size, _MAX_SINGLE) * copied)
            )
            envs = [stack.enter_context(made) for made in twins if made is not None] or [env]
            statistics = wrappers.get_statistics(policy.env) if isinstance(policy, Agent) else {}
            for each in envs:
                stack.enter_context(wrappers.scoring(each, statistics, lift_time_limit=bool(time_limit)))
            arena = _Singles(envs)
        arena.time_limit = limit
        yield arena


def _most_side_by_side(env: gym.Env) -> int:
    if isinstance(env.unwrapped, VisualEnv) and env.unwrapped.settings.get("renderer") == "pybullet":
        return _MAX_PYBULLET
    values = sum(np.prod(space.shape or (), dtype=int) for space, _ in spaces.leaves(env.observation_space))
    return int(np.clip(_CACHED_VALUES // max(values, 1), _MAX_PYBULLET, _MAX_NATIVE))
