"""One evaluation for every agent: the same code on the same starts."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.oracle import Oracle
from gym_visualrl.single import VisualEnv
from visualrl_agents.core.agent import Agent, is_success

FIRST_SEED = 2**63
"""Evaluation episode k is seeded with this plus k. Training draws its seeds from below it."""
LATTICE = np.array([(x, y) for y in range(1, 8) for x in range(-5, 6)], float)
"""The 77 targets on which retina agents are scored."""
_SIDE_BY_SIDE = 50


class Outcome(NamedTuple):
    success: bool
    steps: int
    frames: int
    shortest: int | None
    """The oracle's plan from the same start, where the environment has an oracle."""


class Score(NamedTuple):
    episodes: int
    success: float
    steps: float
    """Mean over all episodes. A failure counts as the time limit, so that failing early is no gain."""
    spl: float | None
    """Success weighted by path length: the mean of success × shortest / max(steps, shortest)."""
    frames: float
    """Observations looked at per episode."""


def evaluate(
    agent: Agent,
    episodes: int = 100,
    *,
    env: gym.Env | None = None,
    starts: Sequence[dict[str, Any] | None] | None = None,
    time_limit: int | None = None,
    **actor_settings: Any,
) -> Score:
    """Score `agent` on copies of its environment, or of `env`. `starts` gives each episode's options."""
    spec = (env or agent.env).spec
    time_limit = time_limit or (spec.max_episode_steps if spec else None)
    if spec is None or time_limit is None:
        raise ValueError("evaluation needs an environment from gym.make, with a time limit")
    options: list[Any] = list(starts or [None] * checks.whole_number("episodes", episodes, 1, 10**6))
    group = min(len(options), 4 if spec.kwargs.get("renderer") == "pybullet" else _SIDE_BY_SIDE)
    with contextlib.ExitStack() as stack:
        envs = [stack.enter_context(copy_of(env or agent.env, time_limit)) for _ in range(group)]
        outcomes: list[Outcome] = []
        for first in range(0, len(options), group):
            outcomes += play(agent, envs, first, options[first : first + group], **actor_settings)
    return summarise(outcomes, time_limit)


def copy_of(env: gym.Env, time_limit: int, render_mode: str | None = None) -> gym.Env:
    if env.spec is None:
        raise ValueError("only an environment from gym.make can be made again")
    mode: dict[str, Any] = {"render_mode": render_mode} if render_mode or env.render_mode else {}
    return gym.make(env.spec, max_episode_steps=time_limit, **mode)


def evaluate_lattice(agent: Agent, time_limit: int | None = None) -> Score:
    return evaluate(agent, starts=[{"target": target} for target in LATTICE], time_limit=time_limit)


def play(
    agent: Agent,
    envs: Sequence[gym.Env],
    first: int,
    starts: Sequence[dict[str, Any] | None],
    watch: Callable[[int, dict[str, Any]], None] = lambda index, info: None,
    **actor_settings: Any,
) -> list[Outcome]:
    """Play evaluation episodes `first`, `first + 1`, ... side by side, showing `watch` every info."""
    envs, observations, shortest = envs[: len(starts)], [], []
    for index, (env, options) in enumerate(zip(envs, starts, strict=True)):
        observation, info = env.reset(seed=FIRST_SEED + first + index, options=options)
        observations.append(observation)
        shortest.append(_shortest_steps(env))
        watch(index, info)
    actor = agent.actor_type(agent, envs, np.random.default_rng([agent.seed, first]), **actor_settings)
    playing, steps, outcomes = list(range(len(envs))), 0, {}
    while playing:
        steps += 1
        for index, action in zip(
            playing, actor.act(playing, [observations[k] for k in playing]), strict=True
        ):
            observations[index], reward, terminated, truncated, info = envs[index].step(action)
            watch(index, info)
            if terminated or truncated:
                frames = steps + 1 + int(actor.extra_frames[index])
                outcomes[index] = Outcome(
                    is_success(float(reward), terminated), steps, frames, shortest[index]
                )
        playing = [index for index in playing if index not in outcomes]
    return [outcomes[index] for index in range(len(envs))]


def summarise(outcomes: Sequence[Outcome], time_limit: int) -> Score:
    weighted = [o.success * o.shortest / max(o.steps, o.shortest) for o in outcomes if o.shortest]
    return Score(
        episodes=len(outcomes),
        success=float(np.mean([o.success for o in outcomes])),
        steps=float(np.mean([o.steps if o.success else time_limit for o in outcomes])),
        spl=float(np.mean(weighted)) if weighted else None,
        frames=float(np.mean([o.frames for o in outcomes])),
    )


_plan_lengths: dict[int, int | None] = {}


def _shortest_steps(env: gym.Env) -> int | None:
    """Remembered by state, because learning curves meet the same starts again and again."""
    if not isinstance(env.unwrapped, VisualEnv):
        return None
    simulation = env.unwrapped.simulation
    key = hash((repr(simulation.config), simulation.slots.tobytes()))
    if key not in _plan_lengths:
        _plan_lengths[key] = Oracle(env).shortest_steps()
    return _plan_lengths[key]
