"""The retina task as a batched simulation."""

import math
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.compiled import kernel_in_place, work_space
from gym_visualrl.core.simulation import Simulation
from gym_visualrl.retina import dynamics, sensor
from gym_visualrl.retina.config import RetinaConfig

__all__ = ["RetinaSimulation", "observations_of"]

MAX_DISTANCE = 1000.0
_ANYWHERE = complex(math.nan, math.nan)
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)
_ONLY = np.zeros(1, np.int64)
_OUTCOMES = (
    (0.0, False, False),
    (-1.0, True, False),
    (1.0, True, True),
    (0.0, True, False),
    (0.0, True, True),
)
"""Reward, terminated and success. Looking them up is quicker than having a kernel return three values."""


@kernel_in_place
def _step_one(
    works: np.ndarray, slots: np.ndarray, trails: np.ndarray, left: float, right: float, seen: np.ndarray
) -> int:
    """Step the only slot, and return the place of its outcome in `_OUTCOMES`."""
    slot = slots[0]
    dynamics.advance_slot(slot, left, right)
    trails[0, slot.steps & (trails.shape[1] - 1)] = slot.position
    sensor.observe_slots(works, slots, _ONLY, seen)
    return slot.terminated * (1 + slot.is_success + 2 * (slot.reward == 0))


class RetinaSimulation(Simulation):
    """A batch of retina robots. Observations are float32, `(slots, cells in all)`."""

    config_type = RetinaConfig
    config: RetinaConfig
    fixed_fields = (
        "left_gain",
        "right_gain",
        "target_radius",
        "target_speed",
        "wheel_noise",
        "sensor_noise",
        "has_obstacle",
    )

    def __init__(self, config: RetinaConfig, num_envs: int = 1, render_mode: str | None = None) -> None:
        super().__init__(config, dynamics.SLOT, num_envs, render_mode)
        self.reset_options = ("target", "spread", "obstacle") if config.obstacle else ("target", "spread")
        self.signature = {"cells": config.cells, "obstacle": config.obstacle}
        self._size = config.cells * (4 if config.obstacle else 2)
        self.observation_space = gym.spaces.Box(0.0, 1.0, (self._size,), np.float32)
        self.action_space = gym.spaces.Box(-1.0, 1.0, (2,), np.float32)
        slots = self.slots
        slots["left_gain"], slots["right_gain"] = config.wheel_gains
        slots["target_radius"], slots["target_speed"] = config.target_diameter / 2, config.target_speed
        slots["wheel_noise"], slots["sensor_noise"] = config.wheel_noise, config.sensor_noise
        slots["has_obstacle"] = config.obstacle
        targets = slots["target"][:, None].view(np.float64)
        self.info_fields = {"target": targets, "is_success": slots["is_success"]}
        self._first_target = targets[0]
        self._works = work_space(sensor.WORK)

    def _read_options(self, options: Mapping[str, Any]) -> tuple[float, complex, complex]:
        spread = checks.number("spread", options.get("spread", 1.0), 1e-6, 100)
        target, obstacle = _point(options, "target"), _point(options, "obstacle")
        if "obstacle" in options and dynamics.touches_axle(obstacle):
            raise ValueError(f"an obstacle at {options['obstacle']} would touch the robot")
        return spread, target, obstacle

    def _begin(self, indices: np.ndarray, *start: Any) -> None:
        dynamics.begin(self.slots, self.trails, indices, *start)

    def _check_state(self, arrays: dict[str, np.ndarray]) -> None:
        slots = arrays["slots"]
        if not np.allclose(np.abs(slots["rotation"]), 1.0):
            raise ValueError("the state's rotation must be a complex number of length 1")
        if not np.allclose(np.abs(slots["velocity"]), self.config.target_speed):
            raise ValueError(
                f"the state's velocity must have the length target_speed={self.config.target_speed}"
            )

    def _positions(self) -> np.ndarray:
        return self.slots["position"]

    def advance(self, actions: Any, skip: np.ndarray) -> None:
        self.require_started()
        actions = checks.finite_array("actions", actions, (self.num_envs, 2))
        dynamics.advance(self.slots, self.trails, actions, skip)

    def observe(self, indices: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        observations = np.empty((len(indices), self._size), np.float32) if out is None else out
        sensor.observe(self._works, self.slots, indices, observations)
        return observations

    def step_one(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        # The usual input skips the general check, which takes longer than the step.
        left = right = math.nan
        if type(action) is np.ndarray and action.shape == (2,):
            dtype = action.dtype
            if dtype is _FLOAT32 or dtype is _FLOAT64:
                left, right = action.tolist()
        if not (math.isfinite(left + right) and self.started):
            self.require_started()
            left, right = checks.finite_array("the action", action, (2,)).tolist()
        observation = np.empty(self._size, _FLOAT32)
        reward, terminated, success = _OUTCOMES[
            _step_one(self._works, self.slots, self.trails, left, right, observation)
        ]
        info = {"target": self._first_target.copy(), "is_success": success}
        return observation, reward, terminated, False, info

    def picture(self, index: int) -> np.ndarray:
        from gym_visualrl.retina.viewer import draw

        return draw(self.slots[index], self.trail(index), self.observe(np.array([index]))[0])


def observations_of(config: RetinaConfig, targets: Any) -> np.ndarray:
    """What the robot sees, without noise or obstacle, of targets at `(n, 2)` places in its frame."""
    places = checks.finite_array("targets", targets, (len(targets), 2))
    simulation = RetinaSimulation(config, len(places))
    simulation.slots["target"] = places.view(np.complex128)[:, 0]
    simulation.slots["obstacle"], simulation.slots["sensor_noise"] = -MAX_DISTANCE * 1j, 0.0
    return simulation.observe(simulation.everyone)


def _point(options: Mapping[str, Any], name: str) -> complex:
    if name not in options:
        return _ANYWHERE
    point = complex(*checks.finite_array(name, options[name], (2,)))
    if max(abs(point.real), abs(point.imag)) > MAX_DISTANCE:
        raise ValueError(f"{name} must lie within {MAX_DISTANCE:g} of the robot, not at {options[name]}")
    return point
