"""The shapes of things and the light on them, for both renderers. Lengths are in metres.

A thing always turns to face the camera, and is lit from over the viewer's left shoulder, so that its
colour and outline read the same from everywhere. It is made of parts that are round about an upright
axis: at height z, between `bottom` and `top`, a part's squared radius is `q0 + q1 * z + q2 * z**2`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from gym_visualrl.core.compiled import fused_subroutine
from gym_visualrl.room.world import BALL, CONE, KEY_SHAPE, PILLAR, THING_RADIUS

NEAREST = THING_RADIUS + 0.005
"""The robot can drive through things. One whose axis is nearer to the camera than this is not drawn."""
SHADOW = 58
"""The grey of the shadow on which a thing stands."""


class Part(NamedTuple):
    """An ellipsoid, cylinder or cone."""

    right: float
    """Of the thing's axis, as the camera sees it."""
    bottom: float
    top: float
    q0: float
    q1: float
    q2: float
    radius: float
    """Where the part is widest."""
    is_shadow: bool = False


def _ball(right: float, middle: float, radius: float, half_height: float | None = None) -> Part:
    half_height = half_height or radius
    q2 = -((radius / half_height) ** 2)
    bottom, top = max(middle - half_height, 0), middle + half_height
    return Part(right, bottom, top, radius**2 + q2 * middle**2, -2 * q2 * middle, q2, radius)


def _cylinder(radius: float, top: float) -> Part:
    return Part(0, 0, top, radius**2, 0, 0, radius)


def _cone(radius: float, top: float) -> Part:
    q2 = (radius / top) ** 2
    return Part(0, 0, top, radius**2, -2 * q2 * top, q2, radius)


def _shadow(radius: float) -> Part:
    return _ball(0, 0, radius, half_height=0.003)._replace(is_shadow=True)


_BOW = [
    _ball(0.04 * math.cos(k * math.tau / 10), 0.128 + 0.04 * math.sin(k * math.tau / 10), 0.021)
    for k in range(10)
]
_TEETH = [_ball(0.03, height, 0.032, half_height=0.012) for height in (0.018, 0.047)]

SOLIDS = {
    BALL: (_shadow(0.06), _ball(0, 0.068, 0.068)),
    KEY_SHAPE: (_shadow(0.05), _cylinder(0.017, 0.095), *_BOW, *_TEETH),
    PILLAR: (_shadow(THING_RADIUS), _cylinder(0.08, 0.18)),
    CONE: (_shadow(THING_RADIUS), _cone(0.08, 0.185)),
}

_LIGHT = tuple(map(np.float32, (-0.45, 0.55, 0.7)))
_HALFWAY = tuple(map(np.float32, (-0.3, 0.25, 0.92)))
"""Both are unit vectors to the right, upwards and towards the camera."""


@fused_subroutine
def light_on(right: Any, up: Any, front: Any) -> tuple[Any, Any]:
    """The shares of its own colour and of white, at most 1 together, where a surface has this unit normal."""
    facing = right * _LIGHT[0] + up * _LIGHT[1] + front * _LIGHT[2]
    gloss = right * _HALFWAY[0] + up * _HALFWAY[1] + front * _HALFWAY[2]
    for _ in range(5):
        gloss = gloss * gloss
    white = np.float32(0.5) * gloss
    lit = np.float32(0.45) + np.float32(0.275) * (facing + abs(facing))
    return lit * (np.float32(1) - white), white
