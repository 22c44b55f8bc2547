"""The interface behind `gym.make_vec`. It equals `SyncVectorEnv` step for step."""

import functools
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.batches import Observation, blank_batch, take
from gym_visualrl.core.interface import BatchInterface
from gym_visualrl.core.simulation import MAX_ENVS, MAX_SEED, Simulation, State, make_simulation, time_limit

if not hasattr(gym.vector, "AutoresetMode"):
    raise ImportError(
        f"native vector environments need Gymnasium 1.1 or later, not {gym.__version__}: "
        'upgrade it, or pass vectorization_mode="sync"'
    )

from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

__all__ = ["VisualVectorEnv"]


class VisualVectorEnv(BatchInterface, VectorEnv):
    """All slots of one simulation, with the time limit and Gymnasium's three autoreset modes.

    With `copy=False`, every `reset` and `step` writes its observations into the same arrays.
    """

    closed = True  # Until it is built: Gymnasium would close an instance whose settings were refused.

    def __init__(
        self,
        task: str | Simulation,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        copy: bool = True,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.copy = checks.flag("copy", copy)
        limit = time_limit(max_episode_steps)
        super().__init__(make_simulation(task, num_envs, render_mode, **settings), limit)
        self.single_observation_space = self.simulation.observation_space
        self.single_action_space = self.simulation.action_space
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.metadata = {**self._screen.metadata(), "autoreset_mode": self.autoreset_mode}
        self._all = np.ones(self.num_envs, bool)
        self._ended = ~self._all
        """The slots whose episode has ended and that wait for a reset. None of them is retired."""
        self._active: list[slice] | None = None
        """The stretches of slots that are not retired, while any is."""
        self._stretch: tuple[int, Observation] = 0, None
        """The size that `observe` was last given, and the arrays that it drew into."""
        self.closed = False

    @functools.cached_property
    def observation_space(self) -> gym.Space:  # type: ignore[override]
        """Built on demand: a `Box` stores its bounds at four times the size of a batch of pictures."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start episodes in every slot, or in those of `options["reset_mask"]`. Slot i gets `seed + i`."""
        options = {} if options is None else options
        checks.known_options(options, ("reset_mask", *self.reset_options))
        options = dict(options)
        mask = checks.mask("reset_mask", options.pop("reset_mask", self._all), self.num_envs)
        if not mask.any():
            raise ValueError("reset_mask must be true for at least one environment")
        indices = np.flatnonzero(mask)
        self.simulation.reset(indices, self._seeds(seed, indices.tolist()), options)
        if isinstance(seed, numbers.Integral):
            super().reset(seed=int(seed))
        self._ended &= ~mask
        self._set_retired(self.simulation.retired & ~mask)
        if self.render_mode == "human":
            self.render()
        return self._observe(), self._infos_of(mask)

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Take an action in every slot. Rewards are float64 and the end flags bool, each `(num_envs,)`."""
        outcome = self.advance(actions)
        return (self._observe(), *outcome)

    def advance(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """`step` without the observations, which take most of its time. `observe` gives them."""
        simulation, ended, mode = self.simulation, self._ended, self.autoreset_mode
        waiting = ended.nonzero()[0]
        if len(waiting) and mode is AutoresetMode.DISABLED:
            raise gym.error.ResetNeeded(f"environment {waiting[0]} has ended: reset it with reset_mask")
        any_retired = self._active is not None
        simulation.advance(actions, ended | simulation.retired if any_retired else ended)
        if len(waiting):
            simulation.reset(waiting)
        rewards, terminated = simulation.rewards.copy(), simulation.terminated.copy()
        truncated = simulation.steps >= self._time_limit
        if any_retired:
            rewards[simulation.retired] = terminated[simulation.retired] = truncated[simulation.retired] = 0
        np.logical_or(terminated, truncated, out=ended)
        infos = self._restart_ended() if mode is AutoresetMode.SAME_STEP else {}
        for name, field in simulation.info_fields.items():
            infos[name], infos["_" + name] = field.copy(), self._all.copy()
        if simulation.render_mode == "human":
            self.render()
        return rewards, terminated, truncated, infos

    def observe(self, size: int) -> Iterator[tuple[slice, Observation]]:
        """The present observations, `size` slots at a time, each stretch with its place in the batch.

        Every stretch is drawn into the same arrays, so a small one is still in the cache when you read it.
        Retired slots are left out.
        """
        simulation, size = self.simulation, min(checks.whole_number("size", size, 1, MAX_ENVS), self.num_envs)
        simulation.require_started()
        if self._stretch[0] != size:
            self._stretch = size, blank_batch(self.single_observation_space, size)
        whole = self._stretch[1]
        for active in [slice(0, self.num_envs)] if self._active is None else self._active:
            for first in range(active.start, active.stop, size):
                count = min(size, active.stop - first)
                slots, out = (
                    slice(first, first + count),
                    whole if count == size else take(whole, slice(count)),
                )
                yield slots, simulation.observe(simulation.everyone[slots], out)

    def retire(self, mask: Any) -> None:
        """Stop the slots where `mask`, bool of shape `(num_envs,)`, is true, until they are next reset.

        They stand still and are not drawn: their observations and rewards are 0, and their end flags false.
        """
        mask = checks.mask("mask", mask, self.num_envs)
        self.simulation.require_started()
        self._set_retired(self.simulation.retired | mask)

    def render(self) -> Any:
        """In mode "rgb_array", a tuple of each slot drawn for people."""
        return self._screen.render()

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window and PyBullet's clients, if there are any."""
        self._screen.close()
        self.simulation.close()

    def get_state(self) -> State:
        """A snapshot of every slot, with its noise and its count towards the time limit."""
        return self.simulation.get_state()

    def set_state(self, state: State) -> None:
        """Continue from a snapshot of as many environments with the same settings."""
        simulation = self.simulation
        simulation.set_state(state)
        self._ended = (simulation.terminated | (simulation.steps >= self._time_limit)) & simulation.started
        self._set_retired(simulation.retired)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """As in `SyncVectorEnv`: each slot's attribute, or what its `render` or `map_text` returns."""
        found = (self._get_from_slot(name, index) for index in range(self.num_envs))
        return tuple(value(*args, **kwargs) if callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Each slot's attribute or setting."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Give each slot an attribute, from a list or one value for all. A setting cannot be changed."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"{name} needs one value, or a list of {self.num_envs}, not of {len(values)}")
        self._set_in_slots(name, range(self.num_envs), values)

    def _set_retired(self, retired: np.ndarray) -> None:
        self.simulation.retired[:] = retired
        self._ended &= ~retired
        self._active = None
        if retired.any():
            edges = np.flatnonzero(np.diff(retired, prepend=True, append=True)).reshape(-1, 2)
            self._active = [slice(*pair) for pair in edges.tolist()]
            vars(self).pop("_buffer", None)  # A new one is blank.

    @functools.cached_property
    def _buffer(self) -> Observation:
        return blank_batch(self.single_observation_space, self.num_envs)

    def _observe(self) -> Observation:
        simulation, active = self.simulation, self._active
        if active is None:
            return simulation.observe(simulation.everyone, None if self.copy else self._buffer)
        batch = blank_batch(self.single_observation_space, self.num_envs) if self.copy else self._buffer
        for stretch in active:
            simulation.observe(simulation.everyone[stretch], take(batch, stretch))
        return batch

    def _seeds(self, seed: Any, indices: list[int]) -> list[int | None]:
        if seed is None:
            return []
        if isinstance(seed, numbers.Integral):
            first = checks.whole_number("seed", seed, 0, MAX_SEED)
            return [first + index for index in indices]
        if np.asarray(seed, object).shape != (self.num_envs,):
            raise ValueError(f"seed must be a whole number, or a list of {self.num_envs} of them")
        return [seed[index] for index in indices]

    def _infos_of(self, mask: np.ndarray) -> dict[str, Any]:
        infos = {}
        for name, values in self.simulation.info().items():
            values[~mask] = 0
            infos[name], infos["_" + name] = values, mask.copy()
        return infos

    def _restart_ended(self) -> dict[str, Any]:
        indices = self._ended.nonzero()[0]
        if not len(indices):
            return {}
        ended = self._ended.copy()
        final_info, final_obs = self._infos_of(ended), np.full(self.num_envs, None)
        for index, last in zip(indices.tolist(), self.simulation.restart(indices), strict=True):
            final_obs[index] = last
        self._ended[:] = False
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }
