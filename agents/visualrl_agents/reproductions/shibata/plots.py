"""The reproduction's figures, of the first seed that learned the task, or for smoothing the median one."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from visualrl_agents.experiments.evaluation import LATTICE
from visualrl_agents.experiments.shibata import probe, smoothing
from visualrl_agents.experiments.shibata.surfaces import X, Y
from visualrl_agents.studies import figures

Run = dict[str, Any]
_SIZE = (4.4, 3.0)


def draw_all(runs: dict[str, list[Run]], out: Path) -> list[str]:
    shown = {name: next((run for run in own if run["caught"] >= 0.99), own[0]) for name, own in runs.items()}
    by_error = sorted(runs["symmetric"], key=lambda run: run["position_error"])
    drawn = {
        "surfaces": _surfaces(shown["symmetric"], shown["td"]),
        "probe": _probe(shown["symmetric"]),
        "code": _code(shown["two-units"]),
        "asymmetric": _asymmetric(shown["asymmetric"], shown["two-units-asymmetric"]),
        "smoothing": _smoothing(by_error[len(by_error) // 2]),
    }
    for name, figure in drawn.items():
        figures.save(figure, out / f"{name}.png")
    return list(drawn)


def _map(panel: Any, values: Any, title: str, **style: Any) -> None:
    """A quantity over the target's place, with the robot's axle in black."""
    filled = panel.contourf(X, Y, values, **{"levels": 16, **style})
    panel.figure.colorbar(filled, ax=panel, shrink=0.75, format="%.3g")
    panel.plot([-1, 1], [0, 0], color="black", linewidth=4)
    panel.set(xlim=(-5.2, 5.2), ylim=(-0.3, 7.1), aspect="equal", xlabel="x", ylabel="y")
    panel.set_title(title, fontsize=10)


def _surface(panel: Any, stage: Run, title: str) -> None:
    _map(panel, stage["surface"], f"{title}, {stage['trials']:,} trials")
    for locus in stage["loci"]:
        panel.plot(
            *np.transpose(locus), color="white", linewidth=1.2, marker="o", markevery=[0], markersize=4
        )


def _truth(panel: Any, run: Run) -> None:
    _map(panel, run["truth"], "Steps to catch, by value iteration", cmap="viridis_r")


def _lattice_code(panel: Any, stage: Run) -> None:
    mesh = np.reshape(stage["code"], (7, 11, 2))
    for line in (*mesh, *mesh.swapaxes(0, 1)):
        panel.plot(*line.T, color="0.75", linewidth=0.7, zorder=0)
    panel.scatter(*mesh.reshape(-1, 2).T, c=LATTICE[:, 0], s=45 - 5.5 * LATTICE[:, 1], cmap="coolwarm")
    panel.set(xlim=(-0.5, 0.5), ylim=(-0.5, 0.5), aspect="equal", xlabel="unit 1", ylabel="unit 2")
    panel.set_title(f"Code of the lattice, {stage['trials']:,} trials", fontsize=10)


def _magnification(panel: Any, run: Run) -> None:
    relative = np.clip(run["magnification"] / max(np.mean(run["magnification"]), 1e-300), 0.0101, 99)
    levels = np.geomspace(0.01, 100, 9)
    _map(panel, relative, "Area magnification over its mean", levels=levels, norm=LogNorm(), cmap="magma")


def _surfaces(run: Run, td: Run) -> Figure:
    figure, axes = figures.panels(2, 2, _SIZE)
    _surface(axes[0], run["stages"][1], "Evaluation")
    _surface(axes[1], run["stages"][-1], "Evaluation")
    _truth(axes[2], run)
    _surface(axes[3], td["stages"][-1], "Evaluation by TD")
    return figure


def _probe(run: Run) -> Figure:
    figure, axes = figures.panels(2, 1, _SIZE)
    titles = ("Read-out after reinforcement learning", "Read-out without it")
    for panel, outputs, title in zip(axes, run["probes"], titles, strict=True):
        _map(panel, outputs, title, levels=np.linspace(-0.5, 0.5, 11), cmap="coolwarm")
        panel.scatter(*probe.EXAMPLES.T, c=probe.EXAMPLES[:, 0], cmap="gray", edgecolors="black")
    return figure


def _code(run: Run) -> Figure:
    figure, axes = figures.panels(2, 2, _SIZE)
    for panel, stage in zip(axes, (0, 1, -1), strict=False):
        _lattice_code(panel, run["stages"][stage])
    _magnification(axes[3], run)
    figure.suptitle("Blue is left and red is right; near targets are larger", fontsize=10)
    return figure


def _asymmetric(run: Run, two_units: Run) -> Figure:
    figure, axes = figures.panels(2, 2, _SIZE)
    _surface(axes[0], run["stages"][-1], "Evaluation")
    _truth(axes[1], run)
    _lattice_code(axes[2], two_units["stages"][-1])
    _magnification(axes[3], two_units)
    return figure


def _smoothing(run: Run) -> Figure:
    figure, (over_time, over_place) = figures.panels(2, 1, _SIZE)
    order = np.argsort(smoothing.POSITIONS)
    for outputs, label in zip(run["swings"], ("with smoothing", "control"), strict=True):
        over_time.plot(outputs, label=label)
        over_place.plot(smoothing.POSITIONS[order], np.array(outputs)[order])
    over_time.set(xlabel="step of one swing", ylabel="output")
    over_place.set(xlabel="the object's position")
    over_time.legend(frameon=False)
    return figure
