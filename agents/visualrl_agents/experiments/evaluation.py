"""One evaluation for every policy: the same code on the same starts."""

import contextlib
import inspect
import weakref
from annotationlib import Format
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from gym_visualrl.core import checks
from gym_visualrl.single import VisualEnv
from visualrl_agents.baselines.scripted import OracleAgent
from visualrl_agents.core import spaces, wrappers
from visualrl_agents.core.agent import Agent, Policy
from visualrl_agents.core.files import json_bytes
from visualrl_agents.experiments.arenas import Arena, Start, arena_for, env_for

__all__ = ["LATTICE", "Outcome", "Score", "evaluate", "evaluate_lattice", "play", "summarise"]

LATTICE = np.array([(x, y) for y in range(1, 8) for x in range(-5, 6)], float)
"""The 77 targets on which retina agents are scored."""
MAX_EPISODES = 10**6
_MAX_THREADS = 4

_yardsticks: weakref.WeakKeyDictionary[gym.Env, dict[bytes, Any]] = weakref.WeakKeyDictionary()
"""What the oracle makes of each environment's starts, which learning curves meet again and again."""


class Outcome(NamedTuple):
    """How one episode went."""

    success: bool | None
    steps: int
    frames: int
    shortest: int | None
    """The oracle's plan from the same start, where there is one."""
    total_reward: float


class Score(NamedTuple):
    """Means over evaluation episodes. What an environment cannot measure is None."""

    episodes: int
    success: float | None
    """The share of episodes that end with `info["is_success"]`."""
    steps: float
    """A failure counts as the time limit, so that failing early is no gain."""
    spl: float | None
    """Success weighted by path length: success × shortest / max(steps, shortest)."""
    frames: float
    """Observations looked at per episode."""
    mean_return: float
    """The sum of an episode's rewards."""
    share_of_oracle: float | None = None
    """On this package's tasks of fixed length: the return over the oracle's, from the same starts."""

    def as_dict(self) -> dict[str, Any]:
        """The fields under the names that JSON and CSV files give them."""
        return {name.replace("mean_return", "return"): value for name, value in self._asdict().items()}


def evaluate(
    policy: Policy,
    episodes: int = 100,
    *,
    env: gym.Env | str | None = None,
    starts: Sequence[Start] | None = None,
    time_limit: int | None = None,
    deterministic: bool = True,
    **options: Any,
) -> Score:
    """Score a policy, without learning, on starts that are the same for every policy.

    Args:
        policy: Anything with Stable-Baselines3's `predict`. It is given batches, and its state back.
        episodes: How many to play.
        env: An environment, wrapped or not, or its id. This package's agents know their own.
        starts: The options of each episode's `reset`. They take the place of `episodes`.
        time_limit: Steps at which to cut an episode, in place of the environment's limit.
        deterministic: Passed to `predict`.
        options: Ways to play that one of this package's agents offers, such as `fine_control=False`.
    """
    env = env_for(policy, env)
    count = checks.whole_number("episodes", episodes if starts is None else len(starts), 1, MAX_EPISODES)
    if time_limit is not None:
        checks.whole_number("time_limit", time_limit, 1, 2**62)
    starts = [None] * count if starts is None else list(starts)
    # A wrapper may change the starts from one call to the next.
    known = _yardsticks.setdefault(env.unwrapped, {}) if wrappers.is_plain(env) else {}
    with contextlib.ExitStack() as stack:
        arenas = [stack.enter_context(arena_for(policy, env, count, time_limit))]
        size, limit = arenas[0].size, arenas[0].time_limit
        firsts, played = range(0, count, size), {}
        threads = min(len(firsts), _threads_for(policy)) if arenas[0].frees_the_gil else 1
        arenas += [stack.enter_context(arena_for(policy, env, count, time_limit)) for _ in range(threads - 1)]

        def play_share(thread: int) -> None:
            for first in firsts[thread::threads]:
                own = starts[first : first + size]
                played[first] = play(
                    policy, arenas[thread], first, own, deterministic, known=known, **options
                )

        _on_threads(threads, play_share)
    score = summarise([outcome for first in firsts for outcome in played[first]], limit)
    if isinstance(env.unwrapped, VisualEnv) and not env.unwrapped.has_goal and wrappers.is_plain(env):
        key = json_bytes(["return", starts, limit])
        if key not in known and isinstance(policy, OracleAgent):
            known[key] = score.mean_return
        if key not in known:
            known[key] = evaluate(OracleAgent(env), starts=starts, time_limit=time_limit).mean_return
        score = score._replace(share_of_oracle=score.mean_return / known[key] if known[key] > 0 else None)
    return score


def evaluate_lattice(policy: Policy, time_limit: int | None = None, env: gym.Env | None = None) -> Score:
    """Score a policy for the retina robot on `LATTICE`."""
    return evaluate(policy, env=env, starts=[{"target": place} for place in LATTICE], time_limit=time_limit)


def play(
    policy: Policy,
    arena: Arena,
    first: int,
    starts: Sequence[Start],
    deterministic: bool = True,
    watch: Callable[[], None] = lambda: None,
    known: dict[bytes, Any] | None = None,
    **options: Any,
) -> list[Outcome]:
    """Play evaluation episodes `first`, `first + 1`, ... side by side, calling `watch` at every frame.

    `known` keeps the oracle's plans from call to call. Without it there are none.
    """
    count, observations = len(starts), arena.reset(first, starts)
    shortest = [None] * count if known is None else _shortest_steps(arena, first, starts, known)
    steps_before = [arena.true_steps(index) or 0 for index in range(count)]
    player = _Player(policy, arena, first, count, deterministic, options)
    playing, returns, outcomes = np.arange(count), np.zeros(count), {}
    watch()
    for step in range(1, arena.time_limit + 1):
        observations, rewards, ended, success = arena.step(player.act(observations, playing), playing)
        watch()
        returns[playing] += rewards
        ended = ended | (step == arena.time_limit)
        for row in ended.nonzero()[0]:
            index = playing[row]
            true_steps = arena.true_steps(index)
            outcomes[index] = Outcome(
                None if success[row] is None else bool(success[row]),
                step if true_steps is None else true_steps - steps_before[index],
                step + 1 + player.extra_frames(index),
                shortest[index],
                float(returns[index]),
            )
        if ended.all():
            break
        if ended.any():
            playing, observations = playing[~ended], spaces.rows(observations, ~ended)
            player.keep(~ended)
    return [outcomes[index] for index in range(count)]


def summarise(outcomes: Sequence[Outcome], time_limit: int) -> Score:
    """The means. An environment that ever reports `is_success` has failed wherever it does not."""
    has_success = any(o.success is not None for o in outcomes)
    has_spl = has_success and all(o.shortest for o in outcomes)
    weighted = [o.shortest / max(o.steps, o.shortest) if o.success and o.shortest else 0 for o in outcomes]
    steps = [max(o.steps, time_limit) if has_success and not o.success else o.steps for o in outcomes]
    return Score(
        episodes=len(outcomes),
        success=float(np.mean([bool(o.success) for o in outcomes])) if has_success else None,
        steps=float(np.mean(steps)),
        spl=float(np.mean(weighted)) if has_spl else None,
        frames=float(np.mean([o.frames for o in outcomes])),
        mean_return=float(np.mean([o.total_reward for o in outcomes])),
    )


def _options_of(policy: Policy) -> Iterable[str]:
    """Annotations are left as text, since they may name what only a type checker imports."""
    if not isinstance(policy, Agent):
        return ()
    return inspect.signature(policy.player, annotation_format=Format.STRING).parameters


class _Player:
    """Calls a policy for the episodes that are still playing, and carries its state.

    Only this package's agents are known to take part of a batch. Others get every row on every step, with
    its last observation for an episode that has ended.
    """

    def __init__(
        self,
        policy: Policy,
        arena: Arena,
        first: int,
        count: int,
        deterministic: bool,
        options: dict[str, Any],
    ) -> None:
        for name in options.keys() - _options_of(policy):
            raise ValueError(f"this policy has no option {name}")
        self._policy = policy.player(arena.envs, first, **options) if isinstance(policy, Agent) else policy
        self._row_by_row = isinstance(policy, Agent) and policy.acts_row_by_row
        self._count, self._deterministic = count, deterministic
        self._state: Any = None
        self._latest: spaces.Batch = None

    def act(self, observations: spaces.Batch, playing: np.ndarray) -> spaces.Batch:
        asked = len(playing) if self._row_by_row else self._count
        starts = np.full(asked, self._latest is None)
        if asked > len(playing):
            observations = spaces.with_rows(self._latest, playing, observations)
        self._latest = observations
        answer = self._policy.predict(
            observations, state=self._state, episode_start=starts, deterministic=self._deterministic
        )
        if not (isinstance(answer, tuple) and len(answer) == 2):
            raise ValueError("predict must return a pair: the actions, and the state or None")
        actions = answer[0] if isinstance(answer[0], dict | tuple) else np.asarray(answer[0])
        if getattr(actions, "ndim", 1) == 0 or spaces.batch_size(actions) != asked:
            raise ValueError(
                f"predict must return an action for each of the {asked} observations in its batch"
            )
        self._state = answer[1]
        return spaces.rows(actions, playing) if asked > len(playing) else actions

    def keep(self, mask: np.ndarray) -> None:
        if self._row_by_row and self._state is not None:
            self._state = spaces.rows(self._state, mask)

    def extra_frames(self, index: int) -> int:
        counts = getattr(self._policy, "extra_frames", None)
        return 0 if counts is None else int(counts[index])


def _threads_for(policy: Policy) -> int:
    """Groups of episodes are played on the threads that torch is allowed. No result depends on how many."""
    if not (isinstance(policy, Agent) and policy.plays_on_threads):
        return 1
    import torch

    return min(torch.get_num_threads(), _MAX_THREADS)


def _on_threads(threads: int, job: Callable[[int], None]) -> None:
    if threads == 1:
        return job(0)
    from visualrl_agents.core.team import team_of

    with team_of(threads) as team:
        team(job)
    return None


def _shortest_steps(arena: Arena, first: int, starts: Sequence[Start], known: dict[bytes, Any]) -> list[Any]:
    keys = [json_bytes([first + index, options], indent=None) for index, options in enumerate(starts)]
    known |= {key: arena.shortest_steps(index) for index, key in enumerate(keys) if key not in known}
    return [known[key] for key in keys]
