"""Short command sequences for the retina robot, by A* guided by the time to catch a still target."""

import cmath
import heapq
import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.retina.dynamics import drive
from gym_visualrl.retina.simulation import RetinaSimulation
from gym_visualrl.retina.time_to_catch import COMMANDS, follow, grid_for, look_up, pace

__all__ = ["Planner"]

GREEDS = (1.05, 1.3, 3.0)
"""Weights of the estimate, tried in turn until a search ends in time. The first only breaks ties."""
RESOLUTION = 0.08
"""States are merged within this distance and angle, for wheels of gain up to 1."""
MAX_NODES = 400_000
CHASE_STEPS = 20
"""Where no plan was found, the robot heads for the target for this long before it searches again."""
_OUT_OF_REACH = 1e6
"""Added to the estimate where the target seems to get away."""


class Planner:
    """The oracle of one slot."""

    def __init__(self, simulation: RetinaSimulation, index: int) -> None:
        self._config, self._slot = simulation.config, simulation.slots[index : index + 1]
        self._plan, self._first_step = COMMANDS[:0], 0
        self._is_chase = False

    def shortest_steps(self) -> int | None:
        """The length of the best plan that was found, or None."""
        slot = self._slot[0]
        if slot["terminated"]:
            return 0 if slot["is_success"] else None
        self._make_plan()
        return None if self._is_chase else len(self._plan)

    def act(self) -> np.ndarray:
        """The next wheel commands: float32, `(2,)`."""
        slot = self._slot.copy()[0]
        if slot["terminated"]:
            return np.zeros(2, np.float32)
        done = int(slot["steps"]) - self._first_step
        if not (0 < done < len(self._plan) and (self._is_chase or _arrives(slot, self._plan[done:]))):
            self._make_plan()
            done = 0
        return self._plan[done].astype(np.float32)

    def _make_plan(self) -> None:
        grid = grid_for(self._config.wheel_gains, self._config.target_diameter)
        nodes = np.empty(MAX_NODES, self._slot.dtype)
        nodes[:1] = self._slot
        for greed in GREEDS:
            route, ran_out = _search(nodes, grid, greed)
            if not ran_out:
                break
        self._is_chase, self._first_step = not len(route), int(self._slot["steps"][0])
        self._plan = COMMANDS[_chase(nodes, grid) if self._is_chase else route]


@kernel
def _arrives(slot: Record, commands: np.ndarray) -> bool:
    for step in range(len(commands)):
        drive(slot, commands[step, 0], commands[step, 1])
        if slot.terminated:
            break
    return slot.is_success


@subroutine
def _gets_away(slot: Record) -> bool:
    """Whether a catch is impossible, because the axle's slowest point can never come near enough."""
    pacer, speed = pace(slot)
    if slot.target_speed < speed:
        return False
    # Along the target's course and across it. `gap` is the least by which the target stays ahead.
    place = (slot.target - pacer) * slot.velocity.conjugate() / slot.target_speed
    gap, share = abs(place), speed / slot.target_speed
    if place.real < share * gap:
        gap = abs(place.imag) * math.sqrt(1 - share * share) + share * place.real
    return gap > 1 + abs(pacer)


@subroutine
def _time_to(grid: np.ndarray, slot: Record, place: complex) -> float:
    """A place behind the robot is reached by reversing, as soon as its mirror image would be."""
    return look_up(grid, slot, place.conjugate() if place.imag < -slot.target_radius else place)


@subroutine
def _estimate(grid: np.ndarray, slot: Record) -> float:
    """The first time at which the robot can be where the target is then, by the secant method."""
    steps, late = 0.0, look_up(grid, slot, slot.target)
    if not slot.target_speed:
        return late
    ratio = slot.target_speed / pace(slot)[1]
    # The grid counts whole steps. A chase would multiply that rounding, so it is taken off first.
    late, slope = late - 1, -1 - ratio
    for _ in range(8):
        if abs(late) < 0.05:
            break
        if slope > -1e-6:
            return _OUT_OF_REACH + late
        leap, was_late = -late / slope, late
        steps += leap
        late = _time_to(grid, slot, slot.target + steps * slot.velocity) - 1 - steps
        slope = min((late - was_late) / leap, ratio - 1)
    return max(steps + late, 0.0) + 1


@kernel
def _search(nodes: np.ndarray, grid: np.ndarray, greed: float) -> tuple[np.ndarray, bool]:
    """Indices of `COMMANDS`, a step each, from `nodes[0]` to a catch, or none; and whether nodes ran out."""
    parents, commands = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    resolution = RESOLUTION * max(min(nodes[0].left_gain, nodes[0].right_gain), 1.0)
    frontier, expanded = [(0.0, 0)], {(0, 0, 2**40)}
    count, best = 1, 0
    while frontier and not best and count + len(COMMANDS) <= len(nodes):
        _, parent = heapq.heappop(frontier)
        # In a chase, the target hardly moves in the robot's frame, so the robot's place tells states apart.
        place = (nodes[parent].position if nodes[parent].target_speed else nodes[parent].target) / resolution
        angle = cmath.phase(nodes[parent].rotation) / resolution
        state = (round(place.real), round(place.imag), round(angle))
        if state in expanded:
            continue
        expanded.add(state)
        for command in range(len(COMMANDS)):
            nodes[count], parents[count], commands[count] = nodes[parent], parent, command
            node = nodes[count]
            follow(node, command)
            if node.is_success and (not best or node.steps < nodes[best].steps):
                best = count
            elif node.terminated or _gets_away(node):
                continue
            else:
                heapq.heappush(frontier, (node.steps - nodes[0].steps + greed * _estimate(grid, node), count))
            count += 1
    route = np.empty(nodes[best].steps - nodes[0].steps, np.int64)
    ran_out = not best and len(frontier) > 0
    while best:
        for step in range(nodes[parents[best]].steps, nodes[best].steps):
            route[step - nodes[0].steps] = commands[best]
        best = parents[best]
    return route, ran_out


@kernel
def _chase(nodes: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """From `nodes[0]`, which it moves on: the commands that each bring the target nearest without a miss."""
    route = np.zeros(CHASE_STEPS, np.int64)
    for step in range(CHASE_STEPS):
        nearest = np.inf
        for command in range(len(COMMANDS)):
            nodes[1] = nodes[0]
            drive(nodes[1], COMMANDS[command, 0], COMMANDS[command, 1])
            remaining = look_up(grid, nodes[1], nodes[1].target) - _OUT_OF_REACH * nodes[1].reward
            if remaining < nearest:
                route[step], nearest = command, remaining
        drive(nodes[0], COMMANDS[route[step], 0], COMMANDS[route[step], 1])
    return route
