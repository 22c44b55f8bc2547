"""Installs, processes and memory. Each test starts from a new interpreter."""

import multiprocessing
import sys

import gymnasium as gym
import pytest

from gym_visualrl import ENV_IDS
from tests.envs.test_pinned import trajectory
from tests.helpers import run_python


def test_the_base_install_needs_no_heavy_library():
    done = run_python("""
        import sys
        for name in ("torch", "cv2", "pybullet", "pygame", "stable_baselines3", "pydantic", "rich"):
            sys.modules[name] = None
        import gymnasium as gym, gym_visualrl
        for name in gym_visualrl.ENV_IDS:
            try:
                env = gym.make(name, render_mode="rgb_array")
            except ImportError as error:
                print(name, error)
                continue
            env.reset(), env.step(env.action_space.sample()), env.render()
        try:
            gym_visualrl.sb3
        except ImportError as error:
            print(error)
        from visualrl_agents.cli import main
        sys.exit(main(["train", "ppo", "--env", "RetinaRobot-v0", "--out", "nowhere"]) != 2)
    """)
    bullet, sb3 = done.stdout.splitlines()
    assert bullet.startswith("PhotoRoomBullet-v0") and "gym-visualrl[bullet]" in bullet
    assert "gym-visualrl[agents]" in sb3
    assert "gym-visualrl[agents]" in done.stderr and len(done.stderr.splitlines()) == 1


def test_it_works_where_nothing_can_be_written():
    """Permissions do not bind root, so the test refuses Numba's probe of each folder instead."""
    done = run_python("""
        import tempfile
        def refuse(*args, **kwargs):
            raise PermissionError
        tempfile.TemporaryFile = refuse
        import gymnasium as gym
        env = gym.make("gym_visualrl:RetinaRobot-v0")
        env.reset(options={"target": (0, 0.1)})
        from gym_visualrl.retina.dynamics import begin
        print(env.step([1, 1])[1], begin.stats.cache_path)
    """)
    assert done.stdout.split() == ["1.0", "None"]


def test_a_new_process_is_silent_leaves_globals_alone_and_replays():
    pytest.importorskip("pybullet")
    done = run_python("""
        import os, random, threading, numpy as np, numba
        def settings():
            streams = random.getstate(), np.random.get_state()[1].tolist()
            return streams, dict(os.environ), threading.active_count(), numba.config.NUMBA_NUM_THREADS
        before = settings()
        from tests.envs.test_pinned import ENV_IDS, trajectory
        found = [trajectory(name) for name in ENV_IDS]
        assert settings() == before
        print(found)
    """)
    assert done.stderr == ""
    assert done.stdout == f"{[trajectory(name) for name in ENV_IDS]}\n"


@pytest.mark.parametrize("method", [m for m in multiprocessing.get_all_start_methods() if "loky" not in m])
def test_subprocess_vector_envs_work_after_the_parent_has_stepped(method):
    pytest.importorskip("pybullet")
    done = run_python(f"""
        import functools, gymnasium as gym, numpy as np
        from stable_baselines3.common.vec_env import SubprocVecEnv
        threaded = gym.make_vec("gym_visualrl:PhotoRoomHD-v0", 4, num_threads=2)
        threaded.reset()
        for name in ("RetinaRobot-v0", "PhotoRoom-v0", "PhotoRoomBullet-v0"):
            make = functools.partial(gym.make, "gym_visualrl:" + name)
            env = make()
            action = env.action_space.sample()
            env.reset(seed=0)
            expected = env.step(action)[0]
            envs = gym.vector.AsyncVectorEnv([make], context={method!r})
            envs.reset(seed=0)
            print(np.array_equal(envs.step([action])[0][0], expected))
            envs.close()
        venv = SubprocVecEnv([make], start_method={method!r})
        venv.seed(0), venv.reset()
        print(np.array_equal(venv.step([action])[0][0], expected))
        venv.close()
    """)
    assert done.stdout.split() == ["True"] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_render_threads_work_in_a_forked_child():
    run_python("""
        import os, signal, gymnasium as gym
        envs = gym.make_vec("gym_visualrl:PhotoRoom-v0", 64, num_threads=2)
        expected = envs.reset(seed=0)[0]
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int((envs.reset(seed=0)[0] != expected).any()))
        assert os.wait()[1] == 0
    """)


def _memory_cases():
    for name in ENV_IDS:
        quick = name in ("RetinaRobot-v0", "PhotoMaze-v0")
        yield pytest.param(name, {}, marks=[] if quick else [pytest.mark.slow], id=name)
    settings = {"renderer": "pybullet", "width": 8, "height": 8, "maze_size": 3}
    yield pytest.param("PhotoMaze-v0", settings, marks=pytest.mark.slow, id="pybullet-maze")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("name", "settings"), list(_memory_cases()))
def test_memory_is_flat(name, settings):
    if "bullet" in f"{name}{settings}".lower():
        pytest.importorskip("pybullet")
    done = run_python(f"""
        import gc, pathlib, gymnasium as gym, gym_visualrl
        def churn(resets, cycles):
            for _ in range(cycles):
                with gym.make({name!r}, **{settings}) as other:
                    other.reset()
            for _ in range(resets):
                env.reset()
            gc.collect()
            return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * 4096
        env = gym.make({name!r}, **{settings})
        before = churn(200, 10)
        print(churn(10_000, 200) - before)
    """)
    assert int(done.stdout) < 8e6


def test_photos_are_held_once_per_process():
    first, second = (gym.make("PhotoRoom-v0").unwrapped.simulation for _ in range(2))
    assert first.renderer.painters[0].atlas is second.renderer.painters[0].atlas
