"""Shortest action sequences in the room, by A* search over poses, guided by the lengths of `ways.py`."""

import heapq
import math
from typing import Any

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.room.legend import FLOOR, GOAL, ITEM
from gym_visualrl.room.robot import LEFT, SHARES, move
from gym_visualrl.room.rules import Rules
from gym_visualrl.room.scene import CELL, OPEN
from gym_visualrl.room.simulation import RoomSimulation
from gym_visualrl.room.things import hazard_on, touches
from gym_visualrl.room.ways import length_at, measure_ways

__all__ = ["Planner"]

CONTINUOUS_SHARES = (*SHARES, (1.0, 1.0), (1.0, -1.0), (-1.0, 0.0), (-1.0, 1.0), (-1.0, -1.0))
"""The actions that are tried with `continuous=True`."""
HORIZON = 20
"""To act, the search looks this many strides of the way ahead."""
LAST_LEG = 6
"""A plan that stops short of the aim is made again when this few actions are left."""
BAD_ITEM_COST = 12
"""In steps: the detour that is worth taking to keep off an item that costs reward."""
MAX_POSES, MAX_POSES_TO_ACT = 8_000_000, 200_000
_PAGE = 8
"""The side of a page of the search's table, in squares of a quarter stride."""
_LONG_WAY = 10.0
"""In metres."""
_FORBIDDEN, _ORDINARY, _BAD, _ARRIVES = range(4)


class Planner:
    """Drives one slot towards its aim, through keys and doors and round hazards."""

    def __init__(self, simulation: RoomSimulation, index: int) -> None:
        self._site, self._index = simulation.site, index
        self._continuous = simulation.config.continuous
        self._shares = np.array(CONTINUOUS_SHARES if self._continuous else SHARES)
        rules, has_goal = simulation.config.rules_class or Rules, simulation.config.world_generator.has_goal
        standard = has_goal and rules.step is Rules.step
        self._has_shortest = simulation.has_goal and (standard or rules.succeeds_at_aim)
        self._slot = self._site.slots[index : index + 1]
        self._aim = self._slot["aim"]
        self._cells, self._things = self._site.cells[index % len(self._site.cells)], self._site.things[index]
        self._measured: tuple[Any, ...] = ()
        self._plan, self._promised = np.empty(0, np.int64), 0.0

    def shortest_steps(self) -> int | None:
        """See `Oracle.shortest_steps`."""
        if not self._has_shortest:
            return None
        if self._slot["terminated"][0]:
            return 0 if self._slot["is_success"][0] else None
        self._measure()
        plan, left = _search(*self._world, math.inf, 0, MAX_POSES)
        return len(plan) if left < 0 else None

    def act(self) -> Any:
        """See `Oracle.act`."""
        self._measure()
        if not _holds(*self._world, self._plan, self._promised):
            self._plan, self._promised = _search(
                *self._world, float(HORIZON), BAD_ITEM_COST, MAX_POSES_TO_ACT
            )
        # With no plan, turn: noise then gives headings that may have one.
        action, self._plan = self._plan[0] if len(self._plan) else LEFT, self._plan[1:]
        return self._shares[action].astype(np.float32) if self._continuous else np.int64(action)

    def _measure(self) -> None:
        """Measure the ways again if the world or the aim has changed."""
        present = self._cells.tobytes(), self._things.tobytes(), self._aim.item()
        if present != self._measured:
            ways = measure_ways(self._cells, self._things, self._site.marks, self._aim.item())
            scenes = np.where(ways.solid, 0, OPEN).astype(np.uint8)[..., None]
            room = scenes, self._cells, self._things, self._site.marks, ways.keys
            self._world = self._slot, self._shares, ways.free, ways.lengths, *room
            self._measured, self._plan = present, self._plan[:0]


@subroutine
def _try(
    slot: Record,
    share: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    keys: np.ndarray,
    state: tuple[float, float, float, int],
) -> tuple[tuple[float, float, float, int], int]:
    """The pose and the keys after an action with no noise, and what kind of action it is."""
    from_x, from_y, heading, layer = state
    length = slot.stride * (1.0 + slot.stride_bias) * share[0]
    turn = slot.turn_angle * (1.0 + slot.turn_bias) * share[1]
    x, y, heading, bumped = move(scenes[layer], from_x, from_y, heading, length, turn, 0.0)
    dx, dy, kind = x - from_x, y - from_y, _ORDINARY
    if bumped:
        return state, _FORBIDDEN
    # What does harm cannot be undone, so the move must keep off it with any likely noise.
    noise = min(slot.action_noise * (3 if slot.gaussian else 1), 1.0)
    far_dx, far_dy = dx * (1 + noise), dy * (1 + noise)
    if length and len(marks) > GOAL + 1:
        margin = abs(length) * min(2 * slot.heading_drift + noise * abs(turn), 0.5)
        if hazard_on(cells, marks, from_x, from_y, far_dx, far_dy, margin) != FLOOR:
            return state, _FORBIDDEN
    for k in range(len(things)):
        thing, entry = things[k], marks[things[k].mark]
        if not thing.present:
            continue
        if slot.aim >> thing.mark & 1 or keys[k]:
            if touches(thing, marks, x, y, dx, dy):
                layer |= keys[k]
                kind = _ARRIVES if slot.aim >> thing.mark & 1 else kind
        elif entry.kind == GOAL or (entry.kind == ITEM and entry.reward < 0):
            harms = touches(thing, marks, from_x + far_dx, from_y + far_dy, far_dx, far_dy)
            if harms and entry.kind == GOAL:
                return state, _FORBIDDEN
            kind = max(kind, _BAD) if harms else kind
    return (x, y, heading, layer), kind


@kernel
def _holds(
    slots: np.ndarray,
    shares: np.ndarray,
    free: np.ndarray,
    lengths: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    keys: np.ndarray,
    plan: np.ndarray,
    promised: float,
) -> bool:
    """Whether the rest of a plan still does what it promised, from where noise has left the robot."""
    slot = slots[0]
    if slot.steps == 0 or (promised >= 0 and len(plan) <= LAST_LEG):
        return False
    state = slot.pose[0], slot.pose[1], slot.pose[2], 0
    for action in plan:
        state, kind = _try(slot, shares[action], scenes, cells, things, marks, keys, state)
        if kind != _ORDINARY:
            return kind == _ARRIVES
    left = length_at(free[state[3]], lengths[state[3]], state[0], state[1])
    return promised >= 0 and left <= promised + slot.stride / 2


@kernel
def _search(
    slots: np.ndarray,
    shares: np.ndarray,
    free: np.ndarray,
    lengths: np.ndarray,
    scenes: np.ndarray,
    cells: np.ndarray,
    things: np.ndarray,
    marks: np.ndarray,
    keys: np.ndarray,
    horizon: float,
    bad_cost: int,
    max_poses: int,
) -> tuple[np.ndarray, float]:
    """The actions that reach the aim and -1, or else those that come nearest and the way that they leave.

    Poses count as one if they share a square of a quarter stride and a sector of half a turn.
    """
    slot = slots[0]
    stride, sectors = slot.stride * (1.0 + slot.stride_bias), round(2 * math.tau / slot.turn_angle)
    first = slot.pose[0], slot.pose[1], slot.pose[2], 0
    whole_way = length_at(free[0], lengths[0], first[0], first[1])
    enough = whole_way - horizon * stride if whole_way < math.inf else horizon * 1e6
    nodes = [(first, whole_way, 0, -1, -1)]  # State, way left, cost so far, parent and action.
    # The least cost of each pose so far, in pages that are made when the search first comes to them.
    side = int(max(cells.shape) * 4 * CELL / slot.stride) // _PAGE + 1
    pages, costs = np.zeros((len(free), side, side), np.int32), [np.zeros((1, 1, 1), np.int32)]
    # Over a long way the estimate falls far short, and would only make the search redo its work.
    trust = 0.97 if min(horizon * stride, whole_way) < _LONG_WAY else 0.0
    queue, best = [(0, 0.0, 0)], 0
    while queue and len(nodes) < max_poses:
        _, left, parent = heapq.heappop(queue)
        state, way, cost, _, _ = nodes[parent]
        if way < nodes[best][1]:
            best = parent
        if left < 0 or (way <= enough and horizon < math.inf):
            break
        for action in range(len(shares)):
            after, kind = _try(slot, shares[action], scenes, cells, things, marks, keys, state)
            x, y, heading, layer = after
            stays = x == state[0] and y == state[1] and layer == state[3]
            left = way if stays else length_at(free[layer], lengths[layer], x, y)
            # A way that ends, or shrinks by a leap, went through a gap that has no width.
            leaps = layer == state[3] and way < math.inf and not abs(way - left) < 1.5 * stride + 0.2
            if kind == _FORBIDDEN or (leaps and kind != _ARRIVES):
                continue
            spent = cost + 1 + (bad_cost if kind == _BAD else 0)
            if kind == _ARRIVES:
                left, ahead = -1.0, 0
            else:
                sector = round((heading - first[2]) / math.tau * sectors) % sectors
                i, j = round(4 * x / slot.stride), round(4 * y / slot.stride)
                if not pages[layer, i // _PAGE, j // _PAGE]:
                    pages[layer, i // _PAGE, j // _PAGE] = len(costs)
                    costs.append(np.zeros((_PAGE, _PAGE, sectors), np.int32))
                page = costs[pages[layer, i // _PAGE, j // _PAGE]]
                if 0 < page[i % _PAGE, j % _PAGE, sector] <= spent:
                    continue
                page[i % _PAGE, j % _PAGE, sector] = spent
                ahead = max(1, math.ceil((trust * min(left, 1e4) - 0.03) / stride))
            nodes.append((after, left, spent, parent, action))
            heapq.heappush(queue, (spent + ahead, left, len(nodes) - 1))

    left, actions = nodes[best][1], [0][:0]  # An empty list whose type Numba can tell.
    while best:
        actions.append(nodes[best][4])
        best = nodes[best][3]
    return np.array(actions[::-1]), left
