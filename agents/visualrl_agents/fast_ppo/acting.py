"""One step of the policy outside training, with all that it remembers in a state that the caller keeps."""

import zlib

import numpy as np
import torch

from visualrl_agents.core.spaces import Batch
from visualrl_agents.core.trees import Arrays
from visualrl_agents.fast_ppo.distributions import Distribution
from visualrl_agents.fast_ppo.network import Network
from visualrl_agents.fast_ppo.senses import in_one_stretch

__all__ = ["look", "repeatable_stream"]


def look(
    network: Network, distribution: Distribution, observations: Batch, old: Arrays | None, starts: np.ndarray
) -> tuple[np.ndarray, Arrays]:
    """The network's outputs and a new state, into whose "action" the caller writes what it chooses.

    The state has a row for each episode: its count of steps, its memory, and its last action and picture.
    """
    count, starts = len(starts), starts | (old is None)
    inputs, memory = network.senses.blank(1, count), network.blank_state(count)
    state = {
        "steps": np.zeros(count, np.int64),
        "memory": memory.swapaxes(0, 1),
        "action": np.zeros((count, distribution.length), np.float32),
        "pixels": inputs.pixels[0],
    }
    if old is not None:
        if not isinstance(old, dict) or _shapes(old) != _shapes(state):
            raise ValueError("this state is not one that this agent gave: pass None to start new episodes")
        for name, part in state.items():
            part[...] = old[name]
    state["steps"] = np.where(starts, 0, state["steps"] + 1)
    earlier = state["pixels"].copy()
    network.senses.write(in_one_stretch(observations), state["action"], earlier, starts, inputs.at(0))
    with torch.inference_mode():
        return network(inputs, starts[None], memory).numpy(), state


def repeatable_stream(seed: int, outputs: np.ndarray, state: Arrays) -> np.random.Generator:
    """Random numbers that depend on these alone, and that are new on every step of an episode."""
    return np.random.default_rng([seed, zlib.crc32(outputs.tobytes()), zlib.crc32(state["steps"].tobytes())])


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: np.shape(array) for name, array in arrays.items()}
