"""What the characters of a map stand for. Kernels know an entry by its number, which is called its mark."""

import dataclasses
import os
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ImageColor

from gym_visualrl.core import checks
from gym_visualrl.core.compiled import subroutine
from gym_visualrl.room import world
from gym_visualrl.room.photos import checksum_of
from gym_visualrl.room.signs import PATTERNS, Colour, Sign

__all__ = ["KINDS", "MARK", "MAX_REWARD", "Entry", "Legend", "read_legend"]

KINDS = ("floor", "wall", "goal", "door", "hazard", "item", "key", "landmark")
FLOOR, WALL, GOAL, DOOR, HAZARD, ITEM, KEY, LANDMARK = range(len(KINDS))
"""The kinds. `.`, `#` and `G` are the first entries of any legend, so the first three are also marks."""
FIRST_OWN_MARK = 3

MAX_MARKS = 63
"""A set of marks is the bits of one int64."""
MAX_KEY_COLOURS = 6
"""The oracle plans for each set of open doors."""
MAX_REWARD = 1e6

MARK = np.dtype(
    [
        ("reward", np.float64),
        ("opens", np.int64),  # for a key, the marks of its doors, as bits
        ("kind", np.uint8),
        ("picture", np.uint8),  # for a wall or a door, what its faces show
        ("shape", np.uint8),
        ("colour", np.uint8, (3,)),
    ],
    align=True,
)

_FIELDS = {
    "wall": ("photo", "colour", "pattern", "checksum"),
    "item": ("colour", "reward"),
    "key": ("colour", "reward"),
    "door": ("colour",),
    "hazard": ("colour", "reward"),
    "landmark": ("colour",),
    "goal": ("colour", "reward"),
}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "item": {"reward": 1},
    "hazard": {"reward": -1, "colour": (255, 90, 0)},
}
_SHAPES = {GOAL: world.CONE, ITEM: world.BALL, KEY: world.KEY_SHAPE, LANDMARK: world.PILLAR}


@subroutine
def is_solid(kind: Any) -> Any:
    """Whether a kind, or each of an array of them, stops the robot."""
    return (kind == WALL) | (kind == DOOR)


@subroutine
def is_thing(kind: Any) -> Any:
    """Whether a kind, or each of an array of them, stands at a point instead of filling a cell."""
    return (kind == GOAL) | (kind >= ITEM)


@dataclasses.dataclass(frozen=True)
class Entry:
    """What one character stands for."""

    kind: int
    colour: Colour | None = None
    reward: float | None = None
    sign: Sign | None = None


@dataclasses.dataclass(frozen=True)
class Legend:
    """The characters that a room knows, and their entries, in the order of their marks."""

    characters: str = ".#G"
    entries: tuple[Entry, ...] = (Entry(FLOOR), Entry(WALL), Entry(GOAL))

    @property
    def kinds(self) -> np.ndarray:
        """Each mark's kind."""
        return np.array([entry.kind for entry in self.entries])

    @property
    def signs(self) -> tuple[Sign, ...]:
        """The pictures that the legend adds to the photos."""
        return tuple(entry.sign for entry in self.entries if entry.sign)

    @property
    def needs_shading(self) -> bool:
        """Whether it has things or hazards, which the plain style does not draw."""
        return any(entry.colour and not is_solid(entry.kind) for entry in self.entries)

    def doors_of(self, key: Entry) -> list[int]:
        """The marks of the doors that a key opens."""
        return [k for k, door in enumerate(self.entries) if door.kind == DOOR and door.colour == key.colour]

    def table(self, photo_count: int, goal_reward: float) -> np.ndarray:
        """The entries as an array of `MARK`, for pictures in which the signs follow `photo_count` photos."""
        marks = np.zeros(len(self.entries), MARK)
        for mark, entry in zip(marks, self.entries, strict=True):
            mark["kind"], mark["colour"] = entry.kind, entry.colour or 0
            mark["reward"] = goal_reward if entry.kind == GOAL and entry.reward is None else entry.reward or 0
            mark["shape"] = _SHAPES.get(entry.kind, world.NO_SHAPE) if entry.colour else world.NO_SHAPE
            mark["picture"] = photo_count + self.signs.index(entry.sign) if entry.sign else 0
            mark["opens"] = sum(1 << door for door in self.doors_of(entry)) if entry.kind == KEY else 0
        return marks


def read_legend(given: Any, own: Mapping[str, Any]) -> tuple[dict[str, Any], Legend]:
    """Check a user's legend, and return it as plain JSON and as a `Legend`.

    `own` is the generator's legend. The user may restyle its entries, but not change their kinds.
    """
    if not isinstance(given, Mapping):
        raise ValueError(f"legend must be a dict from characters to dicts, not {reprlib.repr(given)}")
    entries, plain = dict(zip(Legend.characters, Legend.entries, strict=True)), {}
    if len({*entries, *own, *given}) > MAX_MARKS:
        raise ValueError(f"legend is too large: the limit is {MAX_MARKS - FIRST_OWN_MARK} characters")
    for character, fields in {**own, **given}.items():
        try:
            _check_character(character)
            plain[character], entry = _read_entry(fields)
            fixed = "goal" if character == "G" else own.get(character, {}).get("kind")
            if fixed not in (None, KINDS[entry.kind]):
                raise ValueError(f"this character is always of the kind {fixed!r} here")
        except ValueError as error:
            raise ValueError(f"legend, {character!r}: {error}") from None
        entries[character] = entry
    if len({entry.colour for entry in entries.values() if entry.kind == DOOR}) > MAX_KEY_COLOURS:
        raise ValueError(f"legend has doors of more than {MAX_KEY_COLOURS} colours")
    legend = Legend("".join(entries), tuple(entries.values()))
    return {character: plain[character] for character in given}, legend


def _check_character(character: Any) -> None:
    if not (isinstance(character, str) and len(character) == 1 and "!" <= character <= "~"):
        raise ValueError("a map character is one ASCII letter, digit or symbol")
    if character in "#.S":
        raise ValueError("'#', '.' and 'S' keep their meaning")


def _read_entry(given: Any) -> tuple[dict[str, Any], Entry]:
    if not isinstance(given, Mapping):
        raise ValueError(f'an entry is a dict such as {{"kind": "item", "colour": "red"}}, not {given!r}')
    plain, kind = dict(given), given.get("kind")
    checks.one_of("kind", kind, _FIELDS)
    for name in given:
        if name != "kind" and name not in _FIELDS[str(kind)]:
            raise ValueError(f"the kind {kind!r} takes {', '.join(_FIELDS[str(kind)])}, not {name!r}")
    if "reward" in given:
        plain["reward"] = checks.number("reward", given["reward"], -MAX_REWARD, MAX_REWARD)
    if "colour" in given and not isinstance(given["colour"], str):
        plain["colour"] = list(_read_colour(given["colour"]))

    fields = _DEFAULTS.get(str(kind), {}) | plain
    colour = _read_colour(fields["colour"]) if "colour" in fields else None
    sign = None
    if "photo" in given:
        if colour or "pattern" in given:
            raise ValueError("a wall shows a photo or a colour, not both")
        sign = _read_photo(given["photo"], given.get("checksum"))
        plain |= {"photo": str(sign.photo), "checksum": sign.checksum}
    elif colour is None and kind != "goal":
        raise ValueError(f"the kind {kind!r} needs a colour{' or a photo' if kind == 'wall' else ''}")
    elif colour and kind in ("wall", "door"):
        checks.one_of("pattern", given.get("pattern", "plain"), PATTERNS)
        sign = Sign("door" if kind == "door" else given.get("pattern", "plain"), colour)
    return plain, Entry(KINDS.index(str(kind)), colour, fields.get("reward"), sign)


def _read_colour(value: Any) -> Colour:
    try:
        channels = ImageColor.getcolor(value, "RGB") if isinstance(value, str) else value
        red, green, blue = (checks.whole_number("", channel, 0, 255) for channel in channels)  # type: ignore[union-attr]
    except TypeError, ValueError:
        raise ValueError(
            f"colour must be one of Pillow's names or three whole numbers from 0 to 255, not {value!r}"
        ) from None
    return red, green, blue


def _read_photo(path: Any, expected: Any) -> Sign:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"photo must be a file's path, not {reprlib.repr(path)}")
    file = Path(path).expanduser().absolute()
    checksum = checksum_of(file)
    if expected not in (None, checksum):
        raise ValueError(f'the photo {file} has changed since; leave out "checksum" to hang it as it is now')
    return Sign(checksum=checksum, photo=file)
