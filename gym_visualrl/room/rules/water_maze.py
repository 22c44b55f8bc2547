"""Can an agent remember a place by landmarks?"""

from gym_visualrl.room.generators.water_maze import START_GAP
from gym_visualrl.room.rules.base import Rules
from gym_visualrl.room.rules.rooms import Rooms


class WaterMaze(Rules):
    """Finding the goal pays, but does not end the episode: the robot starts again elsewhere."""

    has_goal = False

    def step(self, rooms: Rooms) -> None:
        found = rooms.touched("G")
        if found.any():
            rooms.terminated &= ~found
            rooms.scatter_robot(where=found, gap=START_GAP)
