"""The Stable-Baselines3 interface. It equals a `DummyVecEnv` of `Monitor`s step for step."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core.extras import require
from gym_visualrl.core.screen import Screen
from gym_visualrl.core.simulation import Observation, make_simulation, restart, time_limit

require("stable_baselines3", "agents")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn  # noqa: E402


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    env_kwargs: dict[str, Any] | None = None,
    **settings: Any,
) -> "VisualVecEnv":
    """Like SB3's function of this name, but native. Settings go in `env_kwargs` or as keywords."""
    spec = gym.spec(env_id.removeprefix("gym_visualrl:"))
    if "task" not in spec.kwargs:
        raise ValueError(f"{env_id} is not an environment of gym-visualrl")
    defaults = {"max_episode_steps": spec.max_episode_steps, **spec.kwargs}
    venv = VisualVecEnv(num_envs=n_envs, **{**defaults, **(env_kwargs or {}), **settings})
    venv.spec = spec
    if seed is not None:
        venv.seed(seed)
    return venv


class VisualVecEnv(VecEnv):
    """All slots of one simulation, with the time limit and episode statistics."""

    spec: gym.envs.registration.EnvSpec | None = None

    def __init__(
        self,
        task: str,
        num_envs: int,
        max_episode_steps: int | None = None,
        render_mode: str | None = "rgb_array",
        **settings: Any,
    ) -> None:
        self._time_limit = time_limit(max_episode_steps)
        self.simulation = simulation = make_simulation(task, num_envs, render_mode, **settings)
        self.render_mode = render_mode
        super().__init__(simulation.num_envs, simulation.observation_space, simulation.action_space)
        self._screen = Screen(simulation)
        self.metadata = self._screen.metadata()
        self._nobody = np.zeros(self.num_envs, bool)
        self._returns = np.zeros(self.num_envs)
        self._start_time = time.time()
        self._actions: Any = None

    def reset(self) -> Observation:
        simulation, seeds, options = self.simulation, self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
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
        self.reset_infos = self._slot_infos()
        return simulation.observe(simulation.everyone)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        simulation = self.simulation
        simulation.advance(self._actions, self._nobody)
        observations = simulation.observe(simulation.everyone)
        rewards = simulation.rewards.astype(np.float32)
        dones = simulation.terminated | (simulation.steps >= self._time_limit)
        self._returns += simulation.rewards
        infos = self._slot_infos(("TimeLimit.truncated", False))
        ended = dones.nonzero()[0]
        if len(ended):
            self._finish(ended, observations, infos)
        if self.render_mode == "human":
            self._screen.render()
        return observations, rewards, dones, infos

    def _slot_infos(self, *shared: tuple[str, Any]) -> list[dict[str, Any]]:
        infos = [dict(shared) for _ in range(self.num_envs)]
        for name, values in self.simulation.info().items():
            for info, value in zip(infos, values if values.ndim > 1 else values.tolist(), strict=True):
                info[name] = value
        return infos

    def _finish(self, ended: np.ndarray, observations: Observation, infos: list[dict[str, Any]]) -> None:
        simulation, seconds = self.simulation, round(time.time() - self._start_time, 6)
        for index in ended:
            total, steps = round(self._returns.item(index), 6), simulation.steps.item(index)
            infos[index]["episode"] = {"r": total, "l": steps, "t": seconds}
            infos[index]["TimeLimit.truncated"] = not simulation.terminated[index]
        self._returns[ended] = 0
        for index, last in zip(ended, restart(simulation, ended, observations), strict=True):
            infos[index]["terminal_observation"] = last
            self.reset_infos[index] = simulation.slot_info(index)

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self._screen.render() or [None] * self.num_envs

    def close(self) -> None:
        self._screen.close()
        self.simulation.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("the slots of a native VecEnv share their attributes: set them for all")
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list:
        if method_name != "render":
            raise AttributeError(
                f"a native VecEnv holds no single envs to call {method_name!r} on: use SB3's make_vec_env"
            )
        images = self.get_images()
        return [images[index] for index in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None) -> list[bool]:
        """True for `Monitor`, whose statistics this class provides."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]
