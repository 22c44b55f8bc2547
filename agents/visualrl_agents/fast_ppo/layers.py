"""The residual layers. Each takes `(steps × envs, width)`, and the `Past` if it has memory."""

from typing import NamedTuple

import numpy as np
import torch

from visualrl_agents.fast_ppo.memory import remember
from visualrl_agents.fast_ppo.turning import recall

__all__ = ["Dense", "GatedLayer", "Past", "PlainLayer", "TurningLayer", "normalised"]

GATE_BIASES = (-4.0, 1.0)
"""The range of the gates' first logits, so that some units hold on for 50 steps and some for one."""
FIRST_TURNS = 0.25
"""The deviation of the arrows' first turns. That is about 30° for each action."""


class Past(NamedTuple):
    """`state` is float32 `(envs, width)`, and is carried forward in place. It is cleared at bool `starts`."""

    state: np.ndarray
    starts: np.ndarray
    last_actions: torch.Tensor


class Dense(torch.nn.Module):
    """`torch.nn.Linear`, but started from a generator of our own and not from torch's global one."""

    def __init__(self, inputs: int, outputs: int, gain: float, rng: np.random.Generator) -> None:
        super().__init__()
        weight = rng.standard_normal((inputs, outputs), np.float32) * (gain / inputs**0.5)
        self.weight = torch.nn.Parameter(torch.from_numpy(weight))
        self.bias = torch.nn.Parameter(torch.zeros(outputs))

    def forward(self, x: torch.Tensor, scale: float = 1.0) -> torch.Tensor:
        return torch.addmm(self.bias, x, self.weight, alpha=scale)


class PlainLayer(torch.nn.Module):
    """No memory."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.mix = Dense(width, width, 0.7, rng)

    def forward(self, x: torch.Tensor, past: None) -> torch.Tensor:
        return self.mix(x).add_(x).relu_()


class GatedLayer(torch.nn.Module):
    """A minGRU: see memory.py."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.mix = Dense(width, 2 * width, 0.7, rng)
        self.mix.bias.data[:width] = torch.linspace(*GATE_BIASES, width)

    def forward(self, x: torch.Tensor, past: Past) -> torch.Tensor:
        return remember(x, self.mix(x), past.state, past.starts)


class TurningLayer(torch.nn.Module):
    """A memory of arrows that actions turn, read by queries: see turning.py."""

    def __init__(self, width: int, action_length: int, rng: np.random.Generator) -> None:
        super().__init__()
        arrows = width // 2
        self.mix, self.out = Dense(width, 5 * arrows, 0.7, rng), Dense(width, width, 0.5, rng)
        self.mix.bias.data[:arrows] = torch.linspace(*GATE_BIASES, arrows)
        self.mix.bias.data[3 * arrows :] = 1
        turns = rng.standard_normal((action_length, arrows), np.float32) * FIRST_TURNS
        self.turns = torch.nn.Parameter(torch.from_numpy(turns))

    def forward(self, x: torch.Tensor, past: Past) -> torch.Tensor:
        recalled = recall(self.mix(normalised(x)), past.last_actions @ self.turns, past.state, past.starts)
        return self.out(recalled).add_(x)


def normalised(x: torch.Tensor) -> torch.Tensor:
    """Each row with mean 0 and deviation 1."""
    return torch.nn.functional.layer_norm(x, x.shape[1:])
