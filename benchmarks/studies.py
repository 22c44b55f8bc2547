"""What scoring and checkpoints cost, and whether kills harm training. Name tables to run only those."""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.evaluation import evaluate_policy

from benchmarks.publish import RESULTS, RUNS, publish
from gym_visualrl.sb3 import make_vec_env
from visualrl_agents import agent_class, evaluate, load, train
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.studies import training
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.statistics import mean
from visualrl_agents.studies.tables import Table

RETINA, ROOM = "RetinaRobot-v0", "PhotoRoom-v0"
SMALL_FRAMES = {"width": 240, "height": 160}
LEARNERS: dict[str, tuple[str, dict[str, Any], dict[str, int]]] = {
    "temporal-smoothing": (RETINA, {}, {"episodes": 10_000}),
    "td-actor-critic": (RETINA, {}, {"episodes": 10_000}),
    "ppo": (RETINA, {}, {"steps": 61_440}),
    "a2c": (RETINA, {}, {"steps": 204_800}),
    "sac": (RETINA, {}, {"steps": 32_000}),
    "view-planner": (ROOM, {}, {"episodes": 100}),
    "dqn": (ROOM, {}, {"steps": 48_000}),
    "bovw-path": (ROOM, SMALL_FRAMES, {"episodes": 40}),
    "bovw-path-2014": (ROOM, SMALL_FRAMES, {"episodes": 40}),
    "fast-ppo": (RETINA, {}, {"steps": 400_000}),
}
"""For each learner: an id, its settings, and a budget."""
SEEDS, KILLS, EPISODES, TIME_LIMIT = 4, 10, 60, 150


def resuming() -> Table:
    """Seed 0 is killed ten times. It is scored by `evaluate`, and through SB3's `evaluate_policy` too."""
    jobs = {
        f"{name}/{'killed' if kills else f'seed-{seed}'}": {
            "name": name,
            "seed": seed,
            "kills": kills,
            "case": case,
            "defaults": agent_class(name)(gym.make(case[0], **case[1])).config.model_dump(),
        }
        for name, case in LEARNERS.items()
        for seed, kills in [(0, KILLS), *((seed, 0) for seed in range(SEEDS))]
    }
    results, failures = run_jobs(_train_and_score, jobs, RUNS / "resuming", 1)
    if failures:
        sys.exit("\n".join(failures.values()))
    rows = []
    for name in LEARNERS:
        whole, killed = [results[f"{name}/seed-{seed}"] for seed in range(SEEDS)], results[f"{name}/killed"]
        spl, success, through_sb3 = (mean([run[key] for run in whole]) for key in ("spl", "success", "sb3"))
        rows.append(
            [name, f"{spl:.2f}", f"{killed['spl']:.2f}", f"{success.value:.2f}", f"{through_sb3.value:.2f}"]
        )
    return Table(
        ["agent", "SPL, never stopped", "SPL after 10 kills", "success", "success through SB3"], rows
    )


def _train_and_score(
    folder: Path, name: str, seed: int, kills: int, case: list[Any], defaults: dict[str, Any]
) -> dict[str, Any]:
    """A kill is played by dropping the agent at a random rest, and with it all since its last checkpoint."""
    env_id, settings, budget = case

    class Killed(Exception):
        pass

    moments = sorted(random.Random(name).uniform(0.02, 0.98) for _ in range(kills))

    def watch(saved: bool) -> None:
        progress = agent.history.progress
        # A checkpoint after every twentieth of the budget, so that a short run has as many as a long one.
        training.CHECKPOINT_SECONDS = 0 if not saved and progress >= last[0] + 0.05 else np.inf
        last[0] = progress if saved else last[0]
        if moments and progress >= moments[0] and progress < 1:
            moments.pop(0)
            raise Killed

    training.LOG_SECONDS, training.CURVE_GROWTH, last = 0, np.inf, [0.0]
    while True:
        agent = agent_class(name)(gym.make(env_id, **settings), seed, **defaults)
        try:
            train(agent, folder / "run", resume=True, watch=watch, **budget)
            break
        except Killed:
            continue
    agent = load(folder / "run")
    plain = {"fine_control": False} if agent.ways_to_play() else {}
    own = evaluate(agent, EPISODES, time_limit=TIME_LIMIT)
    score = evaluate(agent, EPISODES, time_limit=TIME_LIMIT, **plain) if plain else own
    successes: list[bool] = []
    evaluate_policy(
        agent,
        make_vec_env(env_id, EPISODES, seed=10**6, max_episode_steps=TIME_LIMIT, **settings),
        EPISODES,
        callback=lambda step, _: successes.append(step["info"]["is_success"]) if step["done"] else None,
    )
    return {"spl": own.spl, "success": score.success, "sb3": np.mean(successes)}


def checkpoints() -> Table:
    """The median of three checkpoints, after about as much training as the first one follows."""
    rows = []
    for name, env_id, budget, settings in (
        ("fast-ppo", "PhotoMaze-v0", {"total_timesteps": 100_000}, {}),
        ("ppo", ROOM, {"total_timesteps": 1000}, {}),
        ("dqn", ROOM, {"total_timesteps": 50_000}, {"train_freq": 100}),
        ("view-planner", ROOM, {"total_timesteps": 20_000}, {}),
        ("temporal-smoothing", RETINA, {"minutes": training.CHECKPOINT_SECONDS / 60 / 9}, {}),
    ):
        agent = agent_class(name)(env_id, **settings).learn(**budget)
        episodes, samples = agent.history.episodes, []
        # Fast learners are given the episodes of a whole interval, as formatting those is their main cost.
        table = np.tile(episodes.table, (9 if "minutes" in budget else 1, 1))
        with tempfile.TemporaryDirectory(dir=RUNS) as folder:
            for _ in range(3):
                agent.history.episodes = type(episodes)(table)
                start = time.perf_counter()
                agent.save(folder, overwrite=True)
                samples.append(time.perf_counter() - start)
            size = sum(path.stat().st_size for path in Path(folder).iterdir())
        seconds = statistics.median(samples)
        rows.append(
            [
                name,
                env_id,
                f"{size / 1e6:.1f}",
                f"{seconds:.3f}",
                f"{seconds / training.CHECKPOINT_SECONDS:.2%}",
            ]
        )
    return Table(["agent", "id", "MB", "seconds", "share of training time"], rows)


_SCORING = """
import time
from visualrl_agents import Ppo
from visualrl_agents.experiments.evaluation import evaluate
evaluate(Ppo("PhotoMaze-v0"), 1, time_limit=2)
agent = Ppo("PhotoMaze-v0")
start = time.perf_counter()
evaluate(agent, 100)
print(time.perf_counter() - start)
"""


def scoring(*checkouts: str) -> None:
    """Seconds to score an untrained `ppo` on 100 mazes: here, and in turns with other checkouts."""
    places, samples = [Path(__file__).parent.parent, *map(Path, checkouts)], {}
    for place in places * 3:
        code = f"import sys; sys.path[:0] = {[str(place), str(place / 'agents')]!r}\n{_SCORING}"
        samples.setdefault(place, []).append(float(subprocess.check_output([sys.executable, "-c", code])))
    for place, seconds in samples.items():
        print(f"{place}: {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    RUNS.mkdir(exist_ok=True)
    tables = {"resuming": resuming, "checkpoints": checkpoints}
    if sys.argv[1:2] == ["scoring"]:
        scoring(*sys.argv[2:])
    else:
        for wanted in sys.argv[1:] or tables:
            table = tables[wanted]()
            write_file(RESULTS / f"studies-{wanted}.csv", csv_bytes(*table))
            publish("runs.md", wanted, table)
