"""A planner on the true state of any of this package's environments."""

import importlib
from typing import Any

import gymnasium as gym

from gym_visualrl.single import VisualEnv


class Oracle:
    """Plans as if there were no noise, and plans again whenever noise has spoilt the plan."""

    def __init__(self, env: gym.Env) -> None:
        if not isinstance(env.unwrapped, VisualEnv):
            raise ValueError("the oracle reads the true state, so it needs an environment of gym-visualrl")
        self._simulation = env.unwrapped.simulation
        self._task = importlib.import_module(self._simulation.__module__.replace(".simulation", ".oracle"))
        self._plan: Any = ()

    def shortest_steps(self) -> int:
        """The length of the best plan from the present state."""
        self._simulation.require_started()
        self._plan = self._task.plan(self._simulation)
        return len(self._plan)

    def act(self) -> Any:
        if not (
            self._simulation.steps[0] and len(self._plan) and self._task.arrives(self._simulation, self._plan)
        ):
            self.shortest_steps()
        action, self._plan = self._plan[0], self._plan[1:]
        return action
