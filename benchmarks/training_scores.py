"""What is learned in a given time. Every run is kept in results/training-runs.csv, and none is done twice."""

import csv
import functools
import multiprocessing
import zlib
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from benchmarks.publish import RESULTS
from gym_visualrl import __version__
from visualrl_agents import FastPpo, evaluate
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.studies.tables import Table

RECORD = RESULTS / "training-runs.csv"
COLUMNS = ["trial", "seed", "checksum", "env_steps", "split", "success", "spl", "return", "share"]
EPISODES = 500


class Trial(NamedTuple):
    """Seeds from 0 up are trained for `seconds`, or else for the default budget, and scored."""

    env_id: str
    seconds: float | None
    seeds: int

    @property
    def name(self) -> str:
        return f"fast-ppo on {self.env_id} for {self.seconds or 'its budget'}"


TRIALS = {
    "maze": [Trial("PhotoMaze-v0", 120, 10)],
    "other-ids": [
        Trial("RetinaRobotObstacle-v0", 60, 2),
        Trial("RetinaRobotMoving-v0", 60, 2),
        Trial("PhotoImageGoal-v0", 60, 2),
    ],
    "gymnasium": [Trial("CartPole-v1", None, 3), Trial("Pendulum-v1", None, 3)],
}


def scores(group: str, most_runs: int | None = None) -> Table:
    """The table of a group's runs so far, after at most this many more."""
    missing = [(t, seed) for t in TRIALS[group] for seed in range(t.seeds) if not _results(t, [seed])]
    for trial, seed in missing[:most_runs]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            row = [trial.name, seed, _checksum(trial), *process.submit(_run, trial, seed).result()]
        kept = [old.values() for old in _record() if (old["trial"], old["seed"]) != (trial.name, str(seed))]
        write_file(RECORD, csv_bytes(COLUMNS, [*kept, row]))

    rows = []
    for trial in TRIALS[group]:
        if runs := _results(trial, range(trial.seeds)):
            cells = functools.partial(_mean_and_range, runs)
            steps = np.mean([int(run["env_steps"]) for run in runs])
            costs = [str(trial.seconds or ""), f"{steps:,.0f}"]
            earned = [cells("success", ".2f"), cells("spl", ".2f")]
            earned += ["" if runs[0]["success"] else cells("return", ".1f"), cells("share", ".0%")]
            rows.append([trial.env_id, runs[0]["split"], str(len(runs)), *costs, *earned])
    columns = ["env", "split", "seeds", "seconds", "env steps", "success", "SPL", "return"]
    columns.append("of the oracle's")
    used = [k for k in range(len(columns)) if any(row[k] for row in rows)]
    return Table([columns[k] for k in used], [[row[k] for k in used] for row in rows])


def _run(trial: Trial, seed: int) -> list:
    policy = FastPpo(trial.env_id, seed)
    policy.warm_up()
    steps = policy.learn(minutes=trial.seconds and trial.seconds / 60).history.env_steps
    split = "test" if getattr(gym.make(trial.env_id).unwrapped, "splits", ()) else ""
    score = evaluate(policy, EPISODES, env=gym.make(trial.env_id, **({"split": split} if split else {})))
    figures = score.success, score.spl, score.mean_return, score.share_of_oracle
    return [steps, split, *("" if x is None else round(x, 4) for x in figures)]


@functools.cache
def _checksum(trial: Trial) -> str:
    """A run is done again once the version or its settings have changed."""
    settings = FastPpo(trial.env_id).config
    return f"{zlib.crc32(repr((__version__, settings, EPISODES)).encode()):08x}"


def _record() -> list[dict[str, str]]:
    return list(csv.DictReader(RECORD.read_text("utf-8").splitlines())) if RECORD.exists() else []


def _results(trial: Trial, seeds) -> list[dict[str, str]]:
    own = [row for row in _record() if row["trial"] == trial.name and int(row["seed"]) in seeds]
    return [row for row in own if row["checksum"] == _checksum(trial)]


def _mean_and_range(runs: list[dict[str, str]], name: str, style: str) -> str:
    if not runs[0][name]:
        return ""
    values = [float(run[name]) for run in runs]
    spread = f" ({min(values):{style}} to {max(values):{style}})" if len(values) > 1 else ""
    return f"{np.mean(values):{style}}{spread}"
