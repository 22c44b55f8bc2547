"""What the three interfaces know about a task: a batch of independent slots."""

import abc
import copy
import dataclasses
import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.batches import Observation, take
from gym_visualrl.core.state import State, check_form, check_slots, checksum_of
from gym_visualrl.core.streams import seed_streams

__all__ = [
    "EPISODE_FIELDS",
    "NEVER",
    "RENDER_FPS",
    "RENDER_MODES",
    "Observation",
    "Simulation",
    "State",
    "make_simulation",
    "take",
    "time_limit",
]

MAX_ENVS = 1_000_000
MAX_SEED = 2**128
TRAIL_LENGTH = 512
RENDER_MODES = ("rgb_array", "human")
RENDER_FPS = 10
NEVER = 2**62
"""The time limit of an episode that has none."""

EPISODE_FIELDS = [
    ("stream", np.uint64),
    ("steps", np.int64),
    ("reward", np.float64),
    ("terminated", np.bool_),
    ("is_success", np.bool_),
]
"""The fields that every task's slot has."""

_TASKS = {"retina": "RetinaSimulation", "room": "RoomSimulation"}


class Simulation(abc.ABC):
    """A task's physics and senses for `num_envs` slots, with no time limit and no automatic reset.

    Methods that take `indices` (int64) work on those slots only. Input is checked before anything changes.
    A slot that has terminated stays so, with reward 0, until it is reset.
    """

    config_type: type
    """A dataclass of the settings, whose `chosen()` gives them as JSON. It holds what files said."""
    reset_options: tuple[str, ...]
    state_arrays: tuple[str, ...] = ("slots",)
    """The attributes that a state holds."""
    fixed_fields: tuple[str, ...] = ()
    """The slots' fields that only repeat the settings."""
    observation_space: gym.Space
    action_space: gym.Space
    info_fields: dict[str, np.ndarray]
    """Live views of the slots' fields that `info` reports."""

    # `Interface` describes these.
    photo_files: tuple[Path, ...] = ()
    photo_checksums: tuple[int, ...] = ()
    signature: dict[str, Any] = {}  # noqa: RUF012
    splits: tuple[str, ...] = ()
    has_goal = True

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
        self.retired = np.zeros(self.num_envs, bool)
        """The slots that the vector env leaves alone until it resets them."""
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

    def restart(self, indices: np.ndarray) -> list[Observation]:
        """Reset ended slots, and return their last observations."""
        last = self.observe(indices)
        self.reset(indices)
        return [take(last, k) for k in range(len(indices))] if isinstance(last, dict) else list(last)

    def seed(self, indices: np.ndarray, seeds: Sequence[int | None]) -> None:
        """Restart the random stream of each slot whose seed is not None."""
        given = [k for k, seed in enumerate(seeds) if seed is not None]
        if given:
            values = [_in_64_bits(checks.whole_number("seed", seeds[k], 0, MAX_SEED)) for k in given]
            seed_streams(self.slots["stream"], indices[given], np.array(values, np.uint64))

    def require_started(self) -> None:
        """Raise Gymnasium's `ResetNeeded` before the first reset."""
        if not self.started:
            raise gym.error.ResetNeeded("call reset() before step() or render()")

    def step_one(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """`advance`, `observe` and `slot_info` for a batch of one, as Gymnasium's step result."""
        self.advance([action], np.zeros(1, bool))
        observation = take(self.observe(self.everyone), 0)
        return observation, self.rewards.item(0), self.terminated.item(0), False, self.slot_info(0)

    def info(self) -> dict[str, np.ndarray]:
        """Every slot's info, as new arrays with a row for each."""
        return {name: field.copy() for name, field in self.info_fields.items()}

    def slot_info(self, index: int) -> dict[str, Any]:
        """One slot's info, as a single environment gives it."""
        return {
            name: field[index].copy() if field.ndim > 1 else field.item(index)
            for name, field in self.info_fields.items()
        }

    def trail(self, index: int) -> np.ndarray:
        """The latest positions of a slot as complex numbers, oldest first."""
        steps, length = self.steps[index], self.trails.shape[1]
        return self.trails[index, np.arange(max(0, steps + 1 - length), steps + 1) % length]

    def get_state(self) -> State:
        """A snapshot that shares no memory with the simulation."""
        arrays = {name: array.copy() for name, array in self._live_arrays().items()}
        return State(self.config, arrays, self.started, checksum_of(arrays, self.started))

    def set_state(self, state: State) -> None:
        """Continue from a snapshot. One that the kernels could not work with raises `ValueError`."""
        if not isinstance(state, State):
            raise ValueError(f"set_state takes what get_state returned, not a {type(state).__name__}")
        if state.config is not self.config and state.config != self.config:
            raise ValueError("this state comes from an environment with other settings")
        live = self._live_arrays()
        check_form(state, live)
        if not state.started:  # The first reset decides all the rest.
            self.slots["stream"], self.started = state.arrays["slots"]["stream"], False
            return
        if state.checksum != checksum_of(state.arrays, state.started):
            check_slots(state.arrays, self.slots, self.fixed_fields)
            self._check_state({name: np.ascontiguousarray(array) for name, array in state.arrays.items()})
        for name, array in live.items():
            saved = state.arrays[name]
            # A trail from another render mode becomes just the last position.
            array[...] = saved if saved.shape == array.shape else self._positions()[:, None]
        self.started = True

    def _live_arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in (*self.state_arrays, "retired", "trails")}

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle as settings and state: renderers are rebuilt, not stored."""
        return type(self), (self.config, self.num_envs, self.render_mode), self.get_state()

    def __setstate__(self, state: State) -> None:
        self.set_state(state)

    @property
    def can_be_copied(self) -> bool:
        """Whether `config` and a state say all there is to say about this world."""
        return True

    @property
    def has_own_window(self) -> bool:
        """Whether `render_mode="human"` is served by the renderer instead of by showing `picture`."""
        return False

    def map_text(self, index: int) -> str:
        """A slot's present map, in the alphabet of `layout=`."""
        raise AttributeError("only a room has a map")

    def close(self) -> None:  # noqa: B027
        """Release what the task holds outside Python."""

    def _check_state(self, arrays: dict[str, np.ndarray]) -> None:  # noqa: B027
        """Raise `ValueError` for edited arrays that could take a kernel out of bounds."""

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
    def observe(self, indices: np.ndarray, out: Observation = None) -> Observation:
        """A batch of observations, written into `out` if that is given. The state stays as it is."""

    @abc.abstractmethod
    def picture(self, index: int) -> np.ndarray:
        """A slot drawn for people: uint8 RGB, `(height, width, 3)`."""


def _in_64_bits(seed: int) -> int:
    return seed if seed < 2**64 else np.random.SeedSequence(seed).generate_state(1, np.uint64).item()


def setting_names(config: Any) -> list[str]:
    """The keywords that a config, or its class, takes."""
    return [field.name for field in dataclasses.fields(config) if field.init]


def make_simulation(
    task: str | Simulation, num_envs: int, render_mode: str | None, **settings: Any
) -> Simulation:
    """A new simulation of "retina" or "room", or of the world of another one, without reading its files."""
    if isinstance(task, Simulation):
        return _same_world(task, num_envs, render_mode, **settings)
    checks.one_of("task", task, _TASKS)
    simulation = getattr(importlib.import_module(f"gym_visualrl.{task}.simulation"), _TASKS[task])
    known = setting_names(simulation.config_type)
    for name in settings:
        if name not in known:
            raise ValueError(f"unknown setting {name!r}; this environment takes {', '.join(known)}")
    return simulation(simulation.config_type(**settings), num_envs, render_mode)


def _same_world(
    model: Any, num_envs: int, render_mode: str | None, num_threads: int | None = None
) -> Simulation:
    config = model.config
    if num_threads is not None and "num_threads" in setting_names(config):
        config = copy.copy(config)
        config.num_threads = checks.whole_number("num_threads", num_threads, 1, 256)
    return type(model)(config, num_envs, render_mode)


def time_limit(max_episode_steps: int | None) -> int:
    """The step at which a batched interface truncates. As in `gym.make`, -1 means never."""
    if max_episode_steps is None or max_episode_steps == -1:
        return NEVER
    return checks.whole_number("max_episode_steps", max_episode_steps, 1, NEVER)
