"""What the wrappers round an environment do to it, as far as training and scoring must know."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.single import VisualEnv
from visualrl_agents.core.trees import Arrays

__all__ = [
    "Bystander",
    "active_wrappers",
    "describe",
    "get_statistics",
    "is_plain",
    "is_recorder",
    "layers",
    "require_same_meaning",
    "scoring",
    "set_statistics",
    "signature",
    "time_limit_of",
]

_ADDED_BY_MAKE = (gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)
_RECORDERS = {
    "gymnasium": {"RecordVideo", "RecordEpisodeStatistics", "HumanRendering", "RenderCollection"},
    "stable_baselines3": {"Monitor"},
}
_MOMENTS = ("mean", "var", "count")


class Bystander(gym.Wrapper):
    """A wrapper of this package's, which changes nothing and stays out of the spec and of copies."""

    @property
    def spec(self) -> Any:  # type: ignore[override]
        return self.env.spec

    def close(self) -> None:
        """The environment is its owner's to close."""


def layers(env: gym.Env) -> list[Any]:
    """The wrappers, outermost first."""
    return [env, *layers(env.env)] if isinstance(env, gym.Wrapper) else []


def is_recorder(wrapper: gym.Env) -> bool:
    """Whether it only watches: it writes videos or statistics, or shows a window."""
    return type(wrapper).__name__ in _RECORDERS.get(type(wrapper).__module__.partition(".")[0], ())


def active_wrappers(env: gym.Env) -> list[Any]:
    """Those that may change what an agent sees, does or earns, the time limit aside."""
    return [
        wrapper
        for wrapper in layers(env)
        if not (type(wrapper) in _ADDED_BY_MAKE or isinstance(wrapper, Bystander) or is_recorder(wrapper))
        and not type(wrapper).__module__.startswith("gym_visualrl.")
    ]


def describe(env: gym.Env) -> list[Any]:
    """Each active wrapper's name, and those of its arguments that are plain values."""
    plain = (str, int, float, type(None))
    return [
        [
            type(wrapper).__name__,
            {k: v for k, v in sorted(_arguments(wrapper).items()) if isinstance(v, plain)},
        ]
        for wrapper in active_wrappers(env)
    ]


def _arguments(wrapper: gym.Wrapper) -> dict[str, Any]:
    return vars(wrapper).get("_saved_kwargs") or {k: v for k, v in vars(wrapper).items() if k[0] != "_"}


def is_plain(env: gym.Env) -> bool:
    """Whether a native vector env is the same as many of `env`."""
    return isinstance(env.unwrapped, VisualEnv) and env.unwrapped.can_be_copied and not active_wrappers(env)


def time_limit_of(env: gym.Env) -> int | None:
    """The step at which `env` cuts an episode short."""
    return min((limit._max_episode_steps for limit in _time_limits(env)), default=None)


def signature(env: gym.Env) -> dict[str, Any]:
    """What the values of observations and actions mean, where their shape does not say."""
    changers = (gym.ObservationWrapper, gym.ActionWrapper)
    own = env.unwrapped.signature if isinstance(env.unwrapped, VisualEnv) else {}
    names = [type(layer).__name__ for layer in layers(env) if isinstance(layer, changers)]
    actions = env.action_space
    bounds = [actions.low.tolist(), actions.high.tolist()] if isinstance(actions, gym.spaces.Box) else None
    return own | {"wrappers": names, "action bounds": bounds}


def require_same_meaning(trained: dict[str, Any], env: gym.Env) -> None:
    """Refuse `env` for an agent that trained under the signature `trained`. Further wrappers are allowed."""
    found = signature(env)
    for name in trained["wrappers"]:
        if name not in found["wrappers"]:
            raise ValueError(f"the agent trained under the wrapper {name}, which this environment lacks")
    for name in trained:
        if name != "wrappers" and found.get(name, trained[name]) != trained[name]:
            raise ValueError(
                f"the agent trained with {name}={trained[name]}, so it cannot read an environment "
                f"with {name}={found[name]}"
            )


def get_statistics(env: gym.Env) -> Arrays:
    """What Gymnasium's normalising wrappers have learned. An agent is useless without it."""
    return {
        f"{name}/{moment}": np.array(getattr(statistics, moment))
        for name, statistics in _running_statistics(env).items()
        for moment in _MOMENTS
    }


def set_statistics(env: gym.Env, arrays: Arrays) -> None:
    """Give those wrappers what `get_statistics` took from others."""
    for name, statistics in _running_statistics(env).items():
        for moment in _MOMENTS if f"{name}/mean" in arrays else ():
            setattr(statistics, moment, arrays[f"{name}/{moment}"].copy()[()])


@contextlib.contextmanager
def scoring(env: gym.Env, statistics: Arrays, *, lift_time_limit: bool) -> Iterator[None]:
    """Meanwhile the normalising wrappers use `statistics` where given, and learn nothing."""
    changes: list[tuple[Any, str, Any]] = [
        (layer, "update_running_mean", False) for layer in _normalisers(env)
    ]
    if lift_time_limit:
        changes += [(limit, "_max_episode_steps", sys.maxsize) for limit in _time_limits(env)]
    own, before = get_statistics(env), [(layer, name, getattr(layer, name)) for layer, name, _ in changes]
    try:
        set_statistics(env, statistics)
        for change in changes:
            setattr(*change)
        yield
    finally:
        set_statistics(env, own)
        for change in before:
            setattr(*change)


def _time_limits(env: gym.Env) -> list[gym.wrappers.TimeLimit]:
    return [layer for layer in layers(env) if isinstance(layer, gym.wrappers.TimeLimit)]


def _normalisers(env: gym.Env) -> list[Any]:
    kinds = (gym.wrappers.NormalizeObservation, gym.wrappers.NormalizeReward)
    return [layer for layer in layers(env) if isinstance(layer, kinds)]


def _running_statistics(env: gym.Env) -> dict[str, Any]:
    return {
        f"{name}-{number}": getattr(layer, name)
        for name in ("obs_rms", "return_rms")
        for number, layer in enumerate(layer for layer in _normalisers(env)[::-1] if hasattr(layer, name))
    }
