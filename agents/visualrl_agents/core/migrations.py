"""Runs in earlier formats, brought to the present one as they are read."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.room.maps import NAMED
from gym_visualrl.room.photos import SHIPPED, checksum_of, find_photos
from visualrl_agents.core import wrappers
from visualrl_agents.core.trees import Arrays

__all__ = ["upgrade"]


def upgrade(config: dict[str, Any], arrays: Arrays) -> None:
    """Change both in place, one format at a time."""
    for step in (_from_format_1, _from_format_2, _from_format_3)[config["format_version"] - 1 :]:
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
    config |= {"wrappers": [], "signature": {"wrappers": []}, "photos": [], "random_state": None}
    arrays |= {"plan": np.full(3, np.nan), "metrics": np.empty(0), "metric_names": np.empty(0, str)}
    settings, env = config["settings"], config["env"]
    if config["agent"] in ("ppo", "a2c", "sac", "dqn"):
        settings["patience"] = None
        settings["encoder"] = "cnn" if any("features_extractor.layers" in name for name in arrays) else "mlp"
    if config["agent"] in ("ppo", "a2c"):
        settings["sde_sample_freq"] = -1
    if config["agent"] == "view-planner":
        settings["metric_views"] = 0
    # "surf" meant mahotas's wherever OpenCV lacked its own.
    if settings.get("features") == "surf" and "mahotas" in config["versions"]:
        settings["features"] = "mahotas-surf"
    if env is None:
        return
    limit, spec = env.pop("max_episode_steps"), gym.registry.get(env["id"])
    if spec is None or limit != spec.max_episode_steps:
        env["max_episode_steps"] = limit or -1
    if spec and spec.kwargs.get("task") == "retina":
        config["signature"] = wrappers.signature(gym.make(**env))
    if spec and spec.kwargs.get("task") == "room":
        _upgrade_room(env, spec.kwargs)
        config["photos"] = _photos_that_hung(env)


def _from_format_3(config: dict[str, Any], arrays: Arrays) -> None:
    if config["agent"] == "fast-ppo":
        patch_size = [8, 8] if arrays["agent/rollout0/pixels"].size else None
        config["settings"] |= {"patch_size": patch_size, "curiosity": 0.0, "foresight": 0.0}
        if config["settings"]["memory"]:
            config["settings"]["cell"] = "gated"


def _upgrade_room(env: dict[str, Any], registered: dict[str, Any]) -> None:
    # The photos and the map that a room had worked out were stored as if they had been chosen.
    if env["photos"] == ("heldout" if env["split"] == "test" else "default"):
        env["photos"] = None
    rows = (env["layout"] or "").split()
    if name := next((name for name, text in NAMED.items() if text.split() == rows), None):
        env["layout"] = None if name == "paper" and "layout" not in registered else name
    elif rows:
        try:
            gym.make(env["id"], layout=env["layout"], maze_size=None)
        except ValueError:  # Fewer maps were refused then.
            env["check_map"] = False


def _photos_that_hung(env: dict[str, Any]) -> list[tuple[str, int]]:
    """The room took no HEIC files and followed no links. Where that makes a difference, name its choice."""
    if env["photos"] in (None, *SHIPPED) or not (folder := Path(env["photos"])).is_dir():
        return []
    today = [Path(file) for file in find_photos(folder)]
    then = [
        file
        for file in today
        if file.suffix.lower() not in (".heic", ".heif")
        and not any((folder / part).is_symlink() for part in file.relative_to(folder).parents[:-1])
    ]
    if then == today:
        return []
    settings: dict[str, Any] = env | {"renderer": "raycast"}
    count = min(len(then), len(gym.make(**settings).get_wrapper_attr("photo_files")))
    return [(str(file), checksum_of(file)) for file in (then[k * len(then) // count] for k in range(count))]
