"""The running mean and variance of vectors."""

import numpy as np

from gym_visualrl.core.compiled import kernel

__all__ = ["Moments"]


class Moments:
    """`sums` has three rows: how many vectors there were, their mean, and their squared distances from it."""

    def __init__(self, length: int) -> None:
        self.sums = np.zeros((3, length))

    def add(self, vectors: np.ndarray) -> None:
        """Take in the first `length` columns of a float32 matrix."""
        _add(self.sums, vectors)

    @property
    def mean(self) -> np.ndarray:
        """0 until there are vectors."""
        return self.sums[1]

    @property
    def deviation(self) -> np.ndarray:
        """1 until there are vectors."""
        count, _, squares = self.sums
        return np.sqrt((squares + (count == 0)) / np.maximum(count, 1))


@kernel
def _add(sums: np.ndarray, vectors: np.ndarray) -> None:
    count, mean, squares = sums[0], sums[1], sums[2]
    offsets = np.zeros(len(mean))
    for row in range(len(vectors)):
        for k in range(len(mean)):
            offsets[k] += vectors[row, k] - mean[k]
            squares[k] += (vectors[row, k] - mean[k]) ** 2
    for k in range(len(mean)):
        count[k] += len(vectors)
        mean[k] += offsets[k] / count[k]
        squares[k] = max(squares[k] - offsets[k] ** 2 / count[k], 0.0)
