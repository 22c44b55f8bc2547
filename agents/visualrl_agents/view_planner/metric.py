"""A distance between views that suits the photos of one room, learned from the robot's own steps.

Some features of a view flicker from one step to the next, and others change slowly as the robot crosses
the room. The slow ones tell where it is. The metric whitens the changes of single steps, which turns the
quick features down, as in slow feature analysis.
"""

from typing import NamedTuple

import numpy as np

__all__ = ["STEP_DISTANCE", "Metric", "learn_metric"]

STEP_DISTANCE = 0.075
"""The median distance of a forward step under a learned metric. Plain views of photos have about the same."""
_FLOOR = 0.01
"""Added to every variance, as a share of the largest, so that what never changes is not blown up."""


class Metric(NamedTuple):
    """The distance between two views is `scale` times the cosine distance between their points."""

    centre: np.ndarray
    whitening: np.ndarray
    scale: float

    def point(self, view: np.ndarray) -> np.ndarray:
        """A unit vector, float32 and as long as `view`."""
        point = (view - self.centre) @ self.whitening
        return point / max(np.sqrt(point @ point), np.float32(1e-9))


def learn_metric(before: np.ndarray, after: np.ndarray) -> Metric | None:
    """From the `(steps, length)` views at both ends of forward steps. None if most steps change nothing."""
    changes = after - before
    if 2 * changes.any(axis=1).sum() <= len(changes):
        return None
    variances, axes = np.linalg.eigh(changes.T @ changes)
    metric = Metric(before.mean(axis=0), axes / np.sqrt(variances / variances.max() + _FLOOR), 1.0)
    step = np.median([1 - metric.point(a) @ metric.point(b) for a, b in zip(before, after, strict=True)])
    return metric._replace(scale=STEP_DISTANCE / max(float(step), 0.001))
