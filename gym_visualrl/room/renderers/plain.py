"""The plain painter: photos as they are, between a floor and a ceiling of one colour each."""

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine, work_space
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.atlas import BACKGROUND, atlas_of
from gym_visualrl.room.renderers.camera import half_tangents
from gym_visualrl.room.renderers.columns import (
    COLUMNS,
    LENGTH,
    choose_texels,
    look_up_row,
    walls_in_row,
    write_depth,
)
from gym_visualrl.room.renderers.pixels import mix, put_pair, spill_pair
from gym_visualrl.room.renderers.rays import cast
from gym_visualrl.room.world import Look, World

_WORK = np.dtype([*COLUMNS.descr, ("ceiling", np.uint8, 4 * LENGTH[0]), ("floor", np.uint8, 4 * LENGTH[0])])


class PlainPainter:
    """Draws frames on one thread."""

    def __init__(self, world: World, photos: PhotoSet, look: Look) -> None:
        self.atlas = atlas_of(photos, shaded=False)
        self._fixed = (work_space(_WORK), self.atlas, world.scenes, *half_tangents(look.field_of_view))

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        """As `Renderer.draw`, without the border."""
        _draw(*self._fixed, poses, indices, frames)


@kernel_in_place
def _draw(
    works: np.ndarray,
    atlas: np.ndarray,
    scenes: np.ndarray,
    tan_right: float,
    tan_up: float,
    poses: np.ndarray,
    indices: np.ndarray,
    frames: np.ndarray,
) -> None:
    work, (_, height, width, channels) = works[0], frames.shape
    for x in range(width):
        spill_pair(work.ceiling, work.floor, x * channels, BACKGROUND)
    for k in range(len(indices)):
        cast(scenes[indices[k] % len(scenes)], poses[indices[k]], tan_right, width, work)
        choose_texels(work, atlas, width, height, tan_up)
        _paint(work, atlas, frames[k])
        _soften_edges(work, atlas, frames[k])
        if channels == 4:
            write_depth(work, tan_up, frames[k])


@subroutine
def _paint(work: Record, atlas: np.ndarray, frame: np.ndarray) -> None:
    """Paint pairs of rows from the horizon outwards, while the span that has walls in it narrows."""
    height, width, channels = frame.shape
    left, right = 0, width
    for row in range((height + 1) // 2):
        upper, lower = frame[(height - 1) // 2 - row], frame[height // 2 + row]
        left, right = walls_in_row(work, row, left, right)
        if right - left < width:
            for byte in range(width * channels):
                upper.flat[byte] = work.ceiling[byte]
            for byte in range(width * channels):
                lower.flat[byte] = work.floor[byte]
        if left == right:
            continue
        look_up_row(work, row, height, left, right)
        for x in range(np.uint32(left), np.uint32(right - 1)):
            spill_pair(upper, lower, x * channels, atlas.flat[np.uint32(work.texel[x])])
        put_pair(upper, lower, right - 1, atlas.flat[np.uint32(work.texel[right - 1])])


@subroutine
def _soften_edges(work: Record, atlas: np.ndarray, frame: np.ndarray) -> None:
    """Mix wall and background in the pixels where a wall ends, so that its edges do not crawl."""
    height, width, _ = frame.shape
    for x in range(width):
        row = work.rows[x]
        if row < (height + 1) // 2:
            share = np.uint64(np.int32(256 * (work.reach[x] + height % 2 / 2 - row)))
            wall = atlas.flat[np.uint32(work.start[x] + work.limit[x] - 1)]
            upper, lower = frame[np.uint32((height - 1) // 2 - row)], frame[np.uint32(height // 2 + row)]
            put_pair(upper, lower, x, mix(wall, BACKGROUND, share))
