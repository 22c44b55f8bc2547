"""The pictures on walls that are not from the photo set: doors, cues and the maze's goal."""

import dataclasses
from pathlib import Path

import numpy as np

__all__ = ["PATTERNS", "Colour", "Sign", "paint"]

type Colour = tuple[int, int, int]
PATTERNS = ("plain", "rings", "stripes")
"""What a legend can ask for on a wall."""


@dataclasses.dataclass(frozen=True)
class Sign:
    """A pattern in two colours, or a user's photo, which is known by its checksum."""

    pattern: str = "plain"
    colour: Colour = (0, 0, 0)
    second_colour: Colour = (255, 255, 255)
    checksum: int | None = None
    photo: Path | None = dataclasses.field(default=None, compare=False)


def paint(sign: Sign, size: int) -> np.ndarray:
    """A pattern as uint8, `(size, size, 3)`."""
    right, down = np.meshgrid(*[np.linspace(-1, 1, size)] * 2)
    if sign.pattern == "door":
        return _door(sign.colour, right, down)
    bands = {"plain": 0 * right, "rings": np.hypot(right, down) * 4, "stripes": (down + 1) * 2.49}
    return np.array([sign.colour, sign.second_colour], np.uint8)[bands[sign.pattern].astype(int) % 2]


def _door(colour: Colour, right: np.ndarray, down: np.ndarray) -> np.ndarray:
    """A framed panel with a keyhole."""
    from_middle = np.maximum(abs(right), abs(down))
    keyhole = (np.hypot(right, down + 0.15) < 0.2) | (
        (abs(right) < 0.1 + down / 8) & (abs(down - 0.15) < 0.3)
    )
    brightness = np.select([keyhole, from_middle > 0.92, abs(from_middle - 0.7) < 0.03], [0.1, 0.55, 0.7], 1)
    return (brightness[:, :, None] * colour).astype(np.uint8)
