import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visualrl_agents import TdActorCritic, TemporalSmoothing
from visualrl_agents.experiments.evaluation import evaluate, evaluate_lattice
from visualrl_agents.temporal_smoothing import rules
from visualrl_agents.temporal_smoothing.network import Network


def plain_outputs(network, inputs):
    for layer in network.layers():
        inputs = 1 / (1 + np.exp(-(inputs @ layer[:-1] + layer[-1]))) - 0.5
    return inputs


@settings(max_examples=30)
@given(st.lists(st.integers(1, 5), min_size=2, max_size=5), st.integers(0, 1000))
def test_backpropagation_follows_the_numerical_gradient(sizes, seed):
    rng, network = np.random.default_rng(seed), Network(sizes)
    start = rng.normal(size=len(network.weights))
    inputs, signals = rng.random(sizes[0]) * rng.integers(2, size=sizes[0]), rng.uniform(-0.4, 0.4, sizes[-1])

    def loss(weights):
        network.weights[:] = weights
        return ((signals - plain_outputs(network, inputs)) ** 2).sum() / 2

    gradient = np.array(
        [(loss(start + nudge) - loss(start - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(start))]
    )
    network.weights[:] = start
    np.testing.assert_allclose(
        network.activations(inputs[None])[-1][0], plain_outputs(network, inputs), atol=1e-12
    )
    network.train(inputs, signals, 0.5)
    np.testing.assert_allclose(network.weights - start, -0.5 * gradient, atol=1e-8)


def test_equation_1():
    assert rules.ideal_slope(40) == pytest.approx(0.02)


def test_equation_2():
    assert rules.next_longest_time(50, 30, 100) == pytest.approx(49.5)
    assert rules.next_longest_time(50, 70, 100) == 70
    assert rules.next_longest_time(50, 50, 100) == 50


def test_equation_3():
    assert rules.evaluation_signal(0.1, 0.05, 0.02, 0.5) == pytest.approx(0.1 + 0.5 * 0.03)


def test_equation_4():
    assert rules.motion_signal(0.2, -0.3, 0.05, 2.0) == pytest.approx(0.17)


def test_the_td_error():
    assert rules.discounted_change(0.1, 0.2, 0.9) == pytest.approx(0.9 * 0.6 - 0.5)


class OneStep(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Box(-1, 1, (1,))

    def __init__(self, reward, terminated):
        self.ending = (reward, terminated, not terminated)

    def reset(self, *, seed=None, options=None):
        return np.zeros(1, np.float32), {}

    def step(self, action):
        self.action = action[0]
        return np.ones(1, np.float32), *self.ending, {}


@pytest.mark.parametrize(
    ("reward", "terminated", "change"), [(1, True, 0.4), (-1, True, -0.4), (0, False, 0)]
)
def test_the_first_step_of_learning_by_hand(reward, terminated, change):
    """All outputs start at 0, with slope 1/4. N_max is 20, η 1/2, ζ 1, and the biases' rate 2 × 0.1."""
    env = OneStep(reward, terminated)
    constants = {"initial_longest_time": 20, "time_constant": 200, "evaluation_rate": 0.5, "motion_rate": 1}
    constants |= {"learning_rate": 2, "output_bias_rate": 0.1, "initial_spread": 0.1, "spread_growth": 0.001}
    agent = TemporalSmoothing(env, motion_gain=1, **constants).learn(episodes=1)
    expected = [0.2 / 4 * 0.5 * (change - 0.8 / 20), 0.2 / 4 * env.action * change]
    np.testing.assert_allclose(agent.network.layers()[-1][-1], expected, atol=1e-8)
    assert (agent.longest_time, agent.spread) == pytest.approx((19.9, 0.101 if reward > 0 else 0.1))


def test_predictions_use_the_running_mean_and_training_does_not():
    plain, averaged = (TemporalSmoothing("RetinaRobot-v0", averaging=share) for share in (0, 1))
    weights = []
    plain.learn(episodes=30, callback=lambda episode: weights.append(plain.network.weights.copy()))
    averaged.learn(episodes=30)
    np.testing.assert_allclose(averaged.network.weights, np.mean(weights, axis=0), atol=1e-12)
    np.testing.assert_allclose(averaged.get_arrays()["latest"], weights[-1], atol=1e-9)


@pytest.mark.parametrize("kind", [TemporalSmoothing, TdActorCritic])
def test_it_learns_to_catch(kind):
    score = evaluate_lattice(kind("RetinaRobot-v0", seed=0).learn(episodes=4000))
    assert score.success >= 0.99 and score.steps < 33


class Corridor(gym.Env):
    """Neither space has the retina robot's shape or bounds."""

    observation_space, action_space = (
        gym.spaces.Box(-10, 10, (1, 1), np.float64),
        gym.spaces.Box(-1, 3, (1, 1)),
    )

    def reset(self, *, seed=None, options=None):
        assert options is None
        self.place = np.zeros((1, 1))
        return self.place, {}

    def step(self, action):
        assert action in self.action_space
        self.place = np.clip(self.place + 1 - action, -10, 10)
        return self.place, float(self.place.item() > 6), self.place.item() > 6, False, {}


def test_it_learns_on_any_box_env_with_a_goal_reward():
    spec = gym.envs.registration.EnvSpec("Corridor-v0", Corridor, max_episode_steps=50)
    assert evaluate(TemporalSmoothing(gym.make(spec)), 1).mean_return == 0
    assert evaluate(TemporalSmoothing(gym.make(spec)).learn(episodes=300), 1).steps <= 5


def test_hidden_activations_of_a_deep_network():
    agent = TemporalSmoothing("RetinaRobot-v0", hidden=(6, 2, 4))
    assert [layer.shape for layer in agent.hidden_activations(np.ones((5, 48)))] == [(5, 6), (5, 2), (5, 4)]
    assert not agent.evaluation(np.ones((5, 48))).any()
