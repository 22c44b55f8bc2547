"""An environment as a run folder describes it, and the same environment again from that description."""

import importlib
import itertools
import json
import sys
from pathlib import Path
from typing import Any

import gymnasium as gym

from gym_visualrl.room.photos import checksum_of
from gym_visualrl.single import VisualEnv
from visualrl_agents.core import wrappers
from visualrl_agents.core.files import json_bytes

__all__ = ["describe_env", "import_env", "make_env", "remake_env"]

_CHANGE_THE_PHOTOS_NEEDED = {"layout", "maze_size", "shuffle_photos"}


def import_env(env_id: str) -> str:
    """Import the module of `module:Id`, which registers it, and return the id alone."""
    module, _, bare = env_id.rpartition(":")
    try:
        importlib.import_module(module or "gym_visualrl")
    except ImportError as error:
        raise ValueError(f"cannot import the environment {env_id}: {error}") from error
    return bare


def make_env(env_id: str, /, **settings: Any) -> gym.Env:
    """`gym.make`, with an unknown setting as a `ValueError` whoever wrote the environment."""
    try:
        return gym.make(import_env(env_id), **settings)
    except TypeError as error:
        raise ValueError(error) from None


def describe_env(env: gym.Env) -> dict[str, Any]:
    """The entries of a run's `config.json` on its environment, as plain JSON.

    "env" has the arguments of `gym.make` as the user chose them, or is None if there are none to give.
    """
    core: Any = env.unwrapped
    photos = zip(core.photo_files, core.photo_checksums, strict=True) if isinstance(core, VisualEnv) else ()
    return {
        "env": _arguments(env),
        "wrappers": _wrapper_names(env),
        "signature": wrappers.signature(env),
        "photos": [[str(file), int(checksum)] for file, checksum in photos],
    }


def remake_env(description: dict[str, Any], changes: dict[str, Any]) -> gym.Env:
    """The environment that `describe_env` was given, but for `changes`. It imports nothing that is named."""
    advice = "so pass it: load(folder, env)"
    if description["env"] is None:
        raise ValueError(f"its environment was not from gym.make with plain settings, {advice}")
    settings = description["env"] | changes
    env_id, rules = settings.pop("id"), settings.get("rules")
    if env_id not in gym.registry:  # `gym.make` would import a module named in the id.
        raise ValueError(
            f"its environment {env_id} is not registered: import its package first, or pass --env MODULE:ID"
        )
    if isinstance(rules, str) and "rules" not in changes and not _is_at_hand(rules, env_id):
        raise ValueError(
            f"it names code to import: to allow that, pass the env setting rules={rules!r} again"
        )
    if description["photos"] and not changes.keys() & _CHANGE_THE_PHOTOS_NEEDED and "photos" in settings:
        settings["photos"] = _same_photos(description["photos"], settings["photos"], "photos" in changes)
    env = make_env(env_id, **settings)
    if _wrapper_names(env) != description["wrappers"]:
        env.close()
        raise ValueError(f"its environment was wrapped in {', '.join(description['wrappers'])}, {advice}")
    return env


def _arguments(env: gym.Env) -> dict[str, Any] | None:
    core, spec = env.unwrapped, env.unwrapped.spec
    if spec is None:
        return None
    settings = {name: value for name, value in spec.kwargs.items() if name != "render_mode"}
    if isinstance(core, VisualEnv) and "task" in settings:
        settings = dict(core.settings)
    limit = wrappers.time_limit_of(env)
    if limit != gym.registry.get(spec.id, spec).max_episode_steps:
        settings["max_episode_steps"] = limit or -1
    try:
        return json.loads(json_bytes({"id": spec.id, **settings}))
    except TypeError:
        return None


def _wrapper_names(env: gym.Env) -> list[str]:
    return [type(wrapper).__name__ for wrapper in wrappers.active_wrappers(env)]


def _is_at_hand(rules: str, env_id: str) -> bool:
    """Whether the user, not the folder, has chosen to run the module of these rules."""
    module = rules.partition(":")[0]
    ours = module.startswith("gym_visualrl.")
    return ours or module in sys.modules or gym.spec(env_id).kwargs.get("rules") == rules


def _same_photos(hung: list[tuple[str, int]], source: Any, is_new: bool) -> Any:
    """The files that hung, in their order, found by their content if they were renamed or moved.

    A `source` that the user has just given, and that lacks some of them, is a set of other photos.
    """
    files = [Path(file) for file, _ in hung]
    folders = [Path(source).expanduser()] if isinstance(source, str | Path) else []
    if not is_new:
        folders += dict.fromkeys(file.parent for file in files)
    suffixes = {file.suffix.lower() for file in files}
    nearby = (file for folder in folders for file in folder.rglob("*") if file.suffix.lower() in suffixes)
    missing, found = {checksum for _, checksum in hung}, {}
    for file in filter(Path.is_file, itertools.chain([] if is_new else files, nearby)):
        if (checksum := checksum_of(file)) in missing:
            missing.remove(checksum)
            found[checksum] = str(file)
        if not missing:
            return [found[checksum] for _, checksum in hung]
    if is_new:
        return source
    lost = next(file for file, checksum in hung if checksum in missing)
    raise ValueError(
        f"the photo {lost} is missing or has changed: put it back, or name the folder that it has moved to "
        "in the env setting photos"
    )
