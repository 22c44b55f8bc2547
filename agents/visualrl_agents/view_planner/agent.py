"""The view planner."""

import math
from typing import Any

import numpy as np

from visualrl_agents.agent import Arrays, OnlineAgent, require_camera_task
from visualrl_agents.view_planner.config import ViewPlannerConfig
from visualrl_agents.view_planner.graph import ViewGraph
from visualrl_agents.view_planner.views import ViewDescriber


class ViewPlanner(OnlineAgent[ViewPlannerConfig]):
    """Remembers every transition, plans over similar views, and explores where it is unsure."""

    name = "view-planner"
    config_type = ViewPlannerConfig

    def _build(self) -> None:
        _, actions = require_camera_task(self)
        self._describe = ViewDescriber(self.config)
        self.graph = ViewGraph(self.config, self._describe.length, actions)
        self._best_reward = 0.0
        self._steps_since_reward = 0
        """Since the first one."""

    def default_budget(self) -> tuple[int | None, int | None]:
        return 4000, None

    def _unknown(self) -> float:
        fading = math.exp(-self._steps_since_reward / self.config.optimism_steps)
        return self.config.optimism * fading * (self._best_reward or 1.0)

    def choose(self, observations: list[np.ndarray], rng: np.random.Generator, deterministic: bool) -> Any:
        return [self.graph.action_values(self._unknown(), self._describe(p))[0].argmax() for p in observations]

    def _start(self, observation: np.ndarray) -> int:
        self.graph.add_view(self._describe(observation))
        return self._act()

    def _respond(self, observation: np.ndarray, reward: float, terminated: bool, truncated: bool) -> int:
        self.graph.add_step(self._action, reward, self._describe(observation), terminated)
        self._best_reward = max(self._best_reward, reward)
        self._steps_since_reward += self._best_reward > 0
        self.graph.sweep(self._unknown(), 10 if terminated else 1)
        return self._act()

    def _act(self) -> int:
        values, guesswork = self.graph.action_values(self._unknown())
        c = self.config.curiosity * max(0, 1 - self._steps_since_reward / self.config.curiosity_steps)
        values = values + abs(values.max()) * (c * np.sqrt(guesswork) + 1e-4 * self._rng.random(len(values)))
        self._action = int(values.argmax())
        return self._action

    def get_arrays(self) -> Arrays:
        arrays = {name: getattr(self.graph, name)[: self.graph.count] for name in ViewGraph.FIELDS}
        return arrays | {"progress": np.array([self._best_reward, self._steps_since_reward])}

    def set_arrays(self, arrays: Arrays) -> None:
        pass
