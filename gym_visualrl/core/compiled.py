"""The decorators that turn Python functions into machine code, by Numba. None checks bounds."""

import contextlib
import functools
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Record: TypeAlias = Any
"""One element of a structured array. Kernels read and write its fields as attributes."""

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


def kernel(function: Function, **options: bool) -> Function:
    """Compile `function` on its first call, and cache it on disk. It releases the GIL."""
    # Numba's cache does not notice edits to a callee in another file. It files code under the
    # function's name, so a name that changes with any kernel of the package is never stale.
    function.__qualname__ += "_" + _fingerprint(function.__module__.partition(".")[0])
    compiled = numba.njit(function, nogil=True, **_OPTIONS, **options)
    with contextlib.suppress(RuntimeError):  # No folder can be written to: every process compiles.
        compiled._cache = _QuickCache(function)
    return compiled


def kernel_in_place(function: Function) -> Function:
    """A kernel that neither makes nor returns arrays. Its slices are free, as it counts no references."""
    return kernel(function, _nrt=False)


def subroutine(function: Function) -> Function:
    """Let kernels call `function`. That compiles sooner than a kernel; to Python it stays plain Python."""
    return register_jitable(**_OPTIONS)(function)


class _QuickCache(FunctionCache):
    """Loads machine code without first importing the whole compiler, which would double start-up."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        load: Any = getattr(self, "_load_overload", super().load_overload)
        return load(signature, context)


@functools.cache
def _fingerprint(package: str) -> str:
    sources = [path.read_bytes() for path in sorted(Path(sys.modules[package].__path__[0]).rglob("*.py"))]
    return f"{zlib.crc32(b''.join(source for source in sources if b'@kernel' in source)):08x}"
