"""`visualrl reproduce ueno`: both versions, their ablation, other features, photos, noise and renderer."""

import contextlib
import importlib.util
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from visualrl_agents.bovw.agent import BovwPathLearner
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.experiments.ueno import analysis
from visualrl_agents.reproductions.claims import Claim, claims_table
from visualrl_agents.reproductions.ueno import plots
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.statistics import mean
from visualrl_agents.studies.tables import Table

_OLD = {"distance": "euclidean", "fine_control": False}
PAPER = {"new": (35.9, 4.3), "2014": (64.5, 24.8)}
"""Steps, and states removed per episode."""


class Variant(NamedTuple):
    agent: dict[str, Any]
    env: dict[str, Any]
    seeds: int = 10
    needs: str = "numpy"
    episodes: int = 150


VARIANTS = {
    "new": Variant({}, {}),
    "2014": Variant(_OLD, {}),
    "intersection-only": Variant({"fine_control": False}, {}),
    "fine-control-only": Variant({"distance": "euclidean"}, {}),
    "new-heldout": Variant({}, {"photos": "heldout"}),
    "new-pybullet": Variant({}, {"renderer": "pybullet"}, 1, "pybullet"),
    "new-surf": Variant({"features": "surf"}, {}, 5, "mahotas"),
    # It hardly beats a random walk, so that 150 episodes would take half an hour a seed.
    "2014-surf": Variant(_OLD | {"features": "surf"}, {}, 3, "mahotas", 12),
    **{
        f"{version}-noise-{percent}": Variant(agent, {"action_noise": percent / 100}, 3)
        for percent in (0, 20, 30)
        for version, agent in (("new", {}), ("2014", _OLD))
    },
}
_QUICK = ("new", "2014", "intersection-only", "fine-control-only", "new-noise-0", "2014-noise-0")


def reproduce(
    out: Path, quick: bool = False, jobs: int | None = None, scheduler: str | None = None
) -> tuple[list[Table], dict[str, str]]:
    wanted = _QUICK if quick else VARIANTS
    missing = [name for name in wanted if not importlib.util.find_spec(VARIANTS[name].needs)]
    tasks = {
        f"{name}/seed-{seed}": {
            "variant": name,
            "seed": seed,
            "episodes": 20 if quick else VARIANTS[name].episodes,
        }
        for name in wanted
        for seed in range(0 if name in missing else 1 if quick else VARIANTS[name].seeds)
    }
    results, failures = run_jobs(_run, tasks, out / "runs", jobs, scheduler)
    if failures:
        return [], failures
    runs: dict[str, list[dict[str, Any]]] = {}
    for run in results.values():
        runs.setdefault(run["variant"], []).append(run)

    tables = [_table(runs), *([] if quick else [claims_table(_claims(runs))])]
    columns = ["variant", "seed", "steps", "removed", "frames_per_step", "frames", "features_kept"]
    write_file(
        out / "results.csv", csv_bytes(columns, [[run[c] for c in columns] for run in results.values()])
    )
    parts = [
        "# Ueno, Kajihara and Takubo, reproduced\n",
        "Failures count as 3000 steps. Means over seeds, with 95% bootstrap intervals.\n",
        *(table.markdown() for table in tables),
        *([f"Not run, for want of the `bullet` or `surf` extra: {', '.join(missing)}.\n"] if missing else []),
        *(f"![{name}]({name}.png)\n" for name in plots.draw_all(runs, PAPER, out)),
    ]
    write_file(out / "report.md", "\n".join(parts))
    return tables, {}


def _run(folder: Path, variant: str, seed: int, episodes: int) -> dict[str, Any]:
    settings, env_settings, _, needs, _ = VARIANTS[variant]
    with contextlib.closing(analysis.PoseLog(gym.make("PhotoRoomHD-v0", **env_settings))) as env:
        if needs == "pybullet":
            simulation = env.get_wrapper_attr("simulation")
            simulation.renderer = analysis.RememberedViews(simulation.renderer)
        agent = BovwPathLearner(env, seed, **settings).learn(episodes=episodes)
        rows, settled = agent.history.episodes, episodes // 3
        before, last = rows[settled - 1], rows[-1]
        return {
            "variant": variant,
            "seed": seed,
            "steps": np.mean([row.steps for row in rows[settled:]]),
            "removed": np.mean(agent.removals[settled:]),
            "frames_per_step": (last.frames - before.frames) / (last.env_steps - before.env_steps),
            "frames": last.frames,
            "features_kept": agent.encoder and agent.encoder.vocabulary.features_kept,
            "action_noise": env_settings.get("action_noise", 0.1),
            "curve": [row.steps for row in rows],
            "removals": agent.removals,
            "chain": env.chain(agent),
            "last_episode": env.episodes[-1],
            "offsets": analysis.distances_by_offset(agent) if variant == "new" else None,
        }


def _table(runs: dict[str, list[dict[str, Any]]]) -> Table:
    rows = []
    for variant, own in runs.items():
        steps, removed, frames = (
            mean([run[name] for run in own]) for name in ("steps", "removed", "frames_per_step")
        )
        paper = PAPER.get(variant.removesuffix("-surf"), ("", ""))
        cells = [f"{steps:.1f}", paper[0], f"{removed:.1f}", paper[1], f"{frames.value:.1f}"]
        episodes = len(own[0]["curve"])
        rows.append([variant, str(len(own)), f"{episodes // 3 + 1} to {episodes}", *map(str, cells)])
    return Table(
        ["variant", "seeds", "episodes", "steps", "paper", "states removed", "paper", "frames/step"], rows
    )


def _claims(runs: dict[str, list[dict[str, Any]]]) -> list[Claim]:
    def gain(better: str, worse: str, measure: str = "steps") -> list[float]:
        return [old[measure] - new[measure] for new, old in zip(runs[better], runs[worse], strict=True)]

    offsets = [run["offsets"] for run in runs["new"]]
    tenth = list(analysis.OFFSETS).index(0.1)
    return [
        Claim("The new version takes fewer steps", "steps saved", gain("new", "2014"), ">", 0),
        Claim("It removes fewer states", "removals saved", gain("new", "2014", "removed"), ">", 0),
        Claim("The new distance helps by itself", "steps saved", gain("intersection-only", "2014"), ">", 0),
        Claim("Fine control helps by itself", "steps saved", gain("fine-control-only", "2014"), ">", 0),
        Claim("The new distance keeps close views closer", "relative distance at 4.5°, over Euclidean",
              [o["intersection turn"][tenth] / o["euclidean turn"][tenth] for o in offsets], "<", 1),
    ]  # fmt: skip
