"""A layered network of any depth, trained one pattern at a time by plain backpropagation.

Every unit outputs sigmoid - 0.5. All weights are one flat array: for each layer, a row for each of
its inputs and then a row of biases. All activations are another, with the inputs first.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place


class Network:
    """`sizes` counts the inputs, and then the units of each layer. The weights start at zero."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = np.array(sizes, np.int64)
        self.weights = np.zeros(sum((inputs + 1) * units for inputs, units in itertools.pairwise(sizes)))

    def layers(self) -> list[np.ndarray]:
        """Views of the weights: `(inputs + 1, units)` for each layer, with the biases last."""
        shapes = [(inputs + 1, units) for inputs, units in itertools.pairwise(self.sizes)]
        parts = np.split(self.weights, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def randomise(self, rng: np.random.Generator, input_range: float, inner_range: float) -> None:
        """Draw the hidden layers' weights. Biases and output weights stay as they are."""
        for depth, layer in enumerate(self.layers()[:-1]):
            reach = inner_range if depth else input_range
            layer[:-1] = rng.uniform(-reach, reach, layer[:-1].shape)

    def activations(self, inputs: np.ndarray) -> list[np.ndarray]:
        """For `(n, inputs)` patterns: `(n, units)` for each hidden layer, and last for the outputs."""
        values = self._values_of(inputs)
        _forward_each(self.weights, self.sizes, values)
        return np.split(values, self.sizes.cumsum()[:-1], axis=1)[1:]

    def train(self, inputs: np.ndarray, signals: np.ndarray | float, rate: float) -> None:
        """One step of backpropagation towards `signals`. For `(n, inputs)` patterns, one for each in turn."""
        values = self._values_of(np.atleast_2d(inputs))
        errors = np.zeros_like(values)
        errors[:, -self.sizes[-1] :] = signals
        _train_each(self.weights, self.sizes, values, errors, float(rate))

    def _values_of(self, inputs: np.ndarray) -> np.ndarray:
        values = np.zeros((len(inputs), self.sizes.sum()))
        values[:, : self.sizes[0]] = inputs
        return values


@kernel_in_place
def _forward_each(weights: np.ndarray, sizes: np.ndarray, values: np.ndarray) -> None:
    for pattern in range(len(values)):
        forward(weights, sizes, values[pattern])


@kernel_in_place
def _train_each(
    weights: np.ndarray, sizes: np.ndarray, values: np.ndarray, errors: np.ndarray, rate: float
) -> None:
    """Each row of `errors` ends with its pattern's training signals."""
    for pattern in range(len(values)):
        forward(weights, sizes, values[pattern])
        for unit in range(values.shape[1] - sizes[-1], values.shape[1]):
            errors[pattern, unit] -= values[pattern, unit]
        backward(weights, sizes, values[pattern], errors[pattern], (rate, rate, rate))


@kernel_in_place
def forward(weights: np.ndarray, sizes: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` from the inputs at its start."""
    first = row = 0
    for layer in range(len(sizes) - 1):
        inputs, units = sizes[layer], sizes[layer + 1]
        sums = values[first + inputs : first + inputs + units]
        biases = weights[row + inputs * units :]
        for unit in range(units):
            sums[unit] = biases[unit]
        for source in range(inputs):
            value = values[first + source]
            if value:  # Most retina cells are dark.
                fan = weights[row + source * units :]
                for unit in range(units):
                    sums[unit] += value * fan[unit]
        for unit in range(units):
            sums[unit] = 1 / (1 + math.exp(-sums[unit])) - 0.5
        first, row = first + inputs, row + (inputs + 1) * units


@kernel_in_place
def backward(
    weights: np.ndarray,
    sizes: np.ndarray,
    values: np.ndarray,
    errors: np.ndarray,
    rates: tuple[float, float, float],
) -> None:
    """One gradient step on half the squared error of the pattern whose activations are `values`.

    `errors` is shaped like `values` and ends with training signal minus output; the rest is scratch.
    `rates` are for the weights, the hidden units' biases and the outputs' biases.
    """
    end, row = len(values), len(weights)
    for layer in range(len(sizes) - 2, -1, -1):
        inputs, units = sizes[layer], sizes[layer + 1]
        first, row = end - units - inputs, row - (inputs + 1) * units
        deltas, outputs = errors[end - units : end], values[end - units : end]
        for unit in range(units):
            deltas[unit] *= 0.25 - outputs[unit] ** 2
        for source in range(inputs):
            value = values[first + source]
            if value or layer:
                fan, blame = weights[row + source * units :], 0.0
                for unit in range(units):
                    blame += fan[unit] * deltas[unit]
                    fan[unit] += rates[0] * value * deltas[unit]
                errors[first + source] = blame
        biases, rate = weights[row + inputs * units :], rates[2] if end == len(values) else rates[1]
        for unit in range(units):
            biases[unit] += rate * deltas[unit]
        end -= units
