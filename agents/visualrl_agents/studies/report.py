"""A comparison's results as a table, a CSV file, learning curves and a Markdown report."""

import dataclasses
import json
import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.studies import figures
from visualrl_agents.studies.statistics import interquartile_mean
from visualrl_agents.studies.tables import Table

MEASURES = {
    "success": ("success", ".2f"),
    "steps": ("steps", ".1f"),
    "spl": ("SPL", ".2f"),
    "frames_per_episode": ("frames/episode", ".0f"),
    "env_steps": ("env steps", ",.0f"),
    "frames": ("frames", ",.0f"),
    "seconds": ("seconds", ".1f"),
}
"""For each column of the CSV file, its heading and format in the table."""

_METHOD = """\
Figures are interquartile means over seeds, with 95% bootstrap intervals where seeds differ. The first four
come from evaluation, on the same starts for every agent; the last three are the cost of training. A failed
episode counts as the time limit in *steps*. *SPL* is success weighted by the oracle's steps over the agent's.
*Frames* counts every observation looked at, so fine control costs 21 a step.
"""


@dataclasses.dataclass
class Comparison:
    env: str
    env_kwargs: dict[str, Any]
    runs: list[dict[str, Any]]
    failures: dict[str, str]

    def rows(self) -> list[dict[str, Any]]:
        """One for each seed of each agent, and each way in which it was evaluated."""
        return [
            {"agent": label, "seed": run["seed"]}
            | {name: (score | run | {"frames_per_episode": score["frames"]})[name] for name in MEASURES}
            for run in self.runs
            for label, score in run["scores"].items()
        ]

    def table(self) -> Table:
        rows, lines = self.rows(), []
        for label in dict.fromkeys(row["agent"] for row in rows):
            own = [row for row in rows if row["agent"] == label]
            cells = [
                "" if own[0][name] is None else format(interquartile_mean([row[name] for row in own]), style)
                for name, (_, style) in MEASURES.items()
            ]
            lines.append([label, str(len(own)), *cells])
        return Table(["agent", "seeds", *(heading for heading, _ in MEASURES.values())], lines)

    def write(self, out: Path) -> None:
        rows = [list(row.values()) for row in self.rows()]
        write_file(out / "results.csv", csv_bytes(["agent", "seed", *MEASURES], rows))
        figures.save(self._curves(), out / "curves.png")
        parts = [f"# {self.env}\n"]
        if self.env_kwargs:
            parts.append(_verbatim(json.dumps(self.env_kwargs, ensure_ascii=False, default=str)))
        parts += [self.table().markdown(), _METHOD, "![Learning curves](curves.png)\n"]
        for run in self.runs:
            gif = f"runs/{run['agent']}/seed-{run['seed']}/episodes.gif"
            if (out / gif).exists():
                parts.append(f"## {run['agent']}\n\n![{run['agent']}, seed {run['seed']}]({gif})\n")
        if self.failures:
            parts += [
                "## Failed runs\n",
                *(_verbatim(f"{name}: {why}") for name, why in self.failures.items()),
            ]
        write_file(out / "report.md", "\n".join(parts))

    def _curves(self) -> Any:
        figure, axes = figures.panels(2, sharey=True)
        measure = "success" if any(row["spl"] is None for row in self.rows()) else "spl"
        for number, name in enumerate(dict.fromkeys(run["agent"] for run in self.runs)):
            own, style = (
                [run for run in self.runs if run["agent"] == name],
                {"color": f"C{number}", "label": name},
            )
            finals = [(run["env_steps"], run["seconds"], run["scores"][name][measure]) for run in own]
            curves = [np.array([*run["curve"], final]) for run, final in zip(own, finals, strict=True)]
            for axis, panel in enumerate(axes):
                if not own[0]["env_steps"]:
                    panel.axhline(
                        interquartile_mean([final[2] for final in finals]).value, linestyle=":", **style
                    )
                    continue
                x = np.geomspace(
                    max(curve[0, axis] for curve in curves), max(curve[-1, axis] for curve in curves), 40
                )
                by_seed = [np.interp(np.log(x), np.log(curve[:, axis]), curve[:, 2]) for curve in curves]
                figures.band(panel, x, by_seed, interquartile_mean, marker="o", markevery=[-1], **style)
                panel.set_xscale("log")
        axes[0].set(xlabel="env steps", ylabel=MEASURES[measure][0], ylim=(-0.03, 1.03))
        axes[1].set(xlabel="seconds of training")
        figure.suptitle(self.env)
        if self.runs:
            figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
        return figure


def _verbatim(text: str) -> str:
    return textwrap.indent(text, "    ") + "\n"
