"""Every id through every interface, on small and large observations."""

import itertools

import gymnasium as gym

from benchmarks import timing
from gym_visualrl import ENV_IDS
from gym_visualrl.sb3 import make_vec_env
from visualrl_agents.studies.tables import Table

COUNTS = (1, 16, 1024)
SIZES = {
    "retina": {"24 cells": {"cells": 24}, "256 cells": {"cells": 256}},
    "room": {"96 × 64": {"width": 96, "height": 64}, "480 × 320": {"width": 480, "height": 320}},
}


def sweep() -> Table:
    """Thousands of env steps per second."""
    makers = [timing.native, lambda *arguments, **settings: timing.sb3(make_vec_env(*arguments, **settings))]
    rows = []
    for env_id in ENV_IDS:
        for size, settings in SIZES[gym.spec(env_id).kwargs["task"]].items():
            if env_id == "PhotoRoomHD-v0" and size == "96 × 64":
                continue
            cells = [_rate(timing.single(gym.make(env_id, **settings)))]
            for make, count in itertools.product(makers, COUNTS):
                too_many_clients = "Bullet" in env_id and count > 16
                cells.append("" if too_many_clients else _rate(make(env_id, count, **settings)))
            rows.append([env_id, size, *cells])
    names = [f"{interface} × {count}" for interface in ("make_vec", "SB3") for count in COUNTS]
    return Table(["id", "observation", "gym.make", *names], rows)


def _rate(stepper: timing.Stepper) -> str:
    thousands = timing.rates(stepper, seconds=0.15, rounds=1)[0] / 1000
    return f"{thousands:,.0f}" if thousands >= 100 else f"{thousands:.3g}"
