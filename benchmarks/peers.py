"""Our rates beside the peers', pair by pair: equal pixels, equal threads, no frame skip."""

import contextlib
import json
import multiprocessing
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks import timing
from benchmarks.publish import PICTURES, ROOT
from benchmarks.timing import Stepper, native, single
from visualrl_agents.studies import figures
from visualrl_agents.studies.tables import Table

type Pair = tuple[str, Stepper, str, Stepper]
type Closing = Callable[[Any], Any]
type Row = tuple[str, str, float, float]


def compare_with_peers() -> Table:
    rows = _measure(_memory_maze_pairs) + _in_a_process(_other_pairs)
    _chart(rows)
    return Table(
        ["ours", "steps/s", "peer", "steps/s", "ratio"],
        [[ours, f"{a:,.0f}", peer, f"{b:,.0f}", _times(a / b)] for ours, peer, a, b in rows],
    )


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.1f}×"


def _in_a_process(pairs: Callable[[Closing], Iterator[Pair]]) -> list[Row]:
    """Doom writes its settings into the working directory, some of them only when the process ends."""
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, spawn, os.chdir, (scratch,)) as pool,
    ):
        return pool.submit(_measure, pairs).result()


def _measure(pairs: Callable[[Closing], Iterator[Pair]]) -> list[Row]:
    rows = []
    with contextlib.ExitStack() as stack:
        for ours, our_stepper, peer, peer_stepper in pairs(
            lambda env: stack.enter_context(contextlib.closing(env))
        ):
            our_rate, peer_rate = timing.rates(our_stepper, peer_stepper, seconds=0.25)
            rows.append((ours, peer, our_rate, peer_rate))
    return rows


def _other_pairs(closing: Closing) -> Iterator[Pair]:
    import envpool
    import vizdoom.gymnasium_wrapper

    def ours(name: str, width: int, height: int, **settings: Any) -> Stepper:
        return single(gym.make(f"gym_visualrl:Photo{name}-v0", width=width, height=height, **settings))

    def doom(name: str, width: int, height: int) -> Stepper:
        size = getattr(vizdoom.ScreenResolution, f"RES_{width}X{height}")
        return single(closing(gym.make(f"Vizdoom{name}-v1", screen_resolution=size)))

    def pool(name: str, count: int, **settings: Any) -> Stepper:
        envs = envpool.make_gymnasium(name, num_envs=count, num_threads=2, **settings)
        return timing.batched(envs, count, envs.action_space)

    yield (
        "forage, 160 × 120",
        ours("Forage", 160, 120),
        "ViZDoom Health Gathering",
        doom("HealthGathering", 160, 120),
    )
    one_room = closing(gym.make("miniworld:MiniWorld-OneRoom-v0", obs_width=64, obs_height=64))
    yield "key and door, 64 × 64", ours("KeyDoor", 64, 64), "Miniworld OneRoom", single(one_room)
    _require_picture(one_room.reset(seed=0)[0])
    for size in ((160, 120), (512, 320)):
        yield (
            "room, {} × {}".format(*size),
            ours("Room", *size),
            "ViZDoom My Way Home",
            doom("MyWayHome", *size),
        )
    bullet = ours("Room", 480, 320, renderer="pybullet")
    yield "room, 480 × 320", ours("Room", 480, 320), "PyBullet TinyRenderer", bullet
    rooms = native("PhotoRoom-v0", 8, width=84, height=84, num_threads=2)
    dooms = pool("MyWayHome-v1", 8, frame_skip=1, stack_num=1, use_combined_action=True)
    yield "room, 84 × 84, 8 envs, 2 threads", rooms, "EnvPool My Way Home", dooms

    retina, cart_pole = "RetinaRobot-v0", "CartPole-v1"
    yield "retina, gym.make", single(gym.make(retina)), cart_pole, single(gym.make(cart_pole))
    for count in (16, 1024):
        yield (
            f"retina, {count:,} envs",
            native(retina, count),
            "Gymnasium's NumPy CartPole",
            native(cart_pole, count),
        )
    yield "retina, 1,024 envs", native(retina, 1024), "EnvPool CartPole, 2 threads", pool(cart_pole, 1024)


def _memory_maze_pairs(closing: Closing) -> Iterator[Pair]:
    script = [ROOT / ".venv/memory-maze/bin/python", "-I", ROOT / "benchmarks/memory_maze_peer.py"]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

        def theirs(calls: int) -> int:
            print(calls, file=peer.stdin, flush=True)
            return int(peer.stdout.readline())

        _require_picture(np.array(json.loads(peer.stdout.readline())))
        ours = single(gym.make("gym_visualrl:PhotoMemoryMaze9-v0"))
        yield "memory maze 9, 64 × 64", ours, "Memory Maze 9 × 9", theirs


def _require_picture(frame: np.ndarray) -> None:
    if frame[8:-8, 8:-8].std(axis=(0, 1)).max() < 1:
        raise RuntimeError("a peer's frame is blank, so its timing would mean nothing")


def _chart(rows: list[Row]) -> None:
    figure, (panel,) = figures.panels(1, size=(8.4, 5.2))
    for place, (_, peer, ours, theirs) in enumerate(rows):
        panel.barh([place - 0.19, place + 0.19], [ours, theirs], 0.36, color=["#1f6fd0", "#b8bcc4"])
        panel.text(
            ours * 1.1, place - 0.19, _times(ours / theirs), va="center", weight="bold", color="#1f6fd0"
        )
        panel.text(theirs * 1.1, place + 0.23, peer, va="center", fontsize=8, color="0.35")
    panel.set_yticks(range(len(rows)), [row[0] for row in rows])
    panel.set(
        xscale="log", xlabel="env steps per second (log scale)", xlim=(3, 2e10), ylim=(len(rows) - 0.4, -0.6)
    )
    figures.save(figure, PICTURES / "speed.png")
    (PICTURES / "speed.pdf").unlink()  # The docs show only the PNG.
