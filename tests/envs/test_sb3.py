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


def compare_with_dummy(env_id, limit, choose_actions, options=None):
    native = gym_visualrl.sb3.make_vec_env(env_id, n_envs=3, seed=4, max_episode_steps=limit)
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
