"""Short command sequences for the retina robot, by A* guided by the time to catch a still target."""

import cmath
import heapq

import numpy as np

from gym_visualrl.core.compiled import Record, kernel, subroutine
from gym_visualrl.retina.dynamics import drive
from gym_visualrl.retina.simulation import RetinaSimulation
from gym_visualrl.retina.time_to_catch import COMMANDS, grid_for, look_up

GREED = 1.05
"""The weight of the estimate. Above 1 it breaks ties between the many near-equal routes."""
RESOLUTION = 0.08
"""States are merged within this distance and angle, for wheels of gain 1."""
MAX_NODES = 400_000


class Planner:
    """The oracle of one slot."""

    def __init__(self, simulation: RetinaSimulation, index: int) -> None:
        self._config, self._slot = simulation.config, simulation.slots[index : index + 1]
        self._plan = COMMANDS[:0]

    def shortest_steps(self) -> int | None:
        """The length of the best plan that was found, if it catches the target."""
        nodes = np.empty(MAX_NODES, self._slot.dtype)
        nodes[:1] = self._slot
        self._plan = COMMANDS[
            _search(nodes, grid_for(self._config.wheel_gains, self._config.target_diameter))
        ]
        return len(self._plan) if self._plan_arrives() else None

    def act(self) -> np.ndarray:
        """The next wheel commands: float32, `(2,)`."""
        if not (self._slot["steps"][0] and len(self._plan) and self._plan_arrives()):
            self.shortest_steps()
        action, self._plan = self._plan[0], self._plan[1:]
        return action.astype(np.float32)

    def _plan_arrives(self) -> bool:
        return _arrives(self._slot.copy()[0], self._plan)


@kernel
def _arrives(slot: Record, commands: np.ndarray) -> bool:
    for step in range(len(commands)):
        drive(slot, commands[step, 0], commands[step, 1])
        if slot.terminated:
            break
    return slot.is_success


@subroutine
def _estimate(grid: np.ndarray, slot: Record) -> float:
    """Steps to where the target will be by then."""
    steps = look_up(grid, slot, slot.target)
    if slot.target_speed:
        for _ in range(4):
            steps = look_up(grid, slot, slot.target + steps * slot.velocity)
    return steps


@kernel
def _search(nodes: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Indices of `COMMANDS` that lead from `nodes[0]` to a catch, or as near to one as was found."""
    parents, commands = np.empty(len(nodes), np.int64), np.empty(len(nodes), np.int64)
    resolution = RESOLUTION * min(nodes[0].left_gain, nodes[0].right_gain)
    frontier, expanded = [(0.0, 0)], {(0, 0, 2**40)}
    count, best, nearest = 1, 0, np.inf
    while frontier and nearest > 0 and count + len(COMMANDS) <= len(nodes):
        _, parent = heapq.heappop(frontier)
        place, angle = nodes[parent].target / resolution, cmath.phase(nodes[parent].rotation) / resolution
        state = (round(place.real), round(place.imag), round(angle))
        if state in expanded:
            continue
        expanded.add(state)
        for command in range(len(COMMANDS)):
            nodes[count], parents[count], commands[count] = nodes[parent], parent, command
            node = nodes[count]
            drive(node, COMMANDS[command, 0], COMMANDS[command, 1])
            if node.reward >= 0:
                remaining = 0.0 if node.is_success else _estimate(grid, node)
                if remaining < nearest:
                    best, nearest = count, remaining
                heapq.heappush(frontier, (node.steps + GREED * remaining, count))
                count += 1
    route = np.zeros(max(1, nodes[best].steps - nodes[0].steps), np.int64)
    while best:
        route[nodes[best].steps - nodes[0].steps - 1], best = commands[best], parents[best]
    return route
