"""The network: an encoder of patches and vectors, residual layers with or without memory, and one head."""

import functools

import numpy as np
import torch

from visualrl_agents.fast_ppo.config import FastPpoConfig
from visualrl_agents.fast_ppo.layers import Dense, GatedLayer, Past, PlainLayer, TurningLayer, normalised
from visualrl_agents.fast_ppo.senses import Inputs, Senses

__all__ = ["PIXEL_SCALE", "Network"]

PIXEL_SCALE = 1 / 64
"""Brings levels, which run from -128 to 127, to about ±2."""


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
        self.layers = torch.nn.ModuleList(_layer(config, senses, rng) for _ in range(config.layers))
        self._is_turning = isinstance(self.layers[0], TurningLayer)
        self.head = Dense(width, outputs, 0.01, rng)
        self.state_shape = (config.layers * self.memory, width)

    def blank_state(self, envs: int) -> np.ndarray:
        """The memory of nothing: float32 `(layers, envs, width)`, with no layers if memory is off."""
        return np.zeros((self.state_shape[0], envs, self.state_shape[1]), np.float32)

    def forward(self, inputs: Inputs, starts: np.ndarray, state: np.ndarray) -> torch.Tensor:
        """Float32 `(steps × envs, outputs)`, on the processor. `state` is carried forward in place.

        `inputs` and bool `starts`, which marks the first steps of episodes, begin `(steps, envs)`.
        """
        vectors = torch.from_numpy(self.senses.standardised(inputs.vectors)).to(self.head.bias)
        x, last_actions = self.encode(inputs.pixels, vectors), vectors[:, self.senses.last_action]
        for index, layer in enumerate(self.layers):
            x = layer.forward(x, Past(state[index], starts, last_actions) if self.memory else None)
        return self.head(normalised(x) if self._is_turning else x).to("cpu", torch.float32)

    def encode(self, pixels: np.ndarray, vectors: torch.Tensor) -> torch.Tensor:
        """`(count, width)`, for as many observations as `vectors` has rows."""
        parts = []
        if self.patches and self.pictures:
            levels = torch.from_numpy(pixels).to(vectors.device).to(vectors.dtype).flatten(0, -2)
            parts.append(self.pictures(self.patches(levels, PIXEL_SCALE).relu_().view(len(vectors), -1)))
        if self.vectors:
            parts.append(self.vectors(vectors))
        return functools.reduce(torch.Tensor.add_, parts).relu_()

    def hidden_matrices(self) -> list[torch.nn.Parameter]:
        """The weights between layers that are both wide. They are the ones that Muon suits."""
        weights = [dense.weight for dense in self.modules() if isinstance(dense, Dense)]
        return [weight for weight in weights if weight is not self.head.weight and min(weight.shape) >= 16]


def _layer(config: FastPpoConfig, senses: Senses, rng: np.random.Generator) -> torch.nn.Module:
    if not config.memory:
        return PlainLayer(config.width, rng)
    if config.cell == "gated":
        return GatedLayer(config.width, rng)
    return TurningLayer(config.width, senses.last_action.stop - senses.last_action.start, rng)
