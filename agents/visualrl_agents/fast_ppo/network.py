"""The network: an encoder of patches and vectors, residual layers with or without memory, and one head."""

import functools

import numpy as np
import torch

from visualrl_agents.fast_ppo.config import FastPpoConfig
from visualrl_agents.fast_ppo.memory import remember
from visualrl_agents.fast_ppo.senses import Inputs, Senses

__all__ = ["PIXEL_SCALE", "Network"]

PIXEL_SCALE = 1 / 64
"""Brings levels, which run from -128 to 127, to about ±2."""
GATE_BIASES = (-4.0, 1.0)
"""The range of the gates' first logits, so that some units hold on for 50 steps and some for one."""


class Dense(torch.nn.Module):
    """`torch.nn.Linear`, but started from a generator of our own and not from torch's global one."""

    def __init__(self, inputs: int, outputs: int, gain: float, rng: np.random.Generator) -> None:
        super().__init__()
        weight = rng.standard_normal((inputs, outputs), np.float32) * (gain / inputs**0.5)
        self.weight = torch.nn.Parameter(torch.from_numpy(weight))
        self.bias = torch.nn.Parameter(torch.zeros(outputs))

    def forward(self, x: torch.Tensor, scale: float = 1.0) -> torch.Tensor:
        return torch.addmm(self.bias, x, self.weight, alpha=scale)


class Network(torch.nn.Module):
    """Policy and value share all of it. The value is the last of the head's `outputs`."""

    def __init__(self, config: FastPpoConfig, senses: Senses, outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        width, self.memory, self.senses = config.width, config.memory, senses
        patches, patch_length = senses.pixels_shape
        self.patches = self.pictures = self.vectors = None
        if patches:
            self.patches = Dense(patch_length, config.patch_features, 1.4, rng)
            self.pictures = Dense(patches * config.patch_features, width, 1.4, rng)
        if senses.vector_length:
            self.vectors = Dense(senses.vector_length, width, 0.5 if patches else 1.0, rng)
        layers = [Dense(width, width * (1 + self.memory), 0.7, rng) for _ in range(config.layers)]
        if self.memory:
            for layer in layers:
                layer.bias.data[:width] = torch.linspace(*GATE_BIASES, width)
        self.layers = torch.nn.ModuleList(layers)
        self.head = Dense(width, outputs, 0.01, rng)
        self.state_shape = (config.layers * self.memory, width)

    def blank_state(self, envs: int) -> np.ndarray:
        """The memory of nothing: float32 `(layers, envs, width)`, with no layers if memory is off."""
        return np.zeros((self.state_shape[0], envs, self.state_shape[1]), np.float32)

    def forward(self, inputs: Inputs, starts: np.ndarray, state: np.ndarray) -> torch.Tensor:
        """Float32 `(steps × envs, outputs)`, on the processor. `state` is carried forward in place.

        `inputs` and bool `starts`, which marks the first steps of episodes, begin `(steps, envs)`.
        """
        x = self.encode(inputs, starts.size)
        for index, layer in enumerate(self.layers):
            x = remember(x, layer(x), state[index], starts) if self.memory else layer(x).add_(x).relu_()
        return self.head(x).to("cpu", torch.float32)

    def encode(self, inputs: Inputs, count: int) -> torch.Tensor:
        """`(count, width)`, for `count` observations."""
        (pixels, vectors), like, parts = inputs, self.head.bias, []
        if self.patches and self.pictures:
            levels = torch.from_numpy(pixels).to(like).reshape(-1, pixels.shape[-1])
            parts.append(self.pictures(self.patches(levels, PIXEL_SCALE).relu_().view(count, -1)))
        if self.vectors:
            parts.append(self.vectors(torch.from_numpy(self.senses.standardised(vectors)).to(like)))
        return functools.reduce(torch.Tensor.add_, parts).relu_()

    def hidden_matrices(self) -> list[torch.nn.Parameter]:
        """The weights between layers that are both wide. They are the ones that Muon suits."""
        weights = [dense.weight for dense in self.modules() if isinstance(dense, Dense)]
        return [weight for weight in weights if weight is not self.head.weight and min(weight.shape) >= 16]
