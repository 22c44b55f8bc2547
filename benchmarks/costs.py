"""Everything else that users wait for or pay in memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import gymnasium as gym

from benchmarks.timing import Stepper, label, native, rates, repeated, single
from gym_visualrl import ENV_IDS
from visualrl_agents.studies.tables import Table

_FIRST_STEP = (
    "import gymnasium as gym; e = gym.make('gym_visualrl:{}'); e.reset(); e.step(e.action_space.sample())"
)
_MEMORY = """
import gymnasium as gym, gym_visualrl
def peak(count):
    envs = gym.make_vec({!r}, count, **{!r})
    envs.reset()
    envs.step(envs.action_space.sample())
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
alone = peak(1)
print(alone, (peak({count}) - alone) / {count})
"""


def start_up() -> Table:
    """Whole processes, the interpreter's own start and exit included."""
    rows = []
    for env_id in ENV_IDS:
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", _FIRST_STEP.format(env_id)]
            first, *later = (_seconds(command, NUMBA_CACHE_DIR=cache) for _ in range(4))
        rows.append([env_id, f"{first:.1f} s", f"{statistics.median(later):.2f} s"])
    return Table(["import, make, reset and step", "first time", "later"], rows)


def calls() -> Table:
    rows = []
    for env_id, settings in [
        *((name, {}) for name in ("RetinaRobot-v0", "PhotoRoom-v0", "PhotoImageGoal-v0", "PhotoMaze-v0")),
        ("PhotoMaze-v0", {"maze_size": 32}),
        *((f"Photo{name}-v0", {}) for name in ("KeyDoor", "Forage", "MemoryMaze15", "RoomBullet")),
    ]:
        env: Any = gym.make(env_id, render_mode="rgb_array", **settings)
        steppers = [single(env), repeated(env.reset), repeated(env.render), _restoring(env.unwrapped)]
        found = rates(*steppers, seconds=0.05, rounds=3)
        rows.append([label(env_id, settings), *(f"{1e6 / rate:,.1f}" for rate in found)])
    return Table(["µs per call", "step", "reset", "render", "get_state and set_state"], rows)


def _restoring(env: Any) -> Stepper:
    return repeated(lambda: env.set_state(env.get_state()))


def scaling() -> Table:
    rows = []
    for env_id, size, count in [
        ("RetinaRobot-v0", {}, 10_000),
        ("PhotoRoom-v0", {}, 1000),
        ("PhotoRoom-v0", {}, 10_000),
        ("PhotoMemoryMaze15-v0", {}, 1000),
        ("PhotoRoom-v0", {"width": 1920, "height": 1080}, 16),
    ]:
        code = _MEMORY.format(env_id, size, count=count)
        alone, each = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
        (rate,), observation = (
            rates(native(env_id, count, **size), seconds=0.15, rounds=3),
            gym.make(env_id, **size).reset()[0],
        )
        name = label(env_id, size)
        times = [f"{1e6 / rate:,.2f}", f"{1e9 / rate / observation.nbytes:.2f}"]
        rows.append(
            [
                name,
                f"{count:,}",
                *times,
                f"{alone / 1e6:.0f}",
                f"{each / 1e3:,.1f}",
                f"{observation.nbytes / 1e3:,.1f}",
            ]
        )
    columns = ["µs per env step", "ns per byte", "MB with one env", "kB per further env", "kB of observation"]
    return Table(["", "envs", *columns], rows)


def _seconds(command: list[str], **environment: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
    return time.perf_counter() - start
