"""How the defaults follow the kind of environment. Each preset changes those before it."""

import math
from typing import Any

import gymnasium as gym
import torch

from visualrl_agents.core.copies import can_batch
from visualrl_agents.core.spaces import leaves, picture_axes
from visualrl_agents.core.wrappers import time_limit_of
from visualrl_agents.fast_ppo.environments import steps_are_cheap

__all__ = ["VECTORS", "presets_for", "shows_pictures"]

NO_GOAL: dict[str, Any] = {
    "cell": "turning",
    "layers": 3,
    "n_steps": 64,
    "learning_rate": 3e-3,
    "ent_coef": 0.03,
    "curiosity": 0.02,
    "decay_steps": 2_000_000,
}
"""Episodes of fixed length. It pays to remember places in them, and there is always more to earn."""

ONE_WORLD: dict[str, Any] = {
    "layers": 1,
    "n_steps": 16,
    "gamma": 0.96,
    "ent_coef": 0.2,
    "curiosity": 0.0,
    "foresight": 0.0,
}
"""A room that is the same in every episode. There is a route to find, and new views only lead off it."""

SHORT_EPISODES: dict[str, Any] = {"layers": 2, "gamma": 0.93, "foresight": 0.5}
"""Such a room with a time limit of at most `SHORT`, where the goal is near and each step counts."""
SHORT = 500

VECTORS: dict[str, Any] = {
    "threads": 1,
    "width": 64,
    "layers": 1,
    "temperature": 0.0,
    "n_envs": 768,
    "n_steps": 16,
    "n_minibatches": 2,
    "learning_rate": 1.5e-2,
    "gamma": 0.97,
    "curiosity": 0.0,
    "foresight": 0.0,
    "patience": 100,
    "decay_steps": 200_000,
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
    elif not getattr(env.unwrapped, "has_goal", True):
        chosen |= NO_GOAL
    elif getattr(env.unwrapped, "splits", None) == ():
        chosen |= ONE_WORLD
        if (time_limit_of(env) or math.inf) <= SHORT:
            chosen |= SHORT_EPISODES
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
