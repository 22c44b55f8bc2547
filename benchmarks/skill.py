"""What it costs an agent to reach a level of skill."""

from collections.abc import Callable

import numpy as np

from visualrl_agents import agent_class
from visualrl_agents.core.agent import Agent
from visualrl_agents.core.history import Episode


def warm(name: str, env_id: str, seed: int) -> Agent:
    """A new agent, once another has loaded the kernels."""
    agent_class(name)(env_id, seed).learn(2)
    return agent_class(name)(env_id, seed)


def first_success(agent: Agent, check: Callable[[Agent], bool], every: int) -> tuple[float, float]:
    """Env steps and seconds of training until `check` first holds, within the agent's default budget."""
    found, due = (np.inf, np.inf), every

    def look(episode: Episode) -> None:
        nonlocal found, due
        if episode.env_steps >= due:
            due = episode.env_steps + every
            if check(agent):
                found = episode.env_steps, episode.seconds
                agent.stop()

    agent.learn(callback=look)
    return found
