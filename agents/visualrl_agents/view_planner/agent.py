"""The view planner."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from visualrl_agents.core.agent import Actor, Arrays, OnlineAgent, is_success, require_camera_task
from visualrl_agents.view_planner.config import ViewPlannerConfig
from visualrl_agents.view_planner.graph import ViewGraph
from visualrl_agents.view_planner.pilot import Pilot
from visualrl_agents.view_planner.views import ViewDescriber

_SWEEPS_AT_THE_END = 10


class _PlannerActor(Actor):
    """Unlike `predict`, it remembers its episode: it retries no action that left the view as it was."""

    agent: "ViewPlanner"

    def __init__(self, agent: "ViewPlanner", envs: Sequence[gym.Env], rng: np.random.Generator) -> None:
        super().__init__(agent, envs, rng)
        self._pilots = [Pilot(agent.config, 0 if agent.successes else 1, rng) for _ in envs]
        self._views = np.zeros((len(envs), agent.describe.length), np.float32)

    def act(self, playing: list[int], observations: list[np.ndarray]) -> Sequence[Any]:
        actions = []
        for index, picture in zip(playing, observations, strict=True):
            view = self.agent.describe(picture)
            blocked = np.array_equal(view, self._views[index])
            actions.append(self._pilots[index].act(self.agent.graph.outlook(view), blocked))
            self._views[index] = view
        return actions


class ViewPlanner(OnlineAgent[ViewPlannerConfig]):
    """Remembers every transition, plans over similar views, and explores where it is unsure."""

    name = "view-planner"
    config_type = ViewPlannerConfig
    actor_type = _PlannerActor

    def _build(self) -> None:
        _, actions = require_camera_task(self)
        self.describe = ViewDescriber(self.config)
        self.graph = ViewGraph(self.config, self.describe.length, actions)
        self.successes = 0

    def default_budget(self) -> tuple[int | None, int | None]:
        return 20_000, 100

    def choose(self, observations: list[np.ndarray], rng: np.random.Generator, deterministic: bool) -> Any:
        outlooks = [self.graph.outlook(self.describe(picture)) for picture in observations]
        if deterministic:
            return [outlook.values.argmax() for outlook in outlooks]
        return [Pilot(self.config, 0.25, rng).act(outlook, blocked=False) for outlook in outlooks]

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
        self.successes += is_success(reward, terminated)
        if self.successes:  # Until then there is nothing to plan for.
            for _ in range(_SWEEPS_AT_THE_END if terminated else 1):
                self.graph.sweep()
        return self._pilot.act(self.graph.outlook(), blocked=reward < 0)

    def get_arrays(self) -> Arrays:
        return self.graph.get_arrays() | {"successes": np.array(self.successes)}

    def set_arrays(self, arrays: Arrays) -> None:
        self.graph.set_arrays(arrays)
        self.successes = int(arrays["successes"])
