"""What it costs an agent to reach a level of skill."""

import contextlib
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from visualrl_agents import Agent, agent_class, evaluate
from visualrl_agents.core.history import Episode
from visualrl_agents.experiments.evaluation import evaluate_lattice
from visualrl_agents.studies.tables import Table

type Check = Callable[[Agent], bool]


@contextlib.contextmanager
def cores_for(name: str) -> Iterator[None]:
    """Two for `fast-ppo`. The other agents' operations are too small to gain from a second."""
    count = 2 if name == "fast-ppo" else 1
    torch.set_num_threads(count)
    cv2.setNumThreads(count)
    with threadpool_limits(count):
        yield


def warm(name: str, env_id: str, seed: int) -> Agent:
    """A new agent whose kernels are loaded."""
    agent = agent_class(name)(env_id, seed)
    agent.warm_up()
    return agent


def first_success(agent: Agent, check: Check, every: int) -> tuple[float, float]:
    """Env steps and seconds of training until `check` first holds, within the agent's default budget."""
    found, due = (np.inf, np.inf), every

    def look(_: Episode) -> None:
        nonlocal found, due
        history = agent.history
        if history.env_steps >= due and not history.stopped:
            due = history.env_steps + every
            if check(agent):
                found = history.env_steps, history.seconds
                agent.stop()

    agent.learn(callback=look)
    return found


def on_the_retina() -> Table:
    def catches(agent: Agent) -> bool:
        score = evaluate_lattice(agent, 100)
        return score.success >= 0.99 and score.steps <= 32

    return _race(
        "RetinaRobot-v0", catches, {"ppo": 2000, "fast-ppo": 8000, "temporal-smoothing": 4000}, 1 / 2
    )


def in_the_room() -> Table:
    def arrives(agent: Agent) -> bool:
        return evaluate(agent, 20, time_limit=60).steps <= 18

    return _race("PhotoRoom-v0", arrives, {"ppo": 4000, "fast-ppo": 8000, "view-planner": 100}, 1 / 3)


def in_four_rooms() -> Table:
    def is_direct(agent: Agent) -> bool:
        return evaluate(agent, 30, time_limit=100).spl >= 0.9

    costs = _costs("fast-ppo", "PhotoFourRooms-v0", is_direct, 100_000)
    return Table([*_COLUMNS, "within 15 s"], [_row("fast-ppo", costs, 15)])


_COLUMNS = ["agent", "seeds that pass", "env steps", "seconds", "slowest"]


def _race(env_id: str, check: Check, intervals: dict[str, int], share: float) -> Table:
    """`intervals` has the env steps between each agent's checks. The mark is a share of `ppo`'s seconds."""
    costs = {name: _costs(name, env_id, check, every) for name, every in intervals.items()}
    ppo = np.median(costs["ppo"][:, 1])
    rows = [
        [*_row(name, own, share * ppo), f"{np.median(own[:, 1]) / ppo:.2f}"] for name, own in costs.items()
    ]
    return Table([*_COLUMNS, f"within {share:.2f} of ppo's seconds", "seconds over ppo's"], rows)


def _costs(name: str, env_id: str, check: Check, every: int) -> np.ndarray:
    seeds = range(10 if name == "fast-ppo" else 5)
    with cores_for(name):
        return np.array([first_success(warm(name, env_id, seed), check, every) for seed in seeds])


def _row(name: str, costs: np.ndarray, mark: float) -> list[str]:
    (steps, seconds), passed = np.median(costs, axis=0), costs[np.isfinite(costs[:, 1]), 1]
    figures = f"{steps:,.0f}", f"{seconds:.2f}", f"{passed.max():.2f}" if len(passed) else ""
    return [name, f"{len(passed)} of {len(costs)}", *figures, f"{(passed <= mark).sum()} of {len(costs)}"]
