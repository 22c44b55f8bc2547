"""The least number of steps to catch a still target, by value iteration over the target's place."""

import functools
import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.retina.config import RetinaConfig
from gym_visualrl.retina.dynamics import WHEEL_STEP, drive
from gym_visualrl.retina.simulation import RetinaSimulation

__all__ = ["COMMANDS", "follow", "grid_for", "look_up", "pace", "time_to_catch"]

SPACING = 0.05
REACH = 9.0
"""The grid covers x from -REACH to REACH, and y from where the target is lost to REACH."""

_LEVELS = (-1.0, -0.5, 0.0, 0.5, 1.0)
COMMANDS = np.array([(a, b) for a in _LEVELS for b in _LEVELS if max(abs(a), abs(b)) == 1])
"""The 16 wheel commands that planners choose from. Each has a wheel at full speed."""


def time_to_catch(config: RetinaConfig, targets: np.ndarray) -> np.ndarray:
    """Steps to catch targets at `(n, 2)` places in the robot's frame."""
    slot, grid = RetinaSimulation(config).slots[0], grid_for(config.wheel_gains, config.target_diameter)
    return np.array([look_up(grid, slot, complex(x, y)) for x, y in targets])


@functools.lru_cache(maxsize=8)
def grid_for(wheel_gains: tuple[float, float], target_diameter: float) -> np.ndarray:
    """The table that `look_up` reads."""
    slot = RetinaSimulation(RetinaConfig(wheel_gains, target_diameter=target_diameter)).slots[0]
    shape = (round(2 * REACH / SPACING) + 1, round((REACH + target_diameter / 2) / SPACING) + 1)
    grid = np.full(shape, 200 / min(*wheel_gains, 1))
    # Values spread outwards from the robot, so sweeps in that order settle soonest.
    cells = np.argwhere(grid)
    places = (cells * SPACING - (REACH, target_diameter / 2 - SPACING / 2)) @ (1, 1j)
    order = np.argsort(np.abs(places), kind="stable")
    _iterate(grid, slot, cells[order], places[order])
    return grid


@subroutine
def follow(slot: Record, command: int) -> int:
    """Hold a command until a wheel has rolled a full step of gain 1, and return how many steps that took.

    Slow wheels would otherwise move by less than the grid can tell, and make searches ten times as deep.
    """
    left, right = COMMANDS[command, 0], COMMANDS[command, 1]
    hold = math.ceil(0.999 / max(abs(left) * slot.left_gain, abs(right) * slot.right_gain))
    for step in range(hold):
        drive(slot, left, right)
        if slot.terminated:
            return step + 1
    return hold


@subroutine
def pace(slot: Record) -> tuple[float, float]:
    """The x of the axle's slowest point, or of its middle if the wheels are alike, and its top speed."""
    if slot.left_gain == slot.right_gain:
        return 0.0, WHEEL_STEP * slot.left_gain
    slower_wheel = -1.0 if slot.left_gain < slot.right_gain else 1.0
    return slower_wheel, WHEEL_STEP * min(slot.left_gain, slot.right_gain)


@kernel
def look_up(grid: np.ndarray, slot: Record, target: complex) -> float:
    """Interpolate the grid. For a target beyond it, go by its bearing and add the time to drive on."""
    (pacer, speed), beyond = pace(slot), 0.0
    way = target - pacer
    outside = max(way.real / (REACH - pacer), -way.real / (REACH + pacer), way.imag / REACH)
    if outside > 1:
        beyond, target = abs(way) * (1 - 1 / outside) / speed, pacer + way / outside
    x = min(max((target.real + REACH) / SPACING, 0.0), grid.shape[0] - 1.001)
    y = min(max((target.imag + slot.target_radius) / SPACING - 0.5, 0.0), grid.shape[1] - 1.001)
    column, row = int(x), int(y)
    right, up = x - column, y - row
    near = grid[column, row] * (1 - right) + grid[column + 1, row] * right
    far = grid[column, row + 1] * (1 - right) + grid[column + 1, row + 1] * right
    return near * (1 - up) + far * up + beyond


@kernel
def _iterate(grid: np.ndarray, slot: Record, cells: np.ndarray, places: np.ndarray) -> None:
    after = np.empty((len(places), len(COMMANDS)), np.complex64)
    rewards, steps = np.empty(after.shape, np.int8), np.empty(after.shape, np.int8)
    for k in range(len(places)):
        for command in range(len(COMMANDS)):
            slot.target = places[k]
            steps[k, command] = follow(slot, command)
            after[k, command], rewards[k, command] = slot.target, slot.reward
    change = np.inf
    while change > 0.02:
        change = 0.0
        for k in range(len(places)):
            best = before = grid[cells[k, 0], cells[k, 1]]
            for command in range(len(COMMANDS)):
                if rewards[k, command] >= 0:
                    rest = 0.0 if rewards[k, command] else look_up(grid, slot, complex(after[k, command]))
                    best = min(best, steps[k, command] + rest)
            grid[cells[k, 0], cells[k, 1]] = best
            change = max(change, before - best)
