"""Sensor noise: the numbers of `streams.normal_pair`, in passes that work on many pairs at once."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, fused_subroutine, subroutine
from gym_visualrl.core.streams import next_try, pair_key, point_of

MOST_PAIRS = 2048
"""That `add_noise` takes at a time: those of one slot with the most cells."""
WORK_FIELDS = [("bits", np.uint64, (MOST_PAIRS + 8,)), ("outside", np.uint8, (MOST_PAIRS + 64,))]

_ROOT_HALF = np.float64(math.sqrt(0.5)).view(np.int64)
_ATANH = tuple(2 / power for power in range(17, 0, -2))
"""The series of 2 atanh(z) / z in z², highest power first. Within 1e-15 for |z| < 0.18."""


@subroutine
def queue_pairs(work: Record, first: int, key: np.uint64, count: int) -> None:
    """Ask for the first `count` pairs that belong to `key`, from place `first` on."""
    for pair in range(count):
        work.bits[np.uint32(first) + np.uint64(pair)] = pair_key(key, pair)


@fused_subroutine
def add_noise(work: Record, deviation: float, values: np.ndarray) -> None:
    """Add the pairs that are queued to `values`, float32 of twice their number, and clip those to [0, 1]."""
    count = len(values) >> 1
    # A point outside the unit circle is drawn again. Three tries settle 99 pairs in 100 without a branch.
    for k in range(count):
        first = next_try(work.bits[k])
        second = next_try(first)
        bits = first if point_of(first)[2] < 1.0 else second if point_of(second)[2] < 1.0 else next_try(second)
        work.bits[k], work.outside[k] = bits, point_of(bits)[2] >= 1.0
    for k in range(count):
        while work.outside[k]:
            work.bits[k] = next_try(work.bits[k])
            work.outside[k] = point_of(work.bits[k])[2] >= 1.0
    for k in range(count):
        x, y, square = point_of(work.bits[k])
        scale = deviation * math.sqrt(-2.0 * _log_over_itself(square))
        values[2 * k] = min(max(np.float32(values[2 * k] + scale * x), np.float32(0)), np.float32(1))
        values[2 * k + 1] = min(max(np.float32(values[2 * k + 1] + scale * y), np.float32(0)), np.float32(1))


@fused_subroutine
def _log_over_itself(value: float) -> float:
    """log(value) / value for a positive value, without a call to the C library and with one division."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # From √½ to √2.
    inverse = 1.0 / ((mantissa + 1.0) * value)
    z, series = (mantissa - 1.0) * value * inverse, 0.0
    for coefficient in _ATANH:
        series = series * (z * z) + coefficient
    return (np.int32(exponent) * math.log(2) + z * series) * ((mantissa + 1.0) * inverse)
