"""Generators lay out the world of each episode. There is one file for each way of doing it."""

from gym_visualrl.room.generators.base import Generator, Site
from gym_visualrl.room.generators.forage import Forage
from gym_visualrl.room.generators.key_door import KeyDoor
from gym_visualrl.room.generators.maze import Maze
from gym_visualrl.room.generators.memory_maze import MemoryMaze
from gym_visualrl.room.generators.t_maze import TMaze
from gym_visualrl.room.generators.text_map import TextMap
from gym_visualrl.room.generators.water_maze import WaterMaze

__all__ = ["GENERATORS", "Generator", "Site"]

GENERATORS: dict[str, type[Generator]] = {
    "map": TextMap,
    "maze": Maze,
    "t-maze": TMaze,
    "key-door": KeyDoor,
    "forage": Forage,
    "water-maze": WaterMaze,
    "memory-maze": MemoryMaze,
}
"""What `generator=` takes."""
