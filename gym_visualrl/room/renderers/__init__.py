"""Renderers only draw: a world and poses in, pixels out."""

from typing import Protocol

import numpy as np

from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.world import Look, World

__all__ = ["Renderer", "make_renderer"]


class Renderer(Protocol):
    """Draws the `World` that it was made with, as that world is now."""

    can_be_copied: bool
    """False once users can have added things that only the renderer knows of."""

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        """Fill `frames[k]` with the view from `poses[indices[k]]`.

        Pose i uses row `i % len(array)` of each of the world's arrays. `frames` is contiguous uint8,
        `(len(indices), height, width, 3 or 4)`, and a fourth channel takes depth.
        """

    def close(self) -> None:
        """Release what the renderer holds outside Python."""


def make_renderer(
    name: str, world: World, photos: PhotoSet, look: Look, *, num_envs: int, num_threads: int, window: bool
) -> Renderer:
    """The renderer "raycast" or "pybullet". Only the first uses threads, and only the second a window."""
    if name == "raycast":
        from gym_visualrl.room.renderers.raycast import RayCaster

        return RayCaster(world, photos, look, num_threads)
    from gym_visualrl.room.renderers.bullet import BulletRenderer

    return BulletRenderer(world, photos, look, num_envs, window)
