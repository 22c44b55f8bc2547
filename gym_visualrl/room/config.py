"""The room's settings."""

import dataclasses
import os

from gym_visualrl.core import checks
from gym_visualrl.room.layout import MAX_CELLS, layout_text, parse_layout

MAX_SIDE = 4096
"""Of a frame, in pixels."""


@dataclasses.dataclass
class RoomConfig:
    """The keywords of `gym.make`. docs/room.md describes each."""

    width: int = 96
    height: int = 64
    depth: bool = False
    renderer: str = "raycast"
    num_threads: int = dataclasses.field(default=1, compare=False)

    layout: str | None = None
    """After construction: the map's text, so that a copy does not depend on the user's file."""
    maze_size: int | None = None
    split: str = "train"
    photos: str | None = None
    shuffle_photos: bool = False
    random_start: bool = False
    random_goal: bool = False

    action_noise: float = 0.1
    noise_model: str = "uniform"
    action_bias: float = 0.0
    heading_drift: float = 0.0

    def __post_init__(self) -> None:
        for name, limit in (("width", MAX_SIDE), ("height", MAX_SIDE), ("num_threads", 256)):
            setattr(self, name, checks.whole_number(name, getattr(self, name), 1, limit))
        for name in ("depth", "shuffle_photos", "random_start", "random_goal"):
            setattr(self, name, checks.flag(name, getattr(self, name)))
        for name, most in (("action_noise", 1), ("action_bias", 0.5), ("heading_drift", 1)):
            setattr(self, name, checks.number(name, getattr(self, name), 0, most))
        checks.one_of("renderer", self.renderer, ("raycast", "pybullet"))
        checks.one_of("noise_model", self.noise_model, ("uniform", "gaussian"))
        checks.one_of("split", self.split, ("train", "test"))

        if self.maze_size is None:
            if self.split != "train":
                raise ValueError('split applies to mazes; for other photos in a room, pass photos="heldout"')
            self.layout = layout_text("paper" if self.layout is None else self.layout)
            parse_layout(self.layout)
        else:
            self.maze_size = checks.whole_number("maze_size", self.maze_size, 3, (MAX_CELLS - 1) // 3)
            if self.layout is not None or self.random_goal or self.random_start:
                raise ValueError("a maze draws its own layout, start and goal: leave those settings out")

        if self.photos is None:
            self.photos = "heldout" if self.split == "test" else "default"
        if not isinstance(self.photos, str | os.PathLike):
            raise ValueError(f'photos must be "default", "heldout" or a folder, not {self.photos!r}')
        if self.photos not in ("default", "heldout"):
            self.photos = os.path.abspath(os.path.expanduser(self.photos))  # noqa: PTH100, PTH111

    def chosen(self) -> dict:
        """The settings as plain JSON."""
        shipped = "heldout" if self.split == "test" else "default"
        return vars(self) | {"photos": None if self.photos == shipped else self.photos}
