"""Opening a run folder as an agent. That imports and runs nothing that the folder names."""

import os
from pathlib import Path
from typing import Any

import gymnasium as gym

from visualrl_agents.core import folders, wrappers
from visualrl_agents.core.agent import Agent, IdleSettings
from visualrl_agents.core.environments import remake_env
from visualrl_agents.core.registry import agent_class, agent_names
from visualrl_agents.core.trees import Arrays, within

__all__ = ["load", "restore"]


def load(
    folder: str | os.PathLike[str],
    env: gym.Env | None = None,
    env_kwargs: dict[str, Any] | None = None,
    *,
    agent: type | str | None = None,
) -> Agent:
    """The agent in a run folder, ready to act or to train on.

    Args:
        folder: Where `save`, `visualrl train` or `compare` left the run.
        env: The environment to give it. Unless given, it gets the one that it trained in.
        env_kwargs: Changes to that environment, such as `{"split": "test"}`.
        agent: The run's class, or `"module:Class"`, if that is not an installed agent.
    """
    if env is not None and env_kwargs:
        raise ValueError("env_kwargs change the run's own environment, so they cannot go with env")
    config, arrays = folders.read_run(Path(folder))
    try:
        if agent is None and config["agent"] not in agent_names():
            name = config["agent"]
            raise ValueError(f"{name} is not installed: pass its class as agent=, or --agent {name}")
        kind = agent_class(agent or config["agent"])
        if not kind.can_be_saved:
            raise ValueError(f"{kind.name} has no state_dict and load_state_dict, so it was not stored")
        env = remake_env(config, env_kwargs or {}) if env is None else env
        if kind.learns:
            wrappers.require_same_meaning(config["signature"], env)
        settings = kind.settings_here(config["settings"])
        try:
            loaded = kind(env, config["seed"], **settings)
        except IdleSettings as idle:
            settings = {name: value for name, value in settings.items() if name not in idle.names}
            loaded = kind(env, config["seed"], **settings)
        restore(loaded, config, arrays)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"cannot load the run {folder}: {error}") from error
    return loaded


def restore(agent: Agent, config: dict[str, Any], arrays: Arrays) -> None:
    """Bring a new agent to where a stored one was."""
    agent.history.set_arrays(arrays)
    if config["random_state"]:
        agent._rng.bit_generator.state = config["random_state"]
    agent.set_arrays(within(arrays, "agent"))
    wrappers.set_statistics(agent.env, within(arrays, "wrappers"))
