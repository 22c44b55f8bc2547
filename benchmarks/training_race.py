"""How long each trainer takes to solve the maze. One that results/training-race.csv has is not run again."""

import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import gymnasium as gym
import numpy as np
import torch

from benchmarks.publish import RESULTS, read_rows
from benchmarks.training_peers import OURS, TRAINERS, Setup
from visualrl_agents import FastPpo, evaluate
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.fast_ppo.devices import choose_dtype
from visualrl_agents.studies.tables import Table

RECORD = RESULTS / "training-race.csv"
COLUMNS = ["trainer", "gets there", "seconds", "env steps", "success", "SPL", "best SPL on the way"]
MAZE, SUCCESS, SPL, MOST_SECONDS = "PhotoMaze-v0", 0.95, 0.5, 900
EPISODES, FIRST_EPISODES = 500, 50
"""Whoever is far from the mark on the first few episodes is spared the rest, but for the last score."""
EASIER = (("max_episode_steps", 400), ("bump_reward", 0.0))
"""The peers cannot give up on an episode, and their scaled advantages make the bump the whole signal."""
DECAY_STEPS = 2_000_000
"""The peers' learning rates fall by the rule of `fast-ppo`. At a constant rate, PufferLib peaks and falls."""
PRECISION = str(choose_dtype("auto", torch.device("cpu"))).removeprefix("torch.")
PEERS = {
    "PufferLib": Setup(MAZE, 256, 64, 2048, PRECISION, learning_rate=3e-3, changes=EASIER),
    "RecurrentPPO": Setup(MAZE, 256, 32, 2048, PRECISION, learning_rate=2e-3, changes=EASIER),
}


class Tempered:
    """A peer's policy, with as much of its noise as `fast-ppo` is scored with."""

    def __init__(self, trainer) -> None:
        self.trainer, self.rng = trainer, np.random.default_rng(0)

    def predict(self, frames, state=None, episode_start=None, deterministic=True):
        with torch.no_grad():
            logits, state = self.trainer.logits(frames, state)
        noise = OURS.temperature * self.rng.gumbel(size=logits.shape)
        return (logits.float().numpy() + noise).argmax(axis=1), state


def in_the_maze(most_runs: int | None = None) -> Table:
    """The table of the trainers that are on record, after at most this many more have run."""
    rows = [list(row.values()) for row in read_rows(RECORD)]
    missing = [name for name in ("fast-ppo", *PEERS) if name not in [row[0] for row in rows]]
    for name in missing[:most_runs]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            rows.append(process.submit(_race, name).result())
        write_file(RECORD, csv_bytes(COLUMNS, rows))
    return Table(COLUMNS, rows)


def _race(name: str) -> list[str]:
    env, best = gym.make(MAZE, split="test"), 0.0
    for policy, seconds, steps in _ours() if name == "fast-ppo" else stages(name, PEERS[name], 60):
        score, is_last = evaluate(policy, FIRST_EPISODES, env=env), seconds >= MOST_SECONDS
        if is_last or score.success >= SUCCESS - 0.15:
            score = evaluate(policy, EPISODES, env=env)
        best, passed = max(best, score.spl), score.success >= SUCCESS and score.spl >= SPL
        print(f"{name}, {seconds:.0f} s, {steps:,} steps: {score}", flush=True)
        if passed or is_last:
            break
    figures = (f"{figure:.2f}" for figure in (score.success, score.spl, best))
    return [name, "yes" if passed else "no", f"{seconds:.0f}", f"{steps:,}", *figures]


def _ours() -> Iterator[tuple[FastPpo, float, int]]:
    agent = FastPpo(MAZE)
    agent.warm_up()
    while True:
        agent.learn(minutes=1 / 6)
        yield agent, agent.history.seconds, agent.history.env_steps


def stages(name: str, setup: Setup, interval: float) -> Iterator[tuple[Tempered, float, int]]:
    """A peer's policy, its seconds of training and its env steps, after each `interval` of seconds."""
    trainer, seconds = TRAINERS[name](setup), 0.0
    steps = trainer.advance()  # It loads the kernels, so it is off the clock.
    while True:
        start, due = time.perf_counter(), interval - seconds % interval
        while time.perf_counter() - start < due:
            trainer.set_learning_rate(setup.learning_rate / (1 + steps / DECAY_STEPS) ** 0.5)
            steps += trainer.advance()
        seconds += time.perf_counter() - start
        yield Tempered(trainer), seconds, steps
