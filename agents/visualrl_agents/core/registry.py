"""The agents by name. It imports nothing heavy, so that the command line starts at once."""

import pkgutil
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from visualrl_agents.core.agent import Agent

__all__ = ["AGENTS", "ENTRY_POINTS", "agent_class", "agent_names", "find_class", "name_of"]


class Entry(NamedTuple):
    """Where one of this package's agents lives."""

    module: str
    class_name: str
    summary: str


AGENTS = {
    "temporal-smoothing": Entry(
        "temporal_smoothing.agent", "TemporalSmoothing", "Shibata and Okabe's constant-slope learner"
    ),
    "td-actor-critic": Entry("temporal_smoothing.agent", "TdActorCritic", "the same with discounted TD"),
    "bovw-path": Entry("bovw.agent", "BovwPathLearner", "Ueno et al.'s bag-of-visual-words path learner"),
    "bovw-path-2014": Entry(
        "bovw.agent", "BovwPathLearner2014", "its Euclidean version, without fine control"
    ),
    "view-planner": Entry("view_planner.agent", "ViewPlanner", "value iteration over remembered views"),
    "fast-ppo": Entry("fast_ppo.agent", "FastPpo", "PPO with memory, built for speed on a processor"),
    "ppo": Entry("baselines.on_policy", "Ppo", "Stable-Baselines3's PPO"),
    "a2c": Entry("baselines.on_policy", "A2c", "Stable-Baselines3's A2C"),
    "sac": Entry("baselines.off_policy", "Sac", "Stable-Baselines3's SAC, for the retina robot"),
    "dqn": Entry("baselines.off_policy", "Dqn", "Stable-Baselines3's DQN, for the room"),
    "random": Entry("baselines.scripted", "RandomAgent", "uniform random actions"),
    "oracle": Entry("baselines.scripted", "OracleAgent", "a planner on the true state"),
}

ENTRY_POINTS = "gym_visualrl.agents"
"""The group under which other packages offer agents."""


def agent_names() -> list[str]:
    """This package's agents, and those that installed packages offer."""
    return list(dict.fromkeys([*AGENTS, *sorted(_offered().names)]))


def agent_class(agent: str | type) -> type[Agent]:
    """The agent of this name, of this `module:Class`, or of this class."""
    if isinstance(agent, str) and agent in AGENTS:
        return getattr(import_agents_module(AGENTS[agent].module), AGENTS[agent].class_name)
    return import_agents_module("core.own").adapted(find_class(agent), name_of(agent))


def name_of(agent: str | type) -> str:
    """What tables and run folders call an agent."""
    if isinstance(agent, str):
        return agent
    if agent.__module__.startswith("visualrl_agents."):
        return vars(agent)["name"]
    return f"{agent.__module__}:{agent.__qualname__}"


def find_class(agent: str | type) -> type:
    """The class as its author wrote it."""
    if isinstance(agent, type):
        return agent
    if agent in AGENTS:
        return agent_class(agent)
    if agent not in agent_names() and ":" not in agent:
        raise ValueError(f"unknown agent {agent!r}: name one of {', '.join(agent_names())}, or module:Class")
    try:
        found = pkgutil.resolve_name(agent) if ":" in agent else _offered()[agent].load()
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"cannot import the agent {agent}: {error}") from error
    if not isinstance(found, type):
        raise ValueError(f"{agent} is no class")
    return found


def import_agents_module(name: str) -> ModuleType:
    """A module of this package, or an error that says which extra it needs."""
    from gym_visualrl.core.extras import require

    return require(f"visualrl_agents.{name}", "agents")


def _offered() -> Any:
    from importlib.metadata import entry_points

    return entry_points(group=ENTRY_POINTS)
