"""Sensor noise: the numbers of `streams.normal_pair` as float32, in passes over many pairs at once."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
from gym_visualrl.core.streams import next_try, pair_key, point_of

_LENGTH = (2048 + 48,)
"""A slot has at most 2,048 pairs. The rest keeps the arrays out of each other's cache lines."""
WORK_FIELDS = [
    *((name, np.uint64, _LENGTH) for name in ("bits", "again", "outside")),
    *((name, np.float32, _LENGTH) for name in ("noise_x", "noise_y", "square", "square_less_1")),
    ("place", np.uint32, _LENGTH),
]

_ROOT_HALF = np.float32(math.sqrt(0.5)).view(np.int32)
_ATANH = tuple(np.float32(2 / power) for power in (7, 5, 3, 1))
"""The series of 2 atanh(z) / z in z², highest power first. Within 2e-7 for |z| < 0.172."""
_ZERO, _ONE = np.float32(0), np.float32(1)


@subroutine
def queue_pairs(work: Record, first: int, key: np.uint64, count: int) -> None:
    """Ask for the first `count` pairs that belong to `key`, from place `first` on."""
    for pair in range(count):
        work.bits[np.uint32(first) + np.uint64(pair)] = pair_key(key, pair)


@subroutine
def add_noise(work: Record, deviation: float, values: np.ndarray) -> None:
    """Add the pairs that are queued to `values`, float32 of twice their number, and clip those to [0, 1]."""
    count = len(values) >> 1
    _settle_points(work, count)
    for k in range(count):
        work.noise_x[k], work.noise_y[k], square = point_of(work.bits[k])
        work.square[k], work.square_less_1[k] = square, square - 1.0
    for k in range(count):
        work.square[k] = np.float32(-2) * _log(work.square[k], work.square_less_1[k]) / work.square[k]
    for k in range(count):
        scale = np.float32(deviation) * np.sqrt(work.square[k])
        values[2 * k] = min(max(values[2 * k] + scale * work.noise_x[k], _ZERO), _ONE)
        values[2 * k + 1] = min(max(values[2 * k + 1] + scale * work.noise_y[k], _ZERO), _ONE)


@subroutine
def _settle_points(work: Record, count: int) -> None:
    """Draw each pair's point again until it is inside the unit circle, with no branch on any one of them."""
    for k in range(count):
        bits = work.bits[k] = next_try(work.bits[k])
        work.outside[k] = point_of(bits)[2] >= 1.0
    waiting = np.uint64(0)
    for k in range(count):
        work.place[waiting] = k
        waiting += work.outside[k]
    while waiting:
        tried, waiting = waiting, np.uint64(0)
        for k in range(tried):
            work.again[k] = work.bits[work.place[k]]
        for k in range(tried):
            bits = work.again[k] = next_try(work.again[k])
            work.outside[k] = point_of(bits)[2] >= 1.0
        for k in range(tried):
            place = work.place[waiting] = work.place[k]
            work.bits[place] = work.again[k]
            waiting += work.outside[k]


@subroutine
def _log(value: np.float32, value_less_1: np.float32) -> np.float32:
    """The logarithm, without a call to the C library. `value_less_1` keeps it exact near 1."""
    bits = np.float32(value).view(np.int32)
    exponent = np.int32(bits - _ROOT_HALF) >> 23
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)  # From √½ to √2.
    z, series = (mantissa - _ONE if exponent else value_less_1) / (mantissa + _ONE), _ZERO
    for coefficient in _ATANH:
        series = series * (z * z) + coefficient
    return np.float32(np.int32(exponent)) * np.float32(math.log(2)) + z * series
