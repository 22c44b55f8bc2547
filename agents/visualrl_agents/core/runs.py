"""Run folders: `config.json`, `episodes.csv` and the agent's arrays. Loading one runs no code from it.

`config.json` is written last and names the array file by its checksum, so it always describes a whole
run. The array file holds the episodes too; `episodes.csv` is their copy for people and other tools.
"""

import contextlib
import dataclasses
import hashlib
import importlib.metadata
import io
import json
import os
import platform
import re
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.single import VisualEnv
from visualrl_agents.core.agent import Agent
from visualrl_agents.core.files import csv_bytes, json_bytes, write_files
from visualrl_agents.core.history import COLUMNS, Episode
from visualrl_agents.core.registry import agent_class

FORMAT_VERSION = 2
CONFIG, EPISODES = "config.json", "episodes.csv"
_ARRAYS = re.compile(r"agent-[0-9a-f]{16}\.npz")
_IMPLIED_IN_FORMAT_1 = {
    "temporal-smoothing": {"averaging": 0.0},
    "td-actor-critic": {"averaging": 0.0},
    "ppo": {"use_sde": False, "log_std_init": 0.0},
    "a2c": {"use_sde": False, "log_std_init": 0.0},
    "sac": {"action_noise": 0.0},
}
"""Settings that a run in format 1 lacks, with the values that it was trained with."""
_LIBRARIES = (
    "gym-visualrl", "gymnasium", "numpy", "numba", "pillow", "pybullet", "torch", "stable-baselines3",
    "opencv-contrib-python-headless", "scikit-learn", "mahotas",
)  # fmt: skip


def require_free(folder: Path, overwrite: bool) -> None:
    """Raise now if `save` would refuse `folder` later."""
    for name in (CONFIG, EPISODES):
        if (folder / name).exists() and not overwrite:
            raise FileExistsError(
                f"{folder} already holds {name}: choose another folder, or ask to overwrite"
            )
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise PermissionError(f"{folder} cannot be written to")


def save(
    agent: Agent, folder: str | os.PathLike[str], overwrite: bool = False, env: dict[str, Any] | None = None
) -> None:
    """`env` describes the environment, where the agent has trained on a stand-in for it."""
    folder, history = Path(folder), agent.history
    require_free(folder, overwrite)
    archive = io.BytesIO()
    arrays: dict[str, Any] = {f"agent/{name}": array for name, array in agent.get_arrays().items()}
    totals = [history.env_steps, history.frames, history.seconds]
    np.savez_compressed(archive, episodes=np.array(history.episodes, float), totals=totals, **arrays)
    name = _name_for(archive.getvalue())
    config = {
        "format_version": FORMAT_VERSION,
        "agent": agent.name,
        "seed": agent.seed,
        "settings": agent.config.model_dump(),
        "env": env or describe_env(agent.env),
        "arrays": name,
        "versions": library_versions(),
    }
    write_files(
        folder,
        {
            name: archive.getvalue(),
            EPISODES: csv_bytes(COLUMNS, history.episodes),
            CONFIG: json_bytes(config),
        },
    )
    for old in folder.iterdir():
        if overwrite and old.name != name and _ARRAYS.fullmatch(old.name):
            old.unlink()


def load(
    folder: str | os.PathLike[str], env: gym.Env | None = None, env_kwargs: dict[str, Any] | None = None
) -> Agent:
    """The agent in a run folder, on `env` or on the environment that it knew, changed by `env_kwargs`."""
    folder = Path(folder)
    config = _read_config(folder / CONFIG)
    arrays = _read_arrays(folder / config["arrays"])
    try:
        env = env or _make_env(config["env"], env_kwargs or {})
        agent = agent_class(config["agent"])(env, config["seed"], **config["settings"])
        agent.set_arrays({name[6:]: array for name, array in arrays.items() if name.startswith("agent/")})
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"cannot load the run {folder}: {error}") from error
    history = agent.history
    kinds = Episode.__annotations__.values()
    history.episodes = [
        Episode(*(kind(value) for kind, value in zip(kinds, row, strict=True)))
        for row in arrays["episodes"].tolist()
    ]
    steps, frames, history.seconds = arrays["totals"].tolist()
    history.env_steps, history.frames = int(steps), int(frames)
    return agent


def describe_env(env: gym.Env) -> dict[str, Any] | None:
    """The arguments of `gym.make` that give this environment again, if there are any."""
    spec = env.spec
    if spec is None or any(wrapper.name != "FineControl" for wrapper in spec.additional_wrappers):
        return None
    settings = {name: value for name, value in spec.kwargs.items() if name != "render_mode"}
    if isinstance(env.unwrapped, VisualEnv):
        settings = dataclasses.asdict(env.unwrapped.simulation.config)
    try:
        return json.loads(
            json_bytes({"id": spec.id, "max_episode_steps": spec.max_episode_steps, **settings})
        )
    except TypeError:
        return None


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions


def _make_env(description: dict[str, Any] | None, changes: dict[str, Any]) -> gym.Env:
    if description is None:
        raise ValueError("its environment was wrapped or not from gym.make, so pass it: load(folder, env)")
    if description["id"] not in gym.registry:  # `gym.make` would import a module named in the id.
        raise ValueError(f"its environment {description['id']} is not registered: import its package first")
    return gym.make(**description | changes)


def _name_for(archive: bytes) -> str:
    return f"agent-{hashlib.sha256(archive).hexdigest()[:16]}.npz"


def _read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise FileNotFoundError(f"{path.parent} is not a run folder: it has no {CONFIG}")
    try:
        config = json.loads(path.read_bytes())
        version = config["format_version"]
        newer = version > FORMAT_VERSION
        if not newer and not (version >= 1 and _ARRAYS.fullmatch(config["arrays"])):
            raise ValueError("it names no known format and array file")
        if version == 1:
            config["settings"] |= _IMPLIED_IN_FORMAT_1.get(config["agent"], {})
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from None
    if newer:
        raise ValueError(f"{path} has the newer format {version}: upgrade gym-visualrl to open it")
    return config


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    if not path.is_file() or _name_for(archive := path.read_bytes()) != path.name:
        raise ValueError(f"{path} is missing or damaged")
    return dict(np.load(io.BytesIO(archive), allow_pickle=False))
