"""The reproduction's figures."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from visualrl_agents.experiments.ueno.analysis import OFFSETS
from visualrl_agents.reproductions.report import Run
from visualrl_agents.reproductions.ueno.runs import BOTH, PAPERS_STEPS, VERSIONS, Runs, Variant
from visualrl_agents.studies import figures
from visualrl_agents.studies.statistics import mean

NAMES = ("learning", "distances", "chain")
_COLOURS = {version: f"C{number}" for number, version in enumerate(VERSIONS)}
_LABELS = {"new": "new, with fine control"}


def draw_all(runs: Runs) -> dict[str, Figure]:
    """The figures by name."""
    kinds = [features for features in ("surf", "orb") if Variant("new", features) in runs]
    drawn = _learning(runs, kinds), _distances(runs[Variant("new")]), _chains(runs, kinds[0])
    return dict(zip(NAMES, drawn, strict=True))


def _style(version: str) -> dict[str, Any]:
    return {"color": _COLOURS[version], "label": _LABELS.get(version, version)}


def _learning(runs: Runs, kinds: list[str]) -> Figure:
    """The paper's Fig. 2, for each kind of feature."""
    figure, axes = figures.panels(len(kinds), size=(8.4 / len(kinds), 3.5), sharey=True)
    for panel, features in zip(axes, kinds, strict=True):
        for version in VERSIONS:
            if own := runs.get(Variant(version, features)):
                tens = np.array([np.reshape(run["curve"], (-1, 10)).mean(axis=1) for run in own])
                figures.band(panel, 10 * np.arange(1, tens.shape[1] + 1), tens, mean, **_style(version))
        for version, steps in PAPERS_STEPS.items():
            panel.axhline(steps, color=_COLOURS[version], linestyle=":", label=f"{version}, in the paper")
        panel.set(xlabel="episode", yscale="log")
        panel.set_title(features.upper(), fontsize=10)
        panel.minorticks_off()
    ticks = [15, 25, 50, 100, 200, 400]
    axes[0].set_yticks(ticks, map(str, ticks))
    axes[0].set(ylabel="steps, mean of 10 episodes")
    figures.legend_below(figure, 3)
    return figure


def _distances(runs: list[Run]) -> Figure:
    figure, axes = figures.panels(2, size=(4.2, 3.0), sharey=True)
    for panel, move, action in zip(axes, ("turn", "forward"), ("a turn", "a stride"), strict=True):
        for distance, name in (("intersection", "the new distance"), ("euclidean", "Euclidean distance")):
            curves = [run["offsets"][f"{distance} {move}"] for run in runs]
            figures.band(panel, 100 * OFFSETS, curves, mean, label=name)
        panel.set(xlabel=f"offset between two views, % of {action}", xscale="log", ylim=(0, 1.05))
        panel.xaxis.set_major_formatter("{x:g}")
    axes[0].set(ylabel="distance ÷ that of\nunrelated views")
    figures.legend_below(figure, 2)
    return figure


def _chains(runs: Runs, features: str) -> Figure:
    """The first seed's states. Both panels give the same value the same length."""
    figure, axes = figures.panels(2, size=(4.2, 4.5))
    shown = [runs[Variant(version, features)][0] for version in BOTH]
    highest = max((state[-1] for run in shown for state in run["chain"]), default=1)
    for panel, version, run in zip(axes, BOTH, shown, strict=True):
        _chain(panel, run, highest)
        name = _LABELS.get(version, version)
        panel.set_title(f"{features.upper()}, {name}: {len(run['chain'])} states", fontsize=10)
    figures.legend_below(figure, 5)
    return figure


def _chain(panel: Any, run: Run, highest: float) -> None:
    panel.add_patch(Rectangle((1.05, 0), 0.35, 0.35, color="#f3e9b5", label="goal"))
    panel.add_patch(Rectangle((0.6, 0.6), 0.2, 0.2, color="0.2"))
    panel.plot(*np.transpose(run["last_episode"])[:2], color="black", linewidth=0.8, label="last episode")
    x, y, heading, action, value = np.reshape(run["chain"], (-1, 5)).T
    length = 0.02 + 0.08 * np.sqrt(value / highest)
    arrows = np.array([x, y, length * np.cos(heading), length * np.sin(heading)])
    for kind, label in enumerate(("forward", "turn left", "turn right")):
        style = {"color": f"C{kind}", "scale": 1, "scale_units": "xy", "width": 0.006}
        panel.quiver(*arrows[:, action == kind], label=label, **style)
    ticks = np.linspace(0, 1.4, 8)
    panel.set(xlim=(0, 1.4), ylim=(0, 1.4), xticks=ticks, yticks=ticks, aspect="equal")
    panel.set(xlabel="x, metres", ylabel="y, metres")
    panel.spines[:].set_visible(True)
