"""The room task as a batched simulation."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.compiled import kernel
from gym_visualrl.core.simulation import Observation, Simulation
from gym_visualrl.room import dynamics, maze, scene
from gym_visualrl.room.config import RoomConfig
from gym_visualrl.room.layout import parse_layout
from gym_visualrl.room.photos import MOST, choose_photos
from gym_visualrl.room.renderers import Renderer, make_renderer
from gym_visualrl.room.world import THING, Look, World

MAX_BATCH_BYTES = 2**33
_ACTIONS = "0 (forward), 1 (left) or 2 (right)"


@kernel
def _step_one(
    slots: np.ndarray, scenes: np.ndarray, trails: np.ndarray, action: int
) -> tuple[float, bool, bool]:
    slot = slots[0]
    dynamics.advance_slot(slot, scenes[0], action)
    trails[0, slot.steps & (trails.shape[1] - 1)] = complex(slot.pose[0], slot.pose[1])
    return slot.reward, slot.is_success, slot.bumped


class RoomSimulation(Simulation):
    config_type = RoomConfig
    config: RoomConfig
    reset_options = ("pose",)
    scenes: np.ndarray
    """One scene for all slots, or one each where episodes change it."""

    def __init__(self, config: RoomConfig, num_envs: int = 1, render_mode: str | None = None) -> None:
        super().__init__(config, dynamics.SLOT, num_envs, render_mode)
        self._frame_shape = (config.height, config.width, 4 if config.depth else 3)
        if num_envs * np.prod(self._frame_shape) > MAX_BATCH_BYTES:
            raise ValueError(f"{num_envs} frames of {config.width} × {config.height} exceed 8 GiB a step")
        image = gym.spaces.Box(0, 255, self._frame_shape, np.uint8)
        self.observation_space = image
        self.action_space = gym.spaces.Discrete(3)
        self.state_arrays = ("slots", "scenes")
        if config.random_goal:
            goal = gym.spaces.Box(0, 255, self._frame_shape, np.uint8)
            self.observation_space = gym.spaces.Dict({"image": image, "goal": goal})
            self.goal_pictures = np.zeros((num_envs, *self._frame_shape), np.uint8)
            self.state_arrays += ("goal_pictures",)

        slots = self.slots
        for name in ("action_noise", "action_bias", "heading_drift"):
            slots[name] = getattr(config, name)
        slots["gaussian"] = config.noise_model == "gaussian"
        self.poses = slots["pose"]
        self._first_pose = self.poses[0]
        self.info_fields = {"pose": self.poses, "bumped": slots["bumped"], "is_success": slots["is_success"]}
        self._build_scenes()
        self.renderer = self._make_renderer()

    def _build_scenes(self) -> None:
        config = self.config
        self._start, self._goal = np.zeros(3), np.zeros(3)
        if config.maze_size:
            first, faces = scene.bare_scene(np.ones((maze.cells_across(config.maze_size),) * 2, bool)), MOST
        else:
            self._layout = layout = parse_layout(config.layout)
            first = scene.bare_scene(layout.walls)
            faces = MOST if config.shuffle_photos else len(scene.exposed_faces(first))
            self._start[:] = *map(scene.centre_of, layout.start), dynamics.START_HEADING
            self._goal[:2] = [*map(scene.centre_of, layout.goal)]
        frame = (config.width, config.height)
        self.photos = choose_photos(str(config.photos), faces, frame, goal_sign=bool(config.maze_size))
        if not config.maze_size:
            scene.hang_photos_in_order(first, len(self.photos.files))
        self.scenes = np.stack([first] * (self.num_envs if config.maze_size or config.shuffle_photos else 1))

    def _make_renderer(self) -> Renderer:
        things, borders = np.zeros((1, 0), THING), np.zeros((1, 4), np.uint8)
        world = World(self.scenes, np.zeros(self.scenes.shape[:3], np.uint8), things, borders)
        return make_renderer(
            self.config.renderer,
            world,
            self.photos,
            Look(),
            num_envs=self.num_envs,
            num_threads=self.config.num_threads,
            window=self.render_mode == "human",
        )

    @property
    def has_own_window(self) -> bool:
        return self.config.renderer == "pybullet"

    @property
    def can_be_copied(self) -> bool:
        return self.renderer.can_be_copied

    def close(self) -> None:
        self.renderer.close()

    def reset(
        self, indices: np.ndarray, seeds: Sequence[int | None] = (), options: Mapping[str, Any] | None = None
    ) -> None:
        # Whether a pose is free in a maze is known only once the maze is drawn.
        before = self.get_state() if options and self.config.maze_size else None
        try:
            super().reset(indices, seeds, options)
        except ValueError:
            if before:
                self.set_state(before)
            raise

    def _read_options(self, options: Mapping[str, Any]) -> tuple[np.ndarray | None]:
        if "pose" not in options:
            return (None,)
        pose = checks.finite_array("pose", options["pose"], (3,))
        pose[2] = dynamics.wrapped(checks.number("the heading", pose[2], -1e6, 1e6))
        if not self.config.maze_size:
            _require_free(self.scenes[0], pose)
        return (pose,)

    def _begin(self, indices: np.ndarray, *start: Any) -> None:
        (pose,), config, slots, photos = start, self.config, self.slots, len(self.photos.files)
        dynamics.begin(slots, indices, self._start if pose is None else pose, self._goal)
        if config.maze_size:
            maze.build_mazes(slots, self.scenes, indices, photos, config.split == "test")
            if pose is not None:
                for index in indices:
                    _require_free(self.scenes[index], pose)
                self.poses[indices] = pose
        elif config.shuffle_photos:
            scene.shuffle_photos(slots, self.scenes, indices, photos)
        random_start = config.random_start and pose is None
        if random_start or config.random_goal:
            dynamics.scatter(slots, indices, self._layout.junctions, random_start, config.random_goal)
        if config.random_goal:
            self.goal_pictures[indices] = self.views(slots["goal"], indices)
        if self.render_mode:
            self.trails[indices, 0] = self._positions()[indices]

    def _positions(self) -> np.ndarray:
        return self.poses[:, :2].view(np.complex128)[:, 0]

    def advance(self, actions: Any, skip: np.ndarray) -> None:
        self.require_started()
        array = np.asarray(actions)
        if array.shape != (self.num_envs,):
            raise ValueError(f"actions must have shape {(self.num_envs,)}, not {array.shape}")
        if array.dtype.kind not in "iu":
            array = checks.finite_array("actions", array, array.shape)
            array = np.where(np.isin(array, (0, 1, 2)), array, -1)
        if not dynamics.advance(self.slots, self.scenes, self.trails, array.astype(np.int64), skip):
            raise ValueError(f"every action must be {_ACTIONS}, not {reprlib.repr(actions)}")

    def views(self, poses: np.ndarray, indices: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The camera's frames from `poses[indices]`."""
        frames = np.empty((len(indices), *self._frame_shape), np.uint8) if out is None else out
        self.renderer.draw(poses, indices, frames)
        return frames

    def observe(self, indices: np.ndarray, out: Observation = None) -> Observation:
        frames = self.views(self.poses, indices, out["image"] if isinstance(out, dict) else out)
        return {"goal": self.goal_pictures[indices], "image": frames} if self.config.random_goal else frames

    def check_action(self, action: Any) -> int:
        """One action as an int."""
        if type(action) is not int and not isinstance(action, np.integer):
            action = checks.finite_array("the action", action, ()).item()
        if not 0 <= action <= 2 or action % 1:
            raise ValueError(f"the action must be {_ACTIONS}, not {action}")
        return int(action)

    def step_one(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.require_started()
        reward, success, bumped = _step_one(self.slots, self.scenes, self.trails, self.check_action(action))
        observation: Observation = self.views(self.poses, self.everyone)[0]
        if self.config.random_goal:
            observation = {"goal": self.goal_pictures[0].copy(), "image": observation}
        info = {"pose": self._first_pose.copy(), "bumped": bumped, "is_success": success}
        return observation, reward, success, False, info

    def picture(self, index: int) -> np.ndarray:
        from gym_visualrl.room.viewer import draw

        view = self.views(self.poses, np.array([index]))[0]
        goal_picture = self.goal_pictures[index] if self.config.random_goal else None
        room = self.scenes[index % len(self.scenes)]
        return draw(self.slots[index], room, self.trail(index), view, goal_picture)


def _require_free(room: np.ndarray, pose: np.ndarray) -> None:
    x, y, _ = pose.tolist()
    if not (0 < x < (room.shape[0] - 2) * scene.CELL and 0 < y < (room.shape[1] - 2) * scene.CELL):
        raise ValueError(f"the pose ({x:g}, {y:g}) is outside the room")
    if dynamics.enters_zone(room, x, y, 0.0, 0.0):
        raise ValueError(f"the pose ({x:g}, {y:g}) is inside a wall or its no-entry zone")
