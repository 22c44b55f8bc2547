"""The interface behind `gym.make`."""

from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core.screen import Screen
from gym_visualrl.core.simulation import RENDER_FPS, RENDER_MODES, Observation, State, make_simulation, take


class VisualEnv(gym.Env):
    """One slot of a simulation. `gym.make` adds the time limit."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, task: str, render_mode: str | None = None, **settings: Any) -> None:
        self.simulation = make_simulation(task, 1, render_mode, **settings)
        self.observation_space = self.simulation.observation_space
        self.action_space = self.simulation.action_space
        self.render_mode = render_mode
        self._screen = Screen(self.simulation)
        self.metadata = self._screen.metadata()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        simulation = self.simulation
        simulation.reset(simulation.everyone, [seed], options)
        super().reset(seed=None if seed is None else int(seed))
        if self.render_mode == "human":
            self.render()
        return take(simulation.observe(simulation.everyone), 0), simulation.slot_info(0)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        result = self.simulation.step_one(action)
        if self.render_mode == "human":
            self.render()
        return result

    def render(self) -> Any:
        pictures = self._screen.render()
        return pictures[0] if pictures else None

    def close(self) -> None:
        self._screen.close()
        self.simulation.close()

    def get_state(self) -> State:
        """A snapshot of this environment, noise included. Wrappers keep their own state."""
        return self.simulation.get_state()

    def set_state(self, state: State) -> None:
        self.simulation.set_state(state)

    @property
    def client(self) -> Any:
        """The PyBullet client of a room with `renderer="pybullet"`: `client.loadURDF(...)` adds a prop."""
        clients = getattr(getattr(self.simulation, "renderer", None), "clients", None)
        if not clients:
            raise AttributeError('only a room with renderer="pybullet" has a client')
        return clients[0]

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        """Assigning a generator is Gymnasium's other way to seed, so it seeds the slot's stream too."""
        self._np_random, self._np_random_seed = generator, -1
        self.simulation.seed(self.simulation.everyone, [int(generator.integers(2**63))])
