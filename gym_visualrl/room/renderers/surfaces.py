"""How walls, floor and ceiling look in the shaded style, for both renderers."""

import functools

import numpy as np

type Colour = tuple[int, int, int]

SHADED_CEILING = (196, 204, 214)
DIMMED = 0.75
"""The brightness of walls that face west or east, so that the two walls of any corner differ."""
TILE_SIZE = 64
"""The texels along one cell of floor."""
_FLOOR = (128, 122, 112)


def shade_wall(picture: np.ndarray) -> np.ndarray:
    """A picture, uint8 `(size, size, 3)`, darkened towards the floor and the ceiling."""
    down = (np.arange(len(picture)) + 0.5) / len(picture)
    light = 1 - 0.45 * np.exp((down - 1) / 0.07) - 0.2 * np.exp(-down / 0.05)
    return (picture * (256 * light).astype(np.uint16)[:, None, None] >> 8).astype(np.uint8)


@functools.lru_cache(maxsize=256)
def floor_tile(patch: Colour | None) -> np.ndarray:
    """One cell of floor, uint8 `(x, y, 3)`: four flagstones, or a hazard's glowing pool of that colour."""
    x, y = (np.indices((TILE_SIZE, TILE_SIZE)) + 0.5) / TILE_SIZE
    if patch is None:
        joints = np.minimum(abs((2 * x + 0.5) % 1 - 0.5), abs((2 * y + 0.5) % 1 - 0.5)) < 0.04
        light = np.where(joints, 0.72, np.where((x < 0.5) == (y < 0.5), 1.07, 0.93))
        return np.multiply.outer(light + 0.035 * _ripples(x, y, 4), _FLOOR).astype(np.uint8)
    veins = np.exp(-(_ripples(x, y, 1) ** 2) / 0.08)[..., None]
    pool = np.multiply.outer(0.88 + 0.06 * _ripples(y, x, 2), patch)
    return np.clip(pool + 0.55 * veins * ((255, 235, 150) - pool), 0, 255).astype(np.uint8)


def _ripples(x: np.ndarray, y: np.ndarray, fineness: int) -> np.ndarray:
    """Smooth, irregular values from -2 to 2 that repeat from cell to cell."""
    waves = ((1, 2, 0.3), (2, -1, 2.1), (3, 1, 4.4), (-1, 3, 1.2))
    return np.sum([np.sin(2 * np.pi * fineness * (a * x + b * y) + phase) for a, b, phase in waves], 0) / 2
