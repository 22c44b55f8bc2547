"""Rules decide rewards and endings. The package's own tasks use the same interface as users' do."""

import importlib
import reprlib
from typing import Any

from gym_visualrl.room.rules.base import Rules
from gym_visualrl.room.rules.forage import Forage
from gym_visualrl.room.rules.memory_maze import MemoryMaze
from gym_visualrl.room.rules.rooms import Rooms
from gym_visualrl.room.rules.t_maze import TMaze
from gym_visualrl.room.rules.water_maze import WaterMaze

__all__ = ["NAMED_RULES", "Rooms", "Rules", "find_rules", "name_of"]

NAMED_RULES: dict[str, type[Rules]] = {
    "t-maze": TMaze,
    "forage": Forage,
    "water-maze": WaterMaze,
    "memory-maze": MemoryMaze,
}
"""The package's own rules, by the names that `rules=` knows them by."""


def find_rules(source: Any) -> type[Rules]:
    """The class that `rules=` stands for: a name, "module:Class" or the class itself."""
    found = NAMED_RULES.get(source, source) if isinstance(source, str) else source
    if isinstance(found, str) and ":" in found:
        module, _, name = found.partition(":")
        try:
            found = importlib.import_module(module)
            for part in name.split("."):
                found = getattr(found, part)
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise ValueError(f"cannot import the rules {source!r}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Rules)):
        raise ValueError(
            f'rules must be a subclass of gym_visualrl.room.rules.Rules, its "module:Class", or one of '
            f"{', '.join(map(repr, NAMED_RULES))}, not {reprlib.repr(source)}"
        )
    return found


def name_of(rules: type[Rules]) -> str:
    """What `find_rules` takes to give this class."""
    own = [name for name, known in NAMED_RULES.items() if known is rules]
    return own[0] if own else f"{rules.__module__}:{rules.__qualname__}"
