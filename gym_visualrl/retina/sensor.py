"""What the retinas see: the share of each cell's angle that a disc covers."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel_in_place, subroutine
from gym_visualrl.retina.dynamics import OBSTACLE_RADIUS
from gym_visualrl.retina.noise import WORK_FIELDS, add_noise, queue_pairs

_MOST_EYES = 256
WORK = np.dtype(
    [*((name, np.float64, (_MOST_EYES + 8,)) for name in ("x", "y", "radius", "start", "end")), *WORK_FIELDS]
)
"""Room to work in. For each eye: its disc, and the cells from `start` to `end` that this covers."""

_ARCTAN = (
    0.001084492755079, -0.007166164919305, 0.022203454969, -0.04427366834266, 0.0671011399486,
    -0.08796117560423, 0.1105378475417, -0.1427904841706, 0.1999959585419, -0.3333332366563,
    0.9999999996145,
)  # fmt: skip
"""A Chebyshev fit of arctan(z) / z in z², highest power first. Within 1e-9 for |z| ≤ 1."""


@subroutine
def _bearing(ray: complex, length: float) -> float:
    """Where a ray ahead of the eye falls on the retina, from 0 at the left end to 1 at the right."""
    half_tangent = ray.real / (length + abs(ray.imag))
    series = 0.0
    for coefficient in _ARCTAN:
        series = series * (half_tangent * half_tangent) + coefficient
    return min(max(0.5 + half_tangent * series * (2 / math.pi), 0.0), 1.0)


@subroutine
def _covered(disc: complex, radius: float) -> tuple[float, float]:
    """The stretch of retina that a disc covers, for an eye at the origin. It has no branches."""
    square = disc.real * disc.real + disc.imag * disc.imag
    tangent, inside = math.sqrt(abs(square - radius * radius)), square <= radius * radius
    left, right = disc * complex(tangent, radius), disc * complex(tangent, -radius)  # Of length `square`.
    start, end = _bearing(left, square), _bearing(right, square)
    unseen_end = 1.0 if (left.imag > 0) | inside else 0.0
    sees_start, sees_end = (left.imag > 0) & (not inside), (right.imag > 0) & (not inside)
    return start if sees_start else 0.0, end if sees_end else unseen_end


@subroutine
def _light_cells(values: np.ndarray, first: int, cells: int, start: float, end: float) -> None:
    """Write into the zeros from `values[first]` on how much of each cell lies between `start` and `end`."""
    left, right = min(int(start), cells - 1), min(int(end), cells - 1)
    # A disc mostly covers four cells or fewer, and a loop of varying length would be mispredicted.
    values[np.uint64(first + min(left + 1, right))] = values[np.uint64(first + min(left + 2, right))] = 1.0
    for cell in range(left + 3, right):
        values[np.uint64(first + cell)] = 1.0
    values[np.uint64(first + left)] = max(min(end, left + 1.0) - start, 0.0)
    values[np.uint64(first + right)] = max(end - max(start, float(right)), 0.0)


@subroutine
def observe_slots(works: np.ndarray, slots: np.ndarray, indices: np.ndarray, values: np.ndarray) -> None:
    """Write the observations of `slots[indices]`, one after the other, into the flat float32 `values`.

    `works` is one record of `WORK`. Slots go through it in blocks, so that the sums run on many eyes at once.
    """
    work, eyes, deviation = works[0], 4 if slots[0].has_obstacle else 2, slots[0].sensor_noise
    size = len(values) // len(indices) if len(indices) else 2
    cells, block = size >> (eyes >> 1), _MOST_EYES >> 2
    if deviation:  # About a thousand values at a time stay in the nearest cache.
        block = min(block, 1 + 1151 // size)
    for first in range(0, len(indices), block):
        count = min(block, len(indices) - first)
        seen = values[first * size : (first + count) * size]
        for row in range(count):
            slot, eye = slots[np.uint64(indices[np.uint64(first + row)])], np.uint64(row * eyes)
            _aim_pair(work, eye, slot.target, slot.target_radius)
            if eyes == 4:
                _aim_pair(work, eye + np.uint64(2), slot.obstacle, OBSTACLE_RADIUS)
            if deviation:
                queue_pairs(work, row * size >> 1, slot.noise_key, size >> 1)
        for k in range(count * eyes):
            start, end = _covered(complex(work.x[k], work.y[k]), work.radius[k])
            work.start[k], work.end[k] = start * cells, end * cells
        for k in range(len(seen)):
            seen[k] = 0.0
        for k in range(count * eyes):
            _light_cells(seen, k * cells, cells, work.start[k], work.end[k])
        if deviation:
            add_noise(work, deviation, seen)


@subroutine
def _aim_pair(work: Record, left: np.uint64, disc: complex, radius: float) -> None:
    right = left + np.uint64(1)
    work.x[left], work.x[right] = disc.real + 1.0, disc.real - 1.0
    work.y[left] = work.y[right] = disc.imag
    work.radius[left] = work.radius[right] = radius


@kernel_in_place
def observe(works: np.ndarray, slots: np.ndarray, indices: np.ndarray, observations: np.ndarray) -> None:
    """`observe_slots` into float32 of shape `(len(indices), cells in all)`."""
    observe_slots(works, slots, indices, observations.reshape(observations.size))
