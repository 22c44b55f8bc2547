"""Agents for gym-visualrl: the two papers' learners, a view planner and baselines."""

from typing import TYPE_CHECKING, Any

from visualrl_agents.core.registry import AGENTS, agent_class, import_agents_module

if TYPE_CHECKING:
    from visualrl_agents.bovw.agent import BovwPathLearner as BovwPathLearner
    from visualrl_agents.core.runs import load as load
    from visualrl_agents.temporal_smoothing.agent import TemporalSmoothing as TemporalSmoothing
    from visualrl_agents.view_planner.agent import ViewPlanner as ViewPlanner


def __getattr__(name: str) -> Any:
    """Import agents on first use, so that no one waits for libraries that they do not need."""
    if name == "load":
        return import_agents_module("core.runs").load
    for agent, entry in AGENTS.items():
        if entry.class_name == name:
            return agent_class(agent)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
