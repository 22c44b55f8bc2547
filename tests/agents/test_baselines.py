import cv2
import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visualrl_agents import agent_class
from visualrl_agents.baselines.senses import shrink
from visualrl_agents.core.history import Budget
from visualrl_agents.experiments.evaluation import evaluate, evaluate_lattice


@pytest.mark.parametrize(("width", "height"), [(480, 320), (96, 64), (385, 300), (20, 16)])
def test_shrinking_agrees_with_opencv(width, height):
    picture, _ = gym.make("PhotoRoom-v0", width=width, height=height, depth=True).reset(seed=0)
    plain = cv2.resize(picture, (32, 24), interpolation=cv2.INTER_AREA).transpose(2, 0, 1)
    assert np.abs(shrink(picture[None, None], (32, 24))[0] - plain.astype(int)).max() <= 1


@settings(max_examples=50)
@given(st.lists(st.integers(1, 12), min_size=4, max_size=4), st.integers(1, 3), st.integers(1, 4))
def test_shrinking_averages_over_areas(sizes, planes, colours):
    width, height, columns, rows = sizes
    pictures = np.random.default_rng(sizes).integers(
        256, size=(2, planes, height, width, colours), dtype=np.uint8
    )
    fine = pictures.repeat(rows, axis=2).repeat(columns, axis=3)
    means = fine.reshape(2, planes, rows, height, columns, width, colours).mean(axis=(3, 5))
    expected = means.transpose(0, 1, 4, 2, 3).reshape(2, -1, rows, columns)
    assert np.abs(shrink(pictures, (columns, rows)) - expected).max() <= 0.501


@pytest.mark.parametrize(
    ("budget", "settings", "half_lives"),
    [
        (100, {}, (102_400, 40_960)),
        (10**6, {}, (500_000, 200_000)),
        (10**6, {"rate_half_life": 64, "ent_half_life": 32}, (64, 32)),
    ],
)
def test_schedules_stretch_over_a_long_budget(budget, settings, half_lives):
    env = gym.make("PhotoFourRooms-v0", max_episode_steps=65)
    agent = agent_class("a2c")(env, n_envs=1, n_steps=64, learning_rate=1e-3, ent_coef=0.1, **settings)
    agent.learn_until(Budget(budget), at_rest=agent.stop)
    model = agent.model
    rate = model.policy.optimizer.param_groups[0]["lr"]
    assert (rate / 1e-3, model.ent_coef / 0.1) == pytest.approx(0.5 ** (64 / np.array(half_lives)), rel=1e-9)


def test_sac_holds_its_course_while_it_explores():
    def steadiness(**settings):
        agent = agent_class("sac")("RetinaRobot-v0", n_envs=1, **settings).learn(1000)
        actions = agent.model.replay_buffer.actions[:1000, 0, 0]
        return np.corrcoef(actions[:-1], actions[1:])[0, 1]

    assert steadiness(action_noise=0) < 0.1 < 0.3 < steadiness()


def test_no_default_buffer_is_large_on_hd_frames():
    assert agent_class("dqn")("PhotoRoomHD-v0").model.replay_buffer.observations.nbytes < 2e8
    assert agent_class("ppo")("PhotoRoomHD-v0").model.rollout_buffer.observations.nbytes < 2e7


def test_ppo_learns_to_catch():
    score = evaluate_lattice(agent_class("ppo")("RetinaRobot-v0").learn(61_440))
    assert score.success >= 0.99 and score.steps < 33


@pytest.mark.slow
def test_ppo_learns_to_get_round_the_obstacle():
    scores = [evaluate(agent_class("ppo")("RetinaRobotObstacle-v0", seed).learn()).spl for seed in range(3)]
    assert np.mean(scores) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "env_id"),
    [
        ("a2c", "RetinaRobot-v0"),
        ("sac", "RetinaRobot-v0"),
        *((name, "PhotoRoom-v0") for name in ("ppo", "a2c", "dqn")),
    ],
)
def test_baselines_work_with_their_defaults(name, env_id):
    assert evaluate(agent_class(name)(env_id).learn()).spl > 0.6
