"""Drawing in world coordinates, for the viewers. Points are complex numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

type Colour = tuple[int, int, int]

PAPER = (250, 249, 246)
GRID = (229, 227, 221)
INK = (45, 49, 58)
ROBOT = (31, 111, 208)
TRAIL = (122, 168, 226)
TARGET = (232, 119, 34)
GOAL = (132, 204, 148)

_OVERSAMPLING = 2


class Canvas:
    """A picture of `size` pixels with `centre` in its middle, y upwards and `scale` pixels to a unit."""

    def __init__(self, size: tuple[int, int], centre: complex, scale: float) -> None:
        self._image = Image.new("RGB", (size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), PAPER)
        self._draw = ImageDraw.Draw(self._image)
        self._centre, self._scale = centre, scale * _OVERSAMPLING

    def _pixels(self, points: ArrayLike) -> list[Any]:
        """The points of each row as `[x, y, x, y, ...]`."""
        offsets = (np.asarray(points, complex) - self._centre).conj() * self._scale
        return (offsets + complex(*self._image.size) / 2).view(float).tolist()

    def _corners(self, centres: ArrayLike, reach: float) -> list[Any]:
        return self._pixels(np.add.outer(centres, [reach * (-1 + 1j), reach * (1 - 1j)]))

    def line(self, points: ArrayLike, colour: Colour, pixels: float) -> None:
        self._draw.line(self._pixels(points), colour, round(pixels * _OVERSAMPLING))

    def polygon(self, points: ArrayLike, colour: Colour) -> None:
        self._draw.polygon(self._pixels(points), colour)

    def disc(self, centre: complex, radius: float, colour: Colour) -> None:
        self._draw.ellipse(self._corners(centre, radius), colour)

    def squares(self, centres: ArrayLike, reach: float, colour: Colour) -> None:
        for corners in self._corners(centres, reach):
            self._draw.rectangle(corners, colour)

    def finish(self) -> np.ndarray:
        return np.array(self._image.reduce(_OVERSAMPLING))
