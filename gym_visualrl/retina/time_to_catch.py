"""The least number of steps to catch a still target, by value iteration over the target's place."""

import functools

import numpy as np

from gym_visualrl.core.compiled import Record, kernel
from gym_visualrl.retina.config import RetinaConfig
from gym_visualrl.retina.dynamics import WHEEL_STEP, drive
from gym_visualrl.retina.simulation import RetinaSimulation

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
    slot = RetinaSimulation(RetinaConfig(wheel_gains, target_diameter=target_diameter)).slots[0]
    shape = (round(2 * REACH / SPACING) + 1, round((REACH + target_diameter / 2) / SPACING) + 1)
    grid = np.full(shape, 200 / min(*wheel_gains, 1))
    # Values spread outwards from the robot, so sweeps in that order settle soonest.
    cells = np.argwhere(grid)
    places = (cells * SPACING - (REACH, target_diameter / 2 - SPACING / 2)) @ (1, 1j)
    order = np.argsort(np.abs(places), kind="stable")
    _iterate(grid, slot, cells[order], places[order])
    return grid


@kernel
def look_up(grid: np.ndarray, slot: Record, target: complex) -> float:
    """Interpolate the grid. Beyond it, add the time to drive there."""
    x, y = (target.real + REACH) / SPACING, (target.imag + slot.target_radius) / SPACING - 0.5
    inside_x, inside_y = min(max(x, 0.0), grid.shape[0] - 1.001), min(max(y, 0.0), grid.shape[1] - 1.001)
    column, row = int(inside_x), int(inside_y)
    right, up = inside_x - column, inside_y - row
    near = grid[column, row] * (1 - right) + grid[column + 1, row] * right
    far = grid[column, row + 1] * (1 - right) + grid[column + 1, row + 1] * right
    beyond = (abs(x - inside_x) + max(y - inside_y, 0.0)) * SPACING
    return near * (1 - up) + far * up + beyond / (WHEEL_STEP * min(slot.left_gain, slot.right_gain))


@kernel
def _iterate(grid: np.ndarray, slot: Record, cells: np.ndarray, places: np.ndarray) -> None:
    after = np.empty((len(places), len(COMMANDS)), np.complex64)
    rewards = np.empty(after.shape, np.int8)
    for k in range(len(places)):
        for command in range(len(COMMANDS)):
            slot.target = places[k]
            drive(slot, COMMANDS[command, 0], COMMANDS[command, 1])
            after[k, command], rewards[k, command] = slot.target, slot.reward
    change = 1.0
    while change > 0.02:
        change = 0.0
        for k in range(len(places)):
            best = before = grid[cells[k, 0], cells[k, 1]]
            for command in range(len(COMMANDS)):
                if rewards[k, command] > 0:
                    best = 1.0
                elif rewards[k, command] == 0:
                    best = min(best, 1.0 + look_up(grid, slot, complex(after[k, command])))
            grid[cells[k, 0], cells[k, 1]] = best
            change = max(change, before - best)
