"""The ray caster's things: rays against the parts of `solids`, several to a pixel where a thing is small."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, subroutine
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
_MISS = np.float32(np.inf)
RAYS = np.dtype(
    [
        # A ray leaves the camera and goes `right` and `up` for each metre of depth.
        ("right", np.float32, LENGTH),
        ("up", np.float32, LENGTH),
        # Where it first meets the thing, and the normal there, of any length.
        ("hit", np.float32, LENGTH),
        ("normal_right", np.float32, LENGTH),
        ("normal_up", np.float32, LENGTH),
        ("normal_front", np.float32, LENGTH),
        ("in_shadow", np.float32, LENGTH),
        ("sample", np.uint64, LENGTH),  # red, green, blue and 1 in 16 bits each, or 0 for a miss
        ("clear", np.uint8, LENGTH),  # for each column: whether the thing stands before its wall
        ("order", np.int64, LENGTH),  # the things in view, from far to near
        ("square", np.float64, LENGTH),  # their squared distances
    ]
)
"""Fields of the work record, beside those of `COLUMNS`."""


@subroutine
def draw_things(
    work: Record, things: np.ndarray, pose: np.ndarray, tan_right: float, tan_up: float, frame: np.ndarray
) -> None:
    """Paint things, far ones first, over the `(height, width, channels)` frame that `work` describes."""
    eye, turn = complex(pose[0], pose[1]), complex(math.cos(pose[2]), math.sin(pose[2]))
    count = 0
    for index in range(min(len(things), len(work.order))):
        thing = things[index]
        place = (complex(thing.x, thing.y) - eye).conjugate() * turn  # Ahead, and to the right.
        square = place.real**2 + place.imag**2
        in_view = abs(place.imag) < (place.real + NEAREST) * tan_right + NEAREST
        if thing.present and 0 < thing.shape < len(_RADIUS) and square > NEAREST**2 and in_view:
            rank = count
            while rank and work.square[rank - 1] < square:
                work.order[rank], work.square[rank] = work.order[rank - 1], work.square[rank - 1]
                rank -= 1
            work.order[rank], work.square[rank] = index, square
            count += 1
    for rank in range(count):
        thing = things[work.order[rank]]
        _draw_thing(
            work, thing, (complex(thing.x, thing.y) - eye).conjugate() * turn, tan_right, tan_up, frame
        )


@subroutine
def _draw_thing(
    work: Record, thing: Record, place: complex, tan_right: float, tan_up: float, frame: np.ndarray
) -> None:
    height, width, _ = frame.shape
    step_right, step_up = 2 * tan_right / width, 2 * tan_up / height
    left, right = _columns_of(place, _RADIUS[thing.shape], step_right, width)
    for x in range(np.uint32(left), np.uint32(right)):
        slant = (x + 0.5) * step_right - tan_right
        work.clear[x] = place.real + place.imag * slant < work.depth[x] * CELL * (1 + slant * slant)
    while left < right and not work.clear[left]:
        left += 1
    while left < right and not work.clear[right - 1]:
        right -= 1
    if left == right:
        return
    pixels_per_metre = 1 / (max(place.real - _RADIUS[thing.shape], 1e-3) * step_up)
    top = int(max(height / 2 - (_HEIGHT[thing.shape] - EYE_HEIGHT) * pixels_per_metre, 0.0))
    bottom = int(min(height / 2 + EYE_HEIGHT * pixels_per_metre + 1, height))

    # 16, 4 or 1 rays to a pixel, so that small things neither flicker nor vanish, and large ones are cheap.
    area, shift = (right - left) * (bottom - top), 2
    while shift and (
        area << 2 * shift > max(width * height // 8, 256) or (right - left) << 2 * shift > _MOST_RAYS
    ):
        shift -= 1
    across, finer = (right - left) << shift, 1 / (1 << shift)
    band = _MOST_RAYS // (across << shift)
    for first in range(top, bottom, band):
        last = min(first + band, bottom)
        corner = complex((left + finer / 2) * step_right - tan_right, tan_up - (first + finer / 2) * step_up)
        count = _aim(work, corner, step_right * finer, step_up * finer, across, (last - first) << shift)
        for part in range(_FIRST_PART[thing.shape], _FIRST_PART[thing.shape + 1]):
            _meet(work, count, place, _PARTS[part])
        _light(work, count, thing.colour)
        _blend(work, shift, left, right, frame[first:last])


@subroutine
def _columns_of(place: complex, radius: float, step_right: float, width: int) -> tuple[int, int]:
    """The span of columns between the two tangents to a circle."""
    tangent = math.sqrt(place.real**2 + place.imag**2 - radius**2)
    left, right = place * complex(tangent, -radius), place * complex(tangent, radius)
    if left.real <= 0 and right.real <= 0:
        return 0, 0
    first = left.imag / (left.real * step_right) + width / 2 if left.real > 0 else 0.0
    last = right.imag / (right.real * step_right) + width / 2 + 1 if right.real > 0 else float(width)
    return int(min(max(first, 0.0), width)), int(min(max(last, 0.0), width))


@subroutine
def _aim(work: Record, corner: complex, step_right: float, step_up: float, across: int, down: int) -> int:
    """Lay out a grid of rays, row by row from its upper left corner, and return their number."""
    for k in range(across * down):
        middle = np.float32(np.int32(k)) + np.float32(0.5)
        row = np.floor(middle * np.float32(1 / across))
        column = middle - np.float32(0.5) - row * np.float32(across)
        work.right[k] = np.float32(corner.real) + column * np.float32(step_right)
        work.up[k] = np.float32(corner.imag) - row * np.float32(step_up)
        work.hit[k] = _MISS
    return across * down


@subroutine
def _meet(work: Record, count: int, place: complex, part: np.ndarray) -> None:
    """Note where rays meet a part before any that they have met so far."""
    offset, bottom, top, q0, q1, q2, is_shadow = part[0], part[1], part[2], part[3], part[4], part[5], part[7]
    length = math.sqrt(place.real**2 + place.imag**2)
    distance, depth = np.float32(length), np.float32(place.real)
    cosine, sine, half = np.float32(place.real / length), np.float32(place.imag / length), np.float32(0.5)
    for k in range(count):
        # In the thing's frame, and from the point at the depth of its axis, where the numbers are small.
        away, right, up = cosine + sine * work.right[k], cosine * work.right[k] - sine, work.up[k]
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


@subroutine
def _light(work: Record, count: int, colour: np.ndarray) -> None:
    red, green, blue = np.float32(colour[0]), np.float32(colour[1]), np.float32(colour[2])
    for k in range(count):
        right, up, front = work.normal_right[k], work.normal_up[k], abs(work.normal_front[k])
        scale = np.float32(1) / np.sqrt(right * right + up * up + front * front + np.float32(1e-20))
        own, white = light_on(right * scale, up * scale, front * scale)
        grey = np.float32(255) * white
        if work.in_shadow[k]:
            own, grey = np.float32(0), np.float32(SHADOW)
        sample = np.int32(own * red + grey) | np.int32(own * green + grey) << 16
        sample |= np.int32(own * blue + grey) << 32 | 1 << 48
        work.sample[k] = sample if work.hit[k] < _MISS else 0


@subroutine
def _blend(work: Record, shift: int, left: int, right: int, rows: np.ndarray) -> None:
    """Give each pixel the mean of its rays, where those that miss see what the pixel showed before."""
    side, across = 1 << shift, (right - left) << shift
    for y in range(len(rows)):
        first = y * side * across
        for ray_row in range(1, side):
            for k in range(across):
                work.sample[np.uint32(first + k)] += work.sample[np.uint32(first + ray_row * across + k)]
        for x in range(np.uint32(left), np.uint32(right)):
            corner = first + ((x - left) << shift)
            total = np.int64(work.sample[np.uint32(corner)])
            for k in range(1, side):
                total += np.int64(work.sample[np.uint32(corner + k)])
            if total and work.clear[x]:
                misses = side * side - (total >> 48)
                for channel in range(3):
                    rows[y, x, channel] = (
                        (total >> 16 * channel & 0xFFFF) + misses * rows[y, x, channel]
                    ) >> 2 * shift
                middle = np.uint32(corner + side // 2 * (across + 1))
                if rows.shape[2] == 4 and work.hit[middle] < _MISS:
                    rows[y, x, 3] = depth_level(work.hit[middle])
