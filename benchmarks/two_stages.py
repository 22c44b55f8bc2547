"""Ueno et al.'s two stages: a quick learner finds a route, and `fast-ppo` starts from it and refines it."""

from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from benchmarks.publish import RESULTS, RUNS, publish
from visualrl_agents import FastPpo, agent_class, evaluate
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.tables import Table

ROOM = {"id": "PhotoRoom-v0"}
SEEDS = {"bovw-path": 10, "view-planner": 10, "alone": 10}
FRUGAL = {
    "threads": 1,
    "n_envs": 32,
    "n_minibatches": 2,
    "n_epochs": 4,
    "learning_rate": 0.003,
    "ent_coef": 0.1,
}
"""Settings for `fast-ppo` where env steps are the cost. Its defaults spend them freely, to save seconds."""
TEST = {"episodes": 100, "time_limit": 100}
STEPS_BETWEEN_TESTS = 2048


class Route(NamedTuple):
    """A way to a mean of `goal` steps, in at most `budget` env steps of the second stage."""

    env: dict[str, Any]
    teacher: str | None
    teacher_episodes: int
    goal: float
    budget: int

    def job(self, seed: int) -> dict[str, Any]:
        """The arguments of `run`: everything that decides its result."""
        teacher = self.teacher and agent_class(self.teacher)(gym.make(**self.env)).config.model_dump()
        pupil = FastPpo(gym.make(**self.env), **FRUGAL).config.model_dump()
        return {**self._asdict(), "teacher_settings": teacher, "settings": pupil, "test": TEST, "seed": seed}


ROUTES = {
    "bovw-path": Route(ROOM | {"width": 240, "height": 160}, "bovw-path", 50, 19, 40_000),
    "view-planner": Route(ROOM, "view-planner", 100, 17, 200_000),
    "alone": Route(ROOM, None, 0, 17, 200_000),
}


def run(
    folder: Path,
    env: dict[str, Any],
    teacher: str | None,
    teacher_episodes: int,
    teacher_settings: dict[str, Any],
    settings: dict[str, Any],
    goal: float,
    budget: int,
    test: dict[str, int],
    seed: int,
) -> dict[str, Any]:
    """Test `fast-ppo` after it has copied its teacher and then every so often, until it meets the goal."""
    agent = FastPpo(gym.make(**env), seed, **settings)
    result = {"first_stage": 0, "teacher_steps": None, "help": ""}
    if teacher:
        first = agent_class(teacher)(gym.make(**env), seed, **teacher_settings)
        first.learn(episodes=teacher_episodes)
        last_five = np.mean([episode.steps for episode in first.history.episodes[-5:]])
        result = {"first_stage": first.history.env_steps, "teacher_steps": last_five, "help": first.help}
        agent.start_from(first)
    while (steps := evaluate(agent, **test).steps) > goal:
        if agent.history.env_steps + STEPS_BETWEEN_TESTS > budget:
            break
        agent.learn(STEPS_BETWEEN_TESTS)
    return result | {"second_stage": agent.history.env_steps, "steps": steps, "reached": steps <= goal}


def main() -> None:
    folders = {name: [f"{name}/seed-{seed}" for seed in range(SEEDS[name])] for name in ROUTES}
    jobs = {folder: ROUTES[name].job(seed) for name in ROUTES for seed, folder in enumerate(folders[name])}
    results, failures = run_jobs(run, jobs, RUNS / "two-stages")
    if failures:
        raise SystemExit(str(failures))
    columns = ["start", "seed", *next(iter(results.values()))]
    rows = [[*name.split("/seed-"), *result.values()] for name, result in results.items()]
    write_file(RESULTS / "two-stages.csv", csv_bytes(columns, rows))

    rows = [_row(route, [results[folder] for folder in folders[name]]) for name, route in ROUTES.items()]
    teacher = ["first stage", "its help", "its steps to the goal", "its env steps"]
    pupil = ["steps to get down to", "seeds that do", "fast-ppo's env steps", "env steps in all"]
    publish("ueno.md", "two-stages", Table([*teacher, *pupil], rows))


def _row(route: Route, runs: list[dict[str, Any]]) -> list[str]:
    """Medians over all seeds. One that missed the goal counts as infinitely slow."""
    first = np.array([run["first_stage"] for run in runs])
    second = np.array([run["second_stage"] if run["reached"] else np.inf for run in runs])
    teacher = ["none", "", "", "0"]
    if route.teacher:
        steps = np.median([run["teacher_steps"] for run in runs])
        teacher = [route.teacher, runs[0]["help"] or "none", f"{steps:.1f}", f"{np.median(first):,.0f}"]
    medians = [np.median(cost) for cost in (second, first + second)]
    costs = [f"{cost:,.0f}" if np.isfinite(cost) else f"over {route.budget:,}" for cost in medians]
    return [*teacher, f"{route.goal:g}", f"{np.isfinite(second).sum()} of {len(runs)}", *costs]


if __name__ == "__main__":
    main()
