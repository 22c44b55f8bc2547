"""Agents for gym-visualrl, and the means to score, film and compare them with your own."""

from typing import TYPE_CHECKING, Any

from visualrl_agents.core.registry import AGENTS, agent_class, import_agents_module

if TYPE_CHECKING:
    from visualrl_agents.baselines.off_policy import Dqn, Sac
    from visualrl_agents.baselines.on_policy import A2c, Ppo
    from visualrl_agents.baselines.scripted import OracleAgent, RandomAgent
    from visualrl_agents.bovw.agent import BovwPathLearner, BovwPathLearner2014
    from visualrl_agents.core.agent import Agent, Policy
    from visualrl_agents.core.runs import load
    from visualrl_agents.experiments.evaluation import Score, evaluate
    from visualrl_agents.experiments.recording import record
    from visualrl_agents.fast_ppo.agent import FastPpo
    from visualrl_agents.studies.comparison import compare
    from visualrl_agents.studies.training import train
    from visualrl_agents.temporal_smoothing.agent import TdActorCritic, TemporalSmoothing
    from visualrl_agents.view_planner.agent import ViewPlanner

__all__ = [
    "AGENTS", "A2c", "Agent", "BovwPathLearner", "BovwPathLearner2014", "Dqn", "FastPpo", "OracleAgent",
    "Policy", "Ppo", "RandomAgent", "Sac", "Score", "TdActorCritic", "TemporalSmoothing", "ViewPlanner",
    "agent_class", "compare", "evaluate", "load", "record", "train",
]  # fmt: skip

_MODULES = {
    **{entry.class_name: entry.module for entry in AGENTS.values()},
    "Agent": "core.agent",
    "Policy": "core.agent",
    "Score": "experiments.evaluation",
    "compare": "studies.comparison",
    "evaluate": "experiments.evaluation",
    "load": "core.runs",
    "record": "experiments.recording",
    "train": "studies.training",
}


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that no one waits for libraries that they do not need."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_agents_module(_MODULES[name]), name)
