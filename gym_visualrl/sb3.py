"""The Stable-Baselines3 interface. It equals a `DummyVecEnv` of `Monitor`s step for step."""

import dataclasses
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.batches import Observation
from gym_visualrl.core.extras import require
from gym_visualrl.core.interface import BatchInterface
from gym_visualrl.core.simulation import Simulation, make_simulation, time_limit
from gym_visualrl.core.slot_infos import SlotInfos

require("stable_baselines3", "agents")

from stable_baselines3.common import env_util  # noqa: E402
from stable_baselines3.common.monitor import Monitor, ResultsWriter  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn  # noqa: E402

__all__ = ["VisualVecEnv", "make_vec_env"]

_UNDER_WAY = {"TimeLimit.truncated": False}


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: str | os.PathLike | None = None,
    wrapper_class: Callable[..., gym.Env] | None = None,
    env_kwargs: dict[str, Any] | None = None,
    vec_env_cls: Any = None,
    vec_env_kwargs: dict[str, Any] | None = None,
    monitor_kwargs: dict[str, Any] | None = None,
    wrapper_kwargs: dict[str, Any] | None = None,
    **settings: Any,
) -> VecEnv:
    """SB3's function of this name, with a native batch as its result. Settings may be keywords too.

    `wrapper_class`, `vec_env_cls`, `vec_env_kwargs` and `monitor_kwargs` need single environments: with
    any of them the result is SB3's own, and slower.
    """
    spec = gym.spec(env_id.removeprefix("gym_visualrl:"))
    if "task" not in spec.kwargs:
        raise ValueError(f"{env_id} is not an environment of gym-visualrl")
    if twice := settings.keys() & (env_kwargs or {}).keys():
        raise ValueError(f"{', '.join(sorted(twice))} is given both as a keyword and in env_kwargs")
    settings |= env_kwargs or {}
    if wrapper_class or vec_env_cls or vec_env_kwargs or monitor_kwargs:
        return env_util.make_vec_env(
            f"gym_visualrl:{spec.id}",
            n_envs,
            seed,
            start_index,
            None if monitor_dir is None else os.fspath(monitor_dir),
            wrapper_class,
            settings,
            vec_env_cls,
            vec_env_kwargs,
            monitor_kwargs,
            wrapper_kwargs,
        )
    limit, settings = settings.pop("max_episode_steps", None), spec.kwargs | settings
    venv = VisualVecEnv(
        num_envs=n_envs, max_episode_steps=spec.max_episode_steps if limit is None else limit, **settings
    )
    venv.spec = dataclasses.replace(spec, kwargs=settings, max_episode_steps=venv.max_episode_steps)
    if seed is not None:
        venv.action_space.seed(int(seed) + start_index)
        venv.seed(seed)
    if monitor_dir is not None:
        venv.write_episodes_to([Path(monitor_dir, str(start_index + index)) for index in range(n_envs)])
    return venv


class VisualVecEnv(BatchInterface, VecEnv):
    """All slots of one simulation, with the time limit and episode statistics.

    With `copy_infos=False`, a step overwrites the last one's infos, except those that ended an episode.
    """

    def __init__(
        self,
        task: str | Simulation,
        num_envs: int,
        max_episode_steps: int | None = None,
        render_mode: str | None = "rgb_array",
        copy_infos: bool = True,
        **settings: Any,
    ) -> None:
        limit = time_limit(max_episode_steps)
        simulation = make_simulation(task, num_envs, render_mode, **settings)
        BatchInterface.__init__(self, simulation, limit)
        VecEnv.__init__(self, simulation.num_envs, simulation.observation_space, simulation.action_space)
        self.metadata = self._screen.metadata()
        self._nobody = np.zeros(self.num_envs, bool)
        self._returns = np.zeros(self.num_envs)
        self._start_time = time.time()
        self._writers: list[ResultsWriter] = []
        self._actions: Any = None
        self.copy_infos = checks.flag("copy_infos", copy_infos)
        self._infos: SlotInfos | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes its own infos, since those hold views of this one's arrays."""
        return vars(self) | {"_infos": None}

    def write_episodes_to(self, files: Sequence[Path]) -> None:
        """Log each slot's episodes to its file, as `Monitor` does, which adds `.monitor.csv` to the name."""
        if len(files) != self.num_envs:
            raise ValueError(f"{self.num_envs} environments need as many files, not {len(files)}")
        header: dict[str, Any] = {"t_start": self._start_time, "env_id": str(self.spec and self.spec.id)}
        self._writers = [ResultsWriter(str(file), header) for file in files]

    def reset(self) -> Observation:
        """Start episodes in every slot, with the seeds and options that were set since the last reset."""
        simulation, seeds, options = self.simulation, self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        if len(options) != self.num_envs:
            raise ValueError(f"options must be a dict, or a list of {self.num_envs} of them")
        before = simulation.get_state()
        try:
            simulation.reset(simulation.everyone, seeds)
            for index in np.flatnonzero([bool(slot_options) for slot_options in options]):
                # Rewind the slot's stream, so that it is drawn from once, as in a single env.
                simulation.slots["stream"][index] = before.arrays["slots"]["stream"][index]
                simulation.reset(np.array([index]), [seeds[index]], options[index])
        except ValueError:
            simulation.set_state(before)
            raise
        self._returns[:] = 0
        self.reset_infos = SlotInfos(simulation.info_fields, self.num_envs, {}).dicts
        return simulation.observe(simulation.everyone)

    def step_async(self, actions: np.ndarray) -> None:
        """Note the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Step every slot, and reset those that end. Rewards are float32 and dones bool."""
        simulation = self.simulation
        simulation.advance(self._actions, self._nobody)
        rewards = simulation.rewards.astype(np.float32)
        dones = simulation.terminated | (simulation.steps >= self._time_limit)
        np.add(self._returns, simulation.rewards, out=self._returns)
        infos = self._step_infos()
        ended = dones.nonzero()[0]
        if len(ended):
            self._finish(ended, infos)
        if simulation.render_mode == "human":
            self._screen.render()
        return simulation.observe(simulation.everyone), rewards, dones, infos

    def _step_infos(self) -> list[dict[str, Any]]:
        if self.copy_infos:
            return SlotInfos(self.simulation.info_fields, self.num_envs, _UNDER_WAY).dicts
        self._infos = self._infos or SlotInfos(self.simulation.info_fields, self.num_envs, _UNDER_WAY)
        self._infos.update()
        return self._infos.dicts.copy()

    def _finish(self, ended: np.ndarray, infos: list[dict[str, Any]]) -> None:
        simulation, seconds, slots = self.simulation, round(time.time() - self._start_time, 6), ended.tolist()
        for index in slots:
            episode = {
                "r": round(self._returns.item(index), 6),
                "l": simulation.steps.item(index),
                "t": seconds,
            }
            infos[index] = info = infos[index] if self.copy_infos else simulation.slot_info(index)
            info["episode"], info["TimeLimit.truncated"] = episode, not simulation.terminated.item(index)
            if self._writers:
                self._writers[index].write_row(episode)
        self._returns[ended] = 0
        for index, last in zip(slots, simulation.restart(ended), strict=True):
            infos[index]["terminal_observation"] = last
            self.reset_infos[index] = simulation.slot_info(index)

    def get_images(self) -> Sequence[np.ndarray | None]:
        """Each slot drawn for people: uint8, `(height, width, 3)`."""
        return self._screen.render() or [None] * self.num_envs

    def close(self) -> None:
        """Close the episode logs, the window and PyBullet's clients, if there are any."""
        while self._writers:
            self._writers.pop().close()
        self._screen.close()
        self.simulation.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Each slot's attribute or setting."""
        return [self._get_from_slot(attr_name, index) for index in self._slots(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Give slots an attribute. A setting cannot be changed."""
        slots = self._slots(indices)
        self._set_in_slots(attr_name, slots, [value] * len(slots))

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list:
        """What each slot's `render`, `map_text` or `get_wrapper_attr` returns."""
        if method_name == "get_wrapper_attr":
            return self.get_attr(*args, **kwargs, indices=indices)  # type: ignore[misc]
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor`, whose statistics this class provides."""
        return [wrapper_class is Monitor for _ in self._slots(indices)]

    def _slots(self, indices: VecEnvIndices) -> list[int]:
        """As with a list, negative indices count from the end and others raise `IndexError`."""
        return [range(self.num_envs)[index] for index in self._get_indices(indices)]
