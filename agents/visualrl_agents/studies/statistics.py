"""Summaries over seeds, with 95% bootstrap intervals."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (format(number, spec) for number in self)
        return value if low == high else f"{value} [{low}, {high}]"


def interquartile_mean(values: ArrayLike) -> Estimate:
    """The mean without the lowest and highest quarter. With under four values, none is dropped."""
    return _bootstrap(values, lambda sample, axis: stats.trim_mean(sample, 0.25, axis=axis))


def mean(values: ArrayLike) -> Estimate:
    return _bootstrap(values, np.mean)


def _bootstrap(values: ArrayLike, statistic: Callable[..., Any]) -> Estimate:
    sample = np.asarray(values, float)
    value = float(statistic(sample, axis=0))
    if not np.ptp(sample) > 0:
        return Estimate(value, value, value)
    interval = stats.bootstrap(
        (sample,), statistic, method="percentile", vectorized=True, rng=0
    ).confidence_interval
    return Estimate(value, float(interval.low), float(interval.high))
