"""What all figures share. They are made without pyplot, so they need no display and leave no state."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from visualrl_agents.core.files import write_file
from visualrl_agents.studies.statistics import Estimate


def panels(
    columns: int, rows: int = 1, size: tuple[float, float] = (4.6, 3.4), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as a flat array."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), dpi=100, layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **options).ravel()
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def band(
    panel: Any, x: Any, by_seed: Any, summary: Callable[[Sequence[float]], Estimate], **style: Any
) -> None:
    """Plot `(seeds, len(x))` values as a line with its interval."""
    value, low, high = np.array([summary(column) for column in np.transpose(by_seed)]).T
    (line,) = panel.plot(x, value, **style)
    panel.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def save(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_file(path, picture.getvalue())
