"""Every remembered view, linked to the most similar views in which each action was tried.

The value of an action is a weighted mean, over those links, of what followed there (kernel-based
reinforcement learning). The unknown is one more link, of weight 1 and value 0.
"""

from typing import NamedTuple

import numpy as np

from gym_visualrl.core.compiled import kernel
from visualrl_agents.core.agent import Arrays
from visualrl_agents.view_planner.config import ViewPlannerConfig
from visualrl_agents.view_planner.metric import Metric, learn_metric

NO_ACTION = -1
_FEWEST_FOR_A_METRIC = 600
_GROWTH = 1.6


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
        self.metric: Metric | None = None
        """None while views are compared as they are."""
        self._metric_count = 0
        self._points = np.zeros_like(self.views)
        self._from_latest = np.zeros(0, np.float32)

    def add_view(self, view: np.ndarray) -> None:
        """`view` begins an episode. If the memory has grown enough, the metric is first learned anew."""
        due = max(_FEWEST_FOR_A_METRIC, _GROWTH * self._metric_count)
        if due <= min(self.count, self.config.metric_views):
            self._learn_metric()
        self._append(view, terminal=False)

    def add_step(self, action: int, reward: float, view: np.ndarray, terminal: bool) -> None:
        """`action` was taken in the latest view, and led to `view`."""
        latest = self.count - 1
        self.actions[latest], self.rewards[latest] = action, reward
        _link_to(latest, action, self._from_latest, self.links, self.weights)
        self._append(view, terminal)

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
            _link_from(self._weights_from(self._point(view)), self.actions, links, weights)
        doubt, rewards = 1 / (1 + weights.sum(axis=1)), self.rewards[links]
        outcomes = rewards + self.config.discount * self.values[links + 1]
        return Outlook(
            (weights * outcomes).sum(axis=1) * doubt, doubt, (weights * (rewards < 0)).sum(axis=1) * doubt
        )

    def get_arrays(self) -> Arrays:
        arrays = {name: getattr(self, name)[: self.count] for name in self._FIELDS}
        if self.metric:
            learned = {**self.metric._asdict(), "count": self._metric_count}
            arrays |= {f"metric_{name}": np.asarray(value) for name, value in learned.items()}
        return arrays

    def set_arrays(self, arrays: Arrays) -> None:
        count = len(arrays["views"])
        if arrays["links"].max(initial=0) >= max(count - 1, 1):  # The kernels check no bounds.
            raise ValueError("a link leads out of the graph")
        if not np.isin(arrays["actions"], range(NO_ACTION, self.links.shape[1])).all():
            raise ValueError("it knows actions that this environment lacks")
        for name in self._FIELDS:
            getattr(self, name)[:count] = arrays[name]
        self.count, self.metric, self._metric_count = count, None, int(arrays.get("metric_count", 0))
        if self._metric_count:
            scale = float(arrays["metric_scale"])
            self.metric = Metric(arrays["metric_centre"], arrays["metric_whitening"], scale)
        self._place_views()

    def _append(self, view: np.ndarray, terminal: bool) -> None:
        if self.count == len(self.views):
            self._forget(self.count // 4)
        new, self.count = self.count, self.count + 1
        self.views[new], self._points[new] = view, self._point(view)
        self.actions[new], self.terminal[new], self.values[new] = NO_ACTION, terminal, 0
        self._from_latest = self._weights_from(self._points[new])
        _link_from(self._from_latest, self.actions, self.links[new], self.weights[new])

    def _learn_metric(self) -> None:
        """Learn it from the forward steps that met no penalty, and link every view anew."""
        steps = np.flatnonzero((self.actions[: self.count] == 0) & (self.rewards[: self.count] >= 0))
        if not (metric := learn_metric(self.views[steps], self.views[steps + 1])):
            return
        self.metric, self._metric_count = metric, self.count
        self._place_views()
        for block in np.array_split(np.arange(self.count), 1 + self.count // 256):
            for view, to_views in zip(block, self._weights_from(self._points[block]), strict=True):
                _link_from(to_views, self.actions, self.links[view], self.weights[view])

    def _place_views(self) -> None:
        """One by one, so that a loaded graph has the very numbers of the one that was saved."""
        for index in range(self.count):
            self._points[index] = self._point(self.views[index])

    def _point(self, view: np.ndarray) -> np.ndarray:
        return self.metric.point(view) if self.metric else view

    def _weights_from(self, points: np.ndarray) -> np.ndarray:
        """To every remembered view, from one point or from each of several."""
        config, scale = self.config, self.metric.scale if self.metric else 1.0
        cosines = points @ self._points[: self.count].T
        return (config.strangeness / (scale + config.tolerance - scale * cosines)) ** config.sharpness

    def _forget(self, oldest: int) -> None:
        self.weights[self.links < oldest] = 0
        self.links[:] = np.maximum(self.links, oldest) - oldest
        self.count -= oldest
        for name in (*self._FIELDS, "_points"):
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
