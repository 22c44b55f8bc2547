"""How fast the agents train with their defaults."""

import statistics
import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
from mahotas.features import surf

from benchmarks.skill import cores_for, warm
from visualrl_agents.studies.tables import Table

RETINA, MAZE, ROOM, HD = "RetinaRobot-v0", "PhotoMaze-v0", "PhotoRoom-v0", "PhotoRoomHD-v0"
_PATH_RUN = """
import cv2; cv2.setNumThreads(1)
from visualrl_agents import BovwPathLearner
history = BovwPathLearner("PhotoRoomHD-v0").learn(episodes=150).history
print(history.seconds / history.frames, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def throughput() -> Table:
    rows, ppo = [], {}
    for name, env_id, steps in [
        ("ppo", RETINA, None), ("fast-ppo", RETINA, None), ("a2c", RETINA, None), ("sac", RETINA, 20_000),
        ("temporal-smoothing", RETINA, 300_000), ("td-actor-critic", RETINA, 300_000),
        ("ppo", MAZE, 30_720), ("fast-ppo", MAZE, 600_000),
        ("ppo", ROOM, 16_384), ("fast-ppo", ROOM, 300_000), ("a2c", ROOM, 16_384), ("dqn", ROOM, 12_000),
        ("view-planner", ROOM, None), ("bovw-path", HD, 3000), ("bovw-path-2014", HD, 3000),
    ]:  # fmt: skip
        with cores_for(name):
            history = warm(name, env_id, 0).learn(steps).history
        rate = history.env_steps / history.seconds
        ppo.setdefault(env_id, rate if name == "ppo" else None)
        over_ppo = f"{rate / ppo[env_id]:.1f}×" if ppo[env_id] else ""
        rows.append([env_id, name, f"{history.env_steps:,}", f"{rate:,.0f}", over_ppo])
    return Table(["env", "agent", "steps timed", "env steps/s", "over ppo"], rows)


def path_learner() -> Table:
    seconds, kilobytes = map(float, subprocess.check_output([sys.executable, "-c", _PATH_RUN]).split())
    env, words = gym.make(HD, renderer="pybullet"), np.random.default_rng(0).random((64, 1000))
    env.reset(seed=0)
    times = []
    for action in np.random.default_rng(0).choice(3, 60, p=(0.5, 0.25, 0.25)):
        start = time.perf_counter()
        descriptors = surf.surf(env.step(action)[0].mean(axis=2), max_points=150, descriptor_only=True)
        np.bincount((descriptors @ words).argmax(axis=1), minlength=1000)
        times.append(time.perf_counter() - start)
    plain = statistics.mean(times)
    return Table(
        ["pipeline", "ms per frame", "ratio", "peak memory"],
        [
            ["PyBullet frame, mahotas SURF, no cache", f"{plain * 1e3:.1f}", "", ""],
            [
                "bovw-path, 150 episodes",
                f"{seconds * 1e3:.2f}",
                f"{plain / seconds:.0f}×",
                f"{kilobytes / 1024:.0f} MB",
            ],
        ],
    )
