"""Gymnasium environments for learning from raw vision. Importing this package registers them."""

import importlib
from typing import Any

import gymnasium as gym

__version__ = "0.4.0"

ENV_IDS: list[str] = []
"""Every id that this package registers."""


def _register(env_id: str, task: str, time_limit: int, **settings: Any) -> None:
    gym.register(
        env_id,
        entry_point="gym_visualrl.single:VisualEnv",
        vector_entry_point="gym_visualrl.vector:VisualVectorEnv",
        max_episode_steps=time_limit,
        kwargs={"task": task, **settings},
        # The environments check their own input; these two wrappers would only cost time.
        order_enforce=False,
        disable_env_checker=True,
    )
    ENV_IDS.append(env_id)


_register("RetinaRobot-v0", "retina", 300)
_register("RetinaRobotAsymmetric-v0", "retina", 300, wheel_gains=(1.0, 3.0))
_register("RetinaRobotNoisy-v0", "retina", 300, sensor_noise=0.2, wheel_noise=0.3)
_register("RetinaRobotMoving-v0", "retina", 300, target_speed=0.12)
_register("RetinaRobotObstacle-v0", "retina", 300, obstacle=True)

_register("PhotoRoom-v0", "room", 3000)
_register("PhotoRoomHD-v0", "room", 3000, width=480, height=320)
_register("PhotoRoomBullet-v0", "room", 3000, renderer="pybullet")
_register("PhotoRoomRandomStart-v0", "room", 3000, random_start=True)
_register(
    "PhotoRoomNoisy-v0",
    "room",
    3000,
    noise_model="gaussian",
    action_noise=0.2,
    action_bias=0.2,
    heading_drift=0.05,
)
_register("PhotoFourRooms-v0", "room", 3000, layout="four-rooms")
_register("PhotoImageGoal-v0", "room", 300, random_start=True, random_goal=True)
_register("PhotoMaze-v0", "room", 1000, maze_size=4)

_TASK: dict[str, Any] = {"style": "shaded", "bump_reward": 0.0}
_MEMORY_MAZE = {**_TASK, "generator": "memory-maze", "rules": "memory-maze", "width": 64, "height": 64}
_register("PhotoTMaze-v0", "room", 300, generator="t-maze", rules="t-maze", **_TASK)
_register("PhotoKeyDoor-v0", "room", 500, generator="key-door", **_TASK)
_register("PhotoForage-v0", "room", 500, generator="forage", rules="forage", **_TASK)
_register("PhotoWaterMaze-v0", "room", 500, generator="water-maze", rules="water-maze", **_TASK)
_register("PhotoMemoryMaze9-v0", "room", 1000, maze_size=9, **_MEMORY_MAZE)
_register("PhotoMemoryMaze15-v0", "room", 4000, maze_size=15, **_MEMORY_MAZE)


def __getattr__(name: str) -> Any:
    """Import `gym_visualrl.sb3` on first use, because it brings in torch."""
    if name == "sb3":
        return importlib.import_module("gym_visualrl.sb3")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
