"""The reproduction's figures."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from visualrl_agents.experiments.ueno.analysis import OFFSETS
from visualrl_agents.studies import figures
from visualrl_agents.studies.statistics import mean

Runs = dict[str, list[dict[str, Any]]]


def draw_all(runs: Runs, paper: dict[str, tuple[float, float]], out: Path) -> list[str]:
    drawn = {"learning": _learning(runs, paper), "noise": _noise(runs), "chain": _chains(runs)}
    for name, figure in drawn.items():
        figures.save(figure, out / f"{name}.png")
    return list(drawn)


def _learning(runs: Runs, paper: dict[str, tuple[float, float]]) -> Figure:
    """The paper's Fig. 2, with the two halves of its improvement."""
    figure, axes = figures.panels(2)
    for number, variant in enumerate(("new", "2014", "intersection-only", "fine-control-only")):
        for column, (panel, measure) in enumerate(zip(axes, ("curve", "removals"), strict=True)):
            tens = np.array([np.reshape(run[measure], (-1, 10)).mean(axis=1) for run in runs[variant]])
            figures.band(
                panel, 10 * np.arange(1, tens.shape[1] + 1), tens, mean, color=f"C{number}", label=variant
            )
            if variant in paper:
                panel.axhline(paper[variant][column], color=f"C{number}", linestyle=":")
    axes[0].set(xlabel="episode", ylabel="steps, mean of 10 episodes", yscale="log")
    axes[0].yaxis.set_major_formatter("{x:g}")
    axes[0].yaxis.set_minor_formatter("{x:g}")
    axes[1].set(xlabel="episode", ylabel="states removed per episode")
    axes[0].legend(frameon=False, title="dotted: the paper")
    return figure


def _noise(runs: Runs) -> Figure:
    figure, (by_noise, by_offset) = figures.panels(2)
    for version in ("new", "2014"):
        groups = [own for name, own in runs.items() if name == version or name.startswith(f"{version}-noise")]
        groups.sort(key=lambda own: own[0]["action_noise"])
        value, low, high = np.array([mean([run["steps"] for run in own]) for own in groups]).T
        percents = [100 * own[0]["action_noise"] for own in groups]
        by_noise.errorbar(percents, value, (value - low, high - value), marker="o", capsize=3, label=version)
    by_noise.set(xlabel="action noise, %", ylabel="steps after convergence", ylim=(0, None))
    by_noise.legend(frameon=False)
    for name in runs["new"][0]["offsets"]:
        style = {"color": "C1" if "euclidean" in name else "C0", "linestyle": "-" if "turn" in name else "--"}
        curves = [run["offsets"][name] for run in runs["new"]]
        figures.band(by_offset, 100 * OFFSETS, curves, mean, label=name, **style)
    by_offset.set(
        xlabel="pose offset, % of one action", ylabel="distance / that of unrelated views", xscale="log"
    )
    by_offset.legend(frameon=False)
    return figure


def _chains(runs: Runs) -> Figure:
    figure, axes = figures.panels(2, size=(4.4, 4.2))
    for panel, variant in zip(axes, ("new", "2014"), strict=True):
        run = runs[variant][0]
        panel.add_patch(Rectangle((1.05, 0), 0.35, 0.35, color="#84cc94"))
        panel.add_patch(Rectangle((0.6, 0.6), 0.2, 0.2, color="0.2"))
        panel.plot(*np.transpose(run["last_episode"])[:2], color="0.6", linewidth=1, zorder=1)
        x, y, heading, action, value = np.reshape(run["chain"], (-1, 5)).T
        for kind, label in enumerate(("forward", "left", "right")):
            own = action == kind
            length = 0.03 + 0.06 * np.sqrt(value[own] / value.max(initial=1))
            arrows = (x[own], y[own], length * np.cos(heading[own]), length * np.sin(heading[own]))
            panel.quiver(*arrows, color=f"C{kind}", scale=1, scale_units="xy", width=0.006, label=label)
        panel.set(xlim=(0, 1.4), ylim=(0, 1.4), aspect="equal", title=f"{variant}: {len(x)} states")
        panel.spines[:].set_visible(True)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(
        "States where they were made, longer for higher values, over the last episode", fontsize=10
    )
    return figure
