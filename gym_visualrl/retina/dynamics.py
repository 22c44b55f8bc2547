"""How the retina robot moves, catches and misses.

Points are complex numbers in the robot's frame: x to the right, y ahead, the axle from -1 to 1.
"""

import cmath
import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.core.simulation import EPISODE_FIELDS
from gym_visualrl.core.streams import random_bits, uniform

WHEEL_STEP = 0.2
START_HALF_WIDTH = 5.0
START_DEPTH = 7.0
OBSTACLE_RADIUS = 0.5
OBSTACLE_GAP = 1.75
"""The obstacle starts this far from robot and target, so the robot can always turn and get by."""

SLOT = np.dtype(
    [
        *EPISODE_FIELDS,
        ("has_obstacle", np.bool_),
        ("target", np.complex128),
        ("velocity", np.complex128),  # of the target, per step
        ("obstacle", np.complex128),
        ("position", np.complex128),  # of the robot, in the frame that it started in
        ("rotation", np.complex128),  # of the robot since then, as a unit number
        ("noise_key", np.uint64),  # decides this step's sensor noise
        ("left_gain", np.float64),
        ("right_gain", np.float64),
        ("target_radius", np.float64),
        ("target_speed", np.float64),
        ("wheel_noise", np.float64),
        ("sensor_noise", np.float64),
    ],
    align=True,
)


@kernel
def begin(
    slots: np.ndarray,
    trails: np.ndarray,
    indices: np.ndarray,
    spread: float,
    target: complex,
    obstacle: complex,
) -> None:
    """Start episodes. A `target` or `obstacle` of NaN is drawn at random."""
    for index in indices:
        slot = slots[index]
        slot.steps, slot.reward, slot.terminated, slot.is_success = 0, 0.0, False, False
        slot.position, slot.rotation, trails[index, 0] = 0j, 1 + 0j, 0j
        slot.target = spread * _somewhere_ahead(slot) if cmath.isnan(target) else target
        if slot.target_speed:
            slot.velocity = cmath.rect(slot.target_speed, uniform(slot, -math.pi, math.pi))
        if slot.has_obstacle:
            slot.obstacle = _in_the_way(slot) if cmath.isnan(obstacle) else obstacle
        if slot.sensor_noise:
            slot.noise_key = random_bits(slot)


@subroutine
def _somewhere_ahead(slot: Record) -> complex:
    x = uniform(slot, -START_HALF_WIDTH, START_HALF_WIDTH)
    return complex(x, START_DEPTH - uniform(slot, 0.0, START_DEPTH))


@subroutine
def _in_the_way(slot: Record) -> complex:
    """Near the straight line to the target, or anywhere ahead if the target is too close for that."""
    place = slot.target * complex(uniform(slot, 0.35, 0.65), uniform(slot, -0.15, 0.15))
    while min(abs(place), abs(place - slot.target)) < OBSTACLE_GAP:
        place = _somewhere_ahead(slot)
    return place


@subroutine
def arc(forward: float, turn: float) -> tuple[complex, complex]:
    """The shift and the rotation of a robot whose centre rolls `forward` while it turns left by `turn`."""
    sine, cosine = math.sin(turn / 2), math.cos(turn / 2)
    chord = forward * (2 * sine / turn if turn else 1.0)
    return complex(-chord * sine, chord * cosine), complex(1 - 2 * sine * sine, 2 * sine * cosine)


@subroutine
def _changes_side(before: complex, after: complex) -> bool:
    return min(before.imag, after.imag) <= 0.0 <= max(before.imag, after.imag)


@subroutine
def swept(before: complex, after: complex, forward: float, turn: float) -> bool:
    """Whether the axle passed over a fixed point during an arc.

    The point circles a centre on the axle's line, so it meets that line at its own distance from
    the centre. Both are multiplied by `turn` here, which keeps a straight move finite.
    """
    if not _changes_side(before, after):
        return False
    x, y = before.real, before.imag
    if y:
        offset = turn * x + forward
        x += turn * y * y / (offset + math.copysign(math.hypot(offset, turn * y), y))
    return abs(x) <= 1.0


@subroutine
def _rolls_over_axle(before: complex, after: complex) -> bool:
    if before.imag == after.imag or not _changes_side(before, after):
        return False
    return abs(before.real + (after.real - before.real) * before.imag / (before.imag - after.imag)) <= 1.0


@subroutine
def touches_axle(obstacle: complex) -> bool:
    """Whether an obstacle at this place overlaps the robot."""
    return max(abs(obstacle.real) - 1.0, 0.0) ** 2 + obstacle.imag**2 < OBSTACLE_RADIUS**2


@subroutine
def drive(slot: Record, left: float, right: float) -> None:
    """One step without noise, for wheel commands that are already clipped."""
    left, right = WHEEL_STEP * slot.left_gain * left, WHEEL_STEP * slot.right_gain * right
    forward, turn = (left + right) / 2, (right - left) / 2
    shift, rotation = arc(forward, turn)
    back = rotation.conjugate()
    slot.position += slot.rotation * shift
    slot.rotation *= rotation

    target = (slot.target - shift) * back
    caught = swept(slot.target, target, forward, turn)
    if slot.target_speed:
        slot.velocity *= back
        caught = caught or _rolls_over_axle(target, target + slot.velocity)
        target += slot.velocity
    slot.target = target
    failed = target.imag <= -slot.target_radius  # Wholly behind the axle's line: both eyes are blank.
    if slot.has_obstacle:
        obstacle = (slot.obstacle - shift) * back
        failed = failed or touches_axle(obstacle) or swept(slot.obstacle, obstacle, forward, turn)
        slot.obstacle = obstacle

    slot.steps += 1
    slot.is_success, slot.terminated = caught, caught or failed
    slot.reward = 1.0 if caught else -1.0 if failed else 0.0


@subroutine
def advance_slot(slot: Record, left: float, right: float) -> None:
    """One step with noise, for any wheel commands. A slot that has terminated stays as it is."""
    if slot.terminated:
        slot.reward = 0.0
        return
    left, right = min(max(left, -1.0), 1.0), min(max(right, -1.0), 1.0)
    if slot.wheel_noise:
        left *= 1.0 + uniform(slot, -slot.wheel_noise, slot.wheel_noise)
        right *= 1.0 + uniform(slot, -slot.wheel_noise, slot.wheel_noise)
    if slot.sensor_noise:
        slot.noise_key = random_bits(slot)
    drive(slot, left, right)


@kernel
def advance(slots: np.ndarray, trails: np.ndarray, actions: np.ndarray, skip: np.ndarray) -> None:
    """Step each slot whose `skip` is false. `actions` is float64, `(slots, 2)`."""
    for index in range(len(slots)):
        if not skip[index]:
            slot = slots[index]
            advance_slot(slot, actions[index, 0], actions[index, 1])
            trails[index, slot.steps & (trails.shape[1] - 1)] = slot.position
