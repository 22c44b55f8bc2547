"""Agents against each other on one environment: the same observations, evaluation and starts."""

import functools
import hashlib
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
from threadpoolctl import threadpool_limits

from visualrl_agents.core import runs
from visualrl_agents.core.files import write_files
from visualrl_agents.core.history import Episode
from visualrl_agents.core.registry import agent_class
from visualrl_agents.experiments.evaluation import evaluate
from visualrl_agents.experiments.recording import record
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.report import Comparison
from visualrl_agents.studies.training import tensorboard_log

CURVE_EPISODES, CURVE_TIME_LIMIT = 10, 150
CURVE_GROWTH = 1.5
"""A point of the learning curve is taken whenever the env steps have grown by this factor."""


def compare(
    env: str,
    agents: Sequence[str] | Mapping[str, dict[str, Any]],
    out: Path | str,
    seeds: int = 3,
    *,
    env_kwargs: dict[str, Any] | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    eval_episodes: int = 100,
    tensorboard: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Train `agents` (names, or names with settings) on seeds 0, 1, ... and write a report into `out`."""
    out, made = Path(out), gym.make(env, **(env_kwargs or {}))
    description = runs.describe_env(made)
    if description is None or description["max_episode_steps"] is None:
        raise ValueError(f"{env} needs a time limit, and settings that suit JSON")
    photos = _own_photos(made)
    shared = {
        "env": description | {"id": env},
        "photo_checksum": hashlib.sha256(b"".join(photos.values())).hexdigest()[:16],
        "eval_episodes": eval_episodes,
    }
    tasks = {}
    for name in agents:
        # Building each agent here refuses a bad setting before any run has started.
        agent = agent_class(name)(made, **(agents[name] if isinstance(agents, Mapping) else {}))
        own = agent.default_budget()
        budget = (steps, episodes) if (steps or episodes) and any(own) else own
        for seed in range(seeds):
            task = {"name": name, "seed": seed, "settings": agent.config.model_dump(), "budget": budget}
            tasks[f"{name}/seed-{seed}"] = shared | task
    made.close()

    results, failures = run_jobs(functools.partial(_run, photos=photos), tasks, out / "runs", jobs, scheduler)
    for name in results if tensorboard else ():
        with tensorboard_log(tensorboard and tensorboard / name) as log:
            for episode in runs.load(out / "runs" / name).history.episodes:
                log(episode)
    comparison = Comparison(env, env_kwargs or {}, list(results.values()), failures)
    comparison.write(out)
    return comparison


def _own_photos(env: gym.Env) -> dict[str, bytes]:
    """The user's photos that the room hangs, named so that a folder of just these gives the same room."""
    simulation: Any = getattr(env.unwrapped, "simulation", None)
    if getattr(getattr(simulation, "config", None), "photos", "default") in ("default", "heldout"):
        return {}
    return {
        f"{number:03}{file.suffix}": file.read_bytes() for number, file in enumerate(simulation.photos.files)
    }


def _run(
    folder: Path,
    *,
    photos: dict[str, bytes],
    photo_checksum: str,
    env: dict[str, Any],
    name: str,
    seed: int,
    settings: dict[str, Any],
    budget: list[int | None],
    eval_episodes: int,
) -> dict[str, Any]:
    """Train, evaluate and save one agent. `photo_checksum` is there to tell stored runs apart."""
    if photos:
        write_files(folder / "photos", photos)
    here: dict[str, Any] = {"photos": folder / "photos"} if photos else {}
    kind, made = agent_class(name), gym.make(**env | here)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    with made, threadpool_limits(1):  # Again, for the libraries that the agent has just loaded.
        kind(made, seed, **settings).learn(2)  # Loading kernels is not training time.
        agent = kind(made, seed, **settings)
        curve: list[tuple[int, float, float]] = []

        def trace(episode: Episode) -> None:
            if episode.env_steps >= (CURVE_GROWTH * curve[-1][0] if curve else 200):
                limit = min(CURVE_TIME_LIMIT, env["max_episode_steps"])
                score = evaluate(agent, CURVE_EPISODES, time_limit=limit)
                curve.append(
                    (episode.env_steps, episode.seconds, score.success if score.spl is None else score.spl)
                )

        agent.learn(budget[0], episodes=budget[1], callback=trace)
        scores = {name: evaluate(agent, eval_episodes)._asdict()}
        if settings.get("fine_control"):
            scores[f"{name}, fine control off"] = evaluate(agent, eval_episodes, fine_control=False)._asdict()
        runs.save(agent, folder, env=env | {"id": made.spec and made.spec.id})
        if seed == 0 and hasattr(made.unwrapped, "simulation"):
            record(agent, folder / "episodes.gif")
    history = agent.history
    totals = {"env_steps": history.env_steps, "frames": history.frames, "seconds": history.seconds}
    return {"agent": name, "seed": seed, "scores": scores, "curve": curve, **totals}
