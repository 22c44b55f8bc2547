"""Everything else that users wait for or pay in memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym

from benchmarks.timing import native, rates, repeated, single
from gym_visualrl.room.renderers.bullet import camera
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
    for env_id in ("RetinaRobot-v0", "PhotoRoom-v0", "PhotoRoomHD-v0", "PhotoMaze-v0"):
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-c", _FIRST_STEP.format(env_id)]
            first, *later = (_seconds(command, NUMBA_CACHE_DIR=cache) for _ in range(6))
        rows.append(
            [f"import, make and step {env_id}", f"{first:.1f} s", f"{statistics.median(later):.2f} s"]
        )
    command = [str(Path(sys.executable).with_name("visualrl")), "--help"]
    rows.append(["visualrl --help", "", f"{statistics.median(_seconds(command) for _ in range(5)):.2f} s"])
    return Table(["", "first time", "later"], rows)


def calls() -> Table:
    rows = []
    for env_id, settings in [
        *((name, {}) for name in ("RetinaRobot-v0", "PhotoRoom-v0", "PhotoImageGoal-v0", "PhotoMaze-v0")),
        *(("PhotoMaze-v0", {"maze_size": size}) for size in (11, 32)),
        ("PhotoRoomBullet-v0", {}),
    ]:
        env = gym.make(env_id, render_mode="rgb_array", **settings)
        found = rates(single(env), repeated(env.reset), repeated(env.render), seconds=0.15)
        rows.append(
            [env_id + "".join(f", {k}={v}" for k, v in settings.items()), *(f"{1e6 / r:,.1f}" for r in found)]
        )
    return Table(["µs per call", "step", "reset", "render"], rows)


def scaling() -> Table:
    rows = []
    for env_id, size, count in [
        ("RetinaRobot-v0", {}, 1000),
        ("RetinaRobot-v0", {}, 10_000),
        ("PhotoRoom-v0", {"width": 96, "height": 64}, 1000),
        ("PhotoRoom-v0", {"width": 96, "height": 64}, 10_000),
        ("PhotoRoom-v0", {"width": 480, "height": 270}, 16),
        ("PhotoRoom-v0", {"width": 1920, "height": 1080}, 16),
    ]:
        code = _MEMORY.format(env_id, size, count=count)
        alone, each = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
        (rate,), observation = rates(native(env_id, count, **size)), gym.make(env_id, **size).reset()[0]
        name = env_id + (", {width} × {height}".format(**size) if size else "")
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


def threads_and_bullet() -> Table:
    rows = []
    for env_id, count in (("PhotoRoom-v0", 1024), ("PhotoRoomHD-v0", 64)):
        one, two = rates(*(native(env_id, count, num_threads=threads) for threads in (1, 2)), rounds=9)
        rows.append([f"speed of {count:,} × {env_id} with num_threads=2, over 1", f"{two / one:.2f}×"])

    env = gym.make("PhotoRoomBullet-v0")
    env.reset(seed=0)
    client, step, bare = env.get_wrapper_attr("client"), 0.0, 0.0
    for action in [env.action_space.sample() for _ in range(1000)]:
        start = time.perf_counter()
        info = env.step(action)[4]
        step += time.perf_counter() - start
        arguments, start = camera(info["pose"].tolist(), 96, 64), time.perf_counter()
        client.getCameraImage(**arguments)
        bare += time.perf_counter() - start
    rows.append(
        ["time of a PhotoRoomBullet-v0 step, over getCameraImage at the same pose", f"{step / bare:.2f}×"]
    )
    return Table(["", "ratio"], rows)


def _seconds(command: list[str], **environment: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | environment)
    return time.perf_counter() - start
