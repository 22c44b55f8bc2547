"""Text maps: `#` wall, `.` floor, `S` start, `G` goal, one cell per photo."""

import dataclasses
import functools
import os
import re
from pathlib import Path
from typing import NoReturn

import numpy as np

MAX_CELLS = 128
"""The longest side of a map."""
MAX_CHARACTERS = 100_000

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

Cell = tuple[int, int]
"""(column, row), counted from the bottom left."""


@dataclasses.dataclass(frozen=True)
class Layout:
    walls: np.ndarray
    """bool, `(columns, rows)`, counted from the bottom left."""
    start: Cell
    goal: Cell
    junctions: np.ndarray
    """int, `(n, 2)`: the reachable points where four floor cells meet, as the cell to their upper right.

    No-entry zones are half a cell wide, so the robot lives in the cell-sized squares round these points.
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
def parse_layout(text: str) -> Layout:
    """Raise `ValueError`, with line and column, for a map that is ragged, open or unsolvable."""
    source = _Source(text)
    cells = np.array([list(row) for row in reversed(source.rows)]).T
    border = np.ones(cells.shape, bool)
    border[1:-1, 1:-1] = False
    for gap in np.argwhere(border & (cells != "#"))[:1]:
        source.refuse(tuple(gap), "the map is open here; its border must be all '#'")
    start, goal = (source.only(cells, mark, name) for mark, name in (("S", "start"), ("G", "goal")))

    walls = cells == "#"
    junctions = _reachable_junctions(walls, start)
    hint = "passages must be two cells wide, as the robot keeps half a cell from every wall"
    if not len(junctions):
        source.refuse(start, f"the robot has no room to move; {hint}")
    if not (np.abs(junctions - 0.5 - goal).max(axis=1) <= 1.5).any():
        source.refuse(goal, f"the goal cannot be reached from the start; {hint}")
    return Layout(walls, start, goal, junctions)


class _Source:
    """A map's rows, and where each stands in the user's text."""

    def __init__(self, text: str) -> None:
        too_large = f"layout is too large: the limit is {MAX_CELLS} × {MAX_CELLS} cells"
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"{too_large} and {MAX_CHARACTERS:,} characters")
        lines = enumerate(text.removeprefix("\ufeff").splitlines(), start=1)
        self._lines = [(number, line) for number, line in lines if line.strip()]
        self.rows = [re.sub("[sg]", lambda mark: mark[0].upper(), line.strip()) for _, line in self._lines]
        if not self.rows:
            raise ValueError("layout is empty")
        if max(len(self.rows), *map(len, self.rows)) > MAX_CELLS:
            raise ValueError(too_large)
        width = len(self.rows[0])
        for row, cells in zip(reversed(range(len(self.rows))), self.rows, strict=True):
            if stray := re.search("[^#.SG]", cells):
                self.refuse((stray.start(), row), f"{stray[0]!r} is not one of '#', '.', 'S' and 'G'")
            if len(cells) != width:
                problem = f"the map is ragged; this row has {len(cells)} cells and the first has {width}"
                self.refuse((min(len(cells), width), row), problem)

    def only(self, cells: np.ndarray, mark: str, name: str) -> Cell:
        found = sorted(((x, y) for x, y in np.argwhere(cells == mark).tolist()), key=lambda cell: -cell[1])
        if not found:
            raise ValueError(f"layout has no {name}: mark one cell {mark!r}")
        if len(found) > 1:
            self.refuse(found[1], f"a second {name}; a map has one {mark!r}")
        return found[0]

    def refuse(self, cell: Cell, problem: str) -> NoReturn:
        number, line = self._lines[-1 - cell[1]]
        indent = len(line) - len(line.lstrip())
        raise ValueError(f"layout, line {number}, column {indent + cell[0] + 1}: {problem}")


def _reachable_junctions(walls: np.ndarray, start: Cell) -> np.ndarray:
    blocked = walls[1:, 1:] | walls[:-1, 1:] | walls[1:, :-1] | walls[:-1, :-1]
    free = set(map(tuple, (np.argwhere(~blocked) + 1).tolist()))
    reached = set()
    frontier = [(start[0] + right, start[1] + up) for right in (0, 1) for up in (0, 1)]
    while frontier:
        x, y = junction = frontier.pop()
        if junction in free and junction not in reached:
            reached.add(junction)
            frontier += [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
    return np.array(sorted(reached), np.int64).reshape(-1, 2)
