"""Can an agent tell things apart?"""

from gym_visualrl.room.rules.base import Rules
from gym_visualrl.room.rules.rooms import Rooms


class Forage(Rules):
    """Items come back elsewhere as soon as they are taken."""

    has_goal = False

    def step(self, rooms: Rooms) -> None:
        taken = rooms.touched("+-")
        if taken.any():
            rooms.respawn("+-", where=taken)
