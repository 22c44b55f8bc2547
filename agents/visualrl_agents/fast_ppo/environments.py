"""The environments of one thread: made when first needed, and saved in mid-episode where they can be."""

import dataclasses
import json
import zlib
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from gym_visualrl.single import VisualEnv
from gym_visualrl.vector import VisualVectorEnv
from visualrl_agents.core import wrappers
from visualrl_agents.core.copies import batch_of, can_batch
from visualrl_agents.core.spaces import leaves
from visualrl_agents.core.trees import Arrays
from visualrl_agents.fast_ppo.senses import Stretches, in_one_stretch

__all__ = ["make_envs", "restore", "state_of", "step", "steps_are_cheap"]

_STRETCH_BYTES = 600_000
"""Observations of this size fit in a core's own cache."""


def steps_are_cheap(env: gym.Env) -> bool:
    """Whether a batch of `env` is stepped by kernels, and not one by one."""
    core = env.unwrapped
    native = isinstance(core, VisualEnv) and core.settings.get("renderer") != "pybullet"
    return native and wrappers.is_plain(env) and can_batch(env)


def make_envs(env: gym.Env, count: int) -> VectorEnv:
    """`count` of `env` that reset on the step after an episode's last, and reuse their observations."""
    return batch_of(env, count, copy=False, autoreset_mode=AutoresetMode.NEXT_STEP)


def step(
    envs: VectorEnv, actions: Any
) -> tuple[Stretches, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
    """`envs.step`. Native environments draw their observations in stretches that fit the cache."""
    if isinstance(envs, VisualVectorEnv):
        outcome = envs.advance(actions)
        return (envs.observe(_stretch_size(envs)), *outcome)
    observations, *rest = envs.step(actions)
    return (in_one_stretch(observations), *rest)  # type: ignore[return-value]


def state_of(envs: VectorEnv) -> Arrays:
    """Nothing, unless the environments are native."""
    if not isinstance(envs, VisualVectorEnv):
        return {}
    return {**envs.get_state().arrays, "checksum": _checksum(envs)}


def restore(envs: VectorEnv, saved: Arrays) -> bool:
    """Take up what `state_of` gave, and say whether that could be done. It cannot in another world."""
    if not (isinstance(envs, VisualVectorEnv) and saved.get("checksum") == _checksum(envs)):
        return False
    arrays = {name: array for name, array in saved.items() if name != "checksum"}
    envs.reset(seed=0)
    try:
        envs.set_state(dataclasses.replace(envs.get_state(), arrays=arrays))
    except ValueError:  # They were saved by a version whose state has other fields.
        return False
    return True


def _stretch_size(envs: VectorEnv) -> int:
    parts: Any = leaves(envs.single_observation_space)
    return max(1, _STRETCH_BYTES // sum(part.low.nbytes for part, _ in parts))


def _checksum(envs: VisualVectorEnv) -> np.ndarray:
    world = [envs.settings, list(envs.photo_checksums), envs.max_episode_steps]
    return np.array(zlib.crc32(json.dumps(world, sort_keys=True).encode()))
