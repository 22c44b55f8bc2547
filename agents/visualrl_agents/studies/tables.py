"""A table that can go to a terminal or into Markdown."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

__all__ = ["Table", "as_text", "escaped"]


class Table(NamedTuple):
    """Headings, and rows of text."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """As a Markdown table, in which every cell shows as it is."""
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return "".join(f"| {' | '.join(map(escaped, line))} |\n" for line in lines)

    def text(self) -> str:
        """In aligned columns."""
        heading, *rows = ([" ".join(cell.split()) for cell in line] for line in (self.columns, *self.rows))
        widths = [max(map(len, cells)) for cells in zip(heading, *rows, strict=True)]
        lines = [heading, ["-" * width for width in widths], *rows]
        return "".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() + "\n" for line in lines)


def as_text(value: Any) -> str:
    """A setting's value as it is typed on the command line."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def escaped(text: str) -> str:
    """One line that Markdown shows as it is."""
    special = r"[\\|*`$~]|<(?=\S)|&(?=\w+;)|\](?=[(\[])|(?<!\w)_|_(?!\w)"
    return re.sub(special, r"\\\g<0>", " ".join(text.split()))
