"""More of a user's environment, for learners and scores that step many side by side.

Copies are taken from the live object, never rebuilt from its spec, so they have its map, its photos and
its wrappers as they are now.
"""

import copy
import functools
import pickle
from typing import Any

import gymnasium as gym
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from gym_visualrl import ENV_IDS
from gym_visualrl.single import VisualEnv
from visualrl_agents.core import wrappers

__all__ = ["batch_of", "bookmark", "can_batch", "copies_of", "rewrapped", "twin"]

_HOLDS_A_RESOURCE = (TypeError, pickle.PicklingError)
"""What copying raises for an open file, a lock or the like."""


def twin(env: gym.Env, render_mode: str | None = None) -> gym.Env | None:
    """A copy to be reset and played apart, without wrappers that only record. None if there can be none."""
    core = env.unwrapped
    if isinstance(core, VisualEnv):
        return rewrapped(env, core.make_twin(render_mode)) if core.can_be_copied else None
    try:
        made = copy.deepcopy(core)
    except _HOLDS_A_RESOURCE:
        return None
    if made.render_mode != render_mode:
        made.render_mode = render_mode
    return rewrapped(env, made)


def rewrapped(env: gym.Env, core: gym.Env) -> gym.Env | None:
    """`core` in copies of the wrappers of `env`, less those that only record. None if one won't copy."""
    made, copied = core, {id(env.unwrapped): core}  # `deepcopy` takes these as done.
    try:
        for layer in reversed(wrappers.layers(env)):
            if not (wrappers.is_recorder(layer) or isinstance(layer, wrappers.Bystander)):
                made = copy.deepcopy(layer, copied)
            copied[id(layer)] = made
    except _HOLDS_A_RESOURCE:
        return None
    return made


def can_batch(env: gym.Env) -> bool:
    """Whether training on copies is as good as training on `env`.

    It is not if a wrapper records or learns from what passes through it, or might: the user would find
    it untouched.
    """
    if env.unwrapped.spec is None or any(map(wrappers.is_recorder, wrappers.layers(env))):
        return False
    if wrappers.is_plain(env):
        return True
    active = wrappers.active_wrappers(env)
    known = all(type(wrapper).__module__.startswith("gymnasium.") for wrapper in active)
    if wrappers.get_statistics(env) or not (known or _came_with_the_id(env)):
        return False
    if made := twin(env):
        made.close()
    return made is not None


def copies_of(env: gym.Env, count: int) -> list[gym.Env]:
    """`count` environments to train on. Unless `can_batch`, the first is `env` itself."""
    own: list[gym.Env] = [] if can_batch(env) else [wrappers.Bystander(env)]
    made = [made for _ in range(count - len(own)) if (made := twin(env))]
    if len(own) + len(made) < count:
        raise ValueError(f"this environment cannot be copied, so train on one of it, not {count}")
    return own + made


def batch_of(
    env: gym.Env, count: int, copy: bool = False, autoreset_mode: AutoresetMode = AutoresetMode.SAME_STEP
) -> VectorEnv:
    """`count` of `env` to train on, as a vector env. It is the native one where that is the same."""
    options: dict[str, Any] = {"autoreset_mode": autoreset_mode, "copy": copy}
    if isinstance(env.unwrapped, VisualEnv) and wrappers.is_plain(env) and can_batch(env):
        return env.unwrapped.make_vec(count, wrappers.time_limit_of(env) or -1, **options)
    return SyncVectorEnv([functools.partial(_itself, made) for made in copies_of(env, count)], **options)


def bookmark(env: gym.Env) -> bytes:
    """A value that changes when `env` is stepped or reset, to tell whether an episode can go on."""
    core = env.unwrapped
    if isinstance(core, VisualEnv):
        slots = core.get_state().arrays["slots"]
        return b"".join(slots[name].tobytes() for name in slots.dtype.names or ())
    counts = [getattr(layer, "_elapsed_steps", None) for layer in wrappers.layers(env)]
    return repr((counts, core.np_random.bit_generator.state)).encode()


def _came_with_the_id(env: gym.Env) -> bool:
    """Whether `gym.make` gives these very wrappers."""
    spec = env.unwrapped.spec
    if spec is None or spec.id not in gym.registry or spec.id in ENV_IDS:
        return False
    made = gym.make(spec.id, **spec.kwargs)
    made.close()
    return len(wrappers.active_wrappers(made)) == len(wrappers.active_wrappers(env))


def _itself(env: gym.Env) -> gym.Env:
    return env
