"""Every remembered view, linked to the most similar views in which each action was tried.

The value of an action is a weighted mean, over those links, of what followed there (kernel-based
reinforcement learning). The unknown is one more link, of weight 1 and value 0.
"""

from typing import NamedTuple

import numpy as np

from gym_visualrl.core.compiled import kernel
from visualrl_agents.core.agent import Arrays
from visualrl_agents.view_planner.config import ViewPlannerConfig

NO_ACTION = -1


class Outlook(NamedTuple):
    """What the graph expects of each action in one view."""

    values: np.ndarray
    doubt: np.ndarray
    """The unknown's share of the weight."""
    risk: np.ndarray
    """The share that led to a penalty."""


class ViewGraph:
    """View i was followed by view i + 1, unless its action is `NO_ACTION`."""

    _FIELDS = ("views", "actions", "rewards", "terminal", "values", "links", "weights")

    def __init__(self, config: ViewPlannerConfig, view_length: int, action_count: int) -> None:
        self.config, self.count = config, 0
        self.views = np.zeros((config.capacity, view_length), np.float32)
        self.actions = np.zeros(config.capacity, np.int64)
        self.rewards = np.zeros(config.capacity, np.float32)
        self.terminal = np.zeros(config.capacity, bool)
        self.values = np.zeros(config.capacity, np.float32)
        self.links = np.zeros((config.capacity, action_count, config.neighbours), np.uint32)
        self.weights = np.zeros(self.links.shape, np.float32)
        self._from_latest = np.zeros(0, np.float32)

    def add_view(self, view: np.ndarray, terminal: bool = False) -> None:
        if self.count == len(self.views):
            self._forget(self.count // 4)
        new, self.count = self.count, self.count + 1
        self.views[new], self.actions[new], self.terminal[new], self.values[new] = (
            view,
            NO_ACTION,
            terminal,
            0,
        )
        self._from_latest = self._weights_from(view)
        _link_from(self._from_latest, self.actions, self.links[new], self.weights[new])

    def add_step(self, action: int, reward: float, view: np.ndarray, terminal: bool) -> None:
        """`action` was taken in the latest view, and led to `view`."""
        latest = self.count - 1
        self.actions[latest], self.rewards[latest] = action, reward
        _link_to(latest, action, self._from_latest, self.links, self.weights)
        self.add_view(view, terminal)

    def sweep(self) -> None:
        """One round of value iteration, newest view first, which carries a reward back along its episode."""
        _sweep(
            self.links[: self.count],
            self.weights,
            self.rewards,
            self.terminal,
            self.values,
            self.config.discount,
        )

    def outlook(self, view: np.ndarray | None = None) -> Outlook:
        """For `view`, which is not remembered, or for the latest view."""
        links, weights = self.links[self.count - 1], self.weights[self.count - 1]
        if view is not None:
            links, weights = np.empty_like(links), np.empty_like(weights)
            _link_from(self._weights_from(view), self.actions, links, weights)
        doubt, rewards = 1 / (1 + weights.sum(axis=1)), self.rewards[links]
        outcomes = rewards + self.config.discount * self.values[links + 1]
        return Outlook(
            (weights * outcomes).sum(axis=1) * doubt, doubt, (weights * (rewards < 0)).sum(axis=1) * doubt
        )

    def get_arrays(self) -> Arrays:
        return {name: getattr(self, name)[: self.count] for name in self._FIELDS}

    def set_arrays(self, arrays: Arrays) -> None:
        count = len(arrays["views"])
        if arrays["links"].max(initial=0) >= max(count - 1, 1):  # The kernels check no bounds.
            raise ValueError("a link leads out of the graph")
        if not np.isin(arrays["actions"], range(NO_ACTION, self.links.shape[1])).all():
            raise ValueError("it knows actions that this environment lacks")
        for name in self._FIELDS:
            getattr(self, name)[:count] = arrays[name]
        self.count = count

    def _weights_from(self, view: np.ndarray) -> np.ndarray:
        config = self.config
        return (
            config.strangeness / (1 + config.tolerance - self.views[: self.count] @ view)
        ) ** config.sharpness

    def _forget(self, oldest: int) -> None:
        self.weights[self.links < oldest] = 0
        self.links[:] = np.maximum(self.links, oldest) - oldest
        self.count -= oldest
        for name in self._FIELDS:
            getattr(self, name)[: self.count] = getattr(self, name)[oldest:]


@kernel
def _offer(target: int, weight: float, links: np.ndarray, weights: np.ndarray) -> None:
    """Insert a link into a list that is sorted by falling weight, dropping the weakest."""
    place = len(links) - 1
    while place and weights[place - 1] <= weight:
        links[place], weights[place] = links[place - 1], weights[place - 1]
        place -= 1
    links[place], weights[place] = target, weight


@kernel
def _link_from(to_views: np.ndarray, actions: np.ndarray, links: np.ndarray, weights: np.ndarray) -> None:
    links.fill(0)
    weights.fill(0)
    for other in range(len(to_views)):
        action = actions[other]
        if action != NO_ACTION and to_views[other] >= weights[action, -1]:
            _offer(other, to_views[other], links[action], weights[action])


@kernel
def _link_to(target: int, action: int, to_views: np.ndarray, links: np.ndarray, weights: np.ndarray) -> None:
    for other in range(len(to_views)):
        if to_views[other] >= weights[other, action, -1]:
            _offer(target, to_views[other], links[other, action], weights[other, action])


@kernel
def _sweep(
    links: np.ndarray,
    weights: np.ndarray,
    rewards: np.ndarray,
    terminal: np.ndarray,
    values: np.ndarray,
    discount: float,
) -> None:
    for view in range(len(links) - 1, -1, -1):
        if terminal[view]:
            continue
        best = -np.inf
        for action in range(links.shape[1]):
            total, mass = 0.0, 1.0
            for k in range(links.shape[2]):
                link, weight = links[view, action, k], weights[view, action, k]
                total += weight * (rewards[link] + discount * values[link + np.uint32(1)])
                mass += weight
            best = max(best, total / mass)
        values[view] = best
