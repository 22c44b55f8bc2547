"""What each `visualrl` command does. Each imports what it needs, and returns an exit status or None."""

import contextlib
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium as gym

import gym_visualrl
from gym_visualrl.single import VisualEnv
from visualrl_agents.core.registry import AGENTS, agent_class, agent_names, import_agents_module

if TYPE_CHECKING:
    from visualrl_agents.core.agent import Agent
    from visualrl_agents.experiments.evaluation import Score

type Settings = dict[str, Any]


def run_train(
    agent: str, env: str, env_kwargs: Settings, seed: int | None, settings: Settings, out: Path,
    start_from: Path | None, **options: Any,
) -> int:  # fmt: skip
    """Train one agent, new or resumed, and say what that cost."""
    kind = agent_class(agent)
    from visualrl_agents.core import folders, runs
    from visualrl_agents.studies.progress import progress_bar
    from visualrl_agents.studies.training import train

    for name in settings.keys() & {"env", "seed"}:
        raise ValueError(f"{name} is no hyperparameter: it has an option of its own")
    if options["resume"] and (out / folders.CONFIG).exists():
        # What the command leaves unsaid is as the run had it. `train` refuses what it says otherwise.
        stored, _ = folders.read_run(out)
        settings = (kind.settings_here(stored["settings"]) if stored["agent"] == agent else {}) | settings
        learner = kind(_env_of(stored, env, env_kwargs), stored["seed"] if seed is None else seed, **settings)
    else:
        learner = kind(_make(env, env_kwargs), seed or 0, **settings)
    if not learner.can_be_saved:
        print(f"visualrl: {agent} has no state_dict, so the run will hold its record alone", file=sys.stderr)
    history, first = learner.history, runs.load(start_from) if start_from else None
    with progress_bar() as progress:
        bar = progress.add_task(learner.name, total=1)
        finished = train(
            learner,
            out,
            start_from=first,
            watch=lambda _: progress.update(bar, completed=history.progress),
            **options,
        )
    print(
        f"{'Saved' if finished else 'Interrupted, and saved'} {out}: {len(history.episodes):,} episodes, "
        f"{history.env_steps:,} env steps, {history.frames:,} frames, {history.seconds:.1f} s"
    )
    if finished and not learner.can_be_saved:
        _print_scores(learner, _scores(learner, 100, [], {}, every_split=True))
    return 0 if finished else 130


def run_evaluate(
    episodes: int, eval_on: list[Settings], fine_control: bool | None, as_json: bool, **source: Any
) -> None:
    """Print a run's scores."""
    agent = _load(**source)
    options = {} if fine_control is None else {"fine_control": fine_control}
    if options and not hasattr(agent.config, "fine_control"):
        raise ValueError(f"{agent.name} has no fine control")
    scores = _scores(agent, episodes, eval_on, options, every_split="split" not in source["env_kwargs"])
    if as_json:
        label, first = next(iter(scores.items()))
        every = {name: score.as_dict() for name, score in scores.items()}
        print(json.dumps({"agent": agent.name, "scored_on": label, **first.as_dict(), "scores": every}))
    else:
        _print_scores(agent, scores)


def run_compare(env: str, agents: list[str], settings: Settings, out: Path, **options: Any) -> int:
    """Print a comparison's table, and the tracebacks of runs that failed."""
    by_agent: dict[str, Settings] = {agent: {} for agent in agents}
    if len(by_agent) < len(agents):
        raise ValueError("an agent is named twice: to try several settings of one, use --vary")
    for name, value in settings.items():
        agent, _, field = name.rpartition(".")
        if agent not in by_agent:
            raise ValueError(
                f"--set {name}: name one of the compared agents first, as in {agents[0]}.{field}"
            )
        by_agent[agent][field] = value
    comparison = import_agents_module("studies.comparison").compare(env, by_agent, out, **options)
    print(f"{comparison.table().text()}\nReport: {out / 'report.md'}")
    return _report_failures(comparison.failures)


def run_reproduce(paper: str, out: Path, **options: Any) -> int:
    """Print a reproduction's tables."""
    tables, failures = import_agents_module(f"reproductions.{paper}.reproduction").reproduce(out, **options)
    if not failures:
        print("\n".join(table.text() for table in tables), f"Report: {out / 'report.md'}", sep="\n")
    return _report_failures(failures)


def run_play(env: str, seed: int | None, env_kwargs: Settings) -> None:
    """Open a window to drive in."""
    from visualrl_agents.cli.play import play

    with _make(env, {**env_kwargs, "render_mode": "rgb_array"}) as made:
        if not isinstance(made.unwrapped, VisualEnv):
            raise ValueError(f"play knows the keys of gym-visualrl's robots, and {env} has neither")
        play(made, seed)


def run_record(out: Path, episodes: int, overwrite: bool, **source: Any) -> None:
    """Film a run."""
    import_agents_module("experiments.recording").record(_load(**source), out, episodes, overwrite=overwrite)
    print(f"Saved {out}")


def run_list(agent: str | None, env: str | None) -> None:
    """Print the ids and agents, or one agent's settings."""
    if agent is None:
        print("Environments")
        for env_id in gym_visualrl.ENV_IDS:
            settings = [
                f"{name}={value}" for name, value in gym.spec(env_id).kwargs.items() if name != "task"
            ]
            print(f"  {env_id:26}{', '.join(settings)}".rstrip())
        print("Agents")
        for name in agent_names():
            print(f"  {name:26}{AGENTS[name].summary if name in AGENTS else 'from an installed package'}")
        return
    kind = agent_class(agent)
    config = kind(_make(env, {})).config if env else kind.config_type()
    for name, field in kind.config_type.model_fields.items():
        print(f"{f'{name}={json.dumps(getattr(config, name))}':32} {field.description or ''}".rstrip())


def _make(env_id: str, settings: Settings) -> gym.Env:
    return import_agents_module("core.environments").make_env(env_id, **settings)


def _env_of(stored: Settings, env_id: str, changes: Settings) -> gym.Env:
    """The run's own environment if `env_id` names it, and else that id with its defaults."""
    from visualrl_agents.core.environments import import_env, remake_env

    is_own = import_env(env_id) == (stored["env"] or {}).get("id")
    return remake_env(stored, changes) if is_own else _make(env_id, changes)


def _load(run: Path, agent: str | None, env: str | None, env_kwargs: Settings) -> Agent:
    runs = import_agents_module("core.runs")
    from visualrl_agents.core.folders import read_run

    if env is None:
        loaded = runs.load(run, env_kwargs=env_kwargs, agent=agent)
    else:
        loaded = runs.load(run, _env_of(read_run(run)[0], env, env_kwargs), agent=agent)
    if any(loaded.history.plan) and loaded.history.progress < 1:
        print(
            f"visualrl: {run} is unfinished: {loaded.history.progress:.0%} of its training", file=sys.stderr
        )
    return loaded


def _scores(
    agent: Agent, episodes: int, eval_on: list[Settings], options: Settings, every_split: bool
) -> dict[str, Score]:
    from visualrl_agents.experiments.arenas import env_for
    from visualrl_agents.experiments.evaluation import evaluate
    from visualrl_agents.experiments.splits import scoring_envs

    with contextlib.ExitStack() as stack:
        envs = scoring_envs(agent.env, eval_on, every_split)
        suited = {label: env_for(agent, stack.enter_context(env)) for label, env in envs.items()}
        return {label: evaluate(agent, episodes, env=env, **options) for label, env in suited.items()}


def _print_scores(agent: Agent, scores: dict[str, Score]) -> None:
    has_splits = isinstance(agent.env.unwrapped, VisualEnv) and agent.env.unwrapped.splits
    for label, score in scores.items():
        place = f" on {label}" if has_splits or len(scores) > 1 else ""
        print(f"{agent.name}, {score.episodes} episodes{place}")
        for name, value, style in (
            ("success", score.success, ".1%"),
            ("mean steps", score.steps, ".1f"),
            ("SPL", score.spl, ".3f"),
            ("return", score.mean_return, ".3f"),
            ("of the oracle's", score.share_of_oracle, ".1%"),
            ("frames, each", score.frames, ".1f"),
        ):
            if value is not None:
                print(f"  {name:17}{value:{style}}")


def _report_failures(failures: dict[str, str]) -> int:
    for name, traceback in failures.items():
        print(f"visualrl: {name} failed:\n{traceback}", file=sys.stderr)
    return 1 if failures else 0
