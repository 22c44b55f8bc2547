"""The retina task drawn for people: the world from above, over a strip for each retina."""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw

from gym_visualrl.core.canvas import GRID, INK, PAPER, ROBOT, TARGET, TRAIL, Canvas
from gym_visualrl.core.compiled import Record
from gym_visualrl.retina.dynamics import OBSTACLE_RADIUS

WIDTH, HEIGHT = 400, 320
_STRIP_HEIGHT, _STRIP_WIDTH, _MARGIN = 32, 192, 4
_CENTRE, _HALF_VIEW = 3.2j, 6.2 + 4.4j


def draw(slot: Record, trail: np.ndarray, observation: np.ndarray) -> np.ndarray:
    """One slot as uint8 RGB, `(HEIGHT, WIDTH, 3)`."""
    pairs = observation.reshape(2 if slot["has_obstacle"] else 1, 2, -1)
    strips = [_retinas(pair, name) for pair, name in zip(pairs, ("target", "obstacle"), strict=False)]
    return np.concatenate([_world(slot, trail, HEIGHT - _STRIP_HEIGHT * len(strips)), *strips])


def _world(slot: Record, trail: np.ndarray, height: int) -> np.ndarray:
    def placed(point: complex) -> complex:
        return slot["position"] + slot["rotation"] * point

    # The view stays still, and zooms out only to keep robot and target in it.
    offsets = np.array([placed(0), placed(slot["target"])]) - _CENTRE
    half_width = max(_HALF_VIEW.real, np.abs(offsets.real).max() + 1)
    half_height = max(_HALF_VIEW.imag, np.abs(offsets.imag).max() + 0.6)
    scale = min(WIDTH / 2 / half_width, height / 2 / half_height)
    canvas = Canvas((WIDTH, height), _CENTRE, scale)

    reach = math.ceil(WIDTH / 2 / scale) + 4
    spacing = 10 ** int(math.log10(reach / 3))
    for line in range(-reach // spacing * spacing, reach + 1, spacing):
        canvas.line([complex(line, -reach), complex(line, reach)], GRID, 1)
        canvas.line([complex(-reach, line), complex(reach, line)], GRID, 1)
    canvas.line(trail, TRAIL, 2)
    if slot["has_obstacle"]:
        canvas.disc(placed(slot["obstacle"]), OBSTACLE_RADIUS, INK)
    canvas.disc(placed(slot["target"]), slot["target_radius"], TARGET)
    canvas.line([placed(-1), placed(1)], ROBOT, 4)
    canvas.polygon([placed(-0.22), placed(0.22), placed(0.36j)], ROBOT)
    for side in (-1, 1):
        canvas.line([placed(side - 0.26j), placed(side + 0.26j)], INK, 6)
    return canvas.finish()


def _retinas(pair: np.ndarray, subject: str) -> np.ndarray:
    strip = _labels(subject).copy()
    cells = np.arange(_STRIP_WIDTH) * pair.shape[1] // _STRIP_WIDTH
    lit = np.array(TARGET if subject == "target" else INK)
    for left, retina in zip((_MARGIN, WIDTH - _MARGIN - _STRIP_WIDTH), pair, strict=True):
        colours = GRID + retina[cells, None] * (lit - GRID)
        if pair.shape[1] <= _STRIP_WIDTH // 4:
            colours[np.diff(cells, prepend=0) > 0] = PAPER
        strip[15:-3, left : left + _STRIP_WIDTH] = colours
    return strip


@functools.cache
def _labels(subject: str) -> np.ndarray:
    image = Image.new("RGB", (WIDTH, _STRIP_HEIGHT), PAPER)
    ImageDraw.Draw(image).text((_MARGIN, 1), f"left eye: {subject}", INK)
    ImageDraw.Draw(image).text((WIDTH - _MARGIN - _STRIP_WIDTH, 1), f"right eye: {subject}", INK)
    return np.array(image)
