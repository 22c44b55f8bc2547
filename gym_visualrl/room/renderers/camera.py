"""The robot's camera, which is level and at half the walls' height."""

import math

from gym_visualrl.room.scene import CELL, TAN_HALF_HEIGHT, TAN_HALF_WIDTH

EYE_HEIGHT = CELL / 2


def half_tangents(field_of_view: float) -> tuple[float, float]:
    """How far the frame's right and upper edges lie from its centre, at a depth of 1."""
    zoom = math.tan(field_of_view / 2) / TAN_HALF_WIDTH
    return TAN_HALF_WIDTH * zoom, TAN_HALF_HEIGHT * zoom
