"""Agents against each other on one environment: the same observations, evaluation and starts."""

import contextlib
import functools
import itertools
import json
import os
import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym

from gym_visualrl.core import checks
from visualrl_agents.core import folders, wrappers
from visualrl_agents.core.agent import Agent, read_budget
from visualrl_agents.core.environments import describe_env, make_env
from visualrl_agents.core.files import json_bytes, only_writer, safe_name
from visualrl_agents.core.history import History
from visualrl_agents.core.registry import agent_class, find_class, name_of
from visualrl_agents.experiments.arenas import env_for
from visualrl_agents.experiments.evaluation import MAX_EPISODES
from visualrl_agents.experiments.splits import changed, scoring_envs
from visualrl_agents.studies.board import Board
from visualrl_agents.studies.jobs import Job, require_same, run_batch, stored_results
from visualrl_agents.studies.outputs import require_replaceable
from visualrl_agents.studies.report import REPORT_FILES, Comparison
from visualrl_agents.studies.tables import as_text
from visualrl_agents.studies.training import require_trainable
from visualrl_agents.studies.trial import Trial, packed
from visualrl_agents.studies.users_code import code_checksum

__all__ = ["compare"]

MAX_RUNS = 10_000
type AgentName = str | type


def compare(
    env: gym.Env | str,
    agents: Sequence[AgentName] | Mapping[Any, dict[str, Any]],
    out: str | os.PathLike[str],
    seeds: int = 3,
    *,
    env_kwargs: dict[str, Any] | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    eval_on: Sequence[Mapping[str, Any]] = (),
    eval_episodes: int = 100,
    tensorboard: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Train and score agents on several seeds, and write a report. Call it again to resume, or to add more.

    Args:
        env: An id, or an environment with any wrappers, of which each run gets a copy.
        agents: Names, `"module:Class"` or classes; or a dict from those to their settings.
        out: The folder for the runs and the report.
        seeds: Each agent trains on seeds 0 to `seeds - 1`.
        env_kwargs: Settings of the environment.
        steps: Every learner's budget in env steps. With no budget, each has its own.
        episodes: The budget in episodes.
        minutes: The budget in minutes of training.
        vary: Values to try, in every combination, by a setting's name: `"action_noise"` for the
            environment's, or `"ppo.learning_rate"` for an agent's.
        eval_on: Changes to the environment under which each agent is scored as well.
        eval_episodes: Episodes in each score.
        tensorboard: A folder for TensorBoard's logs.
        jobs: Runs at a time. Unless given, one for each core.
        scheduler: The address of a Dask scheduler to send the runs to.
    """
    out, vary, budget = Path(out), dict(vary or {}), read_budget(steps, episodes, minutes)
    eval_on = [eval_on] if isinstance(eval_on, Mapping) else list(eval_on)
    checks.whole_number("seeds", seeds, 1, MAX_RUNS)
    checks.whole_number("eval_episodes", eval_episodes, 1, MAX_EPISODES)
    if jobs is not None:
        checks.whole_number("jobs", jobs, 1, MAX_RUNS)
    entrants = _entrants(agents)
    _check_vary(vary, entrants, env_kwargs or {}, seeds)
    require_replaceable(out, REPORT_FILES)

    batch: dict[str, Job] = {}
    with contextlib.ExitStack() as stack:
        base = stack.enter_context(make_env(env, **env_kwargs or {})) if isinstance(env, str) else env
        if not isinstance(base, gym.Env):
            raise ValueError(
                f"env must be one environment from gym.make, or its id, not a {type(env).__name__}"
            )
        base = changed(base, env_kwargs) if env_kwargs and base is env else base
        study = {"environment": _identity(base), "eval_on": eval_on, "eval_episodes": eval_episodes}
        for changes in _combinations({name: values for name, values in vary.items() if "." not in name}):
            envs = scoring_envs(changed(base, changes) if changes else base, eval_on)
            first, *_ = envs.values()
            parcels = {label: packed(made, by_id=isinstance(env, str)) for label, made in envs.items()}
            for name, (kind, settings) in entrants.items():
                for varied in _combinations({k: v for k, v in vary.items() if k.rpartition(".")[0] == name}):
                    # Building each agent here refuses a bad setting before any run has started.
                    agent = _entrant(
                        kind, first, settings | {k.rpartition(".")[2]: v for k, v in varied.items()}
                    )
                    own = budget if budget and agent.learns else agent.default_budget()
                    require_trainable(agent, own)
                    for made in envs.values():
                        env_for(agent, made)
                    trial = Trial(
                        name,
                        find_class(kind),
                        agent.config.model_dump(),
                        own,
                        changes | varied,
                        parcels,
                        eval_episodes,
                    )
                    batch |= _jobs(trial, seeds, _identity(first), None if scheduler else tensorboard)
            for made in envs.values():
                if made is not base:
                    made.close()

    with only_writer(out):
        require_same(out / "study.json", study)
        results, failures = run_batch(batch, out / "runs", jobs, scheduler)
        for name in results if tensorboard and scheduler else ():
            _replay(out / "runs" / name, Path(tensorboard or "") / name)
        earlier = {name: run for name, run in stored_results(out / "runs").items() if name not in results}
        title = base.unwrapped.spec.id if base.unwrapped.spec else type(base.unwrapped).__name__
        comparison = Comparison(title, env_kwargs or {}, results | earlier, failures)
        comparison.write(out)
    return comparison


def _entrants(agents: Any) -> dict[str, tuple[AgentName, dict[str, Any]]]:
    if isinstance(agents, str | type) or not agents:
        raise ValueError("agents must be a list of at least one agent")
    entrants = {name_of(kind): (kind, agents[kind] if isinstance(agents, Mapping) else {}) for kind in agents}
    if len(entrants) < len(agents):
        raise ValueError("an agent is named twice: to try several settings of one, vary them")
    return entrants


def _check_vary(
    vary: dict[str, Any], entrants: dict[str, Any], env_kwargs: dict[str, Any], seeds: int
) -> None:
    runs = seeds * len(entrants)
    for name, values in vary.items():
        agent, _, setting = name.rpartition(".")
        if agent and agent not in entrants:
            raise ValueError(f"cannot vary {name}: {agent} is not one of the compared agents")
        if setting in (entrants[agent][1] if agent else env_kwargs):
            raise ValueError(f"{name} is both set and varied")
        if isinstance(values, str) or not len(values) or len({json_bytes(v) for v in values}) < len(values):
            raise ValueError(f"{name} must be varied over a list of different values, not {values!r}")
        runs *= len(values)
    if runs > MAX_RUNS:
        raise ValueError(f"that is up to {runs:,} runs, and a comparison takes {MAX_RUNS:,}")


def _combinations(vary: dict[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    for values in itertools.product(*vary.values()):
        yield json.loads(json_bytes(dict(zip(vary, values, strict=True))))


def _entrant(kind: AgentName, env: gym.Env, settings: dict[str, Any]) -> Agent:
    for name in settings.keys() & {"env", "seed"}:
        raise ValueError(f"{name} is no setting of an agent: the comparison chooses it")
    made = agent_class(kind)
    one_core = {"threads": 1} if "threads" in made.config_type.model_fields else {}
    return made(env, **one_core | settings)


def _identity(env: gym.Env) -> dict[str, Any]:
    """What a stored result must have been made on. Photos count by their content, and so does code."""
    description = describe_env(env)
    settings, photos = description["env"] or {}, [checksum for _, checksum in description["photos"]]
    classes = [type(env.unwrapped), *map(type, wrappers.active_wrappers(env))]
    if ":" in (rules := str(settings.get("rules"))) and "<locals>" not in rules:
        classes.append(pkgutil.resolve_name(rules))
    return {
        **settings,
        **({"photos": photos} if photos else {}),
        "wrappers": wrappers.describe(env),
        "code": code_checksum(classes),
    }


def _jobs(trial: Trial, seeds: int, env: dict[str, Any], tensorboard: Any) -> dict[str, Job]:
    folder = "/".join(
        map(safe_name, [trial.name, *(f"{k}={as_text(v)}" for k, v in sorted(trial.varied.items()))])
    )
    arguments = {
        "environment": env,
        "agent": trial.name,
        "settings": trial.settings,
        "budget": trial.budget._asdict(),
        "code": code_checksum([trial.kind]),
    }
    jobs = {}
    for seed in range(seeds):
        name = f"{folder}/seed-{seed}"
        board = tensorboard and Path(tensorboard).absolute() / name
        jobs[name] = Job(
            functools.partial(trial.run, seed=seed, tensorboard=board), arguments | {"seed": seed}
        )
    return jobs


def _replay(run: Path, board_folder: Path) -> None:
    history = History()
    with contextlib.closing(Board(board_folder, history)) as board:
        history.set_arrays(folders.read_run(run)[1])
        board.update(history)
