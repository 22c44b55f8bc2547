"""One PyBullet client's bodies, kept in step with one slot of the world."""

import collections
import math
import tempfile
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gym_visualrl.room.renderers import meshes, surfaces
from gym_visualrl.room.renderers.bullet_client import Client, pybullet
from gym_visualrl.room.renderers.solids import NEAREST, SOLIDS
from gym_visualrl.room.scene import CEILING_COLOUR, CELL, EAST, FLOOR_COLOUR, OPEN, OUTWARD, exposed_faces
from gym_visualrl.room.world import Look

_AWAY = (0.0, 0.0, -5000.0)
"""Where bodies wait, out of the camera's range, while the room does not need them."""
_FACE = [(CELL / 2, y * CELL / 2, z * CELL) for y, z in ((-1, 0), (1, 0), (1, 1), (-1, 1))]
"""The east side of a cell. Each face is this, turned into place."""
_PATCH = [(x * CELL / 2, y * CELL / 2, 3e-4) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
_ARROW = [(0.05, 0.0, 0.01), (-0.03, 0.03, 0.01), (-0.03, -0.03, 0.01)]
_WHITE = (255, 255, 255)

type Placement = tuple[Hashable, float, float, float, int]
"""A body's kind, x, y, heading and texture."""


class Bodies:
    """Bodies are moved and reused, since PyBullet never frees a removed shape."""

    def __init__(self, picture_files: list[str], look: Look, window: bool) -> None:
        self.client = client = Client(window)
        self._look = look
        self._pictures = [client.loadTexture(file) for file in picture_files]
        self._textures: dict[Hashable, int] = {}
        self._pools: dict[Hashable, list[int]] = collections.defaultdict(list)
        self._placed: dict[str, list[tuple[Hashable, int]]] = {"room": [], "things": []}
        self._room = b""
        self._robot = None
        if window:
            client.configureDebugVisualizer(pybullet.COV_ENABLE_SHADOWS, 0)
            client.configureDebugVisualizer(pybullet.COV_ENABLE_SEGMENTATION_MARK_PREVIEW, 0)
            self._robot = self._add(meshes.polygon(_ARROW), (31, 111, 208))

    def show(self, scene: np.ndarray, cells: np.ndarray, things: np.ndarray, pose: list[float]) -> None:
        """Arrange one slot's arrays of the `World`, for a camera at `pose`."""
        room = scene.tobytes() + cells.tobytes()
        if room != self._room:
            self.client.configureDebugVisualizer(pybullet.COV_ENABLE_RENDERING, 0)
            if not self._room:
                self._add_floor_and_ceiling(scene.shape[0] - 2, scene.shape[1] - 2)
            self._place("room", self._faces(scene) + self._patches(scene, cells))
            self.client.configureDebugVisualizer(pybullet.COV_ENABLE_RENDERING, 1)
            self._room = room
        if self._look.shaded:
            self._place("things", self._things(things, complex(pose[0], pose[1])))
        if self._robot is not None:  # The marker is too close below the camera to be in its view.
            self._move(self._robot, *pose)

    def _faces(self, scene: np.ndarray) -> list[Placement]:
        faces: list[Placement] = []
        for column, row, side in exposed_faces(scene).tolist():
            kind = "dimmed face" if self._look.shaded and side <= EAST else "face"
            heading, picture = math.atan2(*OUTWARD[side][::-1]), self._pictures[scene[column, row, side]]
            faces.append((kind, (column - 0.5) * CELL, (row - 0.5) * CELL, heading, picture))
        return faces

    def _patches(self, scene: np.ndarray, cells: np.ndarray) -> list[Placement]:
        patches: list[Placement] = []
        for entry, colour in enumerate(self._look.patches if self._look.shaded else ()):
            if colour is not None:
                places = (np.argwhere((cells == entry) & (scene[:, :, 0] == OPEN)) - 0.5) * CELL
                patches += [("patch", x, y, 0.0, self._floor_texture(colour)) for x, y in places.tolist()]
        return patches

    def _things(self, things: np.ndarray, eye: complex) -> list[Placement]:
        placements: list[Placement] = []
        for thing in things[things["present"]]:
            shape, x, y = int(thing["shape"]), float(thing["x"]), float(thing["y"])
            if shape in SOLIDS and abs(eye - complex(x, y)) > NEAREST:
                texture = self._texture(meshes.lit_texture, tuple(thing["colour"].tolist()))
                placements.append((shape, x, y, math.atan2(eye.imag - y, eye.real - x), texture))
        return placements

    def _place(self, group: str, placements: list[Placement]) -> None:
        """Replace the bodies of a group by these."""
        before = self._placed[group]
        for kind, body in reversed(before):
            self._pools[kind].append(body)
        self._placed[group] = after = []
        for kind, x, y, heading, texture in placements:
            # In the window, bodies that share a shape share its texture, so each body has its own.
            body = self._pools[kind].pop() if self._pools[kind] else self._add(*_mesh_and_colour(kind))
            self._move(body, x, y, heading)
            self.client.changeVisualShape(body, -1, textureUniqueId=texture)
            after.append((kind, body))
        for _, body in sorted(set(before) - set(after), key=lambda placed: placed[1]):
            self.client.resetBasePositionAndOrientation(body, _AWAY, (0, 0, 0, 1))

    def _move(self, body: int, x: float, y: float, heading: float) -> None:
        self.client.resetBasePositionAndOrientation(
            body, (x, y, 0), pybullet.getQuaternionFromEuler((0, 0, heading))
        )

    def _add(self, mesh: meshes.Mesh, colour: tuple[float, ...], **options: int) -> int:
        rgba = [min(1, (channel + 0.5) / 255) for channel in colour] + [1]
        shape = self.client.createVisualShape(pybullet.GEOM_MESH, rgbaColor=rgba, **mesh)
        return self.client.createMultiBody(baseVisualShapeIndex=shape, **options)

    def _add_floor_and_ceiling(self, columns: int, rows: int) -> None:
        client, shaded, width, length = self.client, self._look.shaded, columns * CELL, rows * CELL
        outline = [(0.0, 0.0), (width, 0.0), (width, length), (0.0, length)]
        floor = self._add(
            meshes.polygon([(x, y, 0.0) for x, y in outline], (columns, rows)),
            _WHITE if shaded else FLOOR_COLOUR,
            baseCollisionShapeIndex=client.createCollisionShape(pybullet.GEOM_PLANE),  # Props rest on it.
        )
        if shaded:
            client.changeVisualShape(floor, -1, textureUniqueId=self._floor_texture(None))
        ceiling = meshes.polygon([(x, y, CELL) for x, y in reversed(outline)])
        self._add(ceiling, surfaces.SHADED_CEILING if shaded else CEILING_COLOUR)
        client.resetDebugVisualizerCamera(max(width, length), 0, -55, (width / 2, length / 2, 0))

    def _floor_texture(self, patch: surfaces.Colour | None) -> int:
        return self._texture(_floor_picture, patch)

    def _texture(self, paint: Any, colour: Any) -> int:
        if (paint, colour) not in self._textures:
            with tempfile.TemporaryDirectory() as folder:
                (file,) = save_pictures([paint(colour)], folder)
                self._textures[paint, colour] = self.client.loadTexture(file)
        return self._textures[paint, colour]


def save_pictures(pictures: Any, folder: str) -> list[str]:
    """Write uint8 RGB pictures into `folder`, since PyBullet takes textures from files only."""
    files = []
    for number, picture in enumerate(pictures):
        files.append(str(Path(folder, f"{number}.bmp")))
        Image.fromarray(picture).save(files[-1])
    return files


def _floor_picture(patch: surfaces.Colour | None) -> np.ndarray:
    return np.rot90(surfaces.floor_tile(patch))


def _mesh_and_colour(kind: Hashable) -> tuple[meshes.Mesh, tuple[float, ...]]:
    if isinstance(kind, int):
        return meshes.solid(kind), _WHITE
    brightness = surfaces.DIMMED if kind == "dimmed face" else 1.0
    return meshes.polygon(_PATCH if kind == "patch" else _FACE), (255 * brightness,) * 3
