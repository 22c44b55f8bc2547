"""Distances from one normalised histogram, `(words,)`, to many, `(n, words)`."""

from collections.abc import Callable

import numpy as np

type Distance = Callable[[np.ndarray, np.ndarray], np.ndarray]


def intersection_distance(histogram: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Dist = (1 - H) / H of section 3.1. It is infinite where no word is shared."""
    present = histogram.nonzero()[0]
    overlap = np.minimum(others[:, present], histogram[present]).sum(axis=1, dtype=float)
    return np.divide(np.maximum(1 - overlap, 0), overlap, out=np.full(len(others), np.inf), where=overlap > 0)


def euclidean_distance(histogram: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The 2014 version's distance."""
    differences = others - histogram
    return np.sqrt(np.einsum("ij,ij->i", differences, differences), dtype=float)
