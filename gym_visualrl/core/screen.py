"""`render()` for all three interfaces: pictures as arrays, or in a window."""

import importlib.util
import os
import sys
import time
from types import ModuleType
from typing import Any

import numpy as np

from gym_visualrl.core.extras import require
from gym_visualrl.core.simulation import RENDER_FPS, Simulation

__all__ = ["NO_DISPLAY", "Screen", "has_display", "load_pygame"]

NO_DISPLAY = "there is no display to open a window on"


def has_display() -> bool:
    """Whether a window could open."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def load_pygame() -> ModuleType:
    """Import pygame in silence, or raise `OSError` if it would have no display."""
    if not has_display() and not os.environ.get("SDL_VIDEODRIVER"):
        raise OSError(NO_DISPLAY)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    return require("pygame", "play")


class Screen:
    """Draws a simulation in its render mode, and holds the window if there is one."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._opened = False
        self._next_frame = 0.0

    def metadata(self) -> dict[str, Any]:
        """Gymnasium's metadata. It offers "human" only where a window can open."""
        can_open = has_display() and (self._simulation.has_own_window or importlib.util.find_spec("pygame"))
        human = can_open or self._simulation.render_mode == "human"
        return {"render_modes": ["rgb_array", "human"] if human else ["rgb_array"], "render_fps": RENDER_FPS}

    def render(self) -> tuple[np.ndarray | None, ...] | None:
        """Every slot's picture in mode "rgb_array". In mode "human", show the first slot's."""
        if self._simulation.render_mode == "rgb_array":
            return tuple(map(self.render_slot, range(self._simulation.num_envs)))
        self.render_slot(0)
        return None

    def render_slot(self, index: int) -> np.ndarray | None:
        """One slot's picture in mode "rgb_array". In mode "human", show it if it is the first."""
        simulation = self._simulation
        if simulation.render_mode is None:
            return None
        simulation.require_started()
        if simulation.render_mode == "rgb_array":
            return simulation.picture(index)
        if index:
            return None
        if not simulation.has_own_window:
            self._show(simulation.picture(0))
        time.sleep(max(0.0, self._next_frame - time.monotonic()))
        self._next_frame = time.monotonic() + 1 / RENDER_FPS
        return None

    def _show(self, picture: np.ndarray) -> None:
        pygame = load_pygame()
        surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        window = pygame.display.get_surface()
        if window is None or window.get_size() != surface.get_size():
            window = pygame.display.set_mode(surface.get_size())
            pygame.display.set_caption("gym-visualrl")
        self._opened = True
        window.blit(surface, (0, 0))
        pygame.event.pump()
        pygame.display.flip()

    def close(self) -> None:
        if self._opened:
            load_pygame().display.quit()
            self._opened = False
