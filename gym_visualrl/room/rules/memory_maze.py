"""Can an agent build a map?"""

import numpy as np

from gym_visualrl.room.rules.base import Rules
from gym_visualrl.room.rules.rooms import Rooms

_OBJECTS = "123456"
_CHARACTERS = np.array(list(_OBJECTS))


class MemoryMaze(Rules):
    """The frame's border has the colour of the target. Touching it pays, and another becomes the target."""

    state = {"target": int, "objects": int}  # noqa: RUF012
    has_goal = False

    def reset(self, rooms: Rooms) -> None:
        standing = np.array([rooms.count(character) > 0 for character in _OBJECTS])
        self.objects = standing.cumprod(axis=0).sum(axis=0)
        if self.objects.max() < 2:
            raise ValueError("the memory maze needs two or more objects, numbered from '1' on")
        self.target = rooms.uniform() * self.objects
        self._announce(rooms, None)

    def step(self, rooms: Rooms) -> None:
        if not rooms.touched(_OBJECTS).any():
            return
        found = rooms.touched(_CHARACTERS[self.target])
        if found.any():
            rooms.reward += found * rooms.settings["goal_reward"]
            onwards = 1 + (rooms.uniform(where=found) * (self.objects - 1)).astype(int)
            self.target = (self.target + found * onwards) % np.maximum(self.objects, 1)
            self._announce(rooms, found)

    def can_resume(self, state: np.ndarray) -> bool:
        target, objects = state["target"], state["objects"]
        return bool(
            (
                (target >= 0)
                & (target < np.maximum(objects, 1))
                & (objects >= 0)
                & (objects <= len(_OBJECTS))
            ).all()
        )

    def _announce(self, rooms: Rooms, where: np.ndarray | None) -> None:
        rooms.aim(_CHARACTERS[self.target], where)
        rooms.show_border(_CHARACTERS[self.target], where)
