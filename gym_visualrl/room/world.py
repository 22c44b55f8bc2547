"""What stands where in a batch of rooms. Generators and steps write it, and renderers only read it."""

import dataclasses
import math

import numpy as np

NO_SHAPE, BALL, KEY_SHAPE, PILLAR, CONE = range(5)
"""How a thing looks. Each stands on the floor, is lower than the walls and fits within `THING_RADIUS`."""
THING_RADIUS = 0.09

THING = np.dtype(
    [
        ("x", np.float64),
        ("y", np.float64),
        ("present", np.bool_),
        ("mark", np.uint8),  # its entry in the legend
        ("shape", np.uint8),
        ("colour", np.uint8, (3,)),
    ],
    align=True,
)


@dataclasses.dataclass(frozen=True)
class World:
    """Live arrays, which change in place. Slot i uses row `i % len(array)` of each, so rows can be shared."""

    scenes: np.ndarray
    """uint8, `(rooms, columns, rows, 4)`: the picture on each face of each cell, as in `scene.py`."""
    cells: np.ndarray
    """uint8, `(rooms, columns, rows)`: each cell's entry in the legend."""
    things: np.ndarray
    """`THING`, `(slots, things)`."""
    borders: np.ndarray
    """uint8, `(slots, 4)`: the colour of the frame's border, and 1 if there is one."""


@dataclasses.dataclass(frozen=True)
class Look:
    """How a world is drawn. It is fixed when the environment is made."""

    shaded: bool = False
    """Whether the floor is textured, walls are shaded, and things and patches of floor are drawn."""
    field_of_view: float = math.pi / 2
    """Across the frame, in radians. The tangent of the vertical one keeps its proportion to this one's."""
    patches: tuple[tuple[int, int, int] | None, ...] = ()
    """For each entry in the legend, the colour of its floor if it is a hazard."""
    has_borders: bool = False
    """False if `World.borders` will never show one."""
