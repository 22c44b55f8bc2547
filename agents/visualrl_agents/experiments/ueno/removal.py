"""Readings of the paper's "removed states". It says neither when a state goes nor which ones it counts."""

from typing import NamedTuple

from visualrl_agents.bovw.config import BovwConfig
from visualrl_agents.bovw.distances import Distance
from visualrl_agents.bovw.memory import Memory, State

__all__ = ["RULES", "CountingMemory", "Removed"]


class Removed(NamedTuple):
    """Four counts of one episode's removed states. Each includes the one before."""

    main: int
    """From the main memory."""
    penalised: int
    """And temporary states that were dropped for a bump."""
    discarded: int
    """And temporary states that were pruned, or lost with a failed episode."""
    deleted: int
    """And the other temporary states, which are deleted once the main memory has their copies."""


class CountingMemory(Memory):
    """The learner's own rule: a state goes as soon as its value is at most p_border."""

    def begin_episode(self) -> None:
        super().begin_episode()
        self._dropped = self._registered = 0

    def remove(self, state: State) -> None:
        before = len(self.temporary)
        super().remove(state)
        self._dropped += before - len(self.temporary)

    def reached_goal(self) -> None:
        before = len(self.states)
        super().reached_goal()
        self._registered = len(self.states) - before

    def end_episode(self) -> Removed:
        """Call it once an episode has ended, before the next begins."""
        penalised = self.removed + self._dropped
        deleted = penalised + len(self.temporary)
        return Removed(self.removed, penalised, deleted - self._registered, deleted)


class _AtTheFirstPenalty(CountingMemory):
    def __init__(self, config: BovwConfig, distance: Distance) -> None:
        super().__init__(config.model_copy(update={"penalty_factor": 0}), distance)


class _AtTheEpisodesEnd(CountingMemory):
    """The goal's reward can still save a state. Until then its low value keeps it from matching."""

    def remove(self, state: State) -> None:
        if state not in self.states:
            super().remove(state)

    def end_episode(self) -> Removed:
        for state in [state for state in self.states if state.value <= self.config.border]:
            super().remove(state)
        return super().end_episode()


class _WithoutLaterPruning(CountingMemory):
    """The paper speaks of l_near only where it makes the first chain of states."""

    def prune(self, new: list[State]) -> list[State]:
        return list(new) if self.states else super().prune(new)


RULES: dict[str, type[CountingMemory]] = {
    "at once": CountingMemory,
    "at the first penalty": _AtTheFirstPenalty,
    "at the episode's end": _AtTheEpisodesEnd,
    "at once, with no later pruning": _WithoutLaterPruning,
}
"""By when a state goes. Put one in place of an untrained learner's `memory`."""
