"""Training happens, on the input that it is meant for, and touches nothing else."""

import random

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers

from tests.helpers import assert_same
from visualrl_agents import A2c, Dqn, Ppo, Sac, TemporalSmoothing, ViewPlanner, agent_class, load
from visualrl_agents.experiments.evaluation import evaluate

SMALL = {"n_envs": 2, "learning_starts": 20, "batch_size": 8, "buffer_size": 50}


def with_compass(env):
    compass = gym.spaces.Box(-1, 1, (2,))
    space = gym.spaces.Dict(picture=env.observation_space, compass=compass)
    return wrappers.TransformObservation(
        env, lambda seen: {"picture": seen, "compass": np.float32([1, 0])}, space
    )


def channels_first(env):
    space = gym.spaces.Box(0, 255, (3, 64, 96), np.uint8)
    return wrappers.TransformObservation(env, lambda seen: seen.transpose(2, 0, 1), space)


def as_floats(env):
    return wrappers.TransformObservation(
        env, lambda seen: np.float32(seen / 255), gym.spaces.Box(0, 1, (64, 96, 3))
    )


@pytest.mark.parametrize(
    ("name", "env_id", "settings"),
    [
        ("ppo", "RetinaRobot-v0", {"n_envs": 4, "n_steps": 32, "batch_size": 64}),
        ("a2c", "RetinaRobot-v0", {"n_envs": 4}),
        ("sac", "RetinaRobot-v0", SMALL | {"n_envs": 16, "buffer_size": 500}),
        ("temporal-smoothing", "RetinaRobot-v0", {}),
        ("view-planner", "PhotoRoom-v0", {}),
    ],
)
def test_many_short_calls_train_as_one_long_call(name, env_id, settings):
    long, short = (agent_class(name)(env_id, **settings) for _ in range(2))
    long.learn(630)
    for _ in range(90):
        short.learn(7)
    assert short.history.env_steps == long.history.env_steps >= 630
    assert_same(short.get_arrays(), long.get_arrays())


def test_an_episode_is_not_taken_up_again_after_someone_else_has_used_the_env():
    agent = ViewPlanner(gym.make("PhotoRoom-v0", max_episode_steps=10)).learn(6)
    agent.env.reset(seed=0)
    assert [episode.steps for episode in agent.learn(10).history.episodes] == [10]


def test_a_budget_in_minutes_ends():
    history = TemporalSmoothing("RetinaRobot-v0").learn(minutes=0.002).history
    assert history.seconds >= 0.12 and history.env_steps > 0 and history.progress == 1


@pytest.mark.parametrize(
    ("wrap", "channels"),
    [
        (lambda env: wrappers.FrameStackObservation(env, 4), 12),
        (wrappers.GrayscaleObservation, 1),
        (lambda env: wrappers.FrameStackObservation(wrappers.GrayscaleObservation(env), 4), 4),
        (channels_first, 3),
        (as_floats, 3),
        (with_compass, 3),
    ],
)
@pytest.mark.parametrize(
    ("kind", "settings"), [(Ppo, {"n_envs": 2, "n_steps": 16, "batch_size": 8}), (Dqn, SMALL)]
)
def test_pictures_in_any_form_get_a_cnn(wrap, channels, kind, settings, tmp_path):
    agent = kind(env := wrap(gym.make("PhotoRoom-v0", max_episode_steps=5)), **settings).learn(32)
    first = next(m for m in agent.model.policy.modules() if isinstance(m, torch.nn.Conv2d))
    assert first.in_channels == channels and agent.config.sample_actions
    agent.save(tmp_path)
    assert evaluate(load(tmp_path, env), 2) == evaluate(agent, 2)


def test_a_stack_of_vectors_is_no_picture():
    assert Ppo(wrappers.FrameStackObservation(gym.make("RetinaRobot-v0"), 4)).config.encoder == "mlp"


@pytest.mark.parametrize("env_id", ["Blackjack-v1", "FrozenLake-v1"])
def test_the_baselines_take_other_peoples_spaces(env_id):
    assert evaluate(A2c(env_id, n_envs=2).learn(32), 3).episodes == 3


@pytest.mark.parametrize(
    ("kind", "env_id", "settings"),
    [
        (Ppo, "RetinaRobot-v0", {}),
        (Ppo, "Pendulum-v1", {"use_sde": False}),
        (Sac, "Pendulum-v1", {}),
        (A2c, "CartPole-v1", {}),
    ],
)
def test_a_baseline_acts_as_its_sb3_model_does(kind, env_id, settings):
    agent = kind(env_id, **settings)
    seen = np.stack([agent.env.reset(seed=0)[0]] * 4000)
    np.testing.assert_allclose(
        agent.predict(seen)[0], agent.model.predict(seen, deterministic=True)[0], atol=1e-6
    )
    if getattr(agent.config, "use_sde", False):
        agent.model.policy.reset_noise(len(seen))
    ours, theirs = (policy.predict(seen, deterministic=False)[0] for policy in (agent, agent.model))
    np.testing.assert_allclose([ours.mean(), ours.std()], [theirs.mean(), theirs.std()], rtol=0.05, atol=0.08)


@pytest.mark.parametrize("kind", [Ppo, A2c, Sac])
def test_exploring_actions_differ_from_call_to_call_and_row_to_row(kind):
    agent = kind("RetinaRobot-v0")
    seen = np.stack([agent.env.reset(seed=0)[0]] * 2)
    actions = np.concatenate([agent.predict(seen, deterministic=False)[0] for _ in range(2)])
    assert len(np.unique(actions, axis=0)) >= 3


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [("RetinaRobot-v0", {"picture_size": (16, 16)}), ("PhotoRoom-v0", {"log_std_init": -2})],
)
def test_a_setting_that_would_do_nothing_is_refused(env_id, settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} would do nothing"):
        Ppo(env_id, **settings)


@pytest.mark.parametrize(
    ("name", "env_id", "settings"),
    [
        ("dqn", "PhotoRoom-v0", SMALL | {"learning_rate": 1e30}),
        ("ppo", "RetinaRobot-v0", {"learning_rate": 3}),
        ("sac", "RetinaRobot-v0", SMALL | {"learning_rate": 1e30}),
        ("temporal-smoothing", "RetinaRobot-v0", {"learning_rate": 1e308}),
    ],
)
def test_divergence_is_one_clear_error_and_the_last_good_checkpoint_stays(visualrl, name, env_id, settings):
    options = [f"{setting}={value}" for setting, value in settings.items()]
    (line,) = visualrl(
        f"train {name} --env {env_id} --steps 20000 --out run --set", *options, status=2
    ).splitlines()
    assert "diverged" in line and "last good checkpoint" in line
    assert all(np.isfinite(array).all() for array in load("run").get_arrays().values())


@pytest.mark.parametrize(
    ("name", "env_id", "settings"),
    [
        ("ppo", "RetinaRobot-v0", {"n_envs": 2, "batch_size": 8}),
        ("dqn", "PhotoRoom-v0", SMALL),
        ("sac", "Pendulum-v1", SMALL),
    ],
)
def test_the_users_random_streams_are_left_alone(name, env_id, settings, tmp_path):
    def streams():
        return random.getstate(), np.random.get_state()[1:3], torch.get_rng_state().numpy()  # noqa: NPY002

    before = streams()
    agent = agent_class(name)(env_id, **settings).learn(40)
    evaluate(agent, 1, time_limit=3, deterministic=False)
    agent.save(tmp_path)
    load(tmp_path)
    assert_same(streams(), before)


@pytest.mark.parametrize("steps", [30, 130])
@pytest.mark.parametrize("wrap", [lambda env: env, with_compass])
def test_the_replay_buffer_and_optimiser_are_stored_whole(steps, wrap, tmp_path):
    agent = Dqn(env := wrap(gym.make("PhotoRoom-v0", max_episode_steps=7)), **SMALL).learn(steps)
    agent.save(tmp_path)
    models = agent.model, load(tmp_path, env).model
    fields = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts", "pos", "full")
    assert_same(*([getattr(model.replay_buffer, name) for name in fields] for model in models))
    assert_same(*([s["exp_avg"].numpy() for s in m.policy.optimizer.state.values()] for m in models))
    assert models[1].policy.optimizer.state
