"""Every remembered view, linked to the most similar views in which each action was tried.

The value of an action is a weighted mean over those links of what followed there, with the unknown
as one more link (kernel-based reinforcement learning). Where all links are weak the unknown
prevails, and optimism about it draws the agent there.
"""

import numpy as np

from gym_visualrl.compiled import kernel
from visualrl_agents.view_planner.config import ViewPlannerConfig

NO_ACTION = -1


class ViewGraph:
    """View i was followed by view i + 1, unless its action is `NO_ACTION`. The unknown has weight 1."""

    FIELDS = ("views", "actions", "rewards", "terminal", "values", "links", "weights")

    def __init__(self, config: ViewPlannerConfig, view_length: int, action_count: int) -> None:
        self.config, self.count = config, 0
        self.views = np.zeros((config.capacity, view_length), np.float32)
        self.actions = np.zeros(config.capacity, np.int64)
        self.rewards = np.zeros(config.capacity, np.float32)
        self.terminal = np.zeros(config.capacity, bool)
        self.values = np.zeros(config.capacity, np.float32)
        self.links = np.zeros((config.capacity, action_count, config.neighbours), np.uint32)
        self.weights = np.zeros(self.links.shape, np.float32)
        self._to_latest = np.zeros(0, np.float32)

    def _weights_to(self, view: np.ndarray) -> np.ndarray:
        distances = 1 - self.views[: self.count] @ view
        return (self.config.strangeness / (distances + self.config.floor)) ** self.config.sharpness

    def add_view(self, view: np.ndarray, terminal: bool = False) -> None:
        if self.count == len(self.views):
            self._forget(self.count // 4)
        new, self.count = self.count, self.count + 1
        self.views[new], self.actions[new], self.terminal[new], self.values[new] = view, NO_ACTION, terminal, 0
        self._to_latest = self._weights_to(view)
        _link_from(self._to_latest, self.actions, self.links[new], self.weights[new])

    def add_step(self, action: int, reward: float, view: np.ndarray, terminal: bool) -> None:
        """`action` was taken in the latest view, and led to `view`."""
        latest = self.count - 1
        self.actions[latest], self.rewards[latest] = action, reward
        _link_to(latest, action, self._to_latest, self.links, self.weights)
        self.add_view(view, terminal)

    def sweep(self, unknown: float, times: int = 1) -> None:
        """Value iteration, newest view first, which carries a reward back along an episode at once."""
        for _ in range(times):
            _sweep(self.links[: self.count], self.weights, self.rewards, self.terminal, self.values, self.config.discount, unknown)

    def action_values(self, unknown: float, view: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each action's value in `view` or the latest view, and the share of it that is guesswork."""
        links, weights = self.links[self.count - 1], self.weights[self.count - 1]
        if view is not None:
            links, weights = np.empty_like(links), np.empty_like(weights)
            _link_from(self._weights_to(view), self.actions, links, weights)
        guesswork = 1 / (1 + weights.sum(axis=1))
        outcomes = self.rewards[links] + self.config.discount * self.values[links + 1]
        return (unknown + (weights * outcomes).sum(axis=1)) * guesswork, guesswork

    def _forget(self, oldest: int) -> None:
        self.weights[self.links < oldest] = 0
        self.links[:] = np.maximum(self.links, oldest) - oldest
        self.count -= oldest
        for name in self.FIELDS:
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
    unknown: float,
) -> None:
    for view in range(len(links) - 1, -1, -1):
        if terminal[view]:
            continue
        best = -np.inf
        for action in range(links.shape[1]):
            total, mass = unknown, 1.0
            for k in range(links.shape[2]):
                link, weight = links[view, action, k], weights[view, action, k]
                total += weight * (rewards[link] + discount * values[link + np.uint32(1)])
                mass += weight
            best = max(best, total / mass)
        values[view] = best
