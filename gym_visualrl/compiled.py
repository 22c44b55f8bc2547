"""The decorator that turns a Python function into a cached Numba kernel."""

import functools
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numba

Record: TypeAlias = Any
"""One element of a structured array. Kernels read and write its fields as attributes."""

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"nogil": True, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile `function` on its first call. It releases the GIL and checks no bounds."""
    # Numba's cache does not notice edits to a callee in another file. It files code under the
    # function's name, so a name that changes with any kernel of the package is never stale.
    function.__qualname__ += "_" + _fingerprint(function.__module__.partition(".")[0])
    try:
        return numba.njit(function, cache=True, **_OPTIONS)
    except RuntimeError:  # No folder can be written to, so every process compiles for itself.
        return numba.njit(function, **_OPTIONS)


@functools.cache
def _fingerprint(package: str) -> str:
    sources = [path.read_bytes() for path in sorted(Path(sys.modules[package].__path__[0]).rglob("*.py"))]
    return f"{zlib.crc32(b''.join(source for source in sources if b'@kernel' in source)):08x}"
