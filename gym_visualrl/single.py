"""The interface behind `gym.make`."""

import dataclasses
from typing import TYPE_CHECKING, Any

import gymnasium as gym

from gym_visualrl.core.batches import Observation, take
from gym_visualrl.core.interface import Interface
from gym_visualrl.core.simulation import RENDER_FPS, RENDER_MODES, Simulation, State, make_simulation

if TYPE_CHECKING:
    from gym_visualrl.sb3 import VisualVecEnv
    from gym_visualrl.vector import VisualVectorEnv

__all__ = ["VisualEnv"]


class VisualEnv(Interface, gym.Env):
    """One slot of a simulation. `gym.make` adds the time limit, and `env.unwrapped` is this."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, task: str | Simulation, render_mode: str | None = None, **settings: Any) -> None:
        self._attach(make_simulation(task, 1, render_mode, **settings))
        self.observation_space = self.simulation.observation_space
        self.action_space = self.simulation.action_space
        self.metadata = self._screen.metadata()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an episode. `reset_options` names the keys that `options` may have."""
        simulation = self.simulation
        simulation.reset(simulation.everyone, [seed], options)
        if seed is not None:
            super().reset(seed=int(seed))
        if simulation.render_mode == "human":
            self.render()
        return take(simulation.observe(simulation.everyone), 0), simulation.slot_info(0)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take one action. After the episode has terminated, nothing moves and the reward is 0."""
        simulation = self.simulation
        result = simulation.step_one(action)
        if simulation.render_mode == "human":
            self.render()
        return result

    def render(self) -> Any:
        """In mode "rgb_array", the world drawn for people: uint8, `(height, width, 3)`."""
        return self._screen.render_slot(0)

    def close(self) -> None:
        """Close the window and PyBullet's client, if there are any."""
        self._screen.close()
        self.simulation.close()

    def get_state(self) -> State:
        """A snapshot of this environment, noise included. Wrappers keep their own state."""
        return self.simulation.get_state()

    def set_state(self, state: State) -> None:
        """Continue from a snapshot of an environment with the same settings."""
        self.simulation.set_state(state)

    @property
    def elapsed_steps(self) -> int:
        """The steps taken in the present episode, whatever wrappers make of them."""
        return self.simulation.steps.item(0)

    def map_text(self) -> str:
        """The map of a room's present episode, in the alphabet of `layout=`."""
        self.simulation.require_started()
        return self.simulation.map_text(0)

    @property
    def client(self) -> Any:
        """The PyBullet client of a room with `renderer="pybullet"`: `client.loadURDF(...)` adds a prop."""
        renderer: Any = getattr(self.simulation, "renderer", None)
        if not hasattr(renderer, "hand_over_client"):
            raise AttributeError('only a room with renderer="pybullet" has a client')
        return renderer.hand_over_client()

    def make_twin(self, render_mode: str | None = None) -> VisualEnv:
        """A new environment of the same world, not yet reset and with no time limit. No file is read."""
        twin = VisualEnv(self.simulation, render_mode)
        twin.spec = self._spec_with(render_mode)
        return twin

    def make_vec(
        self, num_envs: int, max_episode_steps: int | None = None, **keywords: Any
    ) -> VisualVectorEnv:
        """A native vector env of the same world. No file is read again.

        As in `gym.make`, the time limit is the id's own by default, and -1 means none. The other keywords
        are `autoreset_mode`, `copy`, `render_mode` and `num_threads`.
        """
        from gym_visualrl.vector import VisualVectorEnv

        envs = VisualVectorEnv(self.simulation, num_envs, self._limit(max_episode_steps), **keywords)
        envs.spec = self._spec_with(envs.render_mode, envs.max_episode_steps)
        return envs

    def make_sb3_vec_env(self, num_envs: int, max_episode_steps: int | None = None) -> VisualVecEnv:
        """Like `make_vec`, but for Stable-Baselines3."""
        from gym_visualrl.sb3 import VisualVecEnv

        venv = VisualVecEnv(self.simulation, num_envs, self._limit(max_episode_steps))
        venv.spec = self._spec_with(venv.render_mode, venv.max_episode_steps)
        return venv

    def _limit(self, max_episode_steps: int | None) -> int | None:
        if max_episode_steps is None and self.spec and self.spec.id in gym.registry:
            return gym.spec(self.spec.id).max_episode_steps
        return max_episode_steps

    def _spec_with(self, render_mode: str | None, max_episode_steps: int | None = None) -> Any:
        if self.spec is None:
            return None
        keywords = self.spec.kwargs | {"render_mode": render_mode}
        return dataclasses.replace(self.spec, kwargs=keywords, max_episode_steps=max_episode_steps)
