"""The shaded painter: lit walls, a textured floor with its hazards, and things."""

import functools
import math
from typing import Any

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.atlas import atlas_of
from gym_visualrl.room.renderers.camera import half_tangents
from gym_visualrl.room.renderers.columns import (
    COLUMNS,
    LENGTH,
    choose_texels,
    level_above,
    look_up_row,
    walls_in_row,
    write_depth,
)
from gym_visualrl.room.renderers.pixels import mix, put_pair, spill_pair
from gym_visualrl.room.renderers.rays import cast
from gym_visualrl.room.renderers.surfaces import SHADED_CEILING, TILE_SIZE, Colour, floor_tile
from gym_visualrl.room.renderers.things import RAYS, draw_things
from gym_visualrl.room.scene import CELL, EAST
from gym_visualrl.room.world import Look, World

_FINEST = TILE_SIZE.bit_length() - 1
_PAGE = 2 * TILE_SIZE**2
_CEILING = np.array([*SHADED_CEILING, 0, 0, 0, 0, 0], np.uint8).view(np.uint64)[0]
_QUARTERS = np.uint64(0x3F3F3F3F3F3F3F3F)
"""After a shift by two, this keeps a quarter of each byte: what a wall loses by being `DIMMED`."""

_FLOOR = np.dtype(
    [
        ("dimming", np.uint64, LENGTH),  # `_QUARTERS` or 0
        ("ray_x", np.float32, LENGTH),
        ("ray_y", np.float32, LENGTH),
        ("cell", np.uint32, LENGTH),  # that the column's pixel of floor lies in, counted through the room
        ("spot", np.uint32, LENGTH),  # its texel on that cell's page
    ]
)
_WORK = np.dtype([*COLUMNS.descr, *_FLOOR.descr, *RAYS.descr], align=True)


class ShadedPainter:
    """Draws frames on one thread."""

    def __init__(self, world: World, photos: PhotoSet, look: Look) -> None:
        self.atlas = atlas_of(photos, shaded=True)
        textures = (self.atlas, _floor_pages(look.patches or (None,)))
        arrays = (world.scenes, world.cells, world.things)
        self._fixed = (np.empty(1, _WORK), *textures, *arrays, *half_tangents(look.field_of_view))

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        """As `Renderer.draw`, without the border."""
        _draw(*self._fixed, poses, indices, frames)


@functools.lru_cache(maxsize=8)
def _floor_pages(patches: tuple[Colour | None, ...]) -> np.ndarray:
    """RGBX words: a page for each entry in the legend, where the copy of n × n texels starts at n × n."""
    pages = np.zeros((len(patches), _PAGE, 4), np.uint8)
    for page, patch in zip(pages, patches, strict=True):
        for size in 2 ** np.arange(_FINEST + 1):
            blocks = floor_tile(patch).reshape(size, -1, size, TILE_SIZE // size, 3)
            page[size**2 : 2 * size**2, :3] = blocks.mean(axis=(1, 3)).round().reshape(-1, 3)
    return pages.view(np.uint32).ravel()


@kernel_in_place
def _draw(
    works: np.ndarray,
    atlas: np.ndarray,
    pages: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    tan_right: float,
    tan_up: float,
    poses: np.ndarray,
    indices: np.ndarray,
    frames: np.ndarray,
) -> None:
    count, height, width, channels = frames.shape
    work, texels, rows = works[0], atlas.reshape(atlas.size), frames.reshape(count, height, width * channels)
    for k in range(len(indices)):
        index = indices[k]
        cast(scenes[index % len(scenes)], poses[index], tan_right, width, work)
        choose_texels(work, atlas, width, height, tan_up)
        _paint(
            work, texels, pages, cells[index % len(cells)], poses[index], tan_right, tan_up, channels, rows[k]
        )
        _soften_edges(work, texels, width, channels, rows[k])
        if channels == 4:
            write_depth(work, tan_up, rows[k])
        draw_things(work, things[index % len(things)], poses[index], tan_right, tan_up, frames[k])


@subroutine
def _paint(
    work: Record,
    texels: np.ndarray,
    pages: np.ndarray,
    cells: np.ndarray,
    pose: np.ndarray,
    tan_right: float,
    tan_up: float,
    channels: int,
    frame: np.ndarray,
) -> None:
    """Paint pairs of rows from the horizon outwards: walls, and floor and ceiling where they have ended."""
    height, width, entries = len(frame), frame.shape[1] // channels, cells.reshape(cells.size)
    cosine, sine, lowest = math.cos(pose[2]), math.sin(pose[2]), height
    for x in range(width):
        slant = (2 * x + 1 - width) * (tan_right / width)
        work.ray_x[x], work.ray_y[x] = cosine + slant * sine, sine - slant * cosine
        work.dimming[x] = _QUARTERS if work.side[x] <= EAST else np.uint64(0)
        lowest = min(lowest, work.rows[x])

    left, right, last = 0, width, np.uint32(width - 1)
    for row in range((height + 1) // 2):
        upper, lower = frame[(height - 1) // 2 - row], frame[height // 2 + row]
        left, right = walls_in_row(work, row, left, right)
        look_up_row(work, row, height, left, right)
        if row < lowest:
            for x in range(last):
                spill_pair(upper, lower, x * channels, _wall(work, x, texels[np.uint32(work.texel[x])]))
        else:
            half_pixels = max(2 * row + 1 - height % 2, 0.5)
            depth = height / 2 / tan_up / half_pixels
            footprint = depth * max(2 * tan_right / width, 1 / half_pixels)
            _look_up_floor(work, width, pose, depth, level_above(np.float32(0.7 / footprint), _FINEST), cells)
            for x in range(min(np.uint32(left), last)):
                spill_pair(upper, lower, x * channels, _ground(work, x, pages, entries))
            for x in range(np.uint32(left), min(np.uint32(right), last)):
                wall, ground = (
                    _wall(work, x, texels[np.uint32(work.texel[x])]),
                    _ground(work, x, pages, entries),
                )
                spill_pair(upper, lower, x * channels, wall if work.rows[x] > row else ground)
            for x in range(np.uint32(right), last):
                spill_pair(upper, lower, x * channels, _ground(work, x, pages, entries))
        if work.rows[last] > row:
            put_pair(upper, lower, (width - 1) * channels, _wall(work, last, texels[work.texel[last]]))
        else:
            put_pair(upper, lower, (width - 1) * channels, _ground(work, last, pages, entries))


@subroutine
def _look_up_floor(
    work: Record, width: int, pose: np.ndarray, depth: float, level: int, cells: np.ndarray
) -> None:
    """Find the cell and texel under each column, at `depth` cells or else at the foot of its wall."""
    size, last_cell, rows = np.float32(1 << level), np.uint32(cells.size - 1), np.uint32(cells.shape[1])
    eye_x, eye_y = np.float32(pose[0] / CELL + 1), np.float32(pose[1] / CELL + 1)
    shift, within = np.uint32(level & 7), np.uint32((1 << level) - 1)
    for x in range(width):
        reached = min(np.float32(depth), work.depth[x] * np.float32(0.999))
        east = np.uint32(np.int32((eye_x + reached * work.ray_x[x]) * size))
        north = np.uint32(np.int32((eye_y + reached * work.ray_y[x]) * size))
        work.cell[x] = min(np.uint32((east >> shift) * rows + (north >> shift)), last_cell)
        work.spot[x] = (np.uint32(1) << shift | east & within) << shift | north & within


@subroutine
def _wall(work: Record, x: Any, pair: np.uint64) -> np.uint64:
    return pair - (pair >> np.uint64(2) & work.dimming[x])


@subroutine
def _ground(work: Record, x: Any, pages: np.ndarray, entries: np.ndarray) -> np.uint64:
    floor = pages[np.uint32(entries[work.cell[x]] * _PAGE + work.spot[x])]
    return np.uint64(floor) << np.uint64(32) | _CEILING


@subroutine
def _soften_edges(work: Record, texels: np.ndarray, width: int, channels: int, frame: np.ndarray) -> None:
    """Mix the wall into the pixels where it ends, so that its edges do not crawl."""
    height = len(frame)
    for x in range(width):
        row = work.rows[x]
        if row < (height + 1) // 2:
            share = np.uint64(np.int32(256 * (work.reach[x] + height % 2 / 2 - row)))
            wall = _wall(work, x, texels[np.uint32(work.start[x] + work.limit[x] - 1)])
            upper, lower = frame[np.uint32((height - 1) // 2 - row)], frame[np.uint32(height // 2 + row)]
            ground = _CEILING
            for channel in range(3):
                ground |= np.uint64(lower[np.uint32(x * channels + channel)]) << np.uint64(8 * channel + 32)
            put_pair(upper, lower, x * channels, mix(wall, ground, share))
