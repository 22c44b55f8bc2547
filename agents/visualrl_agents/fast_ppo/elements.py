"""How the recurrent kernels read and write tensors, in float32 or bfloat16 alike."""

from typing import Any

import numpy as np
import torch

from gym_visualrl.core.compiled import subroutine

__all__ = ["ONE", "ZERO", "as_array", "get", "put", "sigmoid"]

ZERO, ONE = np.float32(0), np.float32(1)


def as_array(tensor: torch.Tensor) -> np.ndarray:
    """The tensor's own memory. NumPy has no bfloat16, so that is seen as its bits."""
    return tensor.view(torch.uint16).numpy() if tensor.dtype is torch.bfloat16 else tensor.numpy(force=True)


@subroutine
def get(array: np.ndarray, row: int, column: int) -> Any:
    """An element, as float32."""
    value = array[row, np.uint64(column)]
    if isinstance(value, np.uint16):
        return np.uint32(np.uint32(value) << np.uint32(16)).view(np.float32)
    return value


@subroutine
def put(array: np.ndarray, row: int, column: int, value: Any) -> None:
    """Set an element, rounded to the array's precision."""
    if isinstance(array[row, np.uint64(column)], np.uint16):
        array[row, np.uint64(column)] = np.uint32(np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> 16
    else:
        array[row, np.uint64(column)] = value


@subroutine
def sigmoid(x: Any) -> Any:
    """A short series, squared five times. Unlike `exp`, it compiles to vector instructions."""
    y = min(max(x, np.float32(-16)), np.float32(16)) * np.float32(-1 / 32)
    power = ONE + y * (ONE + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * np.float32(1 / 24))))
    for _ in range(5):
        power *= power
    return ONE / (ONE + power)
