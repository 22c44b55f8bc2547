"""States, their scores and their updates (sections 2.1 to 2.3)."""

import dataclasses
from collections import Counter

import numpy as np

from visualrl_agents.bovw.config import BovwConfig
from visualrl_agents.bovw.distances import Distance


@dataclasses.dataclass(eq=False)
class State:
    """A region round one histogram, and the action to take there."""

    centre: np.ndarray
    """μ."""
    action: int
    value: float
    born: tuple[int, int] = (0, 0)
    """The episode and the step that it was made from."""


class Memory:
    """The main memory, and what the present episode has added to it or used of it."""

    def __init__(self, config: BovwConfig, distance: Distance) -> None:
        self.config, self.distance = config, distance
        self.states: list[State] = []
        self.removed = 0
        """States removed from the main memory in this episode."""
        self._centres: np.ndarray | None = None
        self.begin_episode()

    def begin_episode(self) -> None:
        self.removed = 0
        self.temporary: list[State] = []
        """States made in this episode, which join the main memory if it succeeds."""
        self._trace: list[State | None] = []
        self._visits: Counter[State] = Counter()

    def scores(self, histogram: np.ndarray) -> np.ndarray:
        """p_s of Eq. 1 for every state of the main memory."""
        if self._centres is None:
            self._centres = np.array([state.centre for state in self.states]).reshape(-1, len(histogram))
        closeness = np.exp(-(self.distance(histogram, self._centres) ** 2) / (2 * self.config.sigma**2))
        return closeness * [state.value for state in self.states]

    def match(self, histogram: np.ndarray | None) -> State | None:
        """The state with the highest score above p_border."""
        if histogram is None or not self.states:
            return None
        scores = self.scores(histogram)
        return self.states[scores.argmax()] if scores.max() > self.config.border else None

    def act(self, histogram: np.ndarray | None, random_action: int, episode: int = 0) -> int:
        """The matching state's action. Failing that, the random one, which a new temporary state keeps."""
        state = self.match(histogram)
        if state:
            self._visit(state)
        elif histogram is not None:
            state = State(histogram, random_action, self.config.initial_value, (episode, len(self._trace)))
            self.temporary.append(state)
        self._trace.append(state)
        return state.action if state else random_action

    def bumped(self) -> None:
        """Penalise the state whose action was the last one taken."""
        if state := self._trace[-1]:
            self._penalise(state, self.config.bump_penalty)

    def reached_goal(self) -> None:
        """Reward every step's state, and register the temporary states that close no loop."""
        config = self.config
        for steps_left, state in enumerate(reversed(self._trace)):
            if state:
                state.value += config.goal_reward * config.discount**steps_left
        if kept := self.prune(self.temporary):
            self.states += kept
            self._centres = None

    def prune(self, new: list[State]) -> list[State]:
        """Of new states within l_near of each other, only the one closest to the goal."""
        kept: list[State] = []
        centres = np.array([state.centre for state in new])
        for state in reversed(new):
            if not kept or self.distance(state.centre, centres[: len(kept)]).min() >= self.config.near:
                centres[len(kept)] = state.centre
                kept.append(state)
        return kept[::-1]

    def remove(self, state: State) -> None:
        """Forget a state whose value has fallen so far that no input can match it."""
        self._visits.pop(state, None)
        if state in self.states:
            self.states.remove(state)
            self._centres, self.removed = None, self.removed + 1
        elif self.temporary and self.temporary[-1] is state:
            self.temporary.pop()

    def _visit(self, state: State) -> None:
        self._visits[state] += 1
        limit = self.config.visit_limit
        if self._visits[state] > limit:
            for looping in [other for other, visits in self._visits.items() if visits >= limit]:
                del self._visits[looping]
                self._penalise(looping, self.config.loop_penalty)

    def _penalise(self, state: State, penalty: float) -> None:
        state.value = self.config.penalty_factor * state.value - penalty
        if state.value <= self.config.border:
            self.remove(state)
