"""What each `visualrl` command does. Each imports what it needs, and returns an exit status or None."""

import json
import sys
from pathlib import Path
from typing import Any

import gymnasium as gym

import gym_visualrl
from visualrl_agents.core.registry import AGENTS, agent_class, import_agents_module

Settings = list[tuple[str, Any]]


def run_train(
    agent: str,
    env: str,
    env_kwargs: dict[str, Any],
    seed: int,
    settings: Settings,
    out: Path,
    **options: Any,
) -> int:
    from visualrl_agents.studies.training import train

    learner = agent_class(agent)(_make(env, env_kwargs), seed, **_unreserved(dict(settings)))
    finished = train(learner, out, **options)
    history = learner.history
    print(
        f"{'Saved' if finished else 'Interrupted, and saved'} {out}: {len(history.episodes):,} episodes, "
        f"{history.env_steps:,} env steps, {history.frames:,} frames, {history.seconds:.1f} s"
    )
    return 0 if finished else 130


def run_evaluate(
    run: Path, episodes: int, env_kwargs: dict[str, Any], fine_control: bool | None, as_json: bool
) -> None:
    from visualrl_agents.core import runs
    from visualrl_agents.experiments.evaluation import evaluate

    agent = runs.load(run, env_kwargs=env_kwargs)
    actor_settings: dict[str, Any] = {} if fine_control is None else {"fine_control": fine_control}
    if actor_settings and not hasattr(agent.config, "fine_control"):
        raise ValueError(f"{agent.name} has no fine control")
    score = evaluate(agent, episodes, **actor_settings)
    if as_json:
        print(json.dumps({"agent": agent.name, **score._asdict()}))
        return
    print(f"{agent.name}, {score.episodes} episodes")
    print(f"  success          {score.success:.1%}\n  mean steps       {score.steps:.1f}")
    if score.spl is not None:
        print(f"  SPL              {score.spl:.3f}")
    print(f"  frames, each     {score.frames:.1f}")


def run_compare(env: str, agents: list[str], settings: Settings, out: Path, **options: Any) -> int:
    from visualrl_agents.studies.comparison import compare

    by_agent: dict[str, dict[str, Any]] = {agent: {} for agent in agents}
    for name, value in settings:
        agent, _, field = name.rpartition(".")
        if agent not in by_agent:
            raise ValueError(
                f"--set {name}: name one of the compared agents first, as in {agents[0]}.{field}"
            )
        by_agent[agent] |= _unreserved({field: value})
    _make(env, options["env_kwargs"]).close()
    comparison = compare(env, by_agent, out, **options)
    print(f"{comparison.table().text()}\nReport: {out / 'report.md'}")
    return _report_failures(comparison.failures)


def run_reproduce(paper: str, out: Path, **options: Any) -> int:
    tables, failures = import_agents_module(f"reproductions.{paper}.reproduction").reproduce(out, **options)
    if not failures:
        print("\n".join(table.text() for table in tables), f"Report: {out / 'report.md'}", sep="\n")
    return _report_failures(failures)


def run_play(env: str, seed: int | None, env_kwargs: dict[str, Any]) -> None:
    from visualrl_agents.cli.play import play

    with _make(env, {**env_kwargs, "render_mode": "rgb_array"}) as made:
        if not hasattr(made.unwrapped, "simulation"):
            raise ValueError(f"{env} is not an environment of gym-visualrl")
        play(made, seed)


def run_record(run: Path, out: Path, episodes: int) -> None:
    from visualrl_agents.core import runs
    from visualrl_agents.experiments.recording import record

    record(runs.load(run), out, episodes)
    print(f"Saved {out}")


def run_list(agent: str | None, env: str | None) -> None:
    if agent is None:
        print("Environments")
        for env_id in gym_visualrl.ENV_IDS:
            settings = [
                f"{name}={value}" for name, value in gym.spec(env_id).kwargs.items() if name != "task"
            ]
            print(f"  {env_id:26}{', '.join(settings)}".rstrip())
        print("Agents", *(f"  {name:26}{entry.summary}" for name, entry in AGENTS.items()), sep="\n")
        return
    kind = agent_class(agent)
    config = kind(_make(env, {})).config if env else kind.config_type()
    for name, field in kind.config_type.model_fields.items():
        print(f"{f'{name}={json.dumps(getattr(config, name))}':32} {field.description or ''}".rstrip())


def _make(env_id: str, settings: dict[str, Any]) -> gym.Env:
    try:
        return gym.make(env_id, **settings)
    except TypeError as error:
        raise ValueError(error) from None


def _unreserved(settings: dict[str, Any]) -> dict[str, Any]:
    for name in settings.keys() & {"env", "seed"}:
        raise ValueError(f"{name} is no hyperparameter: it has an option of its own")
    return settings


def _report_failures(failures: dict[str, str]) -> int:
    for name, reason in failures.items():
        print(f"visualrl: {name} failed: {reason}", file=sys.stderr)
    return 1 if failures else 0
