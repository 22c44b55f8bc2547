"""The room task as a batched simulation: a generator lays out each world, and rules judge each step."""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.batches import Observation
from gym_visualrl.core.simulation import Simulation
from gym_visualrl.room import levels, robot
from gym_visualrl.room.config import RoomConfig
from gym_visualrl.room.generators import Site
from gym_visualrl.room.legend import GOAL, HAZARD, ITEM
from gym_visualrl.room.maps import write_map
from gym_visualrl.room.photos import SHIPPED
from gym_visualrl.room.progress import Progress
from gym_visualrl.room.renderers import make_renderer
from gym_visualrl.room.rules.referee import Referee
from gym_visualrl.room.slot import SETTING_FIELDS, SLOT
from gym_visualrl.room.state_checks import check_state, require_free
from gym_visualrl.room.step import step_all, step_first
from gym_visualrl.room.world import THING, Look, World

__all__ = ["RoomSimulation"]

MAX_BATCH_BYTES = 2**33
_ACTIONS = "0 (forward), 1 (left) or 2 (right)"


class RoomSimulation(Simulation):
    """A batch of rooms. `site` has the arrays that decide what happens, and `world` those that are drawn."""

    config_type = RoomConfig
    config: RoomConfig
    reset_options = ("pose",)
    fixed_fields = (*SETTING_FIELDS, "gaussian")

    def __init__(self, config: RoomConfig, num_envs: int = 1, render_mode: str | None = None) -> None:
        super().__init__(config, SLOT, num_envs, render_mode)
        self._frame_shape = (config.height, config.width, 4 if config.depth else 3)
        if num_envs * np.prod(self._frame_shape) > MAX_BATCH_BYTES:
            raise ValueError(f"{num_envs} frames of {config.width} × {config.height} exceed 8 GiB a step")
        for name in SETTING_FIELDS:
            self.slots[name] = getattr(config, name)
        self.slots["gaussian"] = config.noise_model == "gaussian"
        self.poses = self.slots["pose"]
        self._first_pose = self.poses[0]
        self._build_world()
        self._build_judges()
        self._describe()
        self.renderer = make_renderer(
            config.renderer,
            self.world,
            config.photo_set,
            self._look(),
            num_envs=self.num_envs,
            num_threads=config.num_threads,
            window=render_mode == "human",
        )

    def _build_world(self) -> None:
        config, generator = self.config, self.config.world_generator
        rooms = 1 if generator.shares_scene else self.num_envs
        cell_bytes = 5 + (36 if config.progress_reward else 0)
        needed = int(rooms * np.prod(generator.shape) * cell_bytes)
        if needed + self.num_envs * generator.thing_count * THING.itemsize > MAX_BATCH_BYTES:
            raise ValueError(f"{self.num_envs} worlds of this size exceed 8 GiB")
        self.scenes = np.zeros((rooms, *generator.shape, 4), np.uint8)
        self.cells = np.zeros((rooms, *generator.shape), np.uint8)
        self.things = np.zeros((self.num_envs, generator.thing_count), THING)
        self.borders = np.zeros((self.num_envs, 4), np.uint8)
        self.goal_pictures = np.zeros((self.num_envs * config.random_goal, *self._frame_shape), np.uint8)
        self.state_arrays = ("slots", "scenes", "cells", "things", "borders", "goal_pictures")

        photo_count = len(config.photo_set.files)
        marks = config.full_legend.table(photo_count, config.goal_reward)
        arrays = self.slots, self.scenes, self.cells, self.things, marks
        self.world = World(self.scenes, self.cells, self.things, self.borders)
        self.site = Site(
            *arrays, np.ascontiguousarray(generator.junctions()), photo_count, config.split == "test"
        )
        self._step_arrays = *arrays, self.trails
        generator.furnish(self.site)

    def _build_judges(self) -> None:
        """Set up what goes beyond the standard rules. Most rooms have neither part."""
        config, generator, marks = self.config, self.config.world_generator, self.site.marks
        wanted = (
            marks["kind"] == GOAL if generator.has_goal else (marks["kind"] == ITEM) & (marks["reward"] > 0)
        )
        self._first_aim = sum(1 << mark for mark in wanted.nonzero()[0].tolist())
        self.has_goal = generator.has_goal
        self._referee = self._progress = None
        if config.rules_class:
            self._referee = Referee(config.rules_class, self.site, self.borders, config)
            self.rules_state = self._referee.state
            self.state_arrays += ("rules_state",)
            if config.rules_class.has_goal is not None:
                self.has_goal = bool(config.rules_class.has_goal)
        if config.progress_reward:
            unchanging = generator.shares_scene and not config.random_goal and len(marks) == GOAL + 1
            self._progress = Progress(self.site, config.progress_reward, same_for_all=unchanging)

    def _describe(self) -> None:
        config = self.config
        self.observation_space = gym.spaces.Box(0, 255, self._frame_shape, np.uint8)
        if config.random_goal:
            goal = gym.spaces.Box(0, 255, self._frame_shape, np.uint8)
            self.observation_space = gym.spaces.Dict({"image": self.observation_space, "goal": goal})
        self.action_space = gym.spaces.Box(-1, 1, (2,)) if config.continuous else gym.spaces.Discrete(3)
        reported = ["pose", "bumped"] + ["is_success"] * self.has_goal + ["level"] * bool(config.levels)
        self.info_fields = {name: self.slots[name] for name in reported}
        self._levels = self.info_fields.get("level")
        self.signature = {
            "depth": config.depth,
            "goal_picture": config.random_goal,
            "continuous": config.continuous,
        }
        self.splits = ("train", "test") if config.world_generator.draws_worlds else ()
        if config.photos not in (None, *SHIPPED):
            self.photo_files, self.photo_checksums = config.photo_set.files, config.photo_set.checksums

    def _look(self) -> Look:
        config = self.config
        patches = tuple(
            entry.colour if entry.kind == HAZARD else None for entry in config.full_legend.entries
        )
        return Look(config.shaded, config.field_of_view, patches, has_borders=self._referee is not None)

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
        if not options:
            super().reset(indices, seeds, options)
            return
        before = {name: array.copy() for name, array in self._live_arrays().items()}
        try:  # Whether a pose is free is known only once the world is drawn.
            super().reset(indices, seeds, options)
        except ValueError:
            for name, array in self._live_arrays().items():
                array[...] = before[name]
            raise

    def _read_options(self, options: Mapping[str, Any]) -> tuple[np.ndarray | None]:
        if "pose" not in options:
            return (None,)
        pose = checks.finite_array("pose", options["pose"], (3,))
        pose[2] = robot.wrapped(checks.number("the heading", pose[2], -robot.MAX_HEADING, robot.MAX_HEADING))
        return (pose,)

    def _begin(self, indices: np.ndarray, *start: Any) -> None:
        (pose,), config, site = start, self.config, self.site
        levels.begin(self.slots, indices, self._first_aim, config.levels.start, len(config.levels), site.test)
        config.world_generator.draw_with_pose(site, indices, pose)
        if self._referee:
            self._referee.reset(indices)
        if pose is not None:
            for room in set((indices % len(self.scenes)).tolist()):
                require_free(self.scenes[room], pose)
            self.poses[indices] = pose
        levels.finish(self.slots, self.trails, indices, bool(config.levels))
        if config.random_goal:
            self.goal_pictures[indices] = self.views(self.slots["goal"], indices)

    def _positions(self) -> np.ndarray:
        return self.poses[:, :2].view(np.complex128)[:, 0]

    def _check_state(self, arrays: dict[str, np.ndarray]) -> None:
        check_state(arrays, self.site.marks, len(self.config.photo_set.pixels()))
        if self._referee:
            self._referee.check_state(arrays["rules_state"])
        generator = self.config.world_generator
        if generator.shares_scene and any(
            (arrays[name] != getattr(self, name)).any() for name in ("scenes", "cells")
        ):
            raise ValueError("the state's scenes and cells follow from the layout, and cannot be edited")

    def advance(self, actions: Any, skip: np.ndarray) -> None:
        self.require_started()
        array = self._read_actions(actions)
        if self._progress:
            self._progress.before_step()
        if not step_all(*self._step_arrays, array, skip):
            wanted = "finite" if self.config.continuous else _ACTIONS
            raise ValueError(f"every action must be {wanted}, not {reprlib.repr(actions)}")
        self._judge()

    def _judge(self) -> None:
        """Add what the standard rules leave out to the step that was just taken."""
        if self._progress:
            self._progress.after_step()
        if self._referee and self._referee.judges_steps:
            self._referee.step(self.trails)

    def _read_actions(self, actions: Any) -> np.ndarray:
        """Actions in the form that `step_all` takes. It checks their values."""
        if self.config.continuous:
            return checks.finite_array("actions", actions, (self.num_envs, 2))
        if type(actions) is np.ndarray and actions.dtype.kind in "iu" and actions.shape == self.steps.shape:
            return actions.astype(np.int64)
        array = checks.finite_array("actions", actions, (self.num_envs,))
        return np.where(np.isin(array, (0, 1, 2)), array, -1).astype(np.int64)

    def shares_of(self, action: Any) -> tuple[float, float]:
        """One action as shares of a stride and of a turn."""
        if self.config.continuous:
            forward, left = checks.finite_array("the action", action, (2,)).tolist()
            return min(max(forward, -1.0), 1.0), min(max(left, -1.0), 1.0)
        if type(action) is not int and not isinstance(action, np.integer):
            action = checks.finite_array("the action", action, ()).item()
        if action not in (0, 1, 2):
            raise ValueError(f"the action must be {_ACTIONS}, not {action}")
        return robot.SHARES[int(action)]

    def step_one(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.require_started()
        shares = self.shares_of(action)
        if self._progress:
            self._progress.before_step()
        reward, terminated, success, bumped = step_first(*self._step_arrays, *shares)
        if self._progress or self._referee:
            self._judge()
            reward, terminated = self.rewards.item(0), self.terminated.item(0)
            success = self.has_goal and self.info_fields["is_success"].item(0)

        observation: Observation = self.views(self.poses, self.everyone)[0]
        if self.config.random_goal:
            observation = {"goal": self.goal_pictures[0].copy(), "image": observation}
        info = {"pose": self._first_pose.copy(), "bumped": bumped}
        if self.has_goal:
            info["is_success"] = success
        if self._levels is not None:
            info["level"] = self._levels.item(0)
        return observation, reward, terminated, False, info

    def views(self, poses: np.ndarray, indices: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """The camera's frames from `poses[indices]`."""
        frames = np.empty((len(indices), *self._frame_shape), np.uint8) if out is None else out
        self.renderer.draw(poses, indices, frames)
        return frames

    def observe(self, indices: np.ndarray, out: Observation = None) -> Observation:
        if not self.config.random_goal:
            return self.views(self.poses, indices, out)
        goals = self.goal_pictures.take(indices, axis=0, out=out and out["goal"], mode="clip")
        return {"goal": goals, "image": self.views(self.poses, indices, out and out["image"])}

    def map_text(self, index: int) -> str:
        cells = self.cells[index % len(self.cells)]
        return write_map(cells, self.things[index], self.slots[index], self.config.full_legend)

    def picture(self, index: int) -> np.ndarray:
        from gym_visualrl.room.viewer import draw

        view = self.views(self.poses, np.array([index]))[0]
        goal_picture = self.goal_pictures[index] if self.config.random_goal else None
        return draw(self.site, index, self.trail(index), view, goal_picture)
