"""The room drawn for people: the camera beside a map with zones, goal and trail."""

import cmath
import math

import numpy as np
from PIL import Image, ImageOps

from gym_visualrl.core.canvas import GOAL, GRID, INK, ROBOT, TARGET, TRAIL, Canvas
from gym_visualrl.core.compiled import Record
from gym_visualrl.room.dynamics import CLEARANCE, GOAL_REACH
from gym_visualrl.room.scene import CELL, OPEN

CAMERA_SIZE = (384, 256)
MAP_SIZE = (256, 256)
_INSET_SIZE = (120, 80)


def draw(
    slot: Record, scene: np.ndarray, trail: np.ndarray, view: np.ndarray, goal_picture: np.ndarray | None
) -> np.ndarray:
    camera = _enlarged(view, CAMERA_SIZE)
    if goal_picture is not None:
        camera.paste(ImageOps.expand(_enlarged(goal_picture, _INSET_SIZE), 3, GOAL), (4, 4))
    return np.concatenate([np.asarray(camera), _map(slot, scene, trail)], axis=1)


def _enlarged(frame: np.ndarray, size: tuple[int, int]) -> Image.Image:
    return Image.fromarray(frame[:, :, :3]).resize(size, Image.Resampling.BOX)


def _map(slot: Record, scene: np.ndarray, trail: np.ndarray) -> np.ndarray:
    extent = complex(scene.shape[0] - 2, scene.shape[1] - 2) * CELL
    scale = MAP_SIZE[0] / (max(extent.real, extent.imag) + CELL / 2)
    canvas = Canvas(MAP_SIZE, extent / 2, scale)
    walls = (np.argwhere(scene[:, :, 0] != OPEN) - 0.5) * CELL @ (1, 1j)
    canvas.squares([complex(*slot["goal"][:2])], GOAL_REACH, GOAL)
    canvas.squares(walls, CELL / 2 + CLEARANCE, GRID)
    canvas.squares(walls, CELL / 2, INK)
    canvas.line(trail, TRAIL, 2)
    position, ahead = complex(*slot["pose"][:2]), cmath.rect(10 / scale, slot["pose"][2])
    corners = [position + ahead * cmath.rect(1, turn * math.pi) for turn in (0, 0.8, -0.8)]
    canvas.polygon(corners, TARGET if slot["bumped"] else ROBOT)
    return canvas.finish()
