"""What is learned in a given time. Every run is kept in results/training-runs.csv, and none is done twice."""

import functools
import multiprocessing
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np

from benchmarks.publish import RESULTS, RUNS, read_rows
from gym_visualrl import __version__
from visualrl_agents import Agent, FastPpo, evaluate, load
from visualrl_agents.core.files import csv_bytes, safe_name, write_file
from visualrl_agents.studies.tables import Table

RECORD = RESULTS / "training-runs.csv"
COLUMNS = ["trial", "seed", "checksum", "env_steps", "split", "success", "spl", "return", "share"]
EPISODES = 500


class Trial(NamedTuple):
    """Seeds from 0 up are trained for `seconds`, or else for the default budget, and scored."""

    env_id: str
    seconds: float | None
    seeds: int
    memory: bool = True

    @property
    def name(self) -> str:
        agent = "fast-ppo" if self.memory else "fast-ppo without memory"
        return f"{agent} on {self.env_id} for {self.seconds or 'its budget'}"


WATER_MAZE = Trial("PhotoWaterMaze-v0", 300, 3)
TRIALS = {
    "maze": [Trial("PhotoMaze-v0", 120, 10)],
    "other-ids": [
        Trial("RetinaRobotObstacle-v0", 60, 2),
        Trial("RetinaRobotMoving-v0", 60, 2),
        Trial("PhotoImageGoal-v0", 60, 2),
    ],
    "short-tasks": [
        Trial("PhotoTMaze-v0", 30, 3),
        Trial("PhotoTMaze-v0", 120, 1, memory=False),
        Trial("PhotoKeyDoor-v0", 90, 3),
        Trial("PhotoForage-v0", 120, 3),
        WATER_MAZE,
        Trial("PhotoWaterMaze-v0", 120, 1, memory=False),
    ],
    "memory-mazes": [
        Trial("PhotoMemoryMaze9-v0", 1800, 3),
        Trial("PhotoMemoryMaze9-v0", 1800, 1, memory=False),
        Trial("PhotoMemoryMaze15-v0", 1800, 1),
    ],
    "gymnasium": [Trial("CartPole-v1", None, 3), Trial("Pendulum-v1", None, 3)],
}


def scores(group: str, most_runs: int | None = None) -> Table:
    """The table of a group's runs so far, after at most this many more."""
    missing = [(t, seed) for t in TRIALS[group] for seed in range(t.seeds) if not _results(t, [seed])]
    for trial, seed in sorted(missing, key=lambda run: run[1])[:most_runs]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            row = [trial.name, seed, _checksum(trial), *process.submit(_run, trial, seed).result()]
        kept = [old.values() for old in read_rows(RECORD) if [old["trial"], int(old["seed"])] != row[:2]]
        write_file(RECORD, csv_bytes(COLUMNS, [*kept, row]))

    rows = []
    for trial in TRIALS[group]:
        if runs := _results(trial, range(trial.seeds)):
            cells = functools.partial(_mean_and_range, runs)
            steps = np.mean([int(run["env_steps"]) for run in runs])
            costs = [str(trial.seconds or ""), f"{steps:,.0f}"]
            earned = [cells("success", ".2f"), cells("spl", ".2f")]
            earned += ["" if runs[0]["success"] else cells("return", ".1f"), cells("share", ".0%")]
            name = trial.env_id + ("" if trial.memory else ", without memory")
            rows.append([name, runs[0]["split"], str(len(runs)), *costs, *earned])
    columns = ["env", "split", "seeds", "seconds", "env steps", "success", "SPL", "return"]
    columns.append("of the oracle's")
    used = [k for k in range(len(columns)) if any(row[k] for row in rows)]
    return Table([columns[k] for k in used], [[row[k] for k in used] for row in rows])


def trained(trial: Trial, seed: int) -> Agent:
    """The run's agent. It is kept under `RUNS`, for the figures."""
    folder = _folder(trial, seed)
    if not folder.exists():
        agent = FastPpo(trial.env_id, seed, memory=trial.memory)
        agent.warm_up()
        agent.learn(minutes=trial.seconds and trial.seconds / 60).save(folder)
    return load(folder)


def timed_agent(env_id: str) -> Agent:
    """That of a recorded run on this id: the first that is still kept, or else the first."""
    trials = [t for group in TRIALS.values() for t in group if t.env_id == env_id and t.memory]
    runs = [(t, seed) for t in trials for seed in range(t.seeds) if _results(t, [seed])]
    return trained(*max(runs, key=lambda run: _folder(*run).exists()))


def _folder(trial: Trial, seed: int) -> Path:
    return RUNS / "timed" / f"{safe_name(trial.name)}-{_checksum(trial)}" / f"seed-{seed}"


def _run(trial: Trial, seed: int) -> list:
    policy = trained(trial, seed)
    split = "test" if getattr(gym.make(trial.env_id).unwrapped, "splits", ()) else ""
    score = evaluate(policy, EPISODES, env=gym.make(trial.env_id, **({"split": split} if split else {})))
    figures = score.success, score.spl, score.mean_return, score.share_of_oracle
    return [policy.history.env_steps, split, *("" if x is None else round(x, 4) for x in figures)]


@functools.cache
def _checksum(trial: Trial) -> str:
    """A run is done again once the version or its settings have changed."""
    settings = FastPpo(trial.env_id, memory=trial.memory).config
    return f"{zlib.crc32(repr((__version__, settings, EPISODES)).encode()):08x}"


def _results(trial: Trial, seeds) -> list[dict[str, str]]:
    own = [row for row in read_rows(RECORD) if row["trial"] == trial.name and int(row["seed"]) in seeds]
    return [row for row in own if row["checksum"] == _checksum(trial)]


def _mean_and_range(runs: list[dict[str, str]], name: str, style: str) -> str:
    if not runs[0][name]:
        return ""
    values = [float(run[name]) for run in runs]
    spread = f" ({min(values):{style}} to {max(values):{style}})" if len(values) > 1 else ""
    return f"{np.mean(values):{style}}{spread}"
