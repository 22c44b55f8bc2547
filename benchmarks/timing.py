"""Env steps per second, with random actions drawn beforehand and resets included."""

import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
from gymnasium.vector.utils import batch_space

type Stepper = Callable[[int], int]
"""Makes this many calls, and returns how many env steps that was."""


def single(env: gym.Env) -> Stepper:
    actions = _actions(env.action_space, 5000)
    env.reset(seed=0)

    def run(calls: int) -> int:
        for action in itertools.islice(actions, calls):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return calls

    return run


def batched(envs: Any, count: int, action_space: gym.Space) -> Stepper:
    """For anything that resets by itself: Gymnasium's, SB3's and EnvPool's vector envs."""
    actions = _actions(batch_space(action_space, count), 200)
    envs.reset()

    def run(calls: int) -> int:
        for action in itertools.islice(actions, calls):
            envs.step(action)
        return calls * count

    return run


def native(env_id: str, count: int, **settings: Any) -> Stepper:
    envs = gym.make_vec(env_id, count, **settings)
    return batched(envs, count, envs.single_action_space)


def sb3(venv: Any) -> Stepper:
    return batched(venv, venv.num_envs, venv.action_space)


def repeated(call: Callable[[], Any]) -> Stepper:
    def run(calls: int) -> int:
        for _ in range(calls):
            call()
        return calls

    return run


def rates(*steppers: Stepper, seconds: float = 0.4, rounds: int = 5) -> list[float]:
    """The median rate of each. They take turns, so that a slow spell of the machine hits all alike."""
    calls = []
    for stepper in steppers:
        stepper(1)
        count = 1
        while (elapsed := _time(stepper, count)[0]) < seconds / 8:
            count *= 4
        calls.append(max(1, round(count * seconds / elapsed)))
    samples = [
        [_time(stepper, count) for stepper, count in zip(steppers, calls, strict=True)] for _ in range(rounds)
    ]
    return [
        statistics.median(steps / elapsed for elapsed, steps in own) for own in zip(*samples, strict=True)
    ]


def label(env_id: str, settings: dict[str, Any]) -> str:
    return env_id + "".join(f", {name}={value}" for name, value in settings.items())


def _time(stepper: Stepper, calls: int) -> tuple[float, int]:
    start = time.perf_counter()
    steps = stepper(calls)
    return time.perf_counter() - start, steps


def _actions(space: gym.Space, count: int) -> itertools.cycle:
    space.seed(0)
    if isinstance(space, gym.spaces.Box):  # Drawing them one by one would take longer than the timing.
        return itertools.cycle(
            space.np_random.uniform(space.low, space.high, (count, *space.shape)).astype(space.dtype)
        )
    return itertools.cycle([space.sample() for _ in range(count)])
