"""The three figures of docs/abilities.md. What results/abilities-*.csv has is not measured again."""

import argparse
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.publish import PICTURES, RESULTS, RUNS, read_rows
from benchmarks.training_scores import WATER_MAZE, trained
from visualrl_agents import compare
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.studies import figures
from visualrl_agents.studies.statistics import mean

type Point = tuple[str, int, int, float]
COLUMNS = ["line", "seed", "x", "y"]
SEEDS, EPISODES = 3, 200
CORRIDORS, CORRIDOR_STEPS = (2, 5, 10, 20, 40, 80), 1_000_000
LEVELS, LEVEL_STEPS = (1, 10, 100, 1000), 2_000_000
FINDS, POOL_STEPS = 8, 4000
"""The water maze's episodes are lengthened, so that its later finds are not just those of the lucky ones."""


def corridor(seeds: int) -> Iterator[Point]:
    """Success on the T-maze's test split."""
    vary = {"corridor": CORRIDORS}
    for row in _compared("PhotoTMaze-v0", seeds, vary, CORRIDOR_STEPS):
        if row["scored_on"] == "test":
            yield "with memory", row["seed"], row["corridor"], row["success"]


def levels(seeds: int) -> Iterator[Point]:
    """SPL in the mazes that it trained in, and on the test split."""
    for row in _compared("PhotoMaze-v0", seeds, {"num_levels": LEVELS}, LEVEL_STEPS):
        line = "new mazes and photos" if row["scored_on"] == "test" else "the mazes that it trained in"
        yield line, row["seed"], row["num_levels"], row["spl"]


def finds(seeds: int) -> Iterator[Point]:
    """The mean steps of each search for the platform, by the agents of the table of timed runs."""
    for seed in range(seeds):
        for count, steps in enumerate(steps_of_searches(trained(WATER_MAZE, seed)).mean(axis=0)):
            yield "with memory", seed, count, steps


def steps_of_searches(policy: Any) -> np.ndarray:
    """`(EPISODES, FINDS)`. A search that time cuts off, and each after it, counts the steps that it had."""
    envs = gym.make_vec("PhotoWaterMaze-v0", EPISODES, split="test", max_episode_steps=POOL_STEPS)
    (observations, _), state = envs.reset(seed=0), None
    steps, found = np.zeros((EPISODES, FINDS + 1)), np.zeros(EPISODES, int)
    for _ in range(POOL_STEPS):
        actions, state = policy.predict(observations, state)
        observations, rewards, *_ = envs.step(actions)
        steps[np.arange(EPISODES), found] += 1
        found = np.minimum(found + (rewards > 0), FINDS)
        if found.min() == FINDS:
            break
    return np.take_along_axis(steps, np.minimum(np.arange(FINDS), found[:, None]), axis=1)


def _compared(env_id: str, seeds: int, vary: dict, steps: int) -> list[dict[str, Any]]:
    out = RUNS / "abilities" / env_id
    study = compare(env_id, ["fast-ppo"], out, seeds, steps=steps, vary=vary, eval_episodes=EPISODES)
    if study.failures:
        raise SystemExit("\n".join(study.failures.values()))
    return study.rows()


FIGURES = {
    "corridor": (corridor, {"xlabel": "cells of corridor", "ylabel": "success", "xscale": "log"}),
    "levels": (levels, {"xlabel": "mazes trained in (num_levels)", "ylabel": "SPL", "xscale": "log"}),
    "finds": (finds, {"xlabel": "finds so far in the episode", "ylabel": "steps to the platform"}),
}


def draw(name: str, rows: list[dict[str, str]]) -> None:
    figure, (panel,) = figures.panels(1, size=(5.4, 3.6))
    xs = sorted({int(row["x"]) for row in rows})
    for line in dict.fromkeys(row["line"] for row in rows):
        own = sorted((int(r["seed"]), int(r["x"]), float(r["y"])) for r in rows if r["line"] == line)
        figures.band(panel, xs, np.array(own)[:, -1].reshape(-1, len(xs)), mean, marker="o", label=line)
    if name == "corridor":
        panel.axhline(0.5, color="grey", linestyle=":", label="guessing the arm")
    panel.set(**FIGURES[name][1], ylim=(0, None if name == "finds" else 1.05))
    panel.set_xticks(xs, [f"{x:,}" for x in xs])
    panel.minorticks_off()
    figures.legend_below(figure, 2)
    figures.save(figure, PICTURES / f"abilities-{name}.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", default=FIGURES, help=", ".join(FIGURES))
    parser.add_argument("--seeds", type=int, default=SEEDS)
    arguments = parser.parse_args()
    for name in arguments.figures:
        record = RESULTS / f"abilities-{name}.csv"
        if len({row["seed"] for row in read_rows(record)}) < arguments.seeds:
            points = [[*labels, round(y, 4)] for *labels, y in FIGURES[name][0](arguments.seeds)]
            write_file(record, csv_bytes(COLUMNS, points))
        draw(name, read_rows(record))
