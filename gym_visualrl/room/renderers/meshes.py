"""The room's surfaces and things as triangles and textures, for PyBullet."""

import functools
from typing import Any

import numpy as np

from gym_visualrl.room.renderers.solids import SHADOW, SOLIDS, Part, light_on
from gym_visualrl.room.renderers.surfaces import Colour

type Mesh = dict[str, list[Any]]
"""Keywords of PyBullet's `createVisualShape`."""

_SEGMENTS, _RINGS, _TEXELS = 32, 16, 128
_SHADOW_SPOT = (0.01, 0.01)
"""A corner of a thing's texture, where no normal leads."""


def polygon(corners: list[tuple[float, float, float]], repeats: tuple[int, int] = (1, 1)) -> Mesh:
    """A triangle or quad, seen from the side where its corners run counter-clockwise."""
    first, second, third = np.array(corners[:3])
    normal, (across, up) = np.cross(second - first, third - first), repeats
    return {
        "vertices": corners,
        "indices": [0, 1, 2, 0, 2, 3][: 3 * len(corners) - 6],
        "uvs": [(0, 0), (across, 0), (across, up), (0, up)][: len(corners)],
        "normals": [(normal / np.linalg.norm(normal)).tolist()] * len(corners),
    }


@functools.cache
def solid(shape: int) -> Mesh:
    """A thing that faces along x. Each vertex takes its light from `lit_texture`, by its normal."""
    mesh: Mesh = {"vertices": [], "indices": [], "uvs": [], "normals": []}
    for part in SOLIDS[shape]:
        vertices, normals = _rings(part)
        grid = len(mesh["vertices"]) + np.arange(vertices[..., 0].size).reshape(-1, _SEGMENTS)
        beside = np.roll(grid, -1, axis=1)
        quads = [grid[:-1], beside[:-1], beside[1:], grid[:-1], beside[1:], grid[1:]]
        spots = np.full((grid.size, 2), _SHADOW_SPOT) if part.is_shadow else 0.5 + 0.495 * normals[..., 1:]
        mesh["indices"] += np.stack(quads, axis=2).ravel().tolist()
        mesh["vertices"] += vertices.reshape(-1, 3).tolist()
        mesh["normals"] += normals.reshape(-1, 3).tolist()
        mesh["uvs"] += spots.reshape(-1, 2).tolist()
    return mesh


def _rings(part: Part) -> tuple[np.ndarray, np.ndarray]:
    """Vertices and unit normals, `(rings, segments, 3)`, from the bottom up and closed at the top."""
    rings = _RINGS if part.q2 < 0 and not part.is_shadow else 2
    z = part.bottom + (part.top - part.bottom) * (1 - np.cos(np.linspace(0, np.pi, rings + 1))) / 2
    radii = np.sqrt(np.maximum(part.q0 + part.q1 * z + part.q2 * z**2, 1e-12))
    slopes = np.sqrt(part.q2) * radii if part.q2 > 0 else -part.q1 / 2 - part.q2 * z
    z, radii, slopes = np.append(z, part.top), np.append(radii, 0), np.append(slopes, 1)
    around = np.multiply.outer(radii, np.exp(2j * np.pi * np.arange(_SEGMENTS) / _SEGMENTS))
    level = np.ones(_SEGMENTS)
    vertices = np.stack([around.real, around.imag + part.right, np.outer(z, level)], axis=2)
    normals = np.stack([around.real, around.imag, np.outer(slopes, level)], axis=2)
    return vertices, normals / np.linalg.norm(normals, axis=2, keepdims=True)


def lit_texture(colour: Colour) -> np.ndarray:
    """uint8 RGB: a ball of that colour as the camera sees it, which shows the light for every normal."""
    right = (np.arange(_TEXELS) + 0.5) * (2 / _TEXELS) - 1
    right, up = np.meshgrid(right, -right)
    own, white = light_on(right, up, np.sqrt(np.maximum(1 - right**2 - up**2, 0)))
    texture = np.multiply.outer(own, colour) + 255 * white[..., None]
    texture[-4:, :4] = SHADOW
    return np.clip(texture, 0, 255).astype(np.uint8)
