"""Observations of any space as batches, and which of their parts are pictures."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

__all__ = [
    "Batch",
    "as_batch",
    "as_pictures",
    "batch_size",
    "each",
    "leaves",
    "picture_axes",
    "picture_shape",
    "rows",
    "stacked",
    "with_rows",
]

type Batch = Any
"""An array with a row for each environment, or a dict or tuple of batches."""

_MIN_SIDE = 20
"""Of a picture that its type and shape alone do not give away. A stack of a few vectors is lower."""
_MAX_COLOURS = 4


def leaves(space: gym.Space, batch: Batch = None) -> Iterator[tuple[gym.Space, Any]]:
    """Each plain space within `space`, in the order of its keys, with its part of `batch`."""
    if isinstance(space, gym.spaces.Dict | gym.spaces.Tuple):
        keys: Any = sorted(space.keys()) if isinstance(space, gym.spaces.Dict) else range(len(space))
        for key in keys:
            yield from leaves(space[key], None if batch is None else batch[key])
    else:
        yield space, batch


def picture_axes(space: gym.Space) -> tuple[int, int] | None:
    """The axes of height and width if `space` holds pictures: grey or colour, stacked or not, in any type."""
    if not isinstance(space, gym.spaces.Box) or not 2 <= len(space.shape) <= 4:
        return None
    shape = space.shape
    colours_last = len(shape) > 2 and (shape[-1] <= _MAX_COLOURS or shape[-1] < min(shape[:-1]))
    height = len(shape) - 2 - colours_last
    evident = space.dtype == np.uint8 and len(shape) > 2
    return (height, height + 1) if evident or min(shape[height : height + 2]) >= _MIN_SIDE else None


def picture_shape(space: gym.Space) -> tuple[int, int, int, int]:
    """Planes, height, width and colours. Whatever comes before the height, such as a stack, is planes."""
    shape, (height, width) = space.shape or (), picture_axes(space) or (0, 1)
    return math.prod(shape[:height]), shape[height], shape[width], math.prod(shape[width + 1 :])


def as_pictures(space: Any, batch: np.ndarray) -> np.ndarray:
    """uint8, `(n, *picture_shape(space))`. Other types are scaled by their bounds, or else from -2 to 2."""
    if space.dtype != np.uint8:
        low, high = (float(space.low.min()), float(space.high.max())) if space.is_bounded() else (-2.0, 2.0)
        batch = np.clip((batch - low) * (255 / ((high - low) or 1)) + 0.5, 0, 255).astype(np.uint8)
    return batch.reshape(-1, *picture_shape(space))


def batch_size(batch: Batch) -> int:
    """The number of rows."""
    while isinstance(batch, dict | tuple):
        batch = next(iter(batch.values() if isinstance(batch, dict) else batch))
    return len(batch)


def rows(batch: Batch, index: Any) -> Batch:
    """`batch[index]`, taken within dicts and tuples."""
    return each(batch, lambda part: part[index])


def stacked(space: gym.Space, items: Sequence[Any]) -> Batch:
    """Elements of `space` as one batch."""
    empty: Any = create_empty_array(space, len(items))
    return concatenate(space, items, empty)


def with_rows(batch: Batch, index: np.ndarray, new: Batch) -> Batch:
    """A copy of `batch` with `new` in the rows of `index`."""
    if isinstance(batch, dict):
        return {key: with_rows(part, index, new[key]) for key, part in batch.items()}
    if isinstance(batch, tuple):
        return tuple(with_rows(part, index, own) for part, own in zip(batch, new, strict=True))
    changed = batch.copy()
    changed[index] = new
    return changed


def as_batch(observation: Any, space: gym.Space) -> tuple[Batch, bool]:
    """One observation or many as a checked batch, and whether it was one."""
    if isinstance(space, gym.spaces.Dict):
        if not isinstance(observation, dict) or observation.keys() != space.keys():
            raise ValueError(f"an observation must be a dict of {', '.join(space.keys())}")
        parts, single = _parts([observation[key] for key in space], list(space.values()))
        return dict(zip(space, parts, strict=True)), single
    if isinstance(space, gym.spaces.Tuple):
        if not isinstance(observation, tuple | list) or len(observation) != len(space):
            raise ValueError(f"an observation must be a tuple of {len(space)} parts")
        return _parts(list(observation), list(space))
    if space.shape is None:  # Text and the like, which no agent here reads.
        single = not isinstance(observation, tuple | list | np.ndarray)
        return np.fromiter([observation] if single else observation, object), single

    array, shape = np.asarray(observation), space.shape
    if shape not in (array.shape, array.shape[1:]):
        raise ValueError(f"an observation must have shape {shape}, or be a batch of such, not {array.shape}")
    if array.dtype.kind == "f" and (space.dtype == np.uint8 or not np.isfinite(array).all()):
        raise ValueError(f"an observation must hold finite {space.dtype} values")
    return np.ascontiguousarray(array, space.dtype).reshape(-1, *shape), array.shape == shape


def _parts(observations: list[Any], spaces: list[gym.Space]) -> tuple[tuple[Batch, ...], bool]:
    parts, singles = zip(*map(as_batch, observations, spaces, strict=True), strict=True)
    if len(set(map(batch_size, parts))) > 1:
        raise ValueError("the parts of an observation must be batches of one length")
    return parts, all(singles)


def each(batch: Batch, change: Callable[[Any], Any]) -> Batch:
    """`batch` with `change` applied to each of its arrays."""
    if isinstance(batch, dict):
        return {key: each(part, change) for key, part in batch.items()}
    return tuple(each(part, change) for part in batch) if isinstance(batch, tuple) else change(batch)
