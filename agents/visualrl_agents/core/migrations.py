"""Runs in earlier formats, brought to the present one as they are read."""

from typing import Any

import gymnasium as gym
import numpy as np

from visualrl_agents.core import wrappers
from visualrl_agents.core.trees import Arrays

__all__ = ["upgrade"]

_BASELINES = ("ppo", "a2c", "sac", "dqn")
_PAPERS_MAP = "######### #.......# #.S.....# #.......# #...#...# #.......# #.......# #......G# #########"


def upgrade(config: dict[str, Any], arrays: Arrays) -> None:
    """Change both in place, one format at a time."""
    for step in (_from_format_1, _from_format_2)[config["format_version"] - 1 :]:
        step(config, arrays)


def _from_format_1(config: dict[str, Any], arrays: Arrays) -> None:
    """Add the settings that it lacks, with the values that it was trained with."""
    config["settings"] |= {
        "temporal-smoothing": {"averaging": 0.0},
        "td-actor-critic": {"averaging": 0.0},
        "ppo": {"use_sde": False, "log_std_init": 0.0},
        "a2c": {"use_sde": False, "log_std_init": 0.0},
        "sac": {"action_noise": 0.0},
    }.get(config["agent"], {})


def _from_format_2(config: dict[str, Any], arrays: Arrays) -> None:
    settings, env = config["settings"], config["env"] or {}
    # It stored the photos and the map that an environment had worked out, as if they had been chosen.
    if "split" in env and env["photos"] == ("heldout" if env["split"] == "test" else "default"):
        env["photos"] = None
    if "split" in env and (env["layout"] or "").split() == _PAPERS_MAP.split():
        env["layout"] = "paper" if "layout" in gym.spec(env["id"]).kwargs else None
    if env:
        limit = env.pop("max_episode_steps")
        if env["id"] not in gym.registry or limit != gym.spec(env["id"]).max_episode_steps:
            env["max_episode_steps"] = limit or -1
    config |= {"wrappers": [], "signature": {"wrappers": []}, "photos": [], "random_state": None}
    if "wheel_gains" in env and env["id"] in gym.registry:
        config["signature"] = wrappers.signature(gym.make(**env))

    if config["agent"] in _BASELINES:
        has_cnn = any("features_extractor.layers" in name for name in arrays)
        settings["encoder"] = "cnn" if has_cnn else "mlp"
    if config["agent"] in ("ppo", "a2c"):
        settings["sde_sample_freq"] = -1
    # "surf" meant mahotas's wherever OpenCV lacked its own.
    if settings.get("features") == "surf" and "mahotas" in config["versions"]:
        settings["features"] = "mahotas-surf"
    arrays |= {"plan": np.full(3, np.nan), "metrics": np.empty(0), "metric_names": np.empty(0, str)}
