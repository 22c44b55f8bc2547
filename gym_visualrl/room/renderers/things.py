"""The ray caster's things: rays against the parts of `solids`, several to a pixel where a thing is small."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, fused_subroutine, subroutine
from gym_visualrl.room.renderers.camera import EYE_HEIGHT
from gym_visualrl.room.renderers.columns import LENGTH, depth_level
from gym_visualrl.room.renderers.solids import NEAREST, SHADOW, SOLIDS, light_on
from gym_visualrl.room.scene import CELL

_PARTS = np.array([part for shape in sorted(SOLIDS) for part in SOLIDS[shape]], np.float32)
_FIRST_PART = np.cumsum([0, *(len(SOLIDS.get(shape, ())) for shape in range(max(SOLIDS) + 1))])
_RADIUS, _HEIGHT = np.zeros((2, max(SOLIDS) + 1))
for _shape, _parts in SOLIDS.items():
    _RADIUS[_shape] = max(abs(part.right) + part.radius for part in _parts)
    _HEIGHT[_shape] = max(part.top for part in _parts)

_MOST_RAYS = LENGTH[0]
_RAYS_FOR_SMALL_THINGS = 160
_MISS = np.float32(np.inf)
RAYS = np.dtype(
    [
        # The things in view, from far to near, and where they are: ahead, and to the right.
        ("order", np.int64, LENGTH),
        ("place", np.complex128, LENGTH),
        # A ray leaves the camera and goes `across` and `up` for each metre of depth.
        ("across", np.float32, LENGTH),
        ("up", np.float32, LENGTH),
        # The depth at which it first meets the thing, and the normal there, of any length.
        ("hit", np.float32, LENGTH),
        ("normal_right", np.float32, LENGTH),
        ("normal_up", np.float32, LENGTH),
        ("normal_front", np.float32, LENGTH),
        ("in_shadow", np.float32, LENGTH),
        ("colour", np.uint32, LENGTH),  # the bytes red, green, blue and 1, or 0 for a miss
        ("clear", np.uint8, LENGTH),  # for each column: whether the thing stands before its wall
    ]
)
"""Fields of the work record, beside those of `COLUMNS`."""


@subroutine
def order_things(work: Record, things: np.ndarray, pose: np.ndarray, tan_right: float) -> int:
    """Fill in `order` and `place`, and return how many things may be in view."""
    eye, turn = complex(pose[0], pose[1]), complex(math.cos(pose[2]), math.sin(pose[2]))
    count = 0
    for index in range(min(len(things), len(work.order))):
        thing = things[index]
        place = (complex(thing.x, thing.y) - eye).conjugate() * turn
        in_view = abs(place.imag) < (place.real + NEAREST) * tan_right + NEAREST
        if thing.present and 0 < thing.shape < len(_RADIUS) and _square(place) > NEAREST**2 and in_view:
            rank = count
            while rank and _square(work.place[rank - 1]) < _square(place):
                work.order[rank], work.place[rank] = work.order[rank - 1], work.place[rank - 1]
                rank -= 1
            work.order[rank], work.place[rank] = index, place
            count += 1
    return count


@subroutine
def _square(place: complex) -> float:
    return place.real * place.real + place.imag * place.imag


@subroutine
def draw_thing(
    work: Record, thing: Record, place: complex, tan_right: float, tan_up: float, frame: np.ndarray
) -> None:
    """Paint a thing over the `(height, width, channels)` frame whose columns `work` holds."""
    height, width, _ = frame.shape
    radius, step_right, step_up = _RADIUS[thing.shape], 2 * tan_right / width, 2 * tan_up / height
    left, right = _visible_columns(work, place, radius, step_right, width)
    if left == right:
        return
    near, far = max(place.real - radius, 1e-3), max(place.real + radius, 1e-3)
    highest, lowest = _slopes(0.0, _HEIGHT[thing.shape], near, far)
    top, bottom = (
        _within(height / 2 - highest / step_up, height),
        _within(height / 2 - lowest / step_up + 1, height),
    )

    # 16, 4 or 1 rays to a pixel, so that small things neither flicker nor vanish, and large ones are cheap.
    area = (right - left) * max(bottom - top, 1)
    shift = (16 * area <= _RAYS_FOR_SMALL_THINGS) + (4 * area <= _RAYS_FOR_SMALL_THINGS)
    across, finer = (right - left) << shift, 1 / (1 << shift)
    band, ray_step = _MOST_RAYS // (across << shift), step_up * finer
    for first in range(top, bottom, band):
        last = min(first + band, bottom)
        down = (last - first) << shift
        corner = complex((left + finer / 2) * step_right - tan_right, tan_up - (first + finer / 2) * step_up)
        _aim(work, corner, step_right * finer, ray_step, across, down)
        for part in range(_FIRST_PART[thing.shape], _FIRST_PART[thing.shape + 1]):
            highest, lowest = _slopes(float(_PARTS[part, 1]), float(_PARTS[part, 2]), near, far)
            start = _within((corner.imag - highest) / ray_step, down)
            stop = _within((corner.imag - lowest) / ray_step + 1, down)
            _meet(work, start * across, stop * across, place, _PARTS[part])
        _light(work, across * down, thing.colour)
        _blend(work, shift, left, right, first, last, frame)


@subroutine
def _within(value: float, limit: int) -> int:
    return int(min(max(value, 0.0), float(limit)))


@subroutine
def _slopes(bottom: float, top: float, near: float, far: float) -> tuple[float, float]:
    """The steepest rays, upwards and downwards, that pass between two heights between two depths."""
    above, below = top - EYE_HEIGHT, bottom - EYE_HEIGHT
    return above / (near if above > 0 else far), below / (far if below > 0 else near)


@subroutine
def _visible_columns(
    work: Record, place: complex, radius: float, step_right: float, width: int
) -> tuple[int, int]:
    """The span between the two tangents to a circle, less what walls hide at its ends. Fills in `clear`."""
    tangent = math.sqrt(_square(place) - radius * radius)
    one, other = place * complex(tangent, -radius), place * complex(tangent, radius)
    if one.real <= 0 and other.real <= 0:
        return 0, 0
    left = _within(one.imag / (one.real * step_right) + width / 2, width) if one.real > 0 else 0
    right = (
        _within(other.imag / (other.real * step_right) + width / 2 + 1, width) if other.real > 0 else width
    )
    first = last = 0
    for x in range(left, right):
        slant = (x + 0.5 - width / 2) * step_right
        work.clear[x] = place.real + place.imag * slant < work.depth[x] * CELL * (1 + slant * slant)
        if work.clear[x]:
            first, last = first if last else x, x + 1
    return first, last


@subroutine
def _aim(work: Record, corner: complex, step_right: float, step_up: float, across: int, down: int) -> None:
    """Lay out a grid of rays, row by row from its upper left corner."""
    for k in range(across * down):
        number = np.float32(np.int32(k))
        row = np.float32(np.int32((number + np.float32(0.5)) * np.float32(1 / across)))
        work.across[k] = np.float32(corner.real) + (number - row * np.float32(across)) * np.float32(
            step_right
        )
        work.up[k] = np.float32(corner.imag) - row * np.float32(step_up)
        work.hit[k] = _MISS


@fused_subroutine
def _meet(work: Record, start: int, stop: int, place: complex, part: np.ndarray) -> None:
    """Note where rays meet a part before any that they have met so far."""
    offset, bottom, top, q0, q1, q2, is_shadow = part[0], part[1], part[2], part[3], part[4], part[5], part[7]
    length = math.sqrt(_square(place))
    distance, depth = np.float32(length), np.float32(place.real)
    cosine, sine, half = np.float32(place.real / length), np.float32(place.imag / length), np.float32(0.5)
    for k in range(np.uint32(start), np.uint32(stop)):
        # In the thing's frame, and from the point at the depth of its axis, where the numbers are small.
        away, right, up = cosine + sine * work.across[k], cosine * work.across[k] - sine, work.up[k]
        x, y, z = depth * away - distance, depth * right - offset, np.float32(EYE_HEIGHT) + depth * up
        a = away * away + right * right - q2 * up * up
        b = x * away + y * right - (half * q1 + q2 * z) * up
        c = x * x + y * y - (q0 + (q1 + q2 * z) * z)
        square = b * b - a * c
        further = (-b - np.sqrt(abs(square))) / a
        hit, z = depth + further, z + further * up
        if (square > 0) & (bottom <= z) & (z <= top) & (hit > 0) & (hit < work.hit[k]):
            work.hit[k], work.in_shadow[k] = hit, is_shadow
            work.normal_right[k], work.normal_front[k] = y + further * right, -x - further * away
            work.normal_up[k] = -half * q1 - q2 * z


@fused_subroutine
def _light(work: Record, count: int, colour: np.ndarray) -> None:
    red, green, blue = np.float32(colour[0]), np.float32(colour[1]), np.float32(colour[2])
    for k in range(count):
        right, up, front = work.normal_right[k], work.normal_up[k], abs(work.normal_front[k])
        scale = np.float32(1) / np.sqrt(right * right + up * up + front * front + np.float32(1e-20))
        own, white = light_on(right * scale, up * scale, front * scale)
        grey = np.float32(255) * white
        if work.in_shadow[k]:
            own, grey = np.float32(0), np.float32(SHADOW)
        word = (
            np.int32(own * red + grey) | np.int32(own * green + grey) << 8 | np.int32(own * blue + grey) << 16
        )
        work.colour[k] = np.uint32(word | 1 << 24) if work.hit[k] < _MISS else np.uint32(0)


@subroutine
def _blend(work: Record, shift: int, left: int, right: int, top: int, bottom: int, frame: np.ndarray) -> None:
    """Give each pixel the mean of its rays, where those that miss see what the pixel showed before."""
    side, across = 1 << shift, (right - left) << shift
    for y in range(top, bottom):
        row, first = frame[y], (y - top) * side * across - (left << shift)
        for x in range(np.uint32(left), np.uint32(right)):
            corner = first + (np.int64(x) << shift)
            word = np.int64(work.colour[np.uint32(corner)])
            if shift:
                total = np.int64(0)  # Red, blue, green and hits, in 16 bits each.
                for ray in range(side * side):
                    word = np.int64(
                        work.colour[np.uint32(corner + (ray >> shift) * across + (ray & side - 1))]
                    )
                    total += word & 0x00FF00FF | (word & 0xFF00FF00) << 24
                total += (side * side - (total >> 48)) * (row[x, 0] | row[x, 2] << 16 | row[x, 1] << 32)
                word = total >> 2 * shift & 0x00FF00FF | total >> 2 * shift + 24 & 0xFF00 | 1 << 24
            if word and work.clear[x]:
                row[x, 0], row[x, 1], row[x, 2] = word, word >> 8, word >> 16
                middle = np.uint32(corner + (side >> 1) * (across + 1))
                if row.shape[1] == 4 and work.hit[middle] < _MISS:
                    row[x, 3] = depth_level(work.hit[middle])
