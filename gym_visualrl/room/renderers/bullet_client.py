"""PyBullet, imported in silence, and connections to it that cannot be mixed up."""

import contextlib
import functools
import os
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gym_visualrl.core.extras import require
from gym_visualrl.core.screen import NO_DISPLAY, has_display

__all__ = ["Client", "pybullet"]


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """Hide what C code prints on standard error."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


with _silenced():
    pybullet = require("pybullet", "bullet")


class Client:
    """PyBullet's functions and constants, bound to one connection: `client.loadURDF(...)`."""

    def __init__(self, window: bool) -> None:
        if window and not has_display():  # PyBullet would end the process.
            raise OSError(NO_DISPLAY)
        try:
            self.id: int = pybullet.connect(pybullet.GUI if window else pybullet.DIRECT)
        except pybullet.error as error:
            if not window:
                raise
            raise OSError(
                "PyBullet can open one window in a process: close the environment that has it, "
                'or give this one render_mode="rgb_array"'
            ) from error
        if self.id < 0:
            raise RuntimeError("PyBullet has no more connections: close other environments first")
        self.disconnect = weakref.finalize(self, _disconnect, self.id)

    def __getattr__(self, name: str) -> Any:
        value = getattr(pybullet, name)
        if not self.disconnect.alive:  # The id may belong to another environment by now.
            raise RuntimeError("this client's environment was closed")
        return functools.partial(value, physicsClientId=self.id) if callable(value) else value


def _disconnect(client_id: int) -> None:
    if pybullet.isConnected(client_id):  # Not so if the user has closed the window.
        pybullet.disconnect(client_id)
