"""Checks on users' input. Kernels check no bounds, so everything passes through here first."""

import numbers
import reprlib
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

__all__ = ["finite_array", "flag", "known_options", "mask", "number", "one_of", "whole_number"]


def number(name: str, value: Any, low: float, high: float) -> float:
    """`value` as a float from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {reprlib.repr(value)}")
    return float(value)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {reprlib.repr(value)}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    """`value` as a bool."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {reprlib.repr(value)}")
    return bool(value)


def one_of(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise `ValueError` unless `value` is among `choices`."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {reprlib.repr(value)}")


def finite_array(name: str, value: Any, shape: tuple[int, ...]) -> np.ndarray:
    """`value` as a new, contiguous float64 array of the given shape."""
    try:
        array = np.asarray(value)
    except ValueError:  # Ragged lists.
        array = np.asarray(None)
    if array.dtype.kind not in "fiu":
        raise ValueError(f"{name} must be numbers of shape {shape}, not {reprlib.repr(value)}")
    if array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array.astype(np.float64, order="C")


def mask(name: str, value: Any, count: int) -> np.ndarray:
    """`value` as bool of shape `(count,)`."""
    array = np.asarray(value)
    if array.dtype != bool or array.shape != (count,):
        raise ValueError(f"{name} must be {count} booleans, not {reprlib.repr(value)}")
    return array


def known_options(options: Any, known: Collection[str]) -> None:
    """Raise `ValueError` unless `options` is a dict whose keys are all `known`."""
    if not isinstance(options, Mapping):
        raise ValueError(f"reset options must be a dict, not {reprlib.repr(options)}")
    for name in options:
        if name not in known:
            raise ValueError(f"unknown reset option {name!r}; this environment takes {', '.join(known)}")
