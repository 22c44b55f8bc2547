"""The length of the shortest way to the aim, from anywhere: for the oracle and for `progress_reward`.

Lengths are kept at the corners of the squares of `squares.py`, so that a way can hug a zone's edge. They
run in 16 directions, which makes them up to 3% too long.
"""

import dataclasses
import heapq
import math

import numpy as np

from gym_visualrl.core.compiled import kernel, subroutine
from gym_visualrl.room.legend import HAZARD, is_solid
from gym_visualrl.room.squares import SQUARE, free_squares
from gym_visualrl.room.things import gap_to

_STEPS = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if math.gcd(x, y) == 1])


@dataclasses.dataclass(frozen=True)
class Ways:
    """A layer for each set of keys that the robot could yet collect, as bits. Layer 0 is the present."""

    solid: np.ndarray
    """bool, `(layers, columns, rows)`: walls, and doors that are shut."""
    free: np.ndarray
    """bool, `(layers, 2 * columns, 2 * rows)`: the free squares."""
    lengths: np.ndarray
    """float64, `(layers, 2 * columns + 1, 2 * rows + 1)`: metres, through keys where that is shorter."""
    keys: np.ndarray
    """int64, `(things,)`: the bit that each thing adds to the layer, or 0."""


def measure_ways(cells: np.ndarray, things: np.ndarray, marks: np.ndarray, aim: int) -> Ways:
    """The ways in one room to the things whose marks are in the bits of `aim`."""
    kinds, opens = marks["kind"][cells], marks["opens"][things["mark"]] * things["present"]
    door_sets = sorted(set(opens.tolist()) - {0})
    keys = np.array([1 << door_sets.index(doors) if doors else 0 for doors in opens.tolist()], np.int64)
    solid = np.stack([is_solid(kinds)] * (1 << len(door_sets)))
    for bit, doors in enumerate(door_sets):
        solid[np.arange(len(solid)) >> bit & 1 == 1] &= doors >> cells.astype(np.int64) & 1 == 0
    free = np.stack([free_squares(layer, kinds == HAZARD) for layer in solid])
    return Ways(solid, free, _measure(free, things, marks, aim, keys), keys)


@kernel
def _measure(
    free: np.ndarray, things: np.ndarray, marks: np.ndarray, aim: int, keys: np.ndarray
) -> np.ndarray:
    lengths = np.full((len(free), free.shape[1] + 1, free.shape[2] + 1), np.inf)
    for layer in range(len(free) - 1, -1, -1):
        found = lengths[layer]
        for k in range(len(things)):
            thing = things[k]
            is_aim, is_new_key = thing.present and aim >> thing.mark & 1 == 1, keys[k] & ~layer != 0
            middle_i, middle_j = round(thing.x / SQUARE) + 2, round(thing.y / SQUARE) + 2
            for i in range(max(middle_i - 4, 1), min(middle_i + 5, free.shape[1])):
                for j in range(max(middle_j - 4, 1), min(middle_j + 5, free.shape[2])):
                    gap = gap_to(thing, marks, (i - 2) * SQUARE, (j - 2) * SQUARE)
                    if is_aim and gap < SQUARE and _is_passable(free[layer], i, j):
                        found[i, j] = min(found[i, j], gap)
                    if is_new_key and gap <= 0 and _is_passable(free[layer], i, j):
                        found[i, j] = min(found[i, j], lengths[layer | keys[k], i, j])
        _spread(free[layer], found)
    return lengths


@subroutine
def _is_passable(free: np.ndarray, i: int, j: int) -> bool:
    """Whether a corner has a free square, and is not the mere point where two of them meet."""
    rising, falling = int(free[i - 1, j - 1]) + int(free[i, j]), int(free[i - 1, j]) + int(free[i, j - 1])
    return rising + falling > 0 and abs(rising - falling) < 2


@subroutine
def _is_open(free: np.ndarray, i: int, j: int, right: int, up: int) -> bool:
    """Whether the line from corner (i, j) by one of `_STEPS` runs through or along free squares."""
    first_i, first_j = i - (right < 0), j - (up < 0)
    if right == 0:
        return free[i - 1, first_j] or free[i, first_j]
    if up == 0:
        return free[first_i, j - 1] or free[first_i, j]
    return free[first_i, first_j] and free[i + right - (right > 0), j + up - (up > 0)]


@subroutine
def _spread(free: np.ndarray, lengths: np.ndarray) -> None:
    """Dijkstra's algorithm, from the corners that have a length."""
    height = lengths.shape[1]
    queue = [(math.inf, 0)]
    for corner in range(lengths.size):
        if lengths[corner // height, corner % height] < math.inf:
            heapq.heappush(queue, (lengths[corner // height, corner % height], corner))
    while len(queue) > 1:
        length, corner = heapq.heappop(queue)
        i, j = corner // height, corner % height
        for step in range(len(_STEPS) if length == lengths[i, j] else 0):
            right, up = _STEPS[step, 0], _STEPS[step, 1]
            further = length + SQUARE * math.sqrt(right * right + up * up)
            shorter = further < lengths[i + right, j + up]
            if shorter and _is_open(free, i, j, right, up) and _is_passable(free, i + right, j + up):
                lengths[i + right, j + up] = further
                heapq.heappush(queue, (further, corner + right * height + up))


@subroutine
def length_at(free: np.ndarray, lengths: np.ndarray, x: float, y: float) -> float:
    """The way from a point inside the room, in one layer. It is infinite if there is none."""
    across, up = x / SQUARE + 2, y / SQUARE + 2
    for nudge in range(4):  # On a zone's edge, the free square may be on either side.
        i, j = int(across + (1e-6 if nudge & 1 else -1e-6)), int(up + (1e-6 if nudge & 2 else -1e-6))
        if free[i, j]:
            return max(_within_square(lengths, i, j, across - i, up - j), 0.0)
    return math.inf


@subroutine
def _within_square(lengths: np.ndarray, i: int, j: int, across: float, up: float) -> float:
    low = lengths[i, j] + across * (lengths[i + 1, j] - lengths[i, j])
    high = lengths[i, j + 1] + across * (lengths[i + 1, j + 1] - lengths[i, j + 1])
    length = low + up * (high - low)
    if math.isfinite(length):
        return length
    length = math.inf  # A corner is not passable, so go by the best of the others.
    for right in range(2):
        for top in range(2):
            length = min(length, lengths[i + right, j + top] + SQUARE * math.hypot(across - right, up - top))
    return length
