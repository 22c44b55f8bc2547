"""What the three interfaces know about a task: a batch of independent slots."""

import abc
import dataclasses
import importlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.streams import seed_streams

MAX_ENVS = 1_000_000
TRAIL_LENGTH = 512
RENDER_MODES = ("rgb_array", "human")
RENDER_FPS = 10

EPISODE_FIELDS = [
    ("stream", np.uint64),
    ("steps", np.int64),
    ("reward", np.float64),
    ("terminated", np.bool_),
    ("is_success", np.bool_),
]
"""The fields that every task's slot has."""

Observation: TypeAlias = Any
"""An array, or a dict of arrays."""

_TASKS = {"retina": "RetinaSimulation", "room": "RoomSimulation"}


@dataclasses.dataclass(frozen=True)
class State:
    """A copy of everything that decides a simulation's future, noise included."""

    config: Any
    arrays: dict[str, np.ndarray]
    started: bool


class Simulation(abc.ABC):
    """A task's physics and senses for `num_envs` slots, with no time limit and no automatic reset.

    Methods that take `indices` work on those slots only. Input is checked before anything changes.
    """

    reset_options: tuple[str, ...]
    state_arrays: tuple[str, ...] = ("slots",)
    observation_space: gym.Space
    action_space: gym.Space
    info_fields: dict[str, np.ndarray]
    """Live views of the slots' fields that `info` reports."""

    def __init__(self, config: Any, slot_type: np.dtype, num_envs: int, render_mode: str | None) -> None:
        checks.one_of("render_mode", render_mode, (None, *RENDER_MODES))
        self.config = config
        self.num_envs = checks.whole_number("num_envs", num_envs, 1, MAX_ENVS)
        self.render_mode = render_mode
        self.started = False
        self.everyone = np.arange(self.num_envs)
        self.slots = np.zeros(self.num_envs, slot_type)
        self.steps = self.slots["steps"]
        self.rewards = self.slots["reward"]
        self.terminated = self.slots["terminated"]
        self.trails = np.zeros((self.num_envs, TRAIL_LENGTH if render_mode else 1), np.complex64)
        """Each slot's latest positions, as a ring indexed by step."""
        self.slots["stream"] = np.random.SeedSequence().generate_state(self.num_envs, np.uint64)

    def reset(
        self, indices: np.ndarray, seeds: Sequence[int | None] = (), options: Mapping[str, Any] | None = None
    ) -> None:
        """Start new episodes. `seeds` has an entry for each of `indices`, or none at all."""
        if not self.started and len(indices) < self.num_envs:
            raise gym.error.ResetNeeded("the first reset() must reset every environment")
        options = {} if options is None else options
        checks.known_options(options, self.reset_options)
        start = self._read_options(options)
        self.seed(indices, seeds)
        self._begin(indices, *start)
        self.started = True

    def seed(self, indices: np.ndarray, seeds: Sequence[int | None]) -> None:
        given = [k for k, seed in enumerate(seeds) if seed is not None]
        if given:
            values = [checks.whole_number("seed", seeds[k], 0, 2**128) % 2**64 for k in given]
            seed_streams(self.slots["stream"], indices[given], np.array(values, np.uint64))

    def require_started(self) -> None:
        if not self.started:
            raise gym.error.ResetNeeded("call reset() before step() or render()")

    def info(self) -> dict[str, np.ndarray]:
        return {name: field.copy() for name, field in self.info_fields.items()}

    def slot_info(self, index: int) -> dict[str, Any]:
        return {
            name: field[index].copy() if field.ndim > 1 else field.item(index)
            for name, field in self.info_fields.items()
        }

    def trail(self, index: int) -> np.ndarray:
        """The latest positions of a slot as complex numbers, oldest first."""
        steps, length = self.steps[index], self.trails.shape[1]
        return self.trails[index, np.arange(max(0, steps + 1 - length), steps + 1) % length]

    def get_state(self) -> State:
        arrays = {name: getattr(self, name).copy() for name in (*self.state_arrays, "trails")}
        return State(self.config, arrays, self.started)

    def set_state(self, state: State) -> None:
        if not isinstance(state, State):
            raise ValueError(f"set_state takes what get_state returned, not a {type(state).__name__}")
        if state.config != self.config or len(state.arrays["slots"]) != self.num_envs:
            raise ValueError("this state comes from an environment with other settings")
        for name in (*self.state_arrays, "trails"):
            saved, live = state.arrays[name], getattr(self, name)
            # Only trails differ in shape, between render modes. Theirs is then just the last position.
            live[...] = saved if saved.shape == live.shape else self._positions()[:, None]
        self.started = state.started

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle as settings and state: photos and renderers are rebuilt, not stored."""
        return type(self), (self.config, self.num_envs, self.render_mode), self.get_state()

    def __setstate__(self, state: State) -> None:
        self.set_state(state)

    @property
    def has_own_window(self) -> bool:
        """Whether `render_mode="human"` is served by the renderer instead of by showing `picture`."""
        return False

    def close(self) -> None:  # noqa: B027
        """Release what the task holds outside Python."""

    @abc.abstractmethod
    def _read_options(self, options: Mapping[str, Any]) -> tuple[Any, ...]:
        """Check reset options, and turn them into the further arguments of `_begin`."""

    @abc.abstractmethod
    def _begin(self, indices: np.ndarray, *start: Any) -> None: ...

    @abc.abstractmethod
    def _positions(self) -> np.ndarray:
        """Where each robot is, as complex numbers."""

    @abc.abstractmethod
    def advance(self, actions: Any, skip: np.ndarray) -> None:
        """Take one action in every slot, except where `skip` is set."""

    @abc.abstractmethod
    def observe(self, indices: np.ndarray) -> Observation:
        """A new batch of observations. It depends on the state alone, and leaves the state as it is."""

    @abc.abstractmethod
    def step_one(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """`advance`, `observe` and `slot_info` for a batch of one, as Gymnasium's step result."""

    @abc.abstractmethod
    def picture(self, index: int) -> np.ndarray:
        """A slot drawn for people: uint8 RGB, `(height, width, 3)`."""


def make_simulation(task: str, num_envs: int, render_mode: str | None, **settings: Any) -> Simulation:
    checks.one_of("task", task, _TASKS)
    simulation = getattr(importlib.import_module(f"gym_visualrl.{task}.simulation"), _TASKS[task])
    known = [field.name for field in dataclasses.fields(simulation.config_type)]
    for name in settings:
        if name not in known:
            raise ValueError(f"unknown setting {name!r}; this environment takes {', '.join(known)}")
    return simulation(simulation.config_type(**settings), num_envs, render_mode)


def take(batch: Observation, index: Any) -> Observation:
    """`batch[index]`, for dict observations too."""
    return {key: part[index] for key, part in batch.items()} if isinstance(batch, dict) else batch[index]


def restart(simulation: Simulation, indices: np.ndarray, batch: Observation) -> list[Observation]:
    """Reset ended slots, put their first observations into `batch`, and return their last ones."""
    last = take(batch, indices)
    simulation.reset(indices)
    first = simulation.observe(indices)
    if isinstance(batch, dict):
        for key, part in batch.items():
            part[indices] = first[key]
    else:
        batch[indices] = first
    return [take(last, k) for k in range(len(indices))]


def time_limit(max_episode_steps: int | None) -> int:
    """The step at which a batched interface truncates. As in `gym.make`, -1 means never."""
    if max_episode_steps is None or max_episode_steps == -1:
        return 2**62
    return checks.whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
