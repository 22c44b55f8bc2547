"""Pictures as the network takes them: shrunk, centred on zero and cut into patches, in one pass."""

import math
from typing import Any

import gymnasium as gym
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gym_visualrl.core.compiled import kernel, subroutine
from visualrl_agents.core.spaces import as_pictures, picture_shape

__all__ = ["Shrinker", "write_change"]

STRIP = 4
"""The width of a patch that is as tall as the picture."""
_RUN = 4
"""The numbers that are moved at once: as a rule, all the channels of a pixel."""


class Shrinker:
    """For a space of pictures: grey or colour, stacked or not, and with channels first or last.

    Each small pixel is the mean of a box of large ones. Where the sizes do not divide, boxes overlap
    rather than leave a pixel out.
    """

    def __init__(
        self, space: gym.spaces.Box, size: tuple[int, int], patch: tuple[int, int] | None = None
    ) -> None:
        self._space = space
        planes, height, width, channels = picture_shape(space)
        self._lines = (planes * height, width * channels)
        self._channels = channels
        (columns, rows), (wide, tall) = size, patch or (STRIP, size[1])
        if columns % wide or rows % tall:
            raise ValueError(
                f"picture_size must be a multiple of patch_size, {wide, tall}, and {size} is not"
            )
        self._box = math.ceil(height / rows), math.ceil(width / columns)
        tops = np.minimum(np.arange(rows) * height // rows, height - self._box[0])
        lefts = np.minimum(np.arange(columns) * width // columns, width - self._box[1])
        self._sum_type = np.empty(0, np.uint16 if 255 * math.prod(self._box) < 2**16 else np.uint32)
        self._tops = (np.arange(planes)[:, None] * height + tops).ravel()
        starts = np.arange(planes * rows * width).reshape(planes, rows, width)[:, :, lefts] * channels
        patches = starts.reshape(planes, rows // tall, tall, columns // wide, wide).transpose(1, 3, 0, 2, 4)
        self.patches, self.patch_length = (rows // tall) * (columns // wide), planes * tall * wide * channels
        self._sources = patches.astype(np.uint32).ravel()
        """For each small pixel, patch by patch: where its box starts in the lines that `_tops` name."""
        bands = np.arange(planes * tall * channels).reshape(planes, tall, 1, channels)
        self.bands = bands.repeat(wide, axis=2).ravel()
        """Numbers in a patch have the same entry here if they differ only in their column."""

    def write(self, pictures: np.ndarray, out: np.ndarray, first: int = 0) -> None:
        """Fill `out[:, :, first : first + patch_length]`, which is int8, with each level less 128."""
        lines = np.ascontiguousarray(as_pictures(self._space, pictures)).reshape(len(out), *self._lines)
        boxes = self._tops, *self._box, self._channels, self._sources, self._sum_type
        _shrink(lines, *boxes, out, first)


@kernel
def _shrink(
    pictures: np.ndarray,
    tops: np.ndarray,
    box_height: int,
    box_width: int,
    channels: int,
    sources: np.ndarray,
    like: np.ndarray,
    out: np.ndarray,
    first: int,
) -> None:
    # Summing a box at every pixel of a line takes a few vector instructions, and picking those that
    # are wanted comes last. That is quicker than summing only the wanted boxes, one number at a time.
    length = pictures.shape[2]
    count = len(tops) * length - (box_width - 1) * channels
    tall, boxes = np.empty(len(tops) * length, like.dtype), np.empty(count + _RUN, like.dtype)
    picked, share = (
        np.empty(len(sources) * channels + _RUN, like.dtype),
        np.float32(1 / (box_height * box_width)),
    )
    patch_length = len(sources) * channels // out.shape[1]
    for k in range(len(pictures)):
        picture = pictures[k].ravel()
        for row in range(len(tops)):
            _sum_runs(picture, tops[row] * length, length, box_height, tall, row * length, length)
        _sum_runs(tall, 0, channels, box_width, boxes, 0, count)
        # What spills into the next pixel is overwritten, by its turn or by an earlier run's.
        for run in range((channels - 1) // _RUN * _RUN, -1, -_RUN):
            for pixel in range(len(sources)):
                _copy_run(boxes, sources[pixel] + run, picked, pixel * channels + run)
        for patch in range(out.shape[1]):
            for place in range(patch_length):
                total = np.float32(picked[np.uint64(patch * patch_length + place)])
                out[k, patch, np.uint64(first + place)] = np.int32(total * share + np.float32(0.5)) - 128


@intrinsic
def _copy_run(typing_context: Any, source: Any, start: Any, target: Any, first: Any) -> Any:
    """Copy `_RUN` elements between contiguous arrays of one type, with one load and one store."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        run = ir.VectorType(context.get_data_type(source.dtype), _RUN).as_pointer()
        whence, whither = (
            builder.bitcast(builder.gep(context.make_array(kind)(context, builder, array).data, [index]), run)
            for kind, array, index in ((source, *arguments[:2]), (target, *arguments[2:]))
        )
        builder.store(builder.load(whence, align=1), whither, align=1)

    return types.void(source, types.int64, target, types.int64), generate


@subroutine
def _sum_runs(
    values: np.ndarray, start: int, stride: int, runs: int, sums: np.ndarray, first: int, length: int
) -> None:
    """Set `length` of `sums`, from `first` on, to the sum of `runs` runs of `values`, `stride` apart."""
    for run in range(0, runs, 4):
        # Four at a time. Masks leave out those past the last, and what `sums` held at first.
        a, last = start + run * stride, start + (runs - 1) * stride
        b, c, d = min(a + stride, last), min(a + 2 * stride, last), min(a + 3 * stride, last)
        keep, keep_b, keep_c, keep_d = -int(run > 0), -int(a < last), -int(b < last), -int(c < last)
        for place in range(length):
            total = (sums[np.uint64(first + place)] & keep) + values[np.uint64(a + place)]
            total += (values[np.uint64(b + place)] & keep_b) + (values[np.uint64(c + place)] & keep_c)
            sums[np.uint64(first + place)] = total + (values[np.uint64(d + place)] & keep_d)


@kernel
def write_change(pixels: np.ndarray, earlier: np.ndarray, out: np.ndarray) -> None:
    """How much each shrunk picture differs from the one before: 0 if not at all, and about 1 if wholly."""
    for k in range(len(pixels)):
        now, before, total = pixels[k].ravel(), earlier[k].ravel(), np.int32(0)
        for place in range(len(now)):
            total = np.int32(total + np.int32(abs(np.int16(np.int16(now[place]) - np.int16(before[place])))))
        out[k] = math.sqrt(total / (32 * len(now)))
