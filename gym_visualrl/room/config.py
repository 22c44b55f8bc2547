"""The room's settings."""

import copy
import dataclasses
import math
import os
from typing import Any

from gym_visualrl.core import checks
from gym_visualrl.room.generators import GENERATORS, Generator
from gym_visualrl.room.legend import MAX_REWARD, read_legend
from gym_visualrl.room.levels import MAX_LEVELS
from gym_visualrl.room.maps import NAMED, layout_text
from gym_visualrl.room.photos import MAX_PHOTOS, SHIPPED, choose_photos
from gym_visualrl.room.robot import STRIDE, TURN
from gym_visualrl.room.rules import find_rules, name_of

__all__ = ["MAX_SIDE", "RoomConfig"]

MAX_SIDE = 4096
"""Of a frame, in pixels."""

_FLAGS = ("depth", "check_map", "shuffle_photos", "random_start", "random_goal", "continuous")
_WHOLE_NUMBERS = {
    "width": (1, MAX_SIDE),
    "height": (1, MAX_SIDE),
    "num_threads": (1, 256),
    "start_level": (0, MAX_LEVELS - 1),
}
_OPTIONAL_WHOLE_NUMBERS = ("num_levels", "maze_size", "max_route", "corridor")
_NUMBERS = {
    "field_of_view": (0.3, 2.6),
    "stride": (0.01, 0.4),
    "turn_angle": (0.05, math.pi / 2),
    "action_noise": (0, 1),
    "action_bias": (0, 0.5),
    "heading_drift": (0, 1),
    **{f"{name}_reward": (-MAX_REWARD, MAX_REWARD) for name in ("goal", "bump", "step", "progress")},
}
_CHOICES = {
    "renderer": ("raycast", "pybullet"),
    "style": (None, "plain", "shaded"),
    "generator": (None, *GENERATORS),
    "split": ("train", "test"),
    "noise_model": ("uniform", "gaussian"),
}


@dataclasses.dataclass(eq=False)
class RoomConfig:
    """The keywords of `gym.make`, which docs/room.md describes, and what they lead to.

    The fields stay as they were chosen. What follows from them, or was read from files, is in the
    attributes `full_legend`, `rules_class`, `world_generator`, `shaded`, `levels` and `photo_set`.
    """

    width: int = 96
    height: int = 64
    depth: bool = False
    field_of_view: float = math.pi / 2
    style: str | None = None
    renderer: str = "raycast"
    num_threads: int = 1

    generator: str | None = None
    layout: str | None = None
    """A name or, once constructed, a map's text, so that a copy does not depend on the user's file."""
    legend: dict[str, Any] | None = None
    check_map: bool = True
    maze_size: int | None = None
    max_route: int | None = None
    corridor: int | None = None
    photos: Any = None
    shuffle_photos: bool = False
    random_start: bool = False
    random_goal: bool = False
    split: str = "train"
    num_levels: int | None = None
    start_level: int = 0

    stride: float = STRIDE
    turn_angle: float = TURN
    continuous: bool = False
    action_noise: float = 0.1
    noise_model: str = "uniform"
    action_bias: float = 0.0
    heading_drift: float = 0.0

    rules: Any = None
    goal_reward: float = 1.0
    bump_reward: float = -0.01
    step_reward: float = 0.0
    progress_reward: float = 0.0

    def __post_init__(self) -> None:
        self._check_values()
        if self.layout is not None and not (isinstance(self.layout, str) and self.layout in NAMED):
            self.layout = layout_text(self.layout)
        self.rules_class = None if self.rules is None else find_rules(self.rules)
        self.rules = self.rules_class and name_of(self.rules_class)

        name = self.generator or ("map" if self.maze_size is None else "maze")
        # A layout takes the place of a task's generator, and keeps its characters.
        self.world_generator = generator = self._make_generator(name if self.layout is None else "map")
        own_legend = GENERATORS[name].own_legend
        legend, self.full_legend = read_legend({} if self.legend is None else self.legend, own_legend)
        self.legend = None if self.legend is None else legend
        generator.prepare(self.full_legend, has_rules=self.rules_class is not None)
        if self.split != "train" and not generator.draws_worlds:
            raise ValueError('split applies to worlds that are drawn; with a map, pass photos="heldout"')
        self.levels = self._levels()

        if self.style == "plain" and self.full_legend.needs_shading:
            raise ValueError('style="plain" draws no things or hazards, and this world has them')
        self.shaded = self.style == "shaded" or self.full_legend.needs_shading
        self.photos = _photo_source(self.photos)
        self.photo_set = choose_photos(
            self.photos or ("heldout" if self.split == "test" else "default"),
            generator.photo_faces,
            (self.width, self.height),
            self.full_legend.signs + generator.signs,
            pale=self.full_legend.needs_shading,
        )

    def chosen(self) -> dict[str, Any]:
        """The keywords that give this room again, as plain JSON."""
        return {field.name: copy.deepcopy(getattr(self, field.name)) for field in dataclasses.fields(self)}

    def __eq__(self, other: object) -> bool:
        """Whether two rooms behave and look the same, wherever their maps and photos came from."""
        return isinstance(other, RoomConfig) and self._identity() == other._identity()

    def _identity(self) -> tuple[Any, ...]:
        settings = self.chosen()
        for name in ("num_threads", "style", "generator", "legend", "photos", *_generator_settings()):
            del settings[name]
        return settings, self.shaded, self.world_generator, self.full_legend, self.photo_set

    def _check_values(self) -> None:
        for name in _FLAGS:
            setattr(self, name, checks.flag(name, getattr(self, name)))
        for name, limits in _WHOLE_NUMBERS.items():
            setattr(self, name, checks.whole_number(name, getattr(self, name), *limits))
        for name in _OPTIONAL_WHOLE_NUMBERS:
            if getattr(self, name) is not None:
                setattr(self, name, checks.whole_number(name, getattr(self, name), 0, MAX_LEVELS))
        for name, (low, high) in _NUMBERS.items():
            setattr(self, name, checks.number(name, getattr(self, name), low, high))
        for name, choices in _CHOICES.items():
            checks.one_of(name, getattr(self, name), choices)

    def _make_generator(self, name: str) -> Generator:
        """The generator, with those of the settings that are its own."""
        given = {key: getattr(self, key) for key in _generator_settings()}
        given = {key: value for key, value in given.items() if value != getattr(RoomConfig, key)}
        own = _settings_of(GENERATORS[name])
        if GENERATORS[name].draws_worlds:
            given.pop("shuffle_photos", None)  # They are shuffled in any case.
        for key in given:
            if key not in own:
                raise ValueError(
                    f"{key} does not apply to a world from the {name!r} generator: "
                    f"leave it out, or pass {key}={getattr(RoomConfig, key)}"
                )
        return GENERATORS[name](**given)

    def _levels(self) -> range:
        """The levels that episodes are drawn from. There are none in a map, unless `num_levels` asks."""
        if self.num_levels:
            if not (self.world_generator.is_random or self.rules_class):
                raise ValueError(
                    "num_levels applies to worlds that are drawn, and this one is always the same"
                )
            return range(self.start_level, self.start_level + self.num_levels)
        if self.world_generator.draws_worlds:
            return range(self.start_level, MAX_LEVELS)
        if self.start_level:
            raise ValueError("with a map, start_level needs num_levels")
        return range(0)


def _settings_of(generator: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(generator)]


def _generator_settings() -> list[str]:
    """The settings that some generator takes."""
    return sorted({name for generator in GENERATORS.values() for name in _settings_of(generator)})


def _photo_source(photos: Any) -> str | list[str] | None:
    """`photos=` as plain JSON that means the same from any working directory."""
    if photos is None or (isinstance(photos, str) and photos in SHIPPED):
        return photos
    if isinstance(photos, str | os.PathLike):
        return _absolute(photos)
    if isinstance(photos, list | tuple) and 0 < len(photos) <= MAX_PHOTOS:
        return [_absolute(file) for file in photos]
    raise ValueError(f'photos must be "default", "heldout", a folder or a list of 1 to {MAX_PHOTOS} files')


def _absolute(path: Any) -> str:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"photos must be paths, not {path!r}")
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111
