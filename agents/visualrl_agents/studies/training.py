"""One training run into a folder: with checkpoints, a learning curve, live logs and a safe Ctrl-C."""

import contextlib
import json
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gym_visualrl.oracle import Oracle
from gym_visualrl.single import VisualEnv
from visualrl_agents.core import folders, wrappers
from visualrl_agents.core.agent import Agent, Budget, Diverged, Policy, read_budget
from visualrl_agents.core.copies import twin
from visualrl_agents.core.environments import describe_env
from visualrl_agents.core.files import csv_bytes, json_bytes
from visualrl_agents.core.history import Metric
from visualrl_agents.core.runs import restore
from visualrl_agents.experiments.arenas import FIRST_SEED, env_for
from visualrl_agents.experiments.evaluation import evaluate
from visualrl_agents.studies.board import Board

__all__ = ["CHECKPOINT_SECONDS", "CURVE", "require_trainable", "train"]

CHECKPOINT_SECONDS = 45.0
CURVE = "evaluation/"
"""What the names of the learning curve's metrics begin with."""
CURVE_EPISODES, CURVE_TIME_LIMIT = 10, 200
"""Each point's episodes, and where they are cut if the task has a goal."""
CURVE_GROWTH, CURVE_SECONDS = 1.5, 30.0
"""A point is taken whenever the env steps have grown by this factor, or after this much training."""
LOG_SECONDS = 1.0


def train(
    agent: Agent,
    out: str | os.PathLike[str],
    *,
    steps: int | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    resume: bool = False,
    overwrite: bool = False,
    start_from: Policy | None = None,
    tensorboard: str | os.PathLike[str] | None = None,
    watch: Callable[[bool], None] = lambda saved: None,
) -> bool:
    """Train `agent` into the run folder `out`. Return False if Ctrl-C or SIGTERM cut that short.

    However the process ends, the folder holds a run that is at most a minute old.

    Args:
        agent: A new agent, or one to train further.
        out: The run folder.
        steps: The budget in env steps. With no budget, the agent has its own.
        episodes: The budget in episodes.
        minutes: The budget in minutes of training, without checkpoints and scoring.
        resume: Go on from the run in `out`, if there is one. What it has done counts towards the budget.
        overwrite: Replace the run in `out`, at the first checkpoint.
        start_from: A policy whose behaviour the agent first takes up, if it has a method of this name.
        tensorboard: A folder for TensorBoard's logs.
        watch: Called every second or so, and told whether a checkpoint has just been written.
    """
    out, budget = Path(out), read_budget(steps, episodes, minutes)
    if resume and overwrite:
        raise ValueError("a run can be resumed or overwritten, not both")
    if start_from is not None and not hasattr(agent, "start_from"):
        raise ValueError(f"{agent.name} cannot start from another agent: fast-ppo can")
    if start_from is not None:
        env_for(start_from, agent.env)
    resumes = resume and (out / folders.CONFIG).exists()
    cut_short = resume and folders.holds_arrays(out)  # In the middle of its first checkpoint.
    if not resumes:
        budget = budget or agent.default_budget()
        require_trainable(agent, agent.history.plan_for(budget))
    agent.warm_up()
    with _stopping_on_signal(agent) as signals, folders.claim(out, overwrite or resumes or cut_short):
        if resumes:
            budget, plan = _resume(agent, out, budget)
        else:
            if start_from is not None:
                _start_from(agent, start_from)
            plan = agent.history.plan_for(budget or Budget())
        agent.history.plan = plan
        with contextlib.closing(_Keeper(agent, out, budget, tensorboard, watch)) as keeper:
            if not (overwrite and (out / folders.CONFIG).exists()):
                keeper.save()  # A folder that cannot take the run is found out now.
            try:
                if not signals:
                    agent.learn_until(plan, keeper.at_rest)
                keeper.save()
            except Diverged as error:
                raise Diverged(f"{error}. {out} holds the last good checkpoint") from None
    if agent.learns and not (agent.has_learned or signals):
        raise ValueError(f"{agent.name} has not begun to learn: resume {out} with a larger budget")
    return not signals


def require_trainable(agent: Agent, plan: Budget) -> None:
    """Refuse now what would only waste the training: too few steps, or a goal beyond the time limit."""
    if agent.learns and plan.steps is not None and plan.steps < agent.fewest_steps:
        raise ValueError(
            f"{agent.name} learns nothing in {plan.steps:,} steps: with these settings, its first update "
            f"needs {agent.fewest_steps:,}"
        )
    core, limit = agent.env.unwrapped, wrappers.time_limit_of(agent.env)
    if isinstance(core, VisualEnv) and core.spec and "layout" in core.spec.kwargs and limit:
        with core.make_twin() as made:
            made.reset(seed=FIRST_SEED)
            needed = Oracle(made).shortest_steps() or 0
        if needed > limit and "max_episode_steps" not in (describe_env(agent.env)["env"] or {}):
            raise ValueError(
                f"the goal is {needed:,} steps away and episodes end after {limit:,}: "
                "raise the env setting max_episode_steps"
            )


def _start_from(agent: Any, policy: Policy) -> None:
    """What the first stage has cost, if that is known, counts as the agent's own."""
    agent.start_from(policy)
    if isinstance(policy, Agent):
        agent.history.env_steps += policy.history.env_steps
        agent.history.frames += policy.history.frames
        agent.history.seconds += policy.history.seconds


def _resume(agent: Agent, out: Path, budget: Budget | None) -> tuple[Budget, Budget]:
    """Restore the stored run, if it is of this very agent. Return the budget and the plan."""
    if not agent.can_be_saved:
        raise ValueError(f"{agent.name} has no state_dict and load_state_dict, so it cannot be resumed")
    config, arrays = folders.read_run(out)
    stored, wanted = _identity(config), _identity(json.loads(json_bytes(agent.snapshot()[0])))
    for name, value in stored.items():
        if wanted.get(name, value) != value:
            raise FileExistsError(f"{out} was trained with {name}={value!r}, not {wanted[name]!r}")
    restore(agent, config, arrays)
    before, plan = Budget(*config.get("budget") or ()), agent.history.plan
    if budget is None:
        return (before, plan) if any(plan) else (agent.default_budget(),) * 2
    # A plan also counts what was done before its budget began.
    head_starts = [
        limit - amount if limit and amount else 0 for limit, amount in zip(plan, before, strict=True)
    ]
    limits: list[Any] = [a if a is None else a + done for a, done in zip(budget, head_starts, strict=True)]
    require_trainable(agent, Budget(*limits))
    return budget, Budget(*limits)


def _identity(config: dict[str, Any]) -> dict[str, Any]:
    env = {"max_episode_steps": None, **(config["env"] or {})}
    if config["photos"] or env.get("photos") not in (None, "default", "heldout"):
        del env["photos"]  # The user's may have moved.
    if config["photos"]:
        env["photo checksums"] = [checksum for _, checksum in config["photos"]]
    settings = {name: value for name, value in config["settings"].items() if name != "device"}
    return {name: config[name] for name in ("agent", "seed", "wrappers")} | settings | env


class _Keeper:
    """Looks in whenever the agent rests, to score it, to log, and to write checkpoints."""

    def __init__(
        self, agent: Agent, out: Path, budget: Budget | None, tensorboard: Any, watch: Callable[[bool], None]
    ) -> None:
        self._agent, self._history = agent, agent.history
        self._out, self._budget, self._watch = out, budget, watch
        self._board = tensorboard and Board(Path(tensorboard), agent.history)
        self._saved_at = self._logged_at = time.monotonic()
        self._written: int | None = None
        """How many of the metrics `metrics.csv` holds, once it is this run's."""
        points = [metric for metric in agent.history.metrics if metric.name.startswith(CURVE)]
        self._point = points[-1] if points else Metric(150, 0.0, "", 0.0)
        # Scoring in the environment that is being trained in would break into its episode.
        self._can_score = agent.learns and twin(agent.env) is not None

    def at_rest(self) -> None:
        history, point = self._history, self._point
        is_due = (
            history.env_steps >= CURVE_GROWTH * point.env_steps
            or history.seconds >= point.seconds + CURVE_SECONDS
        )
        if is_due and self._can_score and not history.stopped:
            self._score()
        now = time.monotonic()
        if now >= self._saved_at + CHECKPOINT_SECONDS:
            self.save()
        elif now >= self._logged_at + LOG_SECONDS:
            self._log(saved=False)

    def save(self) -> None:
        self._saved_at = time.monotonic()
        description, arrays = self._agent.snapshot()
        folders.write_run(self._out, description | {"budget": self._budget}, arrays, self._history)
        self._written = len(self._history.metrics)
        self._log(saved=True)

    def close(self) -> None:
        if self._board:
            self._board.close()

    def _score(self) -> None:
        env = self._agent.env
        has_goal = isinstance(env.unwrapped, VisualEnv) and env.unwrapped.has_goal
        limit = min(CURVE_TIME_LIMIT, wrappers.time_limit_of(env) or CURVE_TIME_LIMIT) if has_goal else None
        score = evaluate(self._agent, CURVE_EPISODES, time_limit=limit).as_dict()
        names = ("success", "spl", "return", "share_of_oracle")
        self._history.log(**{CURVE + name: score[name] for name in names if score[name] is not None})
        self._point = self._history.metrics[-1]

    def _log(self, saved: bool) -> None:
        self._logged_at, metrics = time.monotonic(), self._history.metrics
        if self._written is not None and self._written < len(metrics):
            with (self._out / folders.METRICS).open("ab") as file:
                file.write(csv_bytes((), metrics[self._written :]).lstrip(b"\n"))
            self._written = len(metrics)
        if self._board:
            self._board.update(self._history)
        self._watch(saved)


@contextlib.contextmanager
def _stopping_on_signal(agent: Agent) -> Iterator[list[int]]:
    """Ask the agent to stop where its state is whole. A second signal stops it at once."""
    received: list[int] = []

    def stop(number: int, frame: Any) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)
        agent.stop()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
