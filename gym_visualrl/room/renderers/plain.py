"""The plain painter: photos as they are, between a floor and a ceiling of one colour each."""

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine, work_space
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.atlas import BACKGROUND, atlas_of
from gym_visualrl.room.renderers.camera import half_tangents
from gym_visualrl.room.renderers.columns import COLUMNS, LENGTH, choose_texels, write_depth
from gym_visualrl.room.renderers.pixels import spill_pair
from gym_visualrl.room.renderers.rays import cast
from gym_visualrl.room.renderers.walls import WALLS, paint_walls, soften_edges, walls_in_row
from gym_visualrl.room.world import Look, World

_WORK = np.dtype(
    [*COLUMNS.descr, *WALLS.descr, ("ceiling", np.uint8, 4 * LENGTH[0]), ("floor", np.uint8, 4 * LENGTH[0])]
)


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
        soften_edges(work, atlas, BACKGROUND, False, frames[k])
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
        if left < right:
            paint_walls(work, atlas, row, left, right, False, frame)
