"""The view planner's own table: how good it is after 20 episodes, and what harder rooms cost it."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.publish import RESULTS, RUNS, publish
from benchmarks.skill import first_success, warm
from visualrl_agents import ViewPlanner
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.experiments.evaluation import evaluate
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.statistics import mean
from visualrl_agents.studies.tables import Table

ROOMS = {"default": {}, "held-out photos": {"photos": "heldout"}, "30% noise": {"action_noise": 0.3}}
HARDER = ("PhotoRoomRandomStart-v0", "PhotoFourRooms-v0")
SEEDS = range(10)


def main() -> None:
    early = _by_seed(_forty_episodes, ROOMS, "planner", ["steps", "env_steps"])
    rows = [[room, f"{mean(steps):.1f}", f"{mean(cost):,.0f}"] for room, (steps, cost) in early.items()]
    columns = ["PhotoRoom-v0", "steps in episodes 21 to 40", "env steps in the first 20"]
    publish("agents.md", "planner", Table(columns, rows))

    rows = []
    for env_id, (steps, seconds) in _by_seed(
        _cost, HARDER, "planner-harder", ["env_steps", "seconds"]
    ).items():
        reached = f"{np.isfinite(steps).sum()} of {len(SEEDS)}"
        rows.append([env_id, reached, f"{np.median(steps):,.0f}", f"{np.median(seconds):.1f}"])
    columns = ["95% success within 100 steps", "seeds", "median env steps", "median seconds"]
    publish("agents.md", "planner-harder", Table(columns, rows))


def _by_seed(function: Any, rooms: Any, name: str, columns: list[str]) -> dict[str, np.ndarray]:
    tasks = {f"{room}/seed-{seed}": {"room": room, "seed": seed} for room in rooms for seed in SEEDS}
    results, failures = run_jobs(function, tasks, RUNS / "baselines" / name)
    if failures:
        raise SystemExit(str(failures))
    rows = [[*tasks[task].values(), *result] for task, result in results.items()]
    write_file(RESULTS / f"{name}.csv", csv_bytes(["room", "seed", *columns], rows))
    return {room: np.array([row[2:] for row in rows if row[0] == room]).T for room in rooms}


def _forty_episodes(folder: Path, room: str, seed: int) -> tuple[float, int]:
    episodes = ViewPlanner(gym.make("PhotoRoom-v0", **ROOMS[room]), seed).learn(episodes=40).history.episodes
    return np.mean([episode.steps for episode in episodes[20:]]), episodes[19].env_steps


def _cost(folder: Path, room: str, seed: int) -> tuple[float, float]:
    return first_success(
        warm("view-planner", room, seed),
        lambda agent: evaluate(agent, 40, time_limit=100).success >= 0.95,
        1000,
    )
