import warnings

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env

import gym_visualrl
from tests.helpers import assert_same, random_actions


def test_sb3s_checker_has_nothing_to_say(env_id):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(env_id), skip_render_check=False)


def compare_with_dummy(env_id, limit, choose_actions, options=None, **native_settings):
    native = gym_visualrl.sb3.make_vec_env(
        env_id, n_envs=3, seed=4, max_episode_steps=limit, **native_settings
    )
    plain = env_util.make_vec_env(env_id, n_envs=3, seed=4, env_kwargs={"max_episode_steps": limit})
    native.set_options(options), plain.set_options(options)
    assert_same(native.reset(), plain.reset())
    ended = []
    for actions in choose_actions(gym.vector.utils.batch_space(native.action_space, 3)):
        results = native.step(actions), plain.step(actions)
        for info in (*results[0][3], *results[1][3]):
            assert info.get("episode", {"t": 0}).pop("t") >= 0
        assert_same(*results)
        assert_same(native.reset_infos, plain.reset_infos)
        ended += [info for info in results[0][3] if "episode" in info]
    return ended


def test_it_equals_a_dummy_vec_env(env_id):
    assert any(
        info["TimeLimit.truncated"] for info in compare_with_dummy(env_id, 6, lambda s: random_actions(s, 14))
    )


def test_it_equals_a_dummy_vec_env_with_options_and_catches():
    options = [{"target": (0, 1)}, {}, {"spread": 0.1}]
    ended = compare_with_dummy("RetinaRobot-v0", 300, lambda _: np.ones((100, 3, 2)), options)
    assert {info["is_success"] for info in ended} == {True, False}


@pytest.mark.parametrize("name", ["RetinaRobot-v0", "PhotoMaze-v0"])
def test_kept_infos_say_the_same_and_those_that_end_an_episode_last(name):
    found, expected = (
        compare_with_dummy(name, 15, lambda space: random_actions(space, 40), copy_infos=flag)
        for flag in (False, True)
    )
    assert len(found) >= 6
    assert_same(found, expected)


def test_monitor_files_are_those_of_sb3(tmp_path):
    logs = []
    for make in (gym_visualrl.sb3.make_vec_env, env_util.make_vec_env):
        folder = tmp_path / make.__module__
        venv = make("RetinaRobot-v0", 2, 0, 5, str(folder), env_kwargs={"max_episode_steps": 7})
        assert [spec.max_episode_steps for spec in venv.get_attr("spec")] == [7, 7]
        venv.reset()
        for _ in range(30):
            venv.step(np.ones((2, 2)))
        venv.close()
        rows = {file.name: file.read_text().splitlines()[1:] for file in folder.iterdir()}
        logs.append({name: [row.split(",")[:2] for row in lines] for name, lines in rows.items()})
    assert logs[0] == logs[1] and len(logs[0]["6.monitor.csv"]) > 4


def test_the_spec_has_the_chosen_settings_and_limit():
    spec = gym_visualrl.sb3.make_vec_env("PhotoRoom-v0", max_episode_steps=7, width=40).spec
    assert (spec.max_episode_steps, spec.kwargs["width"]) == (7, 40)
    assert gym_visualrl.sb3.make_vec_env("PhotoRoom-v0", max_episode_steps=None).max_episode_steps == 3000


def test_a_wrapper_class_is_applied():
    venv = gym_visualrl.sb3.make_vec_env(
        "PhotoRoom-v0", 2, wrapper_class=gym.wrappers.FlattenObservation, width=8
    )
    assert venv.reset().shape == (2, 64 * 8 * 3)


def test_settings_take_effect_or_are_refused():
    venv = gym_visualrl.sb3.make_vec_env("PhotoRoom-v0", 2)
    for change in (lambda: venv.set_attr("action_noise", 0), lambda: setattr(venv, "action_noise", 0)):
        with pytest.raises(AttributeError, match="action_noise is fixed"):
            change()
    assert venv.get_attr("action_noise") == [0.1, 0.1]
    with pytest.raises(ValueError, match="width is given both"):
        gym_visualrl.sb3.make_vec_env("PhotoRoom-v0", env_kwargs={"width": 40}, width=50)


def test_a_single_env_makes_a_vec_env_of_its_world():
    made = gym.make("PhotoMaze-v0", split="test").unwrapped.make_sb3_vec_env(2, max_episode_steps=9)
    made.seed(1)
    assert_same(made.reset(), gym_visualrl.sb3.make_vec_env("PhotoMaze-v0", 2, 1, split="test").reset())
    assert made.spec.max_episode_steps == 9


def test_it_renders_like_a_dummy_vec_env():
    pictures = []
    for make in (gym_visualrl.sb3.make_vec_env, env_util.make_vec_env):
        venv = make("PhotoRoom-v0", n_envs=2, seed=0)
        venv.reset()
        venv.step(np.array([0, 1]))
        pictures.append(venv.render())
    assert_same(*pictures)


@pytest.mark.parametrize(("policy", "name"), [("MlpPolicy", "RetinaRobot-v0"), ("CnnPolicy", "PhotoRoom-v0")])
def test_ppo_trains_from_the_id_alone(policy, name):
    model = PPO(policy, f"gym_visualrl:{name}", n_steps=64, n_epochs=1)
    before = model.policy.parameters_to_vector()
    assert not np.array_equal(model.learn(64).policy.parameters_to_vector(), before)
