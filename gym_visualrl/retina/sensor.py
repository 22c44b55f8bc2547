"""What the retinas see: the share of each cell's angle that a disc covers."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.core.streams import normal_pair
from gym_visualrl.retina.dynamics import OBSTACLE_RADIUS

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
    """The stretch of retina that a disc covers, for an eye at the origin."""
    square = disc.real**2 + disc.imag**2
    if square <= radius**2:
        return 0.0, 1.0
    tangent = math.sqrt(square - radius**2)
    left, right = disc * complex(tangent, radius), disc * complex(tangent, -radius)  # Of length `square`.
    if left.imag <= 0 and right.imag <= 0:
        return 0.0, 0.0
    start, end = _bearing(left, square), _bearing(right, square)
    return start if left.imag > 0 else 0.0, end if right.imag > 0 else 1.0


@subroutine
def _look(values: np.ndarray, first: int, cells: int, disc: complex, radius: float) -> None:
    """Fill the pair of retinas that begins at `values[first]`."""
    for start, end in (_covered(disc + 1.0, radius), _covered(disc - 1.0, radius)):
        start, end = start * cells, end * cells
        for cell in range(int(start), min(int(end) + 1, cells)):
            values[first + cell] = max(min(end, cell + 1.0) - max(start, float(cell)), 0.0)
        first += cells


@subroutine
def observe_slot(slot: Record, values: np.ndarray, first: int, count: int) -> None:
    """Write one observation into `count` zeros from `values[first]` on."""
    cells = count >> 2 if slot.has_obstacle else count >> 1
    _look(values, first, cells, slot.target, slot.target_radius)
    if slot.has_obstacle:
        _look(values, first + 2 * cells, cells, slot.obstacle, OBSTACLE_RADIUS)
    if slot.sensor_noise:
        for pair in range(count // 2):
            cell = first + 2 * pair
            for noise in normal_pair(slot.noise_key, pair):
                values[cell] = min(max(values[cell] + slot.sensor_noise * noise, 0.0), 1.0)
                cell += 1


@kernel
def observe(slots: np.ndarray, indices: np.ndarray, observations: np.ndarray) -> None:
    """Write into `observations`: float32 of shape `(len(indices), cells in all)`."""
    values, count = observations.ravel(), observations.shape[1]
    values[:] = 0
    for row in range(len(indices)):
        observe_slot(slots[indices[row]], values, row * count, count)
