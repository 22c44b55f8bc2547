"""Shortest action sequences in the room, by breadth-first search over poses."""

import math

import numpy as np

from gym_visualrl.core.compiled import Record, kernel
from gym_visualrl.room.dynamics import LEFT, bias_of, in_goal, move
from gym_visualrl.room.scene import CELL
from gym_visualrl.room.simulation import RoomSimulation

PLACES_PER_CELL = 8
HEADINGS = 16
"""The search treats poses as one if they share a 2.5 cm square and one of these sectors."""


class Planner:
    """The oracle of one slot."""

    def __init__(self, simulation: RoomSimulation, index: int) -> None:
        self._slot, self._scene = simulation.slots[index], simulation.scenes[index % len(simulation.scenes)]
        self._plan = np.zeros(0, np.int64)

    def shortest_steps(self) -> int | None:
        self._plan = _search(self._slot, self._scene)
        return len(self._plan) if _arrives(self._slot, self._scene, self._plan) else None

    def act(self) -> int:
        if not (self._slot["steps"] and len(self._plan) and _arrives(self._slot, self._scene, self._plan)):
            self.shortest_steps()
        action, self._plan = self._plan[0], self._plan[1:]
        return action


@kernel
def _arrives(slot: Record, scene: np.ndarray, actions: np.ndarray) -> bool:
    x, y, heading = slot.pose
    for action in actions:
        x, y, heading, bumped = move(scene, x, y, heading, action, bias_of(slot, action), 0.0)
        if bumped:
            return False
    return in_goal(slot.goal, x, y)


@kernel
def _search(slot: Record, scene: np.ndarray) -> np.ndarray:
    seen = np.zeros((scene.shape[0] * PLACES_PER_CELL, scene.shape[1] * PLACES_PER_CELL, HEADINGS), np.bool_)
    nodes = [(slot.pose[0], slot.pose[1], slot.pose[2], -1, -1)]  # Pose, parent and action.
    parent = 0
    while parent < len(nodes):
        for action in range(3):
            x, y, heading, _, _ = nodes[parent]
            x, y, heading, bumped = move(scene, x, y, heading, action, bias_of(slot, action), 0.0)
            if in_goal(slot.goal, x, y):
                actions = [action]
                while parent:
                    actions.append(nodes[parent][4])
                    parent = nodes[parent][3]
                return np.array(actions[::-1])
            sector = round((heading - slot.pose[2]) / math.tau * HEADINGS) % HEADINGS
            place = round(x / CELL * PLACES_PER_CELL), round(y / CELL * PLACES_PER_CELL), sector
            if not (bumped or seen[place]):
                seen[place] = True
                nodes.append((x, y, heading, parent, action))
        parent += 1
    return np.array([LEFT])  # No route with these headings; a noisy turn gives others.
