"""The PyBullet renderer: the same scene as textured quads, in one physics client per slot."""

import contextlib
import functools
import math
import os
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gym_visualrl.core.extras import require
from gym_visualrl.core.screen import NO_DISPLAY, has_display
from gym_visualrl.room import scene as scenery
from gym_visualrl.room.photos import PhotoSet
from gym_visualrl.room.scene import CELL
from gym_visualrl.room.world import Look, World

_NEAR, _FAR = 0.01, 50.0
_AWAY = (0.0, 0.0, -100 * _FAR)
"""Where quads wait while a scene does not need them."""
_FACE = [(CELL / 2, y * CELL / 2, z * CELL) for y, z in ((-1, 0), (1, 0), (1, 1), (-1, 1))]
"""The east side of a cell. Each face is this, turned into place."""


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Hide what C code prints on standard error."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


with _silenced():
    pybullet = require("pybullet", "bullet")


class Client:
    """PyBullet's functions and constants, bound to one connection: `client.loadURDF(...)`."""

    def __init__(self, window: bool) -> None:
        if window and not has_display():  # PyBullet would end the process.
            raise OSError(NO_DISPLAY)
        self.id: int = pybullet.connect(pybullet.GUI if window else pybullet.DIRECT)
        if self.id < 0:
            raise RuntimeError("PyBullet has no more connections: close other environments first")
        self.disconnect = weakref.finalize(self, _disconnect, self.id)

    def __getattr__(self, name: str) -> Any:
        value = getattr(pybullet, name)
        if not self.disconnect.alive:  # The id may belong to another environment by now.
            raise RuntimeError("this client's environment was closed")
        return functools.partial(value, physicsClientId=self.id) if callable(value) else value


def _disconnect(client_id: int) -> None:
    if pybullet.isConnected(client_id):  # Not so if the user has closed the window.
        pybullet.disconnect(client_id)


class BulletRenderer:
    def __init__(self, world: World, photos: PhotoSet, look: Look, num_envs: int, window: bool) -> None:
        self._world = world
        self._pixels, self._count, self._window = photos.pixels(), num_envs, window
        self._worlds: list[_World] = []
        self.can_be_copied = not window
        self._connected()

    def hand_over_client(self) -> Client:
        """The first slot's client, for the user to add props to."""
        self.can_be_copied = False
        return self._connected()[0].client

    def _connected(self) -> list["_World"]:
        """Some libraries go on using an environment after `close`, so that is not final."""
        if not self._worlds:
            with tempfile.TemporaryDirectory() as folder:  # PyBullet takes textures from files only.
                files = [str(Path(folder, f"{number}.bmp")) for number in range(len(self._pixels))]
                for photo, file in zip(self._pixels, files, strict=True):
                    Image.fromarray(photo).save(file)
                self._worlds = [_World(files, self._window and index == 0) for index in range(self._count)]
        return self._worlds

    def draw(self, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        scenes = self._world.scenes
        for index, frame in zip(indices.tolist(), frames, strict=True):
            world = self._connected()[index % self._count]
            world.show(scenes[index % len(scenes)])
            world.photograph(poses[index].tolist(), frame)

    def close(self) -> None:
        while self._worlds:
            self._worlds.pop().client.disconnect()


class _World:
    """One client's bodies. They are moved and reused, since PyBullet never frees a removed shape."""

    def __init__(self, texture_files: list[str], window: bool) -> None:
        self.client = client = Client(window)
        self._textures = [client.loadTexture(file) for file in texture_files]
        self._faces: list[int] = []
        self._scene = b""
        self._robot = None
        if window:
            client.configureDebugVisualizer(pybullet.COV_ENABLE_SHADOWS, 0)
            client.configureDebugVisualizer(pybullet.COV_ENABLE_SEGMENTATION_MARK_PREVIEW, 0)
            arrow = self._shape([(0.05, 0, 0), (-0.03, 0.03, 0), (-0.03, -0.03, 0)], (31, 111, 208))
            self._robot = client.createMultiBody(baseVisualShapeIndex=arrow)

    def _shape(self, corners: list[tuple[float, float, float]], colour: tuple[int, ...] = (255,) * 3) -> int:
        """A triangle or quad, seen from the side where its corners run counter-clockwise."""
        first, second, third = np.array(corners[:3])
        normal = np.cross(second - first, third - first)
        return self.client.createVisualShape(
            pybullet.GEOM_MESH,
            vertices=corners,
            indices=[0, 1, 2, 0, 2, 3][: 3 * len(corners) - 6],
            uvs=[(0, 0), (1, 0), (1, 1), (0, 1)][: len(corners)],
            normals=[(normal / np.linalg.norm(normal)).tolist()] * len(corners),
            rgbaColor=[min(1, (channel + 0.5) / 255) for channel in colour] + [1],
        )

    def show(self, scene: np.ndarray) -> None:
        if scene.tobytes() == self._scene:
            return
        client, faces = self.client, scenery.exposed_faces(scene).tolist()
        client.configureDebugVisualizer(pybullet.COV_ENABLE_RENDERING, 0)
        if not self._scene:
            self._add_floor_and_ceiling((scene.shape[0] - 2) * CELL, (scene.shape[1] - 2) * CELL)
        while len(self._faces) < len(faces):  # In the window, bodies that share a shape share its photo.
            self._faces.append(client.createMultiBody(baseVisualShapeIndex=self._shape(_FACE)))
        for body, (column, row, side) in zip(self._faces, faces, strict=False):
            right, up = scenery.OUTWARD[side]
            turn = pybullet.getQuaternionFromEuler((0, 0, math.atan2(up, right)))
            client.resetBasePositionAndOrientation(body, ((column - 0.5) * CELL, (row - 0.5) * CELL, 0), turn)
            client.changeVisualShape(body, -1, textureUniqueId=self._textures[scene[column, row, side]])
        for body in self._faces[len(faces) :]:
            client.resetBasePositionAndOrientation(body, _AWAY, (0, 0, 0, 1))
        client.configureDebugVisualizer(pybullet.COV_ENABLE_RENDERING, 1)
        self._scene = scene.tobytes()

    def _add_floor_and_ceiling(self, width: float, length: float) -> None:
        client, outline = self.client, [(0.0, 0.0), (width, 0.0), (width, length), (0.0, length)]
        client.createMultiBody(
            baseVisualShapeIndex=self._shape([(x, y, 0.0) for x, y in outline], scenery.FLOOR_COLOUR),
            baseCollisionShapeIndex=client.createCollisionShape(pybullet.GEOM_PLANE),  # Props rest on it.
        )
        ceiling = self._shape([(x, y, CELL) for x, y in reversed(outline)], scenery.CEILING_COLOUR)
        client.createMultiBody(baseVisualShapeIndex=ceiling)
        client.resetDebugVisualizerCamera(max(width, length), 0, -55, (width / 2, length / 2, 0))

    def photograph(self, pose: list[float], frame: np.ndarray) -> None:
        height, width, channels = frame.shape
        if self._robot is not None:  # The marker is too close below the camera to be in its view.
            turn = pybullet.getQuaternionFromEuler((0, 0, pose[2]))
            self.client.resetBasePositionAndOrientation(self._robot, (pose[0], pose[1], 0.01), turn)
        _, _, colours, depths, _ = self.client.getCameraImage(**camera(pose, width, height))
        # PyBullet built without NumPy returns flat tuples.
        colours = np.asarray(colours, np.uint8).reshape(height, width, 4)
        for channel in range(3):
            frame[:, :, channel] = colours[:, :, channel]
        if channels == 4:
            metres = _FAR * _NEAR / (_FAR - (_FAR - _NEAR) * np.asarray(depths, float).reshape(height, width))
            frame[:, :, 3] = np.minimum(metres / scenery.DEPTH_UNIT + 0.5, 255)


def camera(pose: list[float], width: int, height: int) -> dict[str, Any]:
    """The arguments of `getCameraImage` for the robot's view."""
    x, y, heading = pose
    target = (x + math.cos(heading), y + math.sin(heading), CELL / 2)
    # TinyRenderer samples the corner of each pixel. The third row moves that to its centre.
    projection = (
        1 / scenery.TAN_HALF_WIDTH, 0, 0, 0,
        0, 1 / scenery.TAN_HALF_HEIGHT, 0, 0,
        1 / width, 1 / height, (_FAR + _NEAR) / (_NEAR - _FAR), -1,
        0, 0, 2 * _FAR * _NEAR / (_NEAR - _FAR), 0,
    )  # fmt: skip
    return {
        "width": width,
        "height": height,
        "viewMatrix": pybullet.computeViewMatrix((x, y, CELL / 2), target, (0, 0, 1)),
        "projectionMatrix": projection,
        "lightAmbientCoeff": 1.0,
        "lightDiffuseCoeff": 0.0,
        "lightSpecularCoeff": 0.0,
        "shadow": 0,
        "flags": pybullet.ER_NO_SEGMENTATION_MASK,
        "renderer": pybullet.ER_TINY_RENDERER,
    }
