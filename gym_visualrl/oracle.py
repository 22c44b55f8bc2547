"""A planner on the true state of any of this package's environments."""

import importlib
from typing import Any

from gym_visualrl.core import checks
from gym_visualrl.core.interface import Interface

__all__ = ["Oracle"]


class Oracle:
    """Plans as if there were no noise, and plans again whenever noise has spoilt the plan.

    `env` is a single environment, wrapped or not, or a native batch, in which it drives slot `index`.
    """

    def __init__(self, env: Any, index: int = 0) -> None:
        if not isinstance(getattr(env, "unwrapped", None), Interface):
            raise ValueError("the oracle reads the true state, so it needs an environment of gym-visualrl")
        self._simulation = simulation = env.unwrapped.simulation
        # Each task keeps its `Planner` in an oracle.py beside its simulation.py.
        task = importlib.import_module(simulation.__module__.replace(".simulation", ".oracle"))
        self._planner = task.Planner(
            simulation, checks.whole_number("index", index, 0, simulation.num_envs - 1)
        )

    def shortest_steps(self) -> int | None:
        """The length of the best plan from the present state, or None if there is no plan or no goal."""
        self._simulation.require_started()
        return self._planner.shortest_steps()

    def act(self) -> Any:
        """The next action of the plan. Where there is no plan, it is still a valid action."""
        self._simulation.require_started()
        return self._planner.act()
