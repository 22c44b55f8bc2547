"""The environments on which one agent is scored: its own, its id's other split, and those asked for."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym

from gym_visualrl.single import VisualEnv
from visualrl_agents.core import wrappers
from visualrl_agents.core.copies import rewrapped
from visualrl_agents.core.environments import describe_env, make_env

__all__ = ["changed", "own_label", "scoring_envs"]


def own_label(env: gym.Env) -> str:
    """What tables call the scores in `env` itself: its split, if it has any."""
    core = env.unwrapped
    return core.settings["split"] if isinstance(core, VisualEnv) and core.splits else "train"


def scoring_envs(
    env: gym.Env, eval_on: Sequence[Mapping[str, Any]] = (), every_split: bool = True
) -> dict[str, gym.Env]:
    """By label: `env`, each other split with all of its levels, and `env` under each change in `eval_on`."""
    core, envs = env.unwrapped, {own_label(env): env}
    for split in core.splits if isinstance(core, VisualEnv) and core.spec and every_split else ():
        if split not in envs:
            envs[split] = changed(env, {"split": split, "num_levels": None, "start_level": 0})
    for changes in eval_on:
        envs[json.dumps(changes, ensure_ascii=False, default=str)] = changed(env, changes)
    return envs


def changed(env: gym.Env, changes: Mapping[str, Any]) -> gym.Env:
    """An environment like `env`, wrappers and all, with other settings."""
    settings = describe_env(env)["env"]
    if settings is None:
        raise ValueError(
            "only an environment from gym.make, with plain settings, can be given other settings"
        )
    given = getattr(env.unwrapped.spec, "kwargs", {})
    if isinstance(given.get("rules"), type):  # It may have no name by which it can be imported.
        settings["rules"] = given["rules"]
    made = make_env(settings.pop("id"), **settings | dict(changes))
    if len(wrappers.active_wrappers(made)) == len(wrappers.active_wrappers(env)):
        return made
    same_frame = made.unwrapped.observation_space == env.unwrapped.observation_space
    wrapped = rewrapped(env, made.unwrapped) if same_frame and "max_episode_steps" not in changes else None
    if wrapped is None:
        raise ValueError(f"its wrappers cannot be put round an environment with {dict(changes)}")
    return wrapped
