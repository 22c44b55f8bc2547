"""Snapshots of a simulation, and the checks that any task's snapshot must pass."""

import dataclasses
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

__all__ = ["MAX_MAGNITUDE", "State", "check_form", "check_slots", "checksum_of"]

MAX_MAGNITUDE = 1e12
"""Of any real number in a state. Sums and squares of such numbers stay finite."""


@dataclasses.dataclass(frozen=True)
class State:
    """A copy of everything that decides a simulation's future, noise included."""

    config: Any
    arrays: dict[str, np.ndarray]
    started: bool
    checksum: int | None = None
    """Of the state as it was taken. One that was edited since is checked value by value."""


def checksum_of(arrays: Mapping[str, np.ndarray], started: bool) -> int:
    """The checksum of a `State` with these parts."""
    checksum = int(started)
    for array in arrays.values():
        checksum = zlib.crc32(array.tobytes(), checksum)
    return checksum


def check_form(state: State, live: Mapping[str, np.ndarray]) -> None:
    """Raise `ValueError` unless the state's arrays have the names, shapes and dtypes of `live`."""
    if not isinstance(state.arrays, dict) or state.arrays.keys() != live.keys():
        raise ValueError(f"a state must hold the arrays {', '.join(live)}")
    if not isinstance(state.started, bool):
        raise ValueError("a state's `started` must be True or False")
    for name, array in live.items():
        saved = state.arrays[name]
        if type(saved) is not np.ndarray or saved.dtype != array.dtype:
            raise ValueError(f"the state's {name} must be an array of the dtype that get_state gave it")
        # Trails differ in length between render modes.
        if saved.shape != array.shape and (name != "trails" or saved.shape[:-1] != array.shape[:-1]):
            raise ValueError(
                f"the state's {name} has shape {saved.shape}, not {array.shape}: "
                "it comes from an environment with other settings"
            )


def check_slots(arrays: Mapping[str, np.ndarray], live: np.ndarray, fixed_fields: Iterable[str]) -> None:
    """Raise `ValueError` for numbers that no task can work with, and for edits to the settings."""
    slots = arrays["slots"]
    for name in fixed_fields:
        if (slots[name] != live[name]).any():
            raise ValueError(f"the state's {name} follows from the settings, and cannot be edited")
    if slots["steps"].min() < 0 or slots["steps"].max() > 2**62:
        raise ValueError("the state's steps must be from 0 to 2**62")
    fields = {name: slots[name] for name in slots.dtype.names or ()} | {"trails": arrays["trails"]}
    for name, values in fields.items():
        if values.dtype.kind in "fc" and not (np.abs(values) <= MAX_MAGNITUDE).all():
            raise ValueError(f"the state's {name} must be finite, and at most {MAX_MAGNITUDE:g} in size")
