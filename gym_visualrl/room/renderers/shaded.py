"""The shaded painter: lit walls, a textured floor with its hazards, and things."""

import functools
import math
from typing import Any

import numpy as np

from gym_visualrl.core.compiled import Record, fused_subroutine, kernel_in_place, subroutine, work_space
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.atlas import atlas_of
from gym_visualrl.room.renderers.camera import half_tangents
from gym_visualrl.room.renderers.columns import COLUMNS, LENGTH, choose_texels, level_above, write_depth
from gym_visualrl.room.renderers.pixels import put_pair, store_word
from gym_visualrl.room.renderers.rays import cast
from gym_visualrl.room.renderers.surfaces import SHADED_CEILING, TILE_SIZE, Colour, floor_tile
from gym_visualrl.room.renderers.things import RAYS, draw_thing, order_things
from gym_visualrl.room.renderers.walls import QUARTERS, WALLS, paint_walls, soften_edges, walls_in_row
from gym_visualrl.room.scene import CELL, EAST
from gym_visualrl.room.world import Look, World

_FINEST = TILE_SIZE.bit_length() - 1
_PAGE = 2 * TILE_SIZE**2
_CEILING = np.array([*SHADED_CEILING, 0, 0, 0, 0, 0], np.uint8).view(np.uint64)[0]

_FLOOR = np.dtype(
    [
        ("floor_depth", np.float32, LENGTH),  # for each row below the horizon, in cells
        ("tile_size", np.int32, LENGTH),  # of the copy that suits that row
        ("ray_x", np.float32, LENGTH),
        ("ray_y", np.float32, LENGTH),
        ("cell", np.uint32, LENGTH),  # that the column's pixel of floor lies in, counted through the room
        ("spot", np.uint32, LENGTH),  # its texel on that cell's page
        ("left", np.int64, LENGTH),  # for each hill: the span of columns that has wall in the present row
        ("right", np.int64, LENGTH),
        ("ceiling", np.uint8, 4 * LENGTH[0]),  # a whole row of it
    ]
)
_WORK = np.dtype([*COLUMNS.descr, *WALLS.descr, *_FLOOR.descr, *RAYS.descr], align=True)


class ShadedPainter:
    """Draws frames on one thread."""

    def __init__(self, world: World, photos: PhotoSet, look: Look) -> None:
        self.atlas = atlas_of(photos, shaded=True)
        textures = (self.atlas, _floor_pages(look.patches or (None,)))
        arrays = (world.scenes, world.cells, world.things)
        self._fixed = (work_space(_WORK), *textures, *arrays, *half_tangents(look.field_of_view))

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
    work, (_, height, width, channels) = works[0], frames.shape
    for x in range(width):
        store_word(work.ceiling, x * channels, _CEILING)
    for row in range((height + 1) // 2):
        half_pixels = max(2 * row + 1 - height % 2, 0.5)
        depth = work.floor_depth[row] = height / 2 / tan_up / half_pixels
        footprint = depth * max(2 * tan_right / width, 1 / half_pixels)
        work.tile_size[row] = 1 << level_above(np.float32(0.7 / footprint), _FINEST)
    for k in range(len(indices)):
        index, frame = indices[k], frames[k]
        pose, own_cells, own_things = poses[index], cells[index % len(cells)], things[index % len(things)]
        cast(scenes[index % len(scenes)], pose, tan_right, width, work)
        choose_texels(work, atlas, width, height, tan_up)
        hills, lowest = _survey(work, width, pose[2], tan_right)
        for row in range((height + 1) // 2):
            if row >= lowest:
                _look_up_floor(work, width, pose, work.floor_depth[row], work.tile_size[row], own_cells)
            _paint_row(work, hills, row, row >= lowest, atlas, pages, own_cells, frame)
        soften_edges(work, atlas, _CEILING, True, frame)
        if channels == 4:
            write_depth(work, tan_up, frame)
        for rank in range(order_things(work, own_things, pose, tan_right)):
            draw_thing(work, own_things[work.order[rank]], work.place[rank], tan_right, tan_up, frame)


@subroutine
def _survey(work: Record, width: int, heading: float, tan_right: float) -> tuple[int, int]:
    """Split the walls' outline into hills, and return their number and the fewest rows that a wall covers.

    A hill rises and then falls, so in each row its wall is one span, which narrows from its ends.
    """
    cosine, sine = math.cos(heading), math.sin(heading)
    for x in range(width):
        slant = (2 * x + 1 - width) * (tan_right / width)
        work.ray_x[x], work.ray_y[x] = cosine + slant * sine, sine - slant * cosine
        work.dimming[x] = QUARTERS if work.side[x] <= EAST else np.uint64(0)
    hill, falling, lowest, work.left[0] = 0, False, work.rows[0], 0
    for x in range(1, width):
        rise = work.rows[x] - work.rows[x - 1]
        if rise > 0 and falling:
            work.right[hill] = work.left[hill + 1] = x
            hill += 1
        falling, lowest = rise < 0 if rise else falling, min(lowest, work.rows[x])
    work.right[hill] = work.left[hill + 1] = work.right[hill + 1] = width  # An empty hill ends each row.
    return hill + 2, lowest


@subroutine
def _paint_row(
    work: Record,
    hills: int,
    row: int,
    has_floor: bool,
    atlas: np.ndarray,
    pages: np.ndarray,
    cells: np.ndarray,
    frame: np.ndarray,
) -> None:
    """Paint the two rows that lie `row` above and below the horizon, from left to right."""
    height, width, channels = frame.shape
    upper, lower = frame[(height - 1) // 2 - row], frame[height // 2 + row]
    if has_floor:
        for byte in range(width * channels):
            upper.flat[byte] = work.ceiling[byte]
    painted = 0
    for hill in range(hills):
        left, right = walls_in_row(work, row, work.left[hill], work.right[hill])
        work.left[hill], work.right[hill] = left, right
        if left < right or hill == hills - 1:
            for x in range(np.uint32(painted), np.uint32(min(left, width - 1))):
                store_word(lower, x * channels, _floor(work, x, pages, cells))
            painted = right
        if left < right:
            paint_walls(work, atlas, row, left, right, True, frame)
    if work.rows[width - 1] <= row:
        floor = _floor(work, np.uint32(width - 1), pages, cells)
        put_pair(upper, lower, width - 1, floor << np.uint64(32) | _CEILING)


@fused_subroutine
def _look_up_floor(
    work: Record, width: int, pose: np.ndarray, depth: float, size: int, cells: np.ndarray
) -> None:
    """Find the cell and texel under each column, at `depth` cells or else at the foot of its wall."""
    texels, rows = np.float32(size), np.float32(cells.shape[1])
    eye_x, eye_y = np.float32(pose[0] / CELL + 1), np.float32(pose[1] / CELL + 1)
    for x in range(width):
        reached = min(np.float32(depth), work.depth[x] * np.float32(0.999))
        east, north = eye_x + reached * work.ray_x[x], eye_y + reached * work.ray_y[x]
        column, row = np.floor(east), np.floor(north)
        work.cell[x] = np.int32(column * rows + row)
        along_x, along_y = np.floor((east - column) * texels), np.floor((north - row) * texels)
        work.spot[x] = np.int32((texels + along_x) * texels + along_y)


@subroutine
def _floor(work: Record, x: Any, pages: np.ndarray, cells: np.ndarray) -> np.uint64:
    return np.uint64(pages[np.uint64(cells.flat[work.cell[x]] * _PAGE + work.spot[x])])
