"""The agents by name. It imports nothing heavy, so that the command line starts at once."""

from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from visualrl_agents.core.agent import Agent


class Entry(NamedTuple):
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
    "ppo": Entry("baselines.agents", "Ppo", "Stable-Baselines3's PPO"),
    "a2c": Entry("baselines.agents", "A2c", "Stable-Baselines3's A2C"),
    "sac": Entry("baselines.agents", "Sac", "Stable-Baselines3's SAC, for the retina robot"),
    "dqn": Entry("baselines.agents", "Dqn", "Stable-Baselines3's DQN, for the room"),
    "random": Entry("baselines.scripted", "RandomAgent", "uniform random actions"),
    "oracle": Entry("baselines.scripted", "OracleAgent", "a planner on the true state"),
}


def agent_class(name: str) -> "type[Agent]":
    if name not in AGENTS:
        raise ValueError(f"unknown agent {name!r}; the agents are {', '.join(AGENTS)}")
    return getattr(import_agents_module(AGENTS[name].module), AGENTS[name].class_name)


def import_agents_module(name: str) -> ModuleType:
    from gym_visualrl.core.extras import require

    return require(f"visualrl_agents.{name}", "agents")
