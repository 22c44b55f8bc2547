"""What the three interfaces have in common: facts about their world, and settings that stay as made."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core.screen import Screen
from gym_visualrl.core.simulation import NEVER, Simulation

__all__ = ["BatchInterface", "Interface"]

_KEYWORDS = ("task", "render_mode", "num_envs", "max_episode_steps", "autoreset_mode")
"""What the interfaces take beside the task's settings."""


class Interface:
    """The base of the single env, the native vector env and the SB3 adapter.

    Each setting can be read as an attribute. Assigning one raises `AttributeError`, since the kernels
    and the spaces were built from the old value.
    """

    _fixed: frozenset[str] = frozenset()
    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    def _attach(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.render_mode = simulation.render_mode
        self._screen = Screen(simulation)
        for name, value in self.settings.items():
            setattr(self, name, value)
        self._fixed = frozenset((*self.settings, *_KEYWORDS))

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that give this world again, as plain JSON and as they were chosen."""
        return self.simulation.config.chosen()

    @property
    def photo_files(self) -> tuple[Path, ...]:
        """The user's photos that hang on the walls, in order. The shipped sets do not count."""
        return self.simulation.photo_files

    @property
    def photo_checksums(self) -> tuple[int, ...]:
        """The CRC-32 of each of `photo_files`, when it was read."""
        return self.simulation.photo_checksums

    @property
    def signature(self) -> dict[str, Any]:
        """What observations and actions mean, where their shapes do not say it, as plain JSON."""
        return dict(self.simulation.signature)

    @property
    def splits(self) -> tuple[str, ...]:
        """The values that `split=` takes here: `("train", "test")`, or none."""
        return self.simulation.splits

    @property
    def reset_options(self) -> tuple[str, ...]:
        """The keys that the `options` of `reset` may have."""
        return self.simulation.reset_options

    @property
    def has_goal(self) -> bool:
        """False for a task of fixed length, whose info has no `is_success`."""
        return self.simulation.has_goal

    @property
    def can_be_copied(self) -> bool:
        """False once PyBullet's client or window is in the user's hands: a copy would lack their props."""
        return self.simulation.can_be_copied

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. The slots have their own streams, which assigning a generator seeds."""
        if self._np_random is None:
            self._np_random, self._np_random_seed = gym.utils.seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._seed_from(self.simulation.everyone, [generator] * self.simulation.num_envs)
        self._np_random, self._np_random_seed = generator, -1

    def _seed_from(self, indices: np.ndarray, generators: Sequence[Any]) -> None:
        if not all(isinstance(generator, np.random.Generator) for generator in generators):
            raise ValueError("np_random must be a numpy.random.Generator")
        self.simulation.seed(indices, [int(generator.integers(2**63)) for generator in generators])

    def _refuse_change(self, name: str, value: Any) -> None:
        if not (hasattr(self, name) and np.array_equal(getattr(self, name), value)):
            raise AttributeError(
                f"{name} is fixed once an environment is made: make one with {name}={value!r}"
            )

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fixed:
            self._refuse_change(name, value)
        else:
            super().__setattr__(name, value)


class BatchInterface(Interface):
    """An interface to many slots, which answers for each as if it were a single environment."""

    spec: gym.envs.registration.EnvSpec | None = None

    def __init__(self, simulation: Simulation, time_limit: int) -> None:
        self.num_envs = simulation.num_envs
        self.max_episode_steps = None if time_limit == NEVER else time_limit
        self._time_limit = time_limit
        self._slot_attributes: dict[tuple[str, int], Any] = {}
        self._attach(simulation)

    @property
    def elapsed_steps(self) -> np.ndarray:
        """int64, `(num_envs,)`: the steps that each slot has taken in its present episode."""
        return self.simulation.steps.copy()

    def _get_from_slot(self, name: str, index: int) -> Any:
        simulation = self.simulation
        if (name, index) in self._slot_attributes:
            return self._slot_attributes[name, index]
        if name in ("observation_space", "action_space"):
            return getattr(simulation, name)
        if name == "elapsed_steps":
            return simulation.steps.item(index)
        if name == "spec":
            return self.spec and dataclasses.replace(self.spec, max_episode_steps=self.max_episode_steps)
        if name == "render":
            return lambda: self._screen.render_slot(index)
        if name == "map_text":
            return lambda: self._map_text(index)
        value = getattr(self, name)
        if callable(value):
            raise AttributeError(f"a native batch holds no single environments to call {name!r} on")
        return value

    def _map_text(self, index: int) -> str:
        self.simulation.require_started()
        return self.simulation.map_text(index)

    def _set_in_slots(self, name: str, indices: Sequence[int], values: Sequence[Any]) -> None:
        if name == "np_random":
            self._seed_from(np.array(indices, np.int64), values)
        elif name in self._fixed:
            for value in values:
                self._refuse_change(name, value)
        elif hasattr(self, name):
            raise AttributeError(
                f"the slots of a native batch share their {name}, so it cannot be set in them"
            )
        else:
            self._slot_attributes |= {
                (name, index): value for index, value in zip(indices, values, strict=True)
            }
