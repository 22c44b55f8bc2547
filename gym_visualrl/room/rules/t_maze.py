"""How long can an agent hold one bit?"""

import math

import numpy as np

from gym_visualrl.room.generators.t_maze import CORRIDOR_START, MIDDLE
from gym_visualrl.room.rules.base import Rules
from gym_visualrl.room.rules.rooms import Rooms
from gym_visualrl.room.scene import CELL

_CUES, _GOALS = np.array(["l", "r"]), np.array(["L", "R"])


class TMaze(Rules):
    """The walls at the start say which arm pays. They turn grey once the robot enters the corridor.

    The corridor is a moving walkway, which carries the robot one stride a step whatever it does. Otherwise
    an agent with no memory could keep to the wall on the cue's side, and hold the bit in its pose.
    """

    state = {"strides": int, "arrived": bool}  # noqa: RUF012
    succeeds_at_aim = True

    def reset(self, rooms: Rooms) -> None:
        side = rooms.integers(2)
        rooms.replace("?", _CUES[side])
        rooms.aim(_GOALS[side])

    def step(self, rooms: Rooms) -> None:
        riding = ~self.arrived & ((self.strides > 0) | (rooms.pose[:, 1] >= CORRIDOR_START))
        if not riding.any():
            return
        rooms.replace("lr", "?", where=riding & (self.strides == 0))
        end = rooms.size[1] - 2 * CELL
        pose = np.empty((len(rooms), 3))
        pose[:] = MIDDLE, 0, math.pi / 2
        pose[:, 1] = np.minimum(CORRIDOR_START + self.strides * rooms.settings["stride"], end)
        rooms.move_robot(pose, where=riding)
        self.strides += riding
        self.arrived |= riding & (pose[:, 1] > end - 1e-9)

    def can_resume(self, state: np.ndarray) -> bool:
        return bool(((state["strides"] >= 0) & (state["strides"] < 2**31)).all())
