"""The checks on a room's state that someone has edited. What passes cannot take a kernel out of bounds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gym_visualrl.room.legend import WALL, is_solid, is_thing
from gym_visualrl.room.robot import MAX_HEADING, is_free
from gym_visualrl.room.scene import CELL, OPEN


def check_state(arrays: Mapping[str, np.ndarray], marks: np.ndarray, picture_count: int) -> None:
    """Raise `ValueError` unless the walls, the things and the robot are as an episode could leave them."""
    scenes = arrays["scenes"]
    _check_walls(scenes, arrays["cells"], marks, picture_count)
    things, size = arrays["things"], (np.array(scenes.shape[1:3]) - 2) * CELL
    _check_things(things, marks)
    for name, points in (
        ("things", np.stack([things["x"], things["y"]], -1)),
        ("start", arrays["slots"]["start"]),
    ):
        if not ((points > 0) & (points < size)).all():
            raise ValueError(f"the state's {name} must be inside the room")
    _check_robots(arrays["slots"], scenes)


def require_free(scene: np.ndarray, pose: np.ndarray, name: str = "the pose") -> None:
    """Raise `ValueError` unless the robot may stand at a pose."""
    x, y, _ = pose.tolist()
    if not is_free(scene, x, y):
        raise ValueError(f"{name} ({x:g}, {y:g}) is outside the room, or inside a wall or its no-entry zone")


def _check_walls(scenes: np.ndarray, cells: np.ndarray, marks: np.ndarray, picture_count: int) -> None:
    if cells.max() >= len(marks) or is_thing(marks["kind"][cells]).any():
        raise ValueError("the state's cells must be floor, walls, doors or hazards of the legend")
    kinds = marks["kind"][cells]
    if (kinds[:, [0, -1]] != WALL).any() or (kinds[:, :, [0, -1]] != WALL).any():
        raise ValueError("the state's cells must have a border of walls")
    solid = is_solid(kinds)
    if (scenes[solid] >= picture_count).any() or (scenes[~solid] != OPEN).any():
        raise ValueError(
            f"the state's scenes must show one of the {picture_count} pictures on each wall, only"
        )


def _check_things(things: np.ndarray, marks: np.ndarray) -> None:
    if (things["mark"] >= len(marks)).any() or not is_thing(marks["kind"][things["mark"]]).all():
        raise ValueError("the state's things must be goals, items, keys or landmarks of the legend")
    if (things["shape"] != marks["shape"][things["mark"]]).any():
        raise ValueError("the state's things must have the shapes of their kinds")


def _check_robots(slots: np.ndarray, scenes: np.ndarray) -> None:
    for index, pose in enumerate(slots["pose"]):
        require_free(scenes[index % len(scenes)], pose, "the state's pose")
    limits: dict[str, Any] = {
        "stride_bias": slots["action_bias"],
        "turn_bias": slots["action_bias"],
        "stop": 2.0,
    }
    for name, limit in limits.items():
        if (abs(slots[name]) > limit).any():
            raise ValueError(f"the state's {name} is larger than the settings allow")
    if (abs(slots["pose"][:, 2]) > MAX_HEADING).any():
        raise ValueError(f"the state's heading must be at most {MAX_HEADING:g} in size")
