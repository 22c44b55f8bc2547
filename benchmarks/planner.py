"""The view planner's tables: how good it is after 20 episodes, and what harder rooms cost it."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks import photo_sets
from benchmarks.publish import RESULTS, RUNS, publish
from visualrl_agents import ViewPlanner
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.experiments.evaluation import evaluate
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.statistics import mean
from visualrl_agents.studies.tables import Table
from visualrl_agents.view_planner.config import ViewPlannerConfig

ROOMS = {
    "default photos": {},
    "held-out photos": {"photos": "heldout"},
    "default photos, 30% noise": {"action_noise": 0.3},
}
HARDER = ("PhotoRoomRandomStart-v0", "PhotoFourRooms-v0")


def main() -> None:
    unseen = {f"{name} (unseen)": {"photos": photo_sets.gather(name)} for name in photo_sets.UNSEEN}
    publish("view-planner.md", "planner", _early_table(unseen | ROOMS))
    publish("view-planner.md", "planner-harder", _harder_table())


def job(env: dict[str, Any], **protocol: Any) -> dict[str, Any]:
    """Everything that decides a run's result but its seed. A folder's name does not say what it holds."""
    files = sorted(env["photos"].iterdir()) if isinstance(env.get("photos"), Path) else []
    checksums = [zlib.crc32(file.read_bytes()) for file in files]
    return {
        "env": env,
        "photos": checksums,
        "settings": ViewPlannerConfig().model_dump(),
        **protocol,
    }


def _early_table(rooms: dict[str, dict[str, Any]]) -> Table:
    jobs = {room: job({"id": "PhotoRoom-v0", **env}, episodes=40) for room, env in rooms.items()}
    rows = [
        [room, f"{mean(runs['steps']):.2f}", f"{mean(runs['env_steps']).value:,.0f}"]
        for room, runs in _by_seed(_early_steps, jobs, 20, "planner").items()
    ]
    return Table(["PhotoRoom-v0", "steps in episodes 21 to 40", "env steps in episodes 1 to 20"], rows)


def _harder_table() -> Table:
    protocol = {"every": 1000, "budget": 20_000, "episodes": 40, "time_limit": 100, "success": 0.95}
    jobs = {env_id: job({"id": env_id}, **protocol) for env_id in HARDER}
    rows = []
    for env_id, runs in _by_seed(_steps_to_success, jobs, 10, "planner-harder").items():
        steps = np.array([np.inf if cost is None else cost for cost in runs["env_steps"]])
        rows.append([env_id, f"{np.isfinite(steps).sum()} of {len(steps)}", f"{np.median(steps):,.0f}"])
    return Table(["room", "seeds that get to 95% success", "median env steps until then"], rows)


def _by_seed(
    function: Callable[..., dict[str, Any]], jobs: dict[str, dict[str, Any]], seeds: int, name: str
) -> dict[str, dict[str, list[Any]]]:
    """For each room, each measure's values on all seeds. They also go into a CSV."""
    folders = {(room, seed): f"{room}/seed-{seed}" for room in jobs for seed in range(seeds)}
    seeded = {folder: jobs[room] | {"seed": seed} for (room, seed), folder in folders.items()}
    results, failures = run_jobs(function, seeded, RUNS / name)
    if failures:
        raise SystemExit(str(failures))
    measures = list(next(iter(results.values())))
    rows = [[*key, *results[folder].values()] for key, folder in folders.items()]
    write_file(RESULTS / f"{name}.csv", csv_bytes(["room", "seed", *measures], rows))
    return {
        room: {each: [results[folders[room, seed]][each] for seed in range(seeds)] for each in measures}
        for room in jobs
    }


def _early_steps(
    folder: Path, env: dict[str, Any], photos: list[int], settings: dict[str, Any], seed: int, episodes: int
) -> dict[str, Any]:
    agent = ViewPlanner(gym.make(**env), seed, **settings).learn(episodes=episodes)
    first, second = np.split(np.array([episode.steps for episode in agent.history.episodes]), 2)
    return {"steps": second.mean(), "env_steps": first.sum()}


def _steps_to_success(
    folder: Path,
    env: dict[str, Any],
    photos: list[int],
    settings: dict[str, Any],
    seed: int,
    every: int,
    budget: int,
    success: float,
    **test: int,
) -> dict[str, Any]:
    """Test after the first episode that ends `every` steps or more after the last test."""
    agent, tested = ViewPlanner(gym.make(**env), seed, **settings), 0
    while tested < budget:
        while agent.history.env_steps < tested + every:
            agent.learn(episodes=1)
        tested = agent.history.env_steps
        if evaluate(agent, **test).success >= success:
            return {"env_steps": tested}
    return {"env_steps": None}


if __name__ == "__main__":
    main()
