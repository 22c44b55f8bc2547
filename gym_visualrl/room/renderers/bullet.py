"""The PyBullet renderer: the same world as textured meshes, in one physics client per slot."""

import math
import tempfile
from typing import Any

import numpy as np

from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.renderers.border import draw_borders
from gym_visualrl.room.renderers.bullet_bodies import Bodies, save_pictures
from gym_visualrl.room.renderers.bullet_client import Client, pybullet
from gym_visualrl.room.renderers.camera import EYE_HEIGHT, half_tangents
from gym_visualrl.room.renderers.surfaces import shade_wall
from gym_visualrl.room.scene import DEPTH_UNIT
from gym_visualrl.room.world import Look, World

__all__ = ["BulletRenderer", "camera"]

_NEAR, _FAR = 0.01, 50.0


class BulletRenderer:
    """A `Renderer` on PyBullet's TinyRenderer, to which users can add props."""

    def __init__(self, world: World, photos: PhotoSet, look: Look, num_envs: int, window: bool) -> None:
        self._world, self._look, self._pixels = world, look, photos.pixels()
        self._count, self._window = num_envs, window
        self._slots: list[Bodies] = []
        self.can_be_copied = not window
        self._connected()

    def hand_over_client(self) -> Client:
        """The first slot's client, for the user to add props to."""
        self.can_be_copied = False
        return self._connected()[0].client

    def _connected(self) -> list[Bodies]:
        """Some libraries go on using an environment after `close`, so that is not final."""
        if not self._slots:
            look = self._look
            with tempfile.TemporaryDirectory() as folder:
                files = save_pictures(map(shade_wall, self._pixels) if look.shaded else self._pixels, folder)
                self._slots = [Bodies(files, look, self._window and not k) for k in range(self._count)]
        return self._slots

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        """See `Renderer.draw`."""
        world = self._world
        for index, frame in zip(indices.tolist(), frames, strict=True):
            bodies, pose = self._connected()[index % self._count], poses[index].tolist()
            scene, cells, things = (
                rows[index % len(rows)] for rows in (world.scenes, world.cells, world.things)
            )
            bodies.show(scene, cells, things, pose)
            self._photograph(bodies.client, pose, frame)
        if self._look.has_borders:
            draw_borders(world.borders, indices, frames)

    def _photograph(self, client: Client, pose: list[float], frame: np.ndarray) -> None:
        height, width, channels = frame.shape
        _, _, colours, depths, _ = client.getCameraImage(
            **camera(pose, width, height, self._look.field_of_view)
        )
        # PyBullet built without NumPy returns flat tuples.
        colours = np.asarray(colours, np.uint8).reshape(height, width, 4)
        for channel in range(3):
            frame[:, :, channel] = colours[:, :, channel]
        if channels == 4:
            metres = _FAR * _NEAR / (_FAR - (_FAR - _NEAR) * np.asarray(depths, float).reshape(height, width))
            frame[:, :, 3] = np.minimum(metres / DEPTH_UNIT + 0.5, 255)

    def close(self) -> None:
        """Disconnect every client."""
        while self._slots:
            self._slots.pop().client.disconnect()


def camera(pose: list[float], width: int, height: int, field_of_view: float = math.pi / 2) -> dict[str, Any]:
    """The arguments of `getCameraImage` for the robot's view."""
    (x, y, heading), (tan_right, tan_up) = pose, half_tangents(field_of_view)
    target = (x + math.cos(heading), y + math.sin(heading), EYE_HEIGHT)
    # TinyRenderer samples the corner of each pixel. The third row moves that to its centre.
    projection = (
        1 / tan_right, 0, 0, 0,
        0, 1 / tan_up, 0, 0,
        1 / width, 1 / height, (_FAR + _NEAR) / (_NEAR - _FAR), -1,
        0, 0, 2 * _FAR * _NEAR / (_NEAR - _FAR), 0,
    )  # fmt: skip
    return {
        "width": width,
        "height": height,
        "viewMatrix": pybullet.computeViewMatrix((x, y, EYE_HEIGHT), target, (0, 0, 1)),
        "projectionMatrix": projection,
        "lightAmbientCoeff": 1.0,
        "lightDiffuseCoeff": 0.0,
        "lightSpecularCoeff": 0.0,
        "shadow": 0,
        "flags": pybullet.ER_NO_SEGMENTATION_MASK,
        "renderer": pybullet.ER_TINY_RENDERER,
    }
