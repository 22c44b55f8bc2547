"""A comparison's figures: learning curves, and the score against a varied setting."""

import itertools
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from visualrl_agents.studies import figures
from visualrl_agents.studies.statistics import interquartile_mean
from visualrl_agents.studies.tables import as_text
from visualrl_agents.studies.training import CURVE

__all__ = ["against", "curves", "label_of"]

type Row = dict[str, Any]
_LINES = ("-", "--", "-.", ":")
_MAX_LABEL = 40


def label_of(agent: str, settings: dict[str, Any]) -> str:
    """An agent with the values of its varied settings."""
    given = (f"{name.rpartition('.')[2]}={_short(value)}" for name, value in settings.items() if value != "")
    return ", ".join([agent, *given])


def curves(title: str, runs: list[Row], measure: str, heading: str) -> Figure:
    """The score in each agent's own environment against env steps and seconds. Bands span the seeds."""
    figure, axes = figures.panels(2, sharey=True)
    by_label: dict[str, list[Row]] = {}
    for run in runs:
        by_label.setdefault(label_of(run["agent"], run["varied"]), []).append(run)
    for number, (label, own) in enumerate(by_label.items()):
        style: dict[str, Any] = {"color": f"C{number}", "label": label}
        finals = [(run["env_steps"], run["seconds"], run["scores"][0][measure]) for run in own]
        points = [
            np.array(
                [*([*m[:2], m[3]] for m in run["curve"] if m[2] == CURVE + measure and m[0] < end[0]), end]
            )
            for run, end in zip(own, finals, strict=True)
        ]
        for axis, panel in enumerate(axes):
            if not own[0]["env_steps"]:
                panel.axhline(interquartile_mean([end[2] for end in finals]).value, linestyle=":", **style)
                continue
            costs = [np.maximum(curve[:, axis], 1e-3) for curve in points]
            x = np.geomspace(max(cost[0] for cost in costs), max(cost[-1] for cost in costs), 40)
            by_seed = [
                np.interp(np.log(x), np.log(c), curve[:, 2]) for c, curve in zip(costs, points, strict=True)
            ]
            line = {"marker": "o", "markevery": [-1], "linestyle": _LINES[number // 10 % 3]}
            figures.band(panel, x, by_seed, interquartile_mean, **line, **style)
            panel.set_xscale("log")
    axes[0].set(xlabel="env steps")
    axes[1].set(xlabel="seconds of training")
    return _finished(figure, axes[0], title, measure, heading)


def against(
    title: str, groups: list[list[Row]], name: str, varied: list[str], measure: str, heading: str
) -> Figure:
    """The final score against the setting `name`. An agent that lacks the setting is a level line."""
    figure, (panel,) = figures.panels(1, size=(7.2, 3.8))
    values = list({as_text(own[0][name]): own[0][name] for own in groups if own[0][name] != ""}.values())
    numeric = all(type(value) in (int, float) for value in values)
    lines: dict[tuple[str, str], list[list[Row]]] = {}
    for own in groups:
        others = {setting: own[0][setting] for setting in varied if setting != name}
        lines.setdefault((label_of(own[0]["agent"], others), own[0]["scored_on"]), []).append(own)
    agents, places = (list(dict.fromkeys(names)) for names in zip(*lines, strict=True))
    dashes = dict(zip(places, itertools.cycle(_LINES), strict=False))
    for (agent, place), line in lines.items():
        label = f"{agent}, on {_short(place)}" if len(places) > 1 else agent
        style: dict[str, Any] = {
            "color": f"C{agents.index(agent)}",
            "linestyle": dashes[place],
            "label": label,
        }
        scores = np.array([interquartile_mean([row[measure] for row in own]) for own in line])
        if line[0][0][name] == "":
            panel.axhline(scores[0, 0], linewidth=1, **style)
            continue
        x = np.array([own[0][name] if numeric else values.index(own[0][name]) for own in line])
        value, low, high = scores[x.argsort()].T
        panel.errorbar(np.sort(x), value, np.abs([value - low, high - value]), marker="o", capsize=3, **style)
    if numeric and min(values) > 0 and max(values) >= 20 * min(values):
        panel.set_xscale("log")
        panel.minorticks_off()
    panel.set_xticks(values if numeric else range(len(values)), map(_short, values), parse_math=False)
    panel.set_xlabel(name, parse_math=False)
    return _finished(figure, panel, title, measure, heading)


def _short(value: Any) -> str:
    text = " ".join(as_text(value).split())
    return text if len(text) <= _MAX_LABEL else f"{text[: _MAX_LABEL // 2]}…{text[-_MAX_LABEL // 2 :]}"


def _finished(figure: Figure, panel: Any, title: str, measure: str, heading: str) -> Figure:
    panel.set_ylabel(heading)
    if measure in ("spl", "success"):
        panel.set_ylim(-0.03, 1.03)
    figure.suptitle(title, parse_math=False)
    handles, labels = panel.get_legend_handles_labels()
    if handles:
        legend = figure.legend(handles, labels, loc="outside right center", frameon=False, fontsize=9)
        for text in legend.get_texts():
            text.set_parse_math(False)
        # The legend gets room of its own, however long the user's names are.
        figure.set_figwidth(figure.get_figwidth() + 0.07 * max(0, max(map(len, labels)) - 12))
        figure.set_figheight(max(figure.get_figheight(), 0.2 * len(labels) + 0.8))
    return figure
