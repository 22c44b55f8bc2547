"""What a reproduction leaves in its folder: report.md, results.csv, and each figure as PNG and PDF."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.studies import figures
from visualrl_agents.studies.outputs import report_folder, require_replaceable
from visualrl_agents.studies.statistics import SEEDS_FOR_INTERVAL
from visualrl_agents.studies.tables import Table

type Run = dict[str, Any]
"""What was measured on one seed."""

_QUICK = (
    "**This is a quick run.** Its few, short runs only show that everything works, so it gives no verdicts. "
    "Leave out `--quick` to reproduce the paper."
)
_SUMMARIES = (
    f"Figures are means over seeds. {SEEDS_FOR_INTERVAL} seeds or more give a 95% bootstrap interval, as "
    "[low, high], and fewer give their range, as (low to high)."
)


def require_room_for_report(out: Path, figure_names: Iterable[str]) -> None:
    """Refuse `out` before any work is done, if the report would replace a file of the user's."""
    pictures = [f"{name}.{suffix}" for name in figure_names for suffix in ("png", "pdf")]
    require_replaceable(out, ["report.md", "results.csv", *pictures])


def write_report(
    out: Path,
    title: str,
    quick: bool,
    parts: Sequence[str | Table],
    drawn: Mapping[str, Figure],
    runs: Sequence[Run],
) -> list[Table]:
    """`parts` are paragraphs and tables, and the tables are returned. The CSV gets each run's scalars."""
    columns = list({name: None for run in runs for name in run if np.isscalar(run[name])})
    rows = [[run.get(name) for name in columns] for run in runs]
    blocks = [
        *([f"# {title}, a quick run", _QUICK] if quick else [f"# {title}, reproduced"]),
        _SUMMARIES,
        *(part if isinstance(part, str) else part.markdown().rstrip() for part in parts),
        *(f"![{name}]({name}.png)\n[As PDF]({name}.pdf)" for name in drawn),
    ]
    with report_folder(out) as draft:
        write_file(draft / "report.md", "\n\n".join(blocks) + "\n")
        write_file(draft / "results.csv", csv_bytes(columns, rows))
        for name, figure in drawn.items():
            figures.save(figure, draft / f"{name}.png")
    return [part for part in parts if isinstance(part, Table)]
