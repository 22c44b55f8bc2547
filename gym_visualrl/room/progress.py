"""`progress_reward`: pay for each metre by which a step shortens the way to the aim."""

import math

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place
from gym_visualrl.room.generators import Site
from gym_visualrl.room.ways import length_at, measure_ways


class Progress:
    """Keeps each slot's ways, and measures them again whenever its world or its aim has changed.

    A step is measured in the world as it was before, so a new aim or a jump by the rules pays nothing.
    The ways follow from the state, so they are no part of it.
    """

    def __init__(self, site: Site, reward: float, same_for_all: bool) -> None:
        count, (_, columns, rows) = 1 if same_for_all else len(site.slots), site.cells.shape
        self._site, self._reward = site, reward
        self._free = np.zeros((count, 2 * columns, 2 * rows), bool)
        self._lengths = np.zeros((count, 2 * columns + 1, 2 * rows + 1))
        cells = site.cells.reshape(len(site.cells), -1)[:count]
        self._world = cells, site.things.view(np.uint8)[:count], site.slots["aim"][:count, None]
        self._measured = [np.zeros_like(part) for part in self._world]
        self._before = np.zeros(len(site.slots))

    def before_step(self) -> None:
        site, changed = self._site, np.zeros(len(self._free), bool)
        for part, measured in zip(self._world, self._measured, strict=True):
            changed |= (part != measured).any(axis=1)
        for index in changed.nonzero()[0]:
            cells, aim = site.cells[index % len(site.cells)], site.slots["aim"].item(index)
            ways = measure_ways(cells, site.things[index], site.marks, aim)
            self._free[index], self._lengths[index] = ways.free[0], ways.lengths[0]
        if changed.any():
            for part, measured in zip(self._world, self._measured, strict=True):
                measured[:] = part
        _pay(site.slots, self._free, self._lengths, self._before, 0.0)

    def after_step(self) -> None:
        _pay(self._site.slots, self._free, self._lengths, self._before, self._reward)


@kernel_in_place
def _pay(slots: np.ndarray, free: np.ndarray, lengths: np.ndarray, known: np.ndarray, reward: float) -> None:
    """Pay `reward` a metre for the change from the `known` lengths, and note the new ones there."""
    for index in range(len(slots)):
        slot, room = slots[index], index % len(free)
        length = length_at(free[room], lengths[room], slot.pose[0], slot.pose[1])
        if reward and slot.active and math.isfinite(known[index] - length):
            slot.reward += reward * (known[index] - length)
        known[index] = length
