"""A random stream per slot: SplitMix64, whose whole state is the slot's `stream` field.

Keeping the state beside the physics means that copying a slot copies its future noise, and that
trajectories do not depend on NumPy's or Numba's generators.
"""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, fused_subroutine, kernel, subroutine

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@subroutine
def scramble(bits: np.uint64) -> np.uint64:
    """Map 64 bits one to one onto 64 bits that look unrelated."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def seed_streams(streams: np.ndarray, indices: np.ndarray, seeds: np.ndarray) -> None:
    """Restart `streams[indices]` from uint64 seeds."""
    for k in range(len(indices)):
        streams[indices[k]] = scramble(seeds[k] + _INCREMENT)


@subroutine
def random_bits(slot: Record) -> np.uint64:
    """The next 64 bits of a slot's stream."""
    slot.stream += _INCREMENT
    return scramble(slot.stream)


@subroutine
def _unit(bits: np.uint64) -> float:
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@subroutine
def uniform(slot: Record, low: float, high: float) -> float:
    """A number from `low` up to `high`."""
    return low + (high - low) * _unit(random_bits(slot))


@subroutine
def below(slot: Record, count: int) -> int:
    """A whole number from 0 to `count - 1`."""
    return int(count * _unit(random_bits(slot)))


@subroutine
def pair_key(key: np.uint64, index: int) -> np.uint64:
    """The bits from which the `index`-th normal pair of `key` is drawn."""
    return key + np.uint64(index) * _INCREMENT


@subroutine
def next_try(bits: np.uint64) -> np.uint64:
    """The bits of the next point to try."""
    return scramble(bits + _INCREMENT)


@fused_subroutine
def _coordinate(bits: np.uint64) -> float:
    """32 bits as the middle of one of as many steps from -1 to 1. Nothing is rounded, fused or not."""
    return float(np.int64(bits)) * 2.0**-31 + (2.0**-32 - 1.0)


@subroutine
def point_of(bits: np.uint64) -> tuple[float, float, float]:
    """A point in the square from -1 to 1, and its squared distance from the middle."""
    x, y = _coordinate(bits >> np.uint64(32)), _coordinate(bits & np.uint64(0xFFFFFFFF))
    return x, y, x * x + y * y


@subroutine
def normal_pair(key: np.uint64, index: int) -> tuple[float, float]:
    """The `index`-th pair of standard normal numbers that belongs to `key`, by Marsaglia's method."""
    bits = pair_key(key, index)
    while True:
        bits = next_try(bits)
        x, y, square = point_of(bits)
        if square < 1.0:
            scale = math.sqrt(-2.0 * math.log(square) / square)
            return x * scale, y * scale


@subroutine
def normal(slot: Record) -> float:
    """A standard normal number."""
    return normal_pair(random_bits(slot), 0)[0]
