"""A comparison's results as a table, a CSV file, figures and a Markdown report."""

import dataclasses
import json
import textwrap
from pathlib import Path
from typing import Any

from visualrl_agents.core.files import csv_bytes, safe_name, write_file
from visualrl_agents.studies import figures, plots
from visualrl_agents.studies.outputs import report_folder
from visualrl_agents.studies.statistics import SEEDS_FOR_INTERVAL, interquartile_mean
from visualrl_agents.studies.tables import Table, as_text, escaped
from visualrl_agents.studies.trial import FILM

__all__ = ["MEASURES", "REPORT_FILES", "Comparison"]

MEASURES = {
    "success": ("success", ".2f"),
    "steps": ("steps", ".1f"),
    "spl": ("SPL", ".2f"),
    "return": ("return", ".2f"),
    "share_of_oracle": ("of the oracle's", ".2f"),
    "frames_per_episode": ("frames/episode", ".0f"),
    "env_steps": ("env steps", ",.0f"),
    "frames": ("frames", ",.0f"),
    "seconds": ("seconds", ".1f"),
}
"""For each figure in the CSV file, its heading and format in the table."""
REPORT_FILES = ("report.md", "results.csv", "curves.png", "curves.pdf", "vary-*.png", "vary-*.pdf")

_ONLY_IN_CSV = ("frames_per_episode", "frames")
_COSTS = ("env_steps", "seconds")
_METHOD = f"""\
Each figure is an interquartile mean over seeds. Beside it stands the range of the seeds, or from
{SEEDS_FOR_INTERVAL} seeds on a 95% bootstrap interval in square brackets. Scores come from the same starts
for every agent; *env steps* and *seconds* are the cost of training. A failed episode counts as the time
limit in *steps*. *SPL* is success weighted by the oracle's steps over the agent's. *Help* is whatever an
agent gets beyond observations, rewards and end flags. `results.csv` has every seed.
"""


@dataclasses.dataclass
class Comparison:
    """What `compare` found. Each run's result or traceback is under the name of its folder."""

    env: str
    env_kwargs: dict[str, Any]
    results: dict[str, dict[str, Any]]
    failures: dict[str, str]

    @property
    def varied(self) -> list[str]:
        """The names of the settings that were varied."""
        return list({name: None for run in self.results.values() for name in run["varied"]})

    def rows(self) -> list[dict[str, Any]]:
        """The rows of `results.csv`: one for each run, and each way in which it was scored."""
        return [row for group in self._groups() for row in group]

    def table(self) -> Table:
        """Summaries over seeds, without the columns that would say nothing."""
        groups, rows = self._groups(), self.rows()
        labels = ["agent", *self.varied]
        labels += ["scored_on"] * any(row["scored_on"] != "train" for row in rows)
        labels += ["help"] * any(row["help"] for row in rows)
        measures = [name for name in MEASURES if any(row[name] is not None for row in rows)]
        measures = [name for name in measures if name not in _ONLY_IN_CSV]
        lines = [
            [
                *(as_text(own[0][name]) for name in labels),
                str(len(own)),
                *(_summary(own, m) for m in measures),
            ]
            for own in groups
        ]
        headings = [label.replace("scored_on", "scored on") for label in labels]
        return Table([*headings, "seeds", *(MEASURES[name][0] for name in measures)], lines)

    def write(self, out: Path) -> None:
        """Write `report.md`, `results.csv` and the figures."""
        columns = ["agent", "seed", *self.varied, "scored_on", "help", *MEASURES]
        cells = [[as_text(row[c]) if c in self.varied else row[c] for c in columns] for row in self.rows()]
        parts = [f"# {escaped(self.env)}\n"]
        if self.env_kwargs:
            parts.append(_verbatim(json.dumps(self.env_kwargs, ensure_ascii=False, default=str)))
        parts += [self.table().markdown(), _METHOD]
        with report_folder(out) as draft:
            write_file(draft / "results.csv", csv_bytes(columns, cells))
            for name, (caption, figure) in self._figures().items():
                figures.save(figure, draft / f"{name}.png")
                parts.append(f"![{escaped(caption)}]({name}.png)\n")
            for name, run in self.results.items():
                if (out / "runs" / name / FILM).exists():
                    title = escaped(plots.label_of(run["agent"], run["varied"]))
                    parts.append(f"## {title}\n\n![Long episodes are sped up](runs/{name}/{FILM})\n")
            if self.failures:
                parts += [
                    "## Failed runs\n",
                    *(_verbatim(f"{name}: {why}") for name, why in self.failures.items()),
                ]
            write_file(draft / "report.md", "\n".join(parts))

    def _groups(self) -> list[list[dict[str, Any]]]:
        """The rows that differ only in their seeds. A setting that an agent lacks is empty text."""
        groups: dict[Any, list[dict[str, Any]]] = {}
        varied = self.varied
        for name, run in self.results.items():
            for score in run["scores"]:
                row = {"agent": ", ".join(filter(None, (run["agent"], score["way"]))), "seed": run["seed"]}
                row |= {setting: (run["settings"] | run["varied"]).get(setting, "") for setting in varied}
                row |= {column: (run | score)[column] for column in ("scored_on", "help", *MEASURES)}
                groups.setdefault((name.rpartition("/")[0], score["way"], score["scored_on"]), []).append(row)
        agents = list({run["agent"]: None for run in self.results.values()})
        return sorted(groups.values(), key=lambda own: agents.index(own[0]["agent"].partition(", ")[0]))

    def _figures(self) -> dict[str, tuple[str, Any]]:
        rows = self.rows()
        measure = next(
            name
            for name in ("spl", "share_of_oracle", "success", "return")
            if all(r[name] is not None for r in rows)
        )
        heading = "share of the oracle's return" if measure == "share_of_oracle" else MEASURES[measure][0]
        drawn = {
            "curves": (
                "Learning curves",
                plots.curves(self.env, list(self.results.values()), measure, heading),
            )
        }
        for name in self.varied:
            figure = plots.against(self.env, self._groups(), name, self.varied, measure, heading)
            drawn[f"vary-{safe_name(name)}"] = f"{heading} against {name}", figure
        return drawn


def _summary(rows: list[dict[str, Any]], measure: str) -> str:
    if any(row[measure] is None for row in rows):
        return ""
    estimate = interquartile_mean([row[measure] for row in rows])
    return format(estimate.value if measure in _COSTS else estimate, MEASURES[measure][1])


def _verbatim(text: str) -> str:
    return textwrap.indent(text, "    ") + "\n"
