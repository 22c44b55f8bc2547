"""Drawing in world coordinates, for the viewers. Points are complex numbers."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw

Colour = tuple[int, int, int]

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

    def _pixels(self, points: Iterable[complex]) -> list[tuple[float, float]]:
        offsets = [(complex(point) - self._centre) * self._scale for point in points]
        return [(self._image.width / 2 + z.real, self._image.height / 2 - z.imag) for z in offsets]

    def _corners(self, centre: complex, reach: float) -> list[tuple[float, float]]:
        return self._pixels([centre + reach * (-1 + 1j), centre + reach * (1 - 1j)])

    def line(self, points: Iterable[complex], colour: Colour, pixels: float) -> None:
        self._draw.line(self._pixels(points), colour, round(pixels * _OVERSAMPLING))

    def polygon(self, points: Iterable[complex], colour: Colour) -> None:
        self._draw.polygon(self._pixels(points), colour)

    def disc(self, centre: complex, radius: float, colour: Colour) -> None:
        self._draw.ellipse(self._corners(centre, radius), colour)

    def square(self, centre: complex, reach: float, colour: Colour) -> None:
        self._draw.rectangle(self._corners(centre, reach), colour)

    def finish(self) -> np.ndarray:
        return np.array(self._image.reduce(_OVERSAMPLING))
