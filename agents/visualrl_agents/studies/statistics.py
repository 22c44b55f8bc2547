"""Summaries over seeds, each with a 95% bootstrap interval, or the range where seeds are too few for one."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

__all__ = ["SEEDS_FOR_INTERVAL", "Estimate", "Range", "interquartile_mean", "mean"]

SEEDS_FOR_INTERVAL = 10
"""With fewer, a "95%" bootstrap interval misses the truth far more often than one time in twenty."""


class Estimate(NamedTuple):
    """A value with its 95% interval. It prints as `value [low, high]`."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (format(number, spec) for number in self)
        return value if low == high else f"{value} [{low}, {high}]"


class Range(Estimate):
    """A value with the lowest and the highest of its seeds. It prints as `value (low to high)`."""

    def __format__(self, spec: str) -> str:
        value, low, high = (format(number, spec) for number in self)
        return value if low == high else f"{value} ({low} to {high})"


def interquartile_mean(values: ArrayLike) -> Estimate:
    """The mean without the lowest and highest quarter. With under four values, none is dropped."""
    return _bootstrap(values, lambda sample, axis: stats.trim_mean(sample, 0.25, axis=axis))


def mean(values: ArrayLike) -> Estimate:
    """The plain mean."""
    return _bootstrap(values, np.mean)


def _bootstrap(values: ArrayLike, statistic: Callable[..., Any]) -> Estimate:
    sample = np.asarray(values, float)
    value = float(statistic(sample, axis=0))
    if not np.ptp(sample) > 0:
        return Estimate(value, value, value)
    if len(sample) < SEEDS_FOR_INTERVAL:
        return Range(value, float(sample.min()), float(sample.max()))
    interval = stats.bootstrap(
        (sample,), statistic, method="percentile", vectorized=True, rng=0
    ).confidence_interval
    return Estimate(value, float(interval.low), float(interval.high))
