"""The view planner."""

import copy
from typing import Any

import numpy as np

from visualrl_agents.core.agent import Arrays, Budget
from visualrl_agents.core.online import OnlineAgent, ended_with_reward, require_camera_task
from visualrl_agents.view_planner.config import ViewPlannerConfig
from visualrl_agents.view_planner.graph import ViewGraph
from visualrl_agents.view_planner.pilot import Pilot
from visualrl_agents.view_planner.views import ViewDescriber

__all__ = ["ViewPlanner"]

_SWEEPS_AT_THE_END = 10
_EXPLORATION_IN_PREDICT = 0.25


class ViewPlanner(OnlineAgent[ViewPlannerConfig]):
    """Remembers every transition, plans over similar views, and explores where it is unsure."""

    name = "view-planner"
    config_type = ViewPlannerConfig

    def _build(self) -> None:
        _, actions = require_camera_task(self)
        self.describe = ViewDescriber(self.config)
        self.graph = ViewGraph(self.config, self.describe.length, actions)
        self.successes = 0

    def default_budget(self) -> Budget:
        return Budget(steps=20_000, episodes=100)

    def _act(
        self, observations: np.ndarray, state: Any, episode_start: np.ndarray, deterministic: bool
    ) -> Any:
        """The state is each episode's pilot and last view: an action that changed nothing is not retried."""
        exploration = (0 if deterministic else _EXPLORATION_IN_PREDICT) if self.successes else 1
        views = np.array([self.describe(picture) for picture in observations])
        pilots, actions = np.empty(len(views), object), []
        for row, view in enumerate(views):
            goes_on = state is not None and not episode_start[row]
            pilot = (
                copy.copy(state["pilots"][row])
                if goes_on
                else Pilot(self.config, exploration, self._predict_rng)
            )
            blocked = goes_on and np.array_equal(view, state["views"][row])
            actions.append(pilot.act(self.graph.outlook(view), blocked))
            pilots[row] = pilot
        return actions, {"pilots": pilots, "views": views}

    def _start(self, observation: np.ndarray) -> int:
        if self.graph.rewards[: self.graph.count].max(initial=0) <= 0:
            self.successes = 0  # If it has forgotten every success, it explores anew.
        exploration = max(0, 1 - self.successes / self.config.exploring_successes)
        self._pilot = Pilot(self.config, exploration, self._rng)
        self.graph.add_view(self.describe(observation))
        return self._pilot.act(self.graph.outlook(), blocked=False)

    def _respond(self, observation: np.ndarray, reward: float, terminated: bool, truncated: bool) -> int:
        felt = reward * self.config.penalty_weight if reward < 0 else reward
        self.graph.add_step(self._pilot.action, felt, self.describe(observation), terminated)
        self.successes += ended_with_reward(reward, terminated)
        if self.successes:  # Until then there is nothing to plan for.
            for _ in range(_SWEEPS_AT_THE_END if terminated else 1):
                self.graph.sweep()
        return self._pilot.act(self.graph.outlook(), blocked=reward < 0)

    def get_arrays(self) -> Arrays:
        return self.graph.get_arrays() | {"successes": np.array(self.successes)}

    def set_arrays(self, arrays: Arrays) -> None:
        self.graph.set_arrays(arrays)
        self.successes = int(arrays["successes"])
