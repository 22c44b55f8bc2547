"""A digest of all that goes into a kernel's machine code: its own code, its callees and its constants."""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

__all__ = ["fingerprint"]

_LIBRARIES = frozenset({"llvmlite", "numba", "numpy", *sys.stdlib_module_names})
"""Numba has its own versions of what these offer, and its cache knows which Numba wrote it."""
_ADDRESS = re.compile(r" at 0x\w+")


def fingerprint(*values: Any) -> str:
    """16 hex digits that change with `values`, and with whatever their code names, in any module."""
    return hashlib.sha256("\n".join(_describe(values, set())).encode()).hexdigest()[:16]


def _describe(value: Any, seen: set[Any]) -> Iterator[str]:
    if callable(value) and not isinstance(value, type):
        value = inspect.unwrap(value)  # Kernels and intrinsics wrap a plain function.
    if isinstance(value, FunctionType | type) and not _from_library(value.__module__):
        yield value.__name__
        if value not in seen:
            seen.add(value)
            yield from _describe(_parts_of(value), seen)
    elif isinstance(value, CodeType):
        yield value.co_code.hex()
        yield from _describe((value.co_names, value.co_varnames, value.co_consts), seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, tuple | list | dict):
        yield f"{len(value)} {getattr(value, '_fields', '')}"
        for part in value.items() if isinstance(value, dict) else value:
            yield from _describe(part, seen)
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    else:
        yield value.__name__ if isinstance(value, ModuleType) else _ADDRESS.sub("", repr(value))


def _parts_of(definition: Any) -> list[Any]:
    if isinstance(definition, type):  # Copying an instance adds a note to its class, under a dunder name.
        members = vars(definition).items()
        return [(name, part) for name, part in members if callable(part) or not name.startswith("__")]
    code = definition.__code__
    enclosed = [cell.cell_contents for cell in definition.__closure__ or ()]
    named = _look_up(_names_in(code), definition.__globals__)
    return [code, definition.__defaults__, enclosed, named, *vars(definition).items()]


def _names_in(code: CodeType) -> list[str]:
    inner = [name for part in code.co_consts if isinstance(part, CodeType) for name in _names_in(part)]
    return [*code.co_names, *inner]


def _look_up(names: list[str], scope: dict[str, Any]) -> list[Any]:
    """What `names` can stand for in `scope`, or as attributes of the modules that they name there."""
    found, scopes = [], [scope]
    for names_here in scopes:
        for value in (names_here[name] for name in names if name in names_here):
            found.append(value)
            is_own_module = isinstance(value, ModuleType) and not _from_library(value.__name__)
            if is_own_module and not any(vars(value) is known for known in scopes):
                scopes.append(vars(value))
    return found


def _from_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
