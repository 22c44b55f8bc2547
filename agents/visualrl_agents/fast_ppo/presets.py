"""How the defaults follow the kind of environment. Each preset changes those before it."""

from typing import Any

import gymnasium as gym
import torch

from visualrl_agents.core.copies import can_batch
from visualrl_agents.core.spaces import leaves, picture_axes
from visualrl_agents.fast_ppo.environments import steps_are_cheap

__all__ = ["VECTORS", "presets_for", "shows_pictures"]

ONE_WORLD: dict[str, Any] = {"layers": 1, "n_steps": 16, "gamma": 0.96}
"""A room that is the same in every episode. Its routes are short, and there is nothing to search for."""

VECTORS: dict[str, Any] = {
    "threads": 1,
    "width": 64,
    "layers": 1,
    "temperature": 0.0,
    "n_envs": 384,
    "n_steps": 12,
    "n_minibatches": 2,
    "learning_rate": 1.5e-2,
    "gamma": 0.96,
    "patience": 60,
    "decay_steps": 100_000,
}
"""No pictures. A step is then so little work that a second thread costs more than it saves."""

CONTINUOUS: dict[str, Any] = {"noise_correlation": 0.9}
"""Continuous actions."""

DEAR_STEPS: dict[str, Any] = {
    "threads": 1,
    "n_envs": 32,
    "n_steps": 32,
    "n_minibatches": 4,
    "n_epochs": 4,
    "learning_rate": 1e-3,
    "patience": None,
}
"""Environments that are stepped one by one in Python, so that it pays to learn more from each step."""

ONE_ENV: dict[str, Any] = {"n_envs": 1, "n_steps": 256, "n_minibatches": 1}
"""An environment that cannot be copied."""


def presets_for(env: gym.Env) -> dict[str, Any]:
    """The settings that differ from `FastPpoConfig`'s defaults."""
    chosen: dict[str, Any] = {"threads": min(torch.get_num_threads(), 2)}
    if not shows_pictures(env):
        chosen |= VECTORS
    elif getattr(env.unwrapped, "splits", None) == ():
        chosen |= ONE_WORLD
    if isinstance(env.action_space, gym.spaces.Box):
        chosen |= CONTINUOUS
    if not steps_are_cheap(env):
        chosen |= DEAR_STEPS
    if not can_batch(env):
        chosen |= ONE_ENV
    return chosen


def shows_pictures(env: gym.Env) -> bool:
    """Whether any part of its observations is a picture."""
    return any(picture_axes(part) for part, _ in leaves(env.observation_space))
