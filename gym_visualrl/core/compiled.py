"""The decorators that turn Python functions into machine code, by Numba.

None checks bounds, unless the process starts with `NUMBA_BOUNDSCHECK=1`. The classes below build on ones
that Numba does not promise to keep, which is why pyproject.toml has an upper bound on its version.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from gym_visualrl.core.fingerprint import fingerprint

__all__ = ["Record", "fused_subroutine", "kernel", "kernel_in_place", "subroutine", "work_space"]

type Record = Any
"""One element of a structured array. Kernels read and write its fields as attributes."""

_OPTIONS = {"error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


def kernel[F: Callable](function: F, **options: Any) -> F:
    """Compile `function` on its first call, and cache it on disk. It releases the GIL."""
    compiled = numba.njit(function, nogil=True, **_OPTIONS, **options)
    compiled._cache = _DiskCache(function, _OPTIONS | options)
    return compiled


def kernel_in_place[F: Callable](function: F) -> F:
    """A kernel that neither makes nor returns arrays. Its slices are free, as it counts no references."""
    return kernel(function, _nrt=False)


def subroutine[F: Callable](function: F) -> F:
    """Let kernels call `function`. That compiles sooner than a kernel; to Python it stays plain Python."""
    return register_jitable(**_OPTIONS, pipeline_class=_SubroutineCompiler)(function)


def fused_subroutine[F: Callable](function: F) -> F:
    """A subroutine that may multiply and add in one step. Its last bits then depend on the processor."""
    vars(function)["is_fused"] = True  # For its fingerprint.
    return register_jitable(**_OPTIONS, pipeline_class=_SubroutineCompiler, fastmath={"contract"})(function)


def work_space(fields: np.dtype) -> np.ndarray:
    """One record for a kernel to work in. It starts on a cache line, so that vector loads straddle none."""
    memory = np.empty(fields.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + fields.itemsize].view(fields)


class _SubroutineCompiler(Compiler):
    """Leaves optimising and machine code to the kernel. Numba would do both again at each level of calls."""

    def __init__(self, typing_context: Any, context: Any, library: Any, *rest: Any) -> None:
        super().__init__(typing_context, context, _OnlyForInlining(context.codegen(), "subroutine"), *rest)


class _OnlyForInlining(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Keeps a copy for the callers.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # No machine code is made for these.
        super()._finalize_final_module()


class _DiskCache(NullCache):
    """Numba's cache, made so that it is never stale, and never the reason why a call fails."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options

    @functools.cached_property
    def _files(self) -> Any:
        # Numba notices edits to the kernel's own file only. It files code under the function's name,
        # so the name takes in all that the kernel uses, which is defined by the time of its first call.
        self._function.__qualname__ += "_" + fingerprint(
            self._function, self._options, numba.config.BOUNDSCHECK
        )
        try:
            return FunctionCache(self._function)
        except RuntimeError:  # No folder can be written to: every process compiles.
            return None

    @property
    def cache_path(self) -> str | None:
        return self._files.cache_path if self._files else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if not self._files:
            return None
        # The public `load_overload` first imports the whole compiler, which would double start-up.
        rtsys.initialize(context)
        load = self._files._load_overload
        try:
            return load(signature, context)
        except Exception:  # A damaged or locked file can raise anything. Compile again, and replace it.
            with contextlib.suppress(OSError):
                self._files.flush()
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        if self._files:
            with contextlib.suppress(OSError):  # A full disk costs the next process a compilation, no more.
                self._files.save_overload(signature, code)
