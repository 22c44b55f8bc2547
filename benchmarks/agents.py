"""How fast the agents train, and how soon they are good."""

import statistics
import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
from mahotas.features import surf

from benchmarks import timing
from benchmarks.skill import first_success, warm
from gym_visualrl.sb3 import make_vec_env
from visualrl_agents.core.agent import Agent
from visualrl_agents.experiments.evaluation import evaluate, evaluate_lattice
from visualrl_agents.studies.tables import Table

RETINA, ROOM, HD = "RetinaRobot-v0", "PhotoRoom-v0", "PhotoRoomHD-v0"
_PATH_RUN = """
import cv2; cv2.setNumThreads(1)
from visualrl_agents import BovwPathLearner
history = BovwPathLearner("PhotoRoomHD-v0").learn(episodes=150).history
print(history.seconds / history.frames, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def throughput() -> Table:
    rows, ppo = [], {}
    for name, env_id, steps in [
        ("ppo", RETINA, None), ("a2c", RETINA, None), ("sac", RETINA, None),
        ("temporal-smoothing", RETINA, None), ("td-actor-critic", RETINA, None),
        ("oracle", RETINA, 10_000), ("random", RETINA, 10_000),
        ("ppo", ROOM, 8192), ("a2c", ROOM, 8192), ("dqn", ROOM, None),
        ("view-planner", ROOM, None), ("oracle", ROOM, 5000),
        ("bovw-path", HD, 3000), ("bovw-path-2014", HD, 3000),
    ]:  # fmt: skip
        history = warm(name, env_id, 0).learn(steps).history
        rate, share = history.env_steps / history.seconds, ""
        if name == "ppo":
            ppo[env_id] = rate
            share = f"{rate / timing.rates(timing.sb3(make_vec_env(env_id, 16)))[0]:.1%}"
        over_ppo = f"{rate / ppo[env_id]:.1f}×" if env_id in ppo else ""
        rows.append([name, env_id, f"{history.env_steps:,}", f"{rate:,.0f}", over_ppo, share])
    return Table(["agent", "env", "steps timed", "env steps/s", "over PPO", "time in the env"], rows)


def time_to_skill(seeds: int = 5) -> Table:
    def catches(agent: Agent) -> bool:
        score = evaluate_lattice(agent, 100)
        return score.success >= 0.99 and score.steps <= 32

    def arrives(agent: Agent) -> bool:
        return evaluate(agent, 20, time_limit=60).steps <= 18

    rows = []
    for skill, env_id, check, ours, interval in (
        ("99% caught, in ≤ 32 steps", RETINA, catches, "temporal-smoothing", 4096),
        ("the goal in ≤ 18 steps", ROOM, arrives, "view-planner", 100),
    ):
        medians = []
        for name, every in (("ppo", 2048), (ours, interval)):
            costs = [first_success(warm(name, env_id, seed), check, every) for seed in range(seeds)]
            costs = [cost for cost in costs if np.isfinite(cost[0])]
            medians.append(np.median(costs, axis=0))
            (steps, seconds), shares = medians[-1], medians[-1] / medians[0]
            reached = f"{len(costs)} of {seeds}"
            rows.append(
                [skill, name, reached, f"{steps:,.0f}", f"{seconds:.2f}", *(f"{s:.3f}" for s in shares)]
            )
    return Table(
        ["skill", "agent", "seeds", "env steps", "seconds", "steps over PPO's", "seconds over PPO's"], rows
    )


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
