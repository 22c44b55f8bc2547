"""The interface behind `gym.make_vec`. It equals `SyncVectorEnv` step for step."""

import functools
import numbers
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core.screen import Screen
from gym_visualrl.core.simulation import Observation, State, make_simulation, restart, time_limit

if not hasattr(gym.vector, "AutoresetMode"):
    raise ImportError(
        f"native vector environments need Gymnasium 1.1 or later, not {gym.__version__}: "
        'upgrade it, or pass vectorization_mode="sync"'
    )

from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space


class VisualVectorEnv(VectorEnv):
    """All slots of one simulation, with the time limit and Gymnasium's three autoreset modes."""

    closed = True  # Until it is built: Gymnasium would close an instance whose settings were refused.

    def __init__(
        self,
        task: str,
        num_envs: int = 1,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._time_limit = time_limit(max_episode_steps)
        self.simulation = make_simulation(task, num_envs, render_mode, **settings)
        self.num_envs = self.simulation.num_envs
        self.single_observation_space = self.simulation.observation_space
        self.single_action_space = self.simulation.action_space
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.render_mode = render_mode
        self._screen = Screen(self.simulation)
        self.metadata = {**self._screen.metadata(), "autoreset_mode": self.autoreset_mode}
        self._all = np.ones(self.num_envs, bool)
        self._ended = ~self._all
        self.closed = False

    @functools.cached_property
    def observation_space(self) -> gym.Space:  # type: ignore[override]
        """Built on demand: a `Box` stores its bounds at four times the size of a batch of pictures."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", self._all))
        if mask.dtype != bool or mask.shape != (self.num_envs,) or not mask.any():
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, at least one of them true")
        indices = np.flatnonzero(mask)
        self.simulation.reset(indices, self._seeds(seed, indices.tolist()), options)
        if isinstance(seed, numbers.Integral):
            super().reset(seed=int(seed))
        self._ended &= ~mask
        if self.render_mode == "human":
            self.render()
        return self.simulation.observe(self.simulation.everyone), self._infos_of(mask)

    def step(self, actions: Any) -> tuple[Observation, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        simulation = self.simulation
        waiting = self._ended.nonzero()[0]
        if len(waiting) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise gym.error.ResetNeeded(f"environment {waiting[0]} has ended: reset it with reset_mask")
        simulation.advance(actions, self._ended)
        if len(waiting):
            simulation.reset(waiting)
        observations = simulation.observe(simulation.everyone)
        rewards, terminated = simulation.rewards.copy(), simulation.terminated.copy()
        truncated = simulation.steps >= self._time_limit
        self._ended = terminated | truncated
        infos = self._restart_ended(observations) if self.autoreset_mode is AutoresetMode.SAME_STEP else {}
        for name, field in simulation.info_fields.items():
            infos[name], infos["_" + name] = field.copy(), self._all.copy()
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Any:
        return self._screen.render()

    def close_extras(self, **kwargs: Any) -> None:
        self._screen.close()
        self.simulation.close()

    def get_state(self) -> State:
        """A snapshot of every slot, with its noise and its count towards the time limit."""
        return self.simulation.get_state()

    def set_state(self, state: State) -> None:
        self.simulation.set_state(state)
        self._ended = self.simulation.terminated | (self.simulation.steps >= self._time_limit)

    def _seeds(self, seed: Any, indices: list[int]) -> list[int | None]:
        if seed is None:
            return []
        if isinstance(seed, numbers.Integral):
            return [int(seed) + index for index in indices]
        if np.shape(seed) != (self.num_envs,):
            raise ValueError(f"seed must be a whole number, or a list of {self.num_envs} of them")
        return [seed[index] for index in indices]

    def _infos_of(self, mask: np.ndarray) -> dict[str, Any]:
        infos = {}
        for name, values in self.simulation.info().items():
            values[~mask] = 0
            infos[name], infos["_" + name] = values, mask.copy()
        return infos

    def _restart_ended(self, observations: Observation) -> dict[str, Any]:
        ended, indices = self._ended, self._ended.nonzero()[0]
        if not len(indices):
            return {}
        final_info, final_obs = self._infos_of(ended), np.full(self.num_envs, None)
        for index, last in zip(indices, restart(self.simulation, indices, observations), strict=True):
            final_obs[index] = last
        self._ended = ~self._all
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }
