"""The files of a run folder: `config.json`, the arrays, `episodes.csv` and `metrics.csv`.

`config.json` is written last and names the array file by its checksum, so it always describes a whole
run. The array file holds the episodes and metrics too; the CSV files are their copies for people.
"""

import contextlib
import functools
import hashlib
import importlib.metadata
import io
import json
import platform
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import gym_visualrl
from visualrl_agents.core import migrations
from visualrl_agents.core.files import csv_bytes, json_bytes, only_writer, write_files
from visualrl_agents.core.history import History, Metric
from visualrl_agents.core.trees import Arrays

__all__ = [
    "CONFIG",
    "EPISODES",
    "FORMAT_VERSION",
    "METRICS",
    "claim",
    "drop_old_arrays",
    "holds_arrays",
    "read_run",
    "write_run",
]

FORMAT_VERSION = 4
CONFIG, EPISODES, METRICS = "config.json", "episodes.csv", "metrics.csv"
_ARRAYS = re.compile(r"agent-[0-9a-f]{16}\.npz")
_LIBRARIES = (
    "gymnasium", "numpy", "numba", "pillow", "pybullet", "torch", "stable-baselines3",
    "opencv-contrib-python-headless", "scikit-learn", "mahotas",
)  # fmt: skip


@contextlib.contextmanager
def claim(folder: Path, overwrite: bool) -> Iterator[None]:
    """Be the only writer of a run into `folder`, which must hold none unless `overwrite`."""
    with only_writer(folder):
        for name in (CONFIG, EPISODES, METRICS):
            if (folder / name).exists() and not overwrite:
                raise FileExistsError(
                    f"{folder} already holds {name}: choose another folder, or ask to resume or overwrite"
                )
        yield


def holds_arrays(folder: Path) -> bool:
    """Whether a run was begun here. Its arrays are the first of its files to appear."""
    return any(_ARRAYS.fullmatch(path.name) for path in folder.glob("agent-*"))


def write_run(folder: Path, description: dict[str, Any], arrays: Arrays, history: History) -> None:
    """Replace the run in a folder that has been claimed."""
    archive, everything = io.BytesIO(), history.get_arrays() | arrays
    np.savez(archive, **everything)  # type: ignore[arg-type]
    name = _name_for(archive.getbuffer())
    config = {"format_version": FORMAT_VERSION, **description, "arrays": name, "versions": _versions()}
    contents: dict[str, Any] = {
        name: archive.getbuffer(),
        EPISODES: history.episodes.csv(),
        METRICS: csv_bytes(Metric._fields, history.metrics),
        CONFIG: json_bytes(config),
    }
    write_files(folder, contents)
    drop_old_arrays(folder, keep=contents)


def drop_old_arrays(folder: Path, keep: Container[str]) -> None:
    """Remove the array files of earlier checkpoints."""
    for old in folder.iterdir():
        if old.name not in keep and _ARRAYS.fullmatch(old.name):
            old.unlink()


def read_run(folder: Path) -> tuple[dict[str, Any], Arrays]:
    """A run's description and arrays, in the present format whichever it was stored in."""
    config = _read_config(folder / CONFIG)
    path = folder / config["arrays"]
    if not path.is_file() or _name_for(archive := path.read_bytes()) != path.name:
        raise ValueError(f"{path} is missing or damaged")
    arrays = dict(np.load(io.BytesIO(archive), allow_pickle=False))
    try:
        migrations.upgrade(config, arrays)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"{folder / CONFIG} is damaged: {error!r}") from None
    return config, arrays


def _read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise FileNotFoundError(f"{path.parent} is not a run folder: it has no {CONFIG}")
    try:
        config = json.loads(path.read_bytes())
        version = config["format_version"]
        newer = version > FORMAT_VERSION
        if not newer and not (version >= 1 and _ARRAYS.fullmatch(config["arrays"])):
            raise ValueError("it names no known format and array file")
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error!r}") from None
    if newer:
        raise ValueError(f"{path} has the newer format {version}: upgrade gym-visualrl to open it")
    return config


def _name_for(archive: bytes | memoryview) -> str:
    return f"agent-{hashlib.sha256(archive).hexdigest()[:16]}.npz"


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "gym-visualrl": gym_visualrl.__version__}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions
