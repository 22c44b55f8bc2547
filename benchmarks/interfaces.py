"""Every id through every interface, and what each option costs."""

from collections.abc import Iterator
from typing import Any

import gymnasium as gym
from stable_baselines3.common.env_util import make_vec_env as make_dummy_vec_env

from benchmarks import timing
from benchmarks.timing import Stepper, native, single
from gym_visualrl import ENV_IDS
from gym_visualrl.sb3 import make_vec_env
from visualrl_agents.studies.tables import Table

RETINA, ROOM, HD, FORAGE = "RetinaRobot-v0", "PhotoRoom-v0", "PhotoRoomHD-v0", "PhotoForage-v0"
COUNTS = (16, 256)
VARIANTS = [
    (RETINA, {"cells": 256}),
    (ROOM, {"depth": True}),
    (ROOM, {"continuous": True}),
    ("PhotoMaze-v0", {"progress_reward": 1}),
    (FORAGE, {"width": 32, "height": 24}),
    (FORAGE, {"width": 480, "height": 320}),
]


def sweep() -> Table:
    """Thousands of env steps per second."""
    rows = []
    for env_id, settings in [*((name, {}) for name in ENV_IDS), *VARIANTS]:
        counts = COUNTS[:1] if "Bullet" in env_id else COUNTS  # PyBullet has a client for each env.
        steppers = {("gym.make", 1): single(gym.make(env_id, **settings))}
        for count in counts:
            steppers["make_vec", count] = native(env_id, count, **settings)
            steppers["SB3", count] = _adapter(env_id, count, **settings)
        found = dict(zip(steppers, timing.rates(*steppers.values(), seconds=0.05, rounds=3), strict=True))
        columns = [
            ("gym.make", 1),
            *((interface, count) for interface in ("make_vec", "SB3") for count in COUNTS),
        ]
        rows.append([timing.label(env_id, settings), *(_thousands(found.get(column)) for column in columns)])
    return Table(["id", "gym.make", *(f"{interface} × {count}" for interface, count in columns[1:])], rows)


def options() -> Table:
    rows = []
    for name, stepper, beside, other in _pairs():
        rate, other_rate = timing.rates(stepper, other, seconds=0.12, rounds=7)
        rows.append([name, beside, f"{rate / other_rate:.2f}×"])
    return Table(["steps per second of", "over those of", "ratio"], rows)


def _pairs() -> Iterator[tuple[str, Stepper, str, Stepper]]:
    retinas = native(RETINA, 1024)
    yield "1,024 noisy retina robots", native("RetinaRobotNoisy-v0", 1024), "1,024 plain ones", retinas
    yield "the SB3 adapter, 1,024 retina robots", _adapter(RETINA, 1024), "make_vec", retinas
    yield "the same with copy_infos=False", _adapter(RETINA, 1024, copy_infos=False), "make_vec", retinas
    for name, env_id in (("retina robots", RETINA), ("rooms", ROOM)):
        dummy = timing.sb3(make_dummy_vec_env(env_id, 16))
        yield f"the SB3 adapter, 16 {name}", _adapter(env_id, 16), "SB3's DummyVecEnv", dummy

    one = single(gym.make(HD))
    for name, copy in (("256 HD rooms", True), ("256 HD rooms with copy=False", False)):
        rooms = native(HD, 256, copy=copy)
        rooms(60)  # All start in one place, and would otherwise see the same few photos.
        yield name, rooms, "one HD room", one
    for name, env_id, count in (("1,024 rooms", ROOM, 1024), ("64 HD rooms", HD, 64)):
        yield (
            f"{name} with num_threads=2",
            native(env_id, count, num_threads=2),
            "one thread",
            native(env_id, count),
        )

    for width, height in ((32, 24), (64, 64), (160, 120), (480, 320)):
        plain, shaded = (_frames(env_id, width, height) for env_id in ("PhotoRoomRandomStart-v0", FORAGE))
        yield f"drawing the plain room, {width} × {height}", plain, "drawing the forage task", shaded


def _adapter(env_id: str, count: int, **settings: Any) -> Stepper:
    return timing.sb3(make_vec_env(env_id, count, **settings))


def _frames(env_id: str, width: int, height: int) -> Stepper:
    """The renderer alone, at 64 random starts."""
    envs: Any = gym.make_vec(env_id, 64, width=width, height=height)
    frames, simulation = envs.reset(seed=0)[0], envs.simulation
    return timing.repeated(lambda: simulation.observe(simulation.everyone, frames))


def _thousands(rate: float | None) -> str:
    if rate is None:
        return ""
    return f"{rate / 1000:,.0f}" if rate >= 100_000 else f"{rate / 1000:.3g}"
