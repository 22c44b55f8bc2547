"""The reproduction's figures. Each shows the first seed that learned its task."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from visualrl_agents.experiments.evaluation import LATTICE
from visualrl_agents.experiments.shibata import probe, smoothing
from visualrl_agents.experiments.shibata.surfaces import X, Y
from visualrl_agents.reproductions.report import Run
from visualrl_agents.reproductions.shibata.runs import LEARNED, NETWORKS
from visualrl_agents.studies import figures

NAMES = ("surfaces", "probe", "code", "asymmetric", "smoothing")
_OUTPUT_LEVELS = np.linspace(-0.5, 0.5, 21)
_OUTPUT_TICKS = [-0.4, -0.2, 0, 0.2, 0.4]


def draw_all(runs: dict[str, list[Run]]) -> dict[str, Figure]:
    """The figures by name, from each network's runs."""
    shown = {
        name: next((run for run in runs[name] if run["caught"] >= LEARNED), runs[name][0])
        for name in NETWORKS
    }
    drawn = (
        _surfaces(shown["symmetric"], shown["td"]),
        _probe(shown["symmetric"]),
        _code(shown["two-units"]),
        _asymmetric(shown["asymmetric"], shown["two-units-asymmetric"]),
        _smoothing(runs["smoothing"]),
    )
    return dict(zip(NAMES, drawn, strict=True))


def _map(panel: Any, values: Any, title: str, label: str, ticks: Any = None, **style: Any) -> None:
    """A quantity over the target's place, with the robot's axle in black."""
    filled = panel.contourf(X, Y, values, **style)
    filled.set_edgecolor("face")  # PDF viewers would show hairlines between the bands.
    _colour_bar(panel, filled, label, ticks)
    panel.plot([-1, 1], [0, 0], color="black", linewidth=4)
    panel.set(xlim=(-5.2, 5.2), ylim=(-0.3, 7.2), aspect="equal", xlabel="target's x", ylabel="target's y")
    panel.set(xticks=range(-4, 5, 2), yticks=range(0, 7, 2))
    panel.set_title(title, fontsize=10)


def _colour_bar(panel: Any, colours: Any, label: str, ticks: Any) -> None:
    beside = panel.inset_axes((1.04, 0, 0.045, 1))
    panel.figure.colorbar(colours, cax=beside, label=label, ticks=ticks, format="{x:g}").minorticks_off()


def _surface(panel: Any, stage: Run, learner: str) -> None:
    title = f"{learner}, {stage['trials']:,} trials"
    _map(panel, stage["surface"], title, "evaluation Φ", _OUTPUT_TICKS, levels=_OUTPUT_LEVELS)
    for locus in stage["loci"]:
        panel.plot(*np.transpose(locus), "o-", color="white", linewidth=1.2, markevery=[0], markersize=4)


def _truth(panel: Any, run: Run) -> None:
    _map(panel, run["truth"], "The best possible driver", "steps to a catch", levels=16, cmap="cividis_r")


def _lattice_code(panel: Any, stage: Run) -> None:
    mesh = np.reshape(stage["code"], (7, 11, 2))
    for line in (*mesh, *mesh.swapaxes(0, 1)):
        panel.plot(*line.T, color="0.75", linewidth=0.7, zorder=0)
    sizes = 45 - 5.5 * LATTICE[:, 1]
    dots = panel.scatter(*mesh.reshape(-1, 2).T, sizes, LATTICE[:, 0], cmap="coolwarm", clip_on=False)
    _colour_bar(panel, dots, "target's x (nearer is larger)", range(-4, 5, 2))
    panel.set(xlim=(-0.5, 0.5), ylim=(-0.5, 0.5), aspect="equal", xlabel="unit 1", ylabel="unit 2")
    panel.set(xticks=[-0.4, 0, 0.4], yticks=[-0.4, 0, 0.4])
    panel.set_title(f"Two units' code, {stage['trials']:,} trials", fontsize=10)


def _magnification(panel: Any, run: Run) -> None:
    relative = np.clip(run["magnification"] / max(np.mean(run["magnification"]), 1e-300), 0.0101, 99)
    levels = np.geomspace(0.01, 100, 9)
    style = {"levels": levels, "norm": LogNorm(), "cmap": "magma"}
    _map(panel, relative, "What that code magnifies", "magnification ÷ its mean", levels[::2], **style)


def _surfaces(run: Run, td: Run) -> Figure:
    figure, axes = figures.panels(2, 2, (4.2, 2.7))
    _surface(axes[0], run["stages"][1], "Temporal smoothing")
    _surface(axes[1], run["stages"][-1], "Temporal smoothing")
    _truth(axes[2], run)
    _surface(axes[3], td["stages"][-1], "TD")
    return figure


def _probe(run: Run) -> Figure:
    figure, axes = figures.panels(2, 1, (4.2, 3.0))
    style = {"levels": _OUTPUT_LEVELS[::2], "cmap": "coolwarm"}
    titles = ("After learning to drive", "Without learning to drive")
    for panel, outputs, title in zip(axes, run["probes"], titles, strict=True):
        _map(panel, outputs, title, "the probe's output", _OUTPUT_TICKS, **style)
        for side, colour in ((-1, "black"), (1, "white")):
            examples = probe.EXAMPLES[np.sign(probe.EXAMPLES[:, 0]) == side]
            label = f"example, trained to {side * probe.SIGNAL:+}".replace("-", "−")
            panel.scatter(*examples.T, color=colour, edgecolors="black", label=label)
    figures.legend_below(figure, 2)
    return figure


def _code(run: Run) -> Figure:
    figure, axes = figures.panels(2, 2, (4.2, 2.9))
    for panel, stage in zip(axes, (0, 1, -1), strict=False):
        _lattice_code(panel, run["stages"][stage])
    _magnification(axes[3], run)
    return figure


def _asymmetric(run: Run, two_units: Run) -> Figure:
    figure, axes = figures.panels(2, 2, (4.2, 2.8))
    _surface(axes[0], run["stages"][-1], "Temporal smoothing")
    _truth(axes[1], run)
    _lattice_code(axes[2], two_units["stages"][-1])
    _magnification(axes[3], two_units)
    return figure


def _smoothing(runs: list[Run]) -> Figure:
    """The median and the worst seed, and how all seeds are spread."""
    figure, (*seeds, spread) = figures.panels(3, 1, (2.8, 3.0))
    by_error, order = sorted(runs, key=lambda run: run["position_error"]), np.argsort(smoothing.POSITIONS)
    shown = {"The median seed": by_error[len(runs) // 2], "The worst seed": by_error[-1]}
    labels = ("with smoothing", "without")
    for panel, (title, run) in zip(seeds, shown.items(), strict=True):
        for outputs, label in zip(run["outputs"], labels, strict=True):
            panel.plot(smoothing.POSITIONS[order], np.array(outputs)[order], label=label)
        panel.set(xlabel="the object's position", ylabel="output", ylim=(-0.5, 0.5))
        panel.set_title(title, fontsize=10)
    explained = [[1 - run[error] for run in runs] for error in ("position_error", "position_error_control")]
    spread.hist(explained, np.linspace(0, 1, 11))
    spread.set(xlabel="share of variance explained", ylabel="seeds", xticks=[0, 0.5, 1])
    spread.set_title("All seeds", fontsize=10)
    figures.legend_below(figure, 2)
    return figure
