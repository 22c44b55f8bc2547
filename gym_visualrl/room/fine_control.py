"""Fine control of actions (Ueno et al., section 3.2), as an opt-in wrapper."""

from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.core.compiled import kernel_in_place
from gym_visualrl.room.robot import drive
from gym_visualrl.room.simulation import RoomSimulation

__all__ = ["STOPS", "FineControl"]

STOPS = np.arange(90, 111) / 100
"""Where an action can stop, as shares of its nominal length."""


class FineControl(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Lets an agent look at 21 stops along an action and choose one, in place of the action's noise.

        views = env.preview(action)      # nothing moves
        env.stop_at(best(views))
        env.step(action)                 # one ordinary step, which returns the chosen view

    Without `stop_at`, `step` is unchanged. Previews are the camera's own frames, which observation
    wrappers do not see.
    """

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        simulation = getattr(env.unwrapped, "simulation", None)
        if not isinstance(simulation, RoomSimulation):
            raise ValueError("fine control needs a room, such as PhotoRoomHD-v0")
        self._simulation = simulation

    def preview(self, action: Any) -> np.ndarray:
        """uint8, `(21, height, width, channels)`. A stop in a no-entry zone shows the present view."""
        simulation = self._simulation
        simulation.require_started()
        copies = np.repeat(simulation.slots, len(STOPS))
        copies["stop"] = STOPS
        _drive_all(copies, simulation.scenes[0], *simulation.shares_of(action))
        return simulation.views(copies["pose"], np.arange(len(STOPS)))

    def stop_at(self, stop: int) -> None:
        """Make the next step end at this one of the 21 stops."""
        self._simulation.slots["stop"] = STOPS[checks.whole_number("stop", stop, 0, len(STOPS) - 1)]


@kernel_in_place
def _drive_all(slots: np.ndarray, scene: np.ndarray, forward: float, left: float) -> None:
    for index in range(len(slots)):
        if not slots[index].terminated:
            drive(slots[index], scene, forward, left)
