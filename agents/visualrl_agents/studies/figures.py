"""What all figures share. They are made without pyplot, so they need no display and leave no state."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from visualrl_agents.core.files import write_files
from visualrl_agents.studies.statistics import Estimate

__all__ = ["band", "legend_below", "panels", "save"]


def panels(
    columns: int, rows: int = 1, size: tuple[float, float] = (4.6, 3.4), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as a flat array. `size` is of one panel, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), dpi=150, layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def band(
    panel: Any, x: Any, by_seed: Any, summary: Callable[[Sequence[float]], Estimate], **style: Any
) -> None:
    """Plot `(seeds, len(x))` values as a line with its interval."""
    estimates = [summary(column) for column in np.transpose(by_seed)]
    (line,) = panel.plot(x, [estimate.value for estimate in estimates], **style)
    low, high = [estimate.low for estimate in estimates], [estimate.high for estimate in estimates]
    panel.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def legend_below(figure: Figure, columns: int) -> None:
    """One legend for all panels, where it covers no data. A label that recurs is listed once."""
    handles: dict[str, Any] = {}
    for panel in figure.axes:
        handles |= {label: handle for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    figure.legend(handles.values(), list(handles), loc="outside lower center", ncols=columns, frameon=False)


def save(figure: Figure, path: Path) -> None:
    """Write the PNG `path`, and a PDF beside it. The same figure always gives the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # Publishers refuse the default, Type 3 fonts.
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    write_files(path.parent, {path.name: png.getvalue(), f"{path.stem}.pdf": pdf.getvalue()})
