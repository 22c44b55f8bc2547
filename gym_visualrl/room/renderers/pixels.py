"""Pixels as words: an RGBX pixel in 32 bits, or one and its mirror image below the horizon in 64."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gym_visualrl.core.compiled import subroutine

_EVEN_BYTES = np.uint64(0x00FF00FF00FF00FF)


@intrinsic
def store_word(typing_context: Any, array: Any, offset: Any, word: Any) -> Any:
    """Write four bytes at any offset of a byte array, which is one instruction where three are three."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(32).as_pointer())
        builder.store(builder.trunc(arguments[2], ir.IntType(32)), address, align=1)

    return types.void(array, types.int64, types.uint64), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element of a contiguous array into the cache. Any offset is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte_pointer)
        builder.call(hint, [address, word(0), word(2), word(1)])  # To read, soon, as data.

    return types.void(array, types.int64), generate


@subroutine
def spill_pair(upper: np.ndarray, lower: np.ndarray, offset: int, pair: np.uint64) -> None:
    """Write a pair at a byte offset. It spills a byte into the next pixel, which must be written later."""
    store_word(upper, offset, pair)
    store_word(lower, offset, pair >> np.uint64(32))


@subroutine
def put_pair(upper: np.ndarray, lower: np.ndarray, x: int, pair: np.uint64) -> None:
    """Write a pair of pixels into two rows, each `(width, channels)`."""
    for channel in range(3):
        upper[np.uint32(x), channel] = pair >> np.uint64(8 * channel)
        lower[np.uint32(x), channel] = pair >> np.uint64(8 * channel + 32)


@subroutine
def mix(first: np.uint64, second: np.uint64, share: np.uint64) -> np.uint64:
    """`share / 256` of each of the eight bytes of `first`, and the rest from `second`."""
    eight, rest = np.uint64(8), np.uint64(256) - share
    even = (first & _EVEN_BYTES) * share + (second & _EVEN_BYTES) * rest
    odd = (first >> eight & _EVEN_BYTES) * share + (second >> eight & _EVEN_BYTES) * rest
    return even >> eight & _EVEN_BYTES | odd & ~_EVEN_BYTES
