"""Env steps per second in training, beside other libraries' PPO with their batch sizes tuned."""

import contextlib
import functools
import multiprocessing
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

from benchmarks.training_peers import TRAINERS, Setup, default_setup
from visualrl_agents import FastPpo
from visualrl_agents.studies.tables import Table

PRECISIONS = ("bfloat16", "float32")
CONTESTS = {
    "PhotoMaze-v0": (
        ("fast-ppo", "PufferLib", "RecurrentPPO"),
        [(256, 32, 2048), (256, 64, 4096), (512, 32, 8192), (1024, 16, 4096), (1024, 32, 16384)],
    ),
    "RetinaRobot-v0": (
        ("fast-ppo", "PufferLib", "SBX"),
        [(1024, 16, 4096), (4096, 16, 16384), (8192, 16, 16384), (16384, 8, 32768), (16384, 16, 65536)],
    ),
}
"""The trainers on each id, and the envs, steps a rollout and minibatch sizes that each of them may choose."""
GPU_CASES = [
    ("RetinaRobot-v0", {}),
    ("PhotoMaze-v0", {}),
    ("PhotoMaze-v0", {"n_envs": 1024}),
    ("PhotoMaze-v0", {"n_envs": 1024, "width": 512}),
]
ROUNDS = 3


def beside_peers() -> Table:
    rows = [row for env_id, contest in CONTESTS.items() for row in _contest(env_id, *contest)]
    columns = [
        "env",
        "precision",
        "trainer",
        "envs × steps",
        "minibatch",
        "env steps/s",
        "over the faster peer",
    ]
    return Table(columns, rows)


def on_a_gpu() -> Table:
    """`fast-ppo` on the processor and on the GPU of one machine, by turns."""
    rows = []
    for env_id, settings in GPU_CASES:
        agents = [FastPpo(env_id, device=device, **settings).learn(2**16) for device in ("cpu", "cuda")]
        rounds = [[_own_rate(agent) for agent in agents] for _ in range(ROUNDS)]
        cpu, cuda = map(statistics.median, zip(*rounds, strict=True))
        changes = ", ".join(f"{name}={value}" for name, value in settings.items()) or "defaults"
        rows.append([env_id, changes, f"{cpu:,.0f}", f"{cuda:,.0f}", f"{cuda / cpu:.1f}×"])
    return Table(["env", "settings", "env steps/s, cpu", "env steps/s, cuda", "ratio"], rows)


def _own_rate(agent: FastPpo) -> float:
    history = agent.history
    steps, seconds = history.env_steps, history.seconds
    agent.learn(2 * agent.fewest_steps).learn(minutes=0.5 / 60)
    return (history.env_steps - steps) / (history.seconds - seconds)


def _contest(env_id: str, names: tuple[str, ...], sizes: list[tuple[int, int, int]]) -> list[list[str]]:
    with contextlib.ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in names}

        def rate(name: str, setup: Setup, seconds: float = 0.3) -> float:
            return processes[name].submit(_rate, name, setup, seconds).result()

        entries = []
        for precision in PRECISIONS:
            for name in names:
                if (name, precision) != ("SBX", "bfloat16"):
                    setups = [Setup(env_id, *size, precision) for size in sizes]
                    entries.append((name, name, max(setups, key=functools.partial(rate, name))))
            entries.append(("fast-ppo, defaults", "fast-ppo", default_setup(env_id, precision)))
        if entries[0][2].pictures:
            entries += [(label, name, setup._replace(small_frames=True)) for label, name, setup in entries]
        # They take turns, so that a slow spell of the machine hits all alike.
        rounds = [[rate(name, setup) for _, name, setup in entries] for _ in range(ROUNDS)]
    rates = dict(zip(entries, map(statistics.median, zip(*rounds, strict=True)), strict=True))

    rows = []
    for (label, name, setup), own in rates.items():
        peer = max(
            rate for (_, other, its), rate in rates.items() if other != "fast-ppo" and _may(its, setup)
        )
        ratio = f"{own / peer:.1f}×" if name == "fast-ppo" else ""
        batch = f"{setup.envs:,} × {setup.steps}", f"{setup.minibatch:,}"
        task = env_id + (", 32 × 16 frames" if setup.small_frames else "")
        rows.append([task, setup.precision, label, *batch, f"{own:,.0f}", ratio])
    return rows


def _may(peer: Setup, ours: Setup) -> bool:
    """Whether a peer may be set up so against us. If it is faster in float32, it need not use bfloat16."""
    return peer.small_frames == ours.small_frames and peer.precision in (ours.precision, "float32")


@functools.cache
def _warm_trainer(name: str, setup: Setup):
    trainer = TRAINERS[name](setup)
    trainer.advance()
    return trainer


def _rate(name: str, setup: Setup, seconds: float) -> float:
    trainer, steps, start = _warm_trainer(name, setup), 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        steps += trainer.advance()
    return steps / elapsed
