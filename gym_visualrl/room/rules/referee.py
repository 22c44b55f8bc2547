"""Runs a rules class on a batch, and keeps what it does away from the rooms that it does not concern."""

from typing import TYPE_CHECKING

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place
from gym_visualrl.core.state import MAX_MAGNITUDE
from gym_visualrl.room.generators import Site
from gym_visualrl.room.rules.base import Rules
from gym_visualrl.room.rules.rooms import Rooms
from gym_visualrl.room.step import record_position

if TYPE_CHECKING:
    from gym_visualrl.room.config import RoomConfig


class Referee:
    """Holds the rules' instance and its state."""

    def __init__(self, rules: type[Rules], site: Site, borders: np.ndarray, config: RoomConfig) -> None:
        self._slots, self._borders, self._active = site.slots, borders, site.slots["active"]
        self._rooms = Rooms(site, borders, config)
        self._outcomes = self._rooms.reward, self._rooms.terminated, self._rooms.success
        self._record = record = _record_of(rules)
        self.state = np.zeros((len(site.slots), record.itemsize), np.uint8)
        """The bytes of the rules' state, a row for each slot."""
        self._rules = rules.__new__(rules)
        for name in rules.state:
            vars(self._rules)[name] = self.state.view(record)[name][:, 0]
        rules.__init__(self._rules)
        self.judges_steps = rules.step is not Rules.step

    def check_state(self, state: np.ndarray) -> None:
        """Raise `ValueError` unless the rules can go on from these bytes."""
        if state.size and not self._rules.can_resume(state.view(self._record)[:, 0]):
            raise ValueError(
                f"the state's rules_state is none that {type(self._rules).__name__} can go on from"
            )

    def reset(self, indices: np.ndarray) -> None:
        """Start the rules in these slots."""
        self._active[:] = False
        self._active[indices], self._borders[indices] = True, 0
        kept = self.state.copy()
        self.state[indices] = 0
        try:
            self._rules.reset(self._rooms)
        finally:
            kept[indices] = self.state[indices]
            self.state[:] = kept

    def step(self, trails: np.ndarray) -> None:
        """Let the rules amend the step that the active slots have just taken."""
        some_idle = _offer(self._slots, *self._outcomes)
        kept = self.state.copy() if some_idle and self.state.size else None
        try:
            self._rules.step(self._rooms)
        finally:
            if kept is not None:
                np.copyto(self.state, kept, where=~self._active[:, None])
        if not _accept(self._slots, trails, *self._outcomes):
            raise ValueError(f"{type(self._rules).__name__}.step gave a reward that is NaN, infinite or huge")


def _record_of(rules: type[Rules]) -> np.dtype:
    try:
        record: np.dtype = np.dtype(list(rules.state.items()), align=True)
    except AttributeError, TypeError, ValueError:
        record = np.dtype(object)
    if record.hasobject or any(not record[name].itemsize or hasattr(Rules, name) for name in rules.state):
        raise ValueError(
            f"{rules.__name__}.state must be a dict from new names to NumPy dtypes of fixed size"
        )
    return record


@kernel_in_place
def _offer(slots: np.ndarray, rewards: np.ndarray, terminated: np.ndarray, success: np.ndarray) -> bool:
    """Copy the standard outcomes out, and return whether any slot is idle."""
    some_idle = False
    for index in range(len(slots)):
        slot = slots[index]
        rewards[index], terminated[index], success[index] = slot.reward, slot.terminated, slot.is_success
        some_idle |= not slot.active
    return some_idle


@kernel_in_place
def _accept(
    slots: np.ndarray, trails: np.ndarray, rewards: np.ndarray, terminated: np.ndarray, success: np.ndarray
) -> bool:
    """Copy the amended outcomes of the active slots back, or return False at one that cannot be."""
    for index in range(len(slots)):
        slot = slots[index]
        if slot.active:
            if not abs(rewards[index]) <= MAX_MAGNITUDE:
                return False
            slot.reward, slot.terminated, slot.is_success = rewards[index], terminated[index], success[index]
            record_position(slot, trails[index])
    return True
