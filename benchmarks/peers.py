"""Our rates beside the peers', pair by pair: equal pixels, equal threads, no frame skip."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import envpool
import gymnasium as gym
import vizdoom
import vizdoom.gymnasium_wrapper
from stable_baselines3.common.env_util import make_vec_env as make_dummy_vec_env

from benchmarks import timing
from benchmarks.publish import PICTURES
from benchmarks.timing import Stepper, native, single
from gym_visualrl.sb3 import make_vec_env
from visualrl_agents.studies import figures
from visualrl_agents.studies.tables import Table

Pair = tuple[str, Stepper, str, Stepper, float]


def compare_with_peers() -> Table:
    rows = []
    # ViZDoom writes its settings into the working directory.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), contextlib.ExitStack() as stack:
        for ours, our_stepper, peer, peer_stepper, goal in _pairs(
            lambda env: stack.enter_context(contextlib.closing(env))
        ):
            rows.append((ours, peer, *timing.rates(our_stepper, peer_stepper, seconds=0.5), goal))
    _chart(rows)
    return Table(
        ["ours", "steps/s", "peer", "steps/s", "ratio", "goal"],
        [
            [ours, f"{a:,.0f}", peer, f"{b:,.0f}", f"{a / b:.1f}×", f"{goal:g}×"]
            for ours, peer, a, b, goal in rows
        ],
    )


def _pairs(closing: Callable[[Any], Any]) -> Iterator[Pair]:
    def room(width: int, height: int, **settings: Any) -> Stepper:
        return single(gym.make("PhotoRoom-v0", width=width, height=height, **settings))

    def pool(name: str, count: int, **settings: Any) -> Stepper:
        envs = envpool.make_gymnasium(name, num_envs=count, num_threads=2, **settings)
        return timing.batched(envs, count, envs.action_space)

    for width, height, goal in ((160, 120, 4), (512, 320, 3)):
        size = getattr(vizdoom.ScreenResolution, f"RES_{width}X{height}")
        doom = closing(gym.make("VizdoomMyWayHome-v1", screen_resolution=size))
        yield f"room, {width} × {height}", room(width, height), "ViZDoom my_way_home", single(doom), goal
    one_room = closing(gym.make("miniworld:MiniWorld-OneRoom-v0", obs_width=64, obs_height=64))
    yield "room, 64 × 64", room(64, 64), "Miniworld OneRoom", single(one_room), 40
    yield "room, 480 × 320", room(480, 320), "PyBullet TinyRenderer", room(480, 320, renderer="pybullet"), 100
    rooms = native("PhotoRoom-v0", 8, width=84, height=84, num_threads=2)
    dooms = pool("MyWayHome-v1", 8, frame_skip=1, stack_num=1, use_combined_action=True)
    yield "room, 84 × 84, 8 envs, 2 threads", rooms, "EnvPool MyWayHome", dooms, 30

    retina = "RetinaRobot-v0"
    yield "retina, gym.make", single(gym.make(retina)), "CartPole-v1", single(gym.make("CartPole-v1")), 2
    yield (
        "retina, 1,024 envs",
        native(retina, 1024),
        "EnvPool CartPole, 2 threads",
        pool("CartPole-v1", 1024),
        6,
    )
    yield "retina, 16 envs", native(retina, 16), "Gymnasium's vector CartPole", native("CartPole-v1", 16), 2
    for task, env_id, goal in (("retina", retina, 3), ("room", "PhotoRoom-v0", 1.3)):
        adapter, dummy = (timing.sb3(make(env_id, 16)) for make in (make_vec_env, make_dummy_vec_env))
        yield f"{task}, SB3 adapter, 16 envs", adapter, "itself in DummyVecEnv", dummy, goal


def _chart(rows: list[tuple[str, str, float, float, float]]) -> None:
    figure, (panel,) = figures.panels(1, size=(8.4, 4.2))
    rows = [row for row in rows if "SB3" not in row[0]]
    for place, (_, peer, ours, theirs, _) in enumerate(rows):
        panel.barh([place - 0.19, place + 0.19], [ours, theirs], 0.36, color=["#1f6fd0", "#b8bcc4"])
        panel.text(
            ours * 1.1, place - 0.19, f"{ours / theirs:.1f}×", va="center", weight="bold", color="#1f6fd0"
        )
        panel.text(theirs * 1.1, place + 0.23, peer, va="center", fontsize=8, color="0.35")
    panel.set_yticks(range(len(rows)), [row[0] for row in rows])
    panel.set(
        xscale="log", xlabel="env steps per second (log scale)", xlim=(10, 2e8), ylim=(len(rows) - 0.4, -0.6)
    )
    figures.save(figure, PICTURES / "speed.png")
