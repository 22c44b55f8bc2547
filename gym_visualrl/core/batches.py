"""Batches of observations, which are arrays or dicts of arrays with one row for each slot."""

from typing import Any

import gymnasium as gym
import numpy as np

__all__ = ["Observation", "blank_batch", "take"]

type Observation = Any
"""An array, or a dict of arrays."""


def blank_batch(space: gym.Space, count: int) -> Observation:
    """`count` observations of `space`, all zero."""
    if isinstance(space, gym.spaces.Dict):
        return {key: blank_batch(part, count) for key, part in space.items()}
    return np.zeros((count, *(space.shape or ())), space.dtype)


def take(batch: Observation, index: Any) -> Observation:
    """`batch[index]`, for dict observations too."""
    return {key: part[index] for key, part in batch.items()} if isinstance(batch, dict) else batch[index]
