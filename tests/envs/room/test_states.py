"""Settings, snapshots and copies of a room."""

import copy
import dataclasses
import json
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest

from gym_visualrl.room.photos import SETS
from tests.helpers import assert_same, random_actions, roll

ROOM_IDS = [
    name for name, spec in gym.registry.items() if spec.kwargs.get("task") == "room" and "Bullet" not in name
]


def test_a_split_changed_in_the_settings_changes_the_photos_too():
    settings = gym.make("PhotoMaze-v0").unwrapped.settings | {"split": "test"}
    assert_same(
        gym.make("PhotoMaze-v0", **settings).reset(seed=0),
        gym.make("PhotoMaze-v0", split="test").reset(seed=0),
    )


@pytest.mark.parametrize(
    ("env_id", "change"),
    [
        ("PhotoRoom-v0", {"maze_size": 4}),
        ("PhotoRoom-v0", {"legend": {"G": {"kind": "goal", "colour": "lime"}}}),
        ("PhotoMemoryMaze9-v0", {"maze_size": 11}),
        ("PhotoKeyDoor-v0", {"split": "test", "width": 200}),
    ],
)
def test_no_setting_is_stored_as_what_another_one_made_of_it(env_id, change):
    settings = json.loads(json.dumps(gym.make(env_id).unwrapped.settings)) | change
    assert_same(gym.make(env_id, **settings).reset(seed=0), gym.make(env_id, **change).reset(seed=0))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_is_the_same_after_photos_and_map_are_gone(tmp_path, clone):
    folder = shutil.copytree(SETS, tmp_path / "photos")
    (tmp_path / "map.txt").write_text("#" * 22 + "\n#S" + "." * 19 + "#\n#" + "." * 19 + "G#\n" + "#" * 22)
    env = gym.make("PhotoRoom-v0", photos=folder, layout=tmp_path / "map.txt", shuffle_photos=True)
    env.reset(seed=0)
    shutil.rmtree(folder / "default")
    (tmp_path / "map.txt").unlink()
    twin, actions = clone(env), random_actions(env.action_space, 10)
    assert_same([*roll(twin, actions), twin.reset()], [*roll(env, actions), env.reset()])


@pytest.mark.parametrize(
    ("name", "field", "index", "value"),
    [
        ("slots", "pose", 0, (9, 9, 0)),
        ("slots", "pose", 0, (0.05, 0.3, 0)),
        ("slots", "pose", 0, (np.nan, 0.3, 0)),
        ("slots", "pose", (0, 2), 1e11),
        ("slots", "stride_bias", 0, 1e9),
        ("slots", "stop", 0, -1e9),
        ("slots", "stride", 0, 50),
        ("slots", "start", 0, (50, 50)),
        ("scenes", None, (0, 0), 255),
        ("scenes", None, (0, 0, 3, 1), 255),
        ("scenes", None, (0, 0, 3, 1), 200),
        ("scenes", None, (0, 1, 1, 2), 3),
        ("cells", None, (0, 0), 0),
        ("cells", None, (0, 1, 1), 99),
        ("cells", None, (0, 1, 1), 2),
        ("things", "mark", (0, 0), 200),
        ("things", "mark", (0, 0), 1),
        ("things", "shape", (0, 0), 200),
        ("things", "x", (0, 1), np.nan),
        ("things", "y", (0, 1), -1e9),
    ],
)
def test_an_edited_state_that_no_episode_could_reach_is_refused(name, field, index, value):
    env = gym.make("PhotoKeyDoor-v0").unwrapped
    env.reset(seed=0)
    twin, state = copy.deepcopy(env), env.get_state()
    (state.arrays[name][field] if field else state.arrays[name])[index] = value
    with pytest.raises(ValueError, match="state's"):
        env.set_state(state)
    assert_same(env.step(0), twin.step(0))


@pytest.mark.parametrize(("env_id", "edit"), [("PhotoRoom-v0", "pose"), ("PhotoMaze-v0", "walls")])
def test_edits_that_would_send_rays_out_of_the_room_are_refused(env_id, edit):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    state = env.get_state()
    if edit == "pose":
        state.arrays["slots"]["pose"] = (2, 2, 0)
    else:
        state.arrays["scenes"][:] = 255
    with pytest.raises(ValueError, match="state's"):
        env.set_state(state)


@pytest.mark.parametrize("env_id", ROOM_IDS)
def test_every_state_that_episodes_reach_passes_the_checks(env_id):
    envs = gym.make_vec(env_id, 16, width=2, height=2, max_episode_steps=60)
    envs.reset(seed=0)
    for step, actions in enumerate(np.random.default_rng(0).choice(3, (100, 16), p=(0.7, 0.2, 0.1))):
        envs.step(actions)
        if step % 10 == 0:
            state = envs.get_state()
            envs.set_state(dataclasses.replace(state, checksum=None))
            assert_same(envs.get_state().arrays, state.arrays)


def test_a_pose_can_be_edited_to_any_free_place():
    env = gym.make("PhotoRoom-v0", action_noise=0).unwrapped
    env.reset()
    state = env.get_state()
    state.arrays["slots"]["pose"] = (1.0, 0.3, 0)
    env.set_state(state)
    assert env.step(0)[1:3] == (1, True)


def test_a_refused_pose_leaves_a_drawn_world_as_it_was():
    env = gym.make("PhotoMemoryMaze9-v0")
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match="pose"):
        env.reset(seed=1, options={"pose": (0.05, 0.3, 0)})
    assert_same([env.step(0), env.reset()], [twin.step(0), twin.reset()])
