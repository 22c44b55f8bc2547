"""A table that can go to a terminal or into Markdown."""

from collections.abc import Sequence
from typing import NamedTuple


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)

    def text(self) -> str:
        widths = [max(map(len, cells)) for cells in zip(self.columns, *self.rows, strict=True)]
        lines = [self.columns, ["-" * width for width in widths], *self.rows]
        return "".join("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)
