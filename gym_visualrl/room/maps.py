"""Text maps: `#` wall, `.` floor, `S` start, `G` goal and the legend's characters, one cell per photo."""

import dataclasses
import functools
import os
import re
from pathlib import Path
from typing import NoReturn

import numpy as np

from gym_visualrl.core.compiled import Record
from gym_visualrl.room.legend import DOOR, FLOOR, GOAL, HAZARD, ITEM, KEY, WALL, Legend, is_solid, is_thing
from gym_visualrl.room.scene import cell_of
from gym_visualrl.room.squares import free_squares, reached_squares

__all__ = ["MAX_CELLS", "NAMED", "Map", "layout_text", "read_map", "write_map"]

MAX_CELLS = 128
"""The longest side of a map."""
MAX_CHARACTERS = 100_000
MAX_THINGS = 256

NAMED = {
    "paper": """
        #########
        #.......#
        #.S.....#
        #.......#
        #...#...#
        #.......#
        #.......#
        #......G#
        #########
    """,
    "four-rooms": """
        #############
        #.....#.....#
        #.S.........#
        #...........#
        #.....#.....#
        #.....#.....#
        ##..#####..##
        #.....#.....#
        #.....#.....#
        #...........#
        #...........#
        #.....#....G#
        #############
    """,
}

type Cell = tuple[int, int]
"""(column, row), counted from the bottom left."""

_TOO_NARROW = "passages must be two cells wide, as the robot keeps half a cell from every wall"


@dataclasses.dataclass(frozen=True, eq=False)
class Map:
    """A text map as numbers."""

    cells: np.ndarray
    """uint8, `(columns, rows)`, counted from the bottom left: marks, with floor under starts and things."""
    starts: list[Cell]
    things: list[tuple[int, Cell]]
    """Each thing's mark and cell, goals first."""
    junctions: np.ndarray
    """int, `(n, 2)`: the points where four floor cells meet, as the cell to their upper right.

    No-entry zones are half a cell wide, so the robot lives in the cell-sized squares round these points.
    Only those count that it can reach from a start with no key.
    """


def layout_text(source: str | os.PathLike[str]) -> str:
    """The map that `layout=` stands for: a name, the text itself, or a file."""
    if not isinstance(source, str | os.PathLike):
        raise ValueError(f"layout must be a text map or a file's path, not a {type(source).__name__}")
    if isinstance(source, str) and (source in NAMED or re.search(r"[\r\n]|^[#\s]*$", source)):
        return NAMED.get(source, source)
    try:
        with Path(source).expanduser().open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        names = ", ".join(map(repr, NAMED))
        raise ValueError(f"layout {source} is not {names} or a readable file: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"layout {source} is not UTF-8 text: save it as UTF-8") from None


@functools.lru_cache(maxsize=16)
def read_map(text: str, legend: Legend, check: bool, fixed_ends: bool) -> Map:
    """Raise `ValueError`, with line and column, for a map that is ragged, open or (if `check`) unsolvable.

    `fixed_ends` is False if the start or the goal will be drawn, and not be where the map has it.
    """
    source = _Source(text, legend.characters)
    characters = np.array([list(row) for row in reversed(source.rows)]).T
    cells = np.zeros(characters.shape, np.uint8)
    for mark, character in enumerate(legend.characters):
        cells[characters == character] = mark
    kinds = legend.kinds[cells]
    border = np.ones(cells.shape, bool)
    border[1:-1, 1:-1] = False
    for gap in _in_reading_order(border & (kinds != WALL))[:1]:
        source.refuse(gap, "the map is open here; its border must be all walls")

    starts = _in_reading_order(characters == "S")
    if not starts:
        raise ValueError("layout has no start: mark a cell 'S'")
    places = _in_reading_order(kinds == GOAL) + _in_reading_order(is_thing(kinds) & (kinds != GOAL))
    things = [(int(cells[cell]), cell) for cell in places]
    if len(things) > MAX_THINGS:
        source.refuse(things[MAX_THINGS][1], f"a map may have {MAX_THINGS} goals, items, keys and landmarks")

    free = free_squares(is_solid(kinds), kinds == HAZARD)
    reached = np.zeros(free.shape, bool)
    for start in starts:
        if not _under(free, start).any():
            source.refuse(start, f"the robot has no room to move; {_TOO_NARROW}")
        if not _under(reached, start).any():
            reached |= reached_squares(free, start)
            if check:
                _check_solvable(source, cells, legend, things, start)
        around = kinds[start[0] - 1 : start[0] + 2, start[1] - 1 : start[1] + 2]
        if check and fixed_ends and GOAL in around:
            source.refuse(start, "the start is inside the goal, which reaches into the cells round its own")
    whole = reached[1:-1:2, 1:-1:2] & reached[2::2, 1:-1:2] & reached[1:-1:2, 2::2] & reached[2::2, 2::2]
    return Map(np.where(is_thing(kinds), FLOOR, cells), starts, things, np.argwhere(whole) + 1)


def write_map(cells: np.ndarray, things: np.ndarray, slot: Record, legend: Legend) -> str:
    """A room as a text map. Things and the start go to the cells that they are in.

    Where the rules have chosen among several goals, the one that pays is written as `G`.
    """
    characters = np.array(list(legend.characters))[cells]
    standing = things[things["present"]]
    goals = {mark for mark in standing["mark"].tolist() if legend.entries[mark].kind == GOAL}
    paying = {mark for mark in goals if int(slot["aim"]) >> mark & 1}
    for x, y, mark in standing[["x", "y", "mark"]].tolist():
        characters[_cell_at(x, y)] = "G" if mark in paying and paying != goals else legend.characters[mark]
    characters[_cell_at(*slot["start"])] = "S"
    return "".join("".join(row) + "\n" for row in characters.T[::-1])


def _cell_at(x: float, y: float) -> Cell:
    return cell_of(x + 1e-6), cell_of(y + 1e-6)  # On a line, the choice must not be left to rounding.


def _check_solvable(
    source: _Source, cells: np.ndarray, legend: Legend, things: list[tuple[int, Cell]], start: Cell
) -> None:
    """Collect keys until no more doors open. By then, all that is worth having must be within reach."""
    kinds = legend.kinds[cells]
    solid, opened = is_solid(kinds), True
    while opened:
        reached = reached_squares(free_squares(solid, kinds == HAZARD), start)
        for mark, cell in things:
            if legend.entries[mark].kind == GOAL and _leaks_across_a_corner(solid, reached, cell):
                source.refuse(cell, "the goal would be reached across a corner, without entering its room")
        keys = [mark for mark, cell in things if kinds[cell] == KEY and _under(reached, cell).any()]
        doors = np.isin(cells, [door for key in keys for door in legend.doors_of(legend.entries[key])])
        solid, opened = solid & ~doors, bool((solid & doors).any())

    hint = "a door that stays shut may be in the way, and " if (solid & (kinds == DOOR)).any() else ""
    hint += _TOO_NARROW
    for mark, cell in sorted(things, key=lambda thing: kinds[thing[1]] != KEY):
        entry = legend.entries[mark]
        if entry.kind == GOAL and not _under(reached, cell, reach=1).any():
            source.refuse(cell, f"the goal cannot be reached from the start; {hint}")
        if entry.kind == KEY and not _under(reached, cell).any():
            source.refuse(cell, f"the key cannot be reached from the start; {hint}")
        if entry.kind == ITEM and (entry.reward or 0) > 0 and not _under(reached, cell).any():
            source.refuse(cell, f"the item cannot be reached from the start; {hint}")


def _leaks_across_a_corner(solid: np.ndarray, reached: np.ndarray, goal: Cell) -> bool:
    column, row = goal
    return any(
        solid[column + right, row]
        and solid[column, row + up]
        and _under(reached, (column + right, row + up)).any()
        for right in (-1, 1)
        for up in (-1, 1)
    )


def _under(squares: np.ndarray, cell: Cell, reach: int = 0) -> np.ndarray:
    """The squares of a cell, and of `reach` rings of cells round it."""
    column, row = cell
    return squares[2 * (column - reach) : 2 * (column + reach + 1), 2 * (row - reach) : 2 * (row + reach + 1)]


def _in_reading_order(mask: np.ndarray) -> list[Cell]:
    return sorted(((x, y) for x, y in np.argwhere(mask).tolist()), key=lambda cell: -cell[1])


class _Source:
    """A map's rows, and where each stands in the user's text."""

    def __init__(self, text: str, characters: str) -> None:
        too_large = f"layout is too large: the limit is {MAX_CELLS} × {MAX_CELLS} cells"
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"{too_large} and {MAX_CHARACTERS:,} characters")
        lines = enumerate(text.removeprefix("\ufeff").splitlines(), start=1)
        self._lines = [(number, line) for number, line in lines if line.strip()]
        capitals = {ord(letter): letter.upper() for letter in "sg" if letter not in characters}
        self.rows = [line.strip().translate(capitals) for _, line in self._lines]
        if not self.rows:
            raise ValueError("layout is empty")
        if max(len(self.rows), *map(len, self.rows)) > MAX_CELLS:
            raise ValueError(too_large)
        width = len(self.rows[0])
        for row, cells in zip(reversed(range(len(self.rows))), self.rows, strict=True):
            if stray := re.search(f"[^S{re.escape(characters)}]", cells):
                self.refuse((stray.start(), row), f"{stray[0]!r} is not '#', '.', 'S', 'G' or in the legend")
            if len(cells) != width:
                problem = f"the map is ragged; this row has {len(cells)} cells and the first has {width}"
                self.refuse((min(len(cells), width), row), problem)

    def refuse(self, cell: Cell, problem: str) -> NoReturn:
        number, line = self._lines[-1 - cell[1]]
        indent = len(line) - len(line.lstrip())
        raise ValueError(f"layout, line {number}, column {indent + cell[0] + 1}: {problem}")
