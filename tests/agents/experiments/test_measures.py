"""The measures behind the claims, on cases with known answers."""

import gymnasium as gym
import numpy as np
import pytest

from visualrl_agents import BovwPathLearner, TemporalSmoothing
from visualrl_agents.bovw.config import BovwConfig
from visualrl_agents.bovw.distances import intersection_distance
from visualrl_agents.bovw.memory import State
from visualrl_agents.experiments.shibata import coding, probe, smoothing, surfaces
from visualrl_agents.experiments.shibata.surfaces import X, Y
from visualrl_agents.experiments.ueno import analysis
from visualrl_agents.experiments.ueno.removal import RULES


def test_crowding_is_one_for_a_constant_slope_and_more_for_discounting():
    steps = 5 * np.hypot(X, Y)
    assert surfaces.crowding(-steps / 50, steps) == pytest.approx(1)
    assert surfaces.crowding(0.95**steps, steps) == pytest.approx(0.95 ** (8 - 29), rel=0.1)


def test_ridges_make_a_surface_rough():
    assert surfaces.roughness(X + Y) < 1e-9 < 0.5 < surfaces.roughness(X + Y + 0.2 * np.sin(6 * X))


def test_the_ridge_of_a_leaning_roof():
    np.testing.assert_allclose(surfaces.ridge(-abs(X + Y / 2)), -Y[:, 0] / 2, atol=0.11)


def test_area_and_magnification_of_a_known_code(monkeypatch):
    code = np.column_stack([X.ravel() / 10, Y.ravel() ** 2 / 100])
    monkeypatch.setattr(coding, "code", lambda agent: code)
    assert coding.area_used(code) == pytest.approx(0.476, abs=1e-6)
    np.testing.assert_allclose(coding.magnification(None)[1:-1], Y[1:-1] / 500)


def test_the_probe_fits_its_examples_and_leaves_the_agent_alone():
    agent = TemporalSmoothing("RetinaRobot-v0").learn(episodes=1500)
    before = agent.network.weights.copy()
    assert probe.read_out_error(probe.read_out(agent)) < 0.25 < probe.read_out_error(np.zeros(X.shape))
    assert np.array_equal(agent.network.weights, before)
    assert all(abs(path[-1]).max() < 1.1 for path in surfaces.loci(agent, [(3, 3), (-2, 5)]))


def test_smoothing_alone_learns_the_position():
    assert smoothing.position_error(smoothing.learn_position(0)) < 0.1


def test_states_are_drawn_where_their_pictures_were_taken():
    room = {"layout": "######\n#....#\n#.S..#\n#....#\n#...G#\n######", "width": 240, "height": 160}
    env = analysis.PoseLog(gym.make("PhotoRoom-v0", **room))
    agent = BovwPathLearner(env, vocabulary_images=100, words=300).learn(episodes=8)
    plain = gym.make("PhotoRoom-v0", **room)
    assert agent.memory.states
    for state, place in zip(agent.memory.states, env.chain(agent), strict=True):
        assert np.array_equal(agent.encoder(plain.reset(options={"pose": place[:3]})[0]), state.centre)


@pytest.mark.parametrize(
    ("rule", "counts", "left"),
    [
        ("at once", (1, 2, 3, 4), 2),
        ("at the first penalty", (2, 3, 4, 5), 1),
        ("at the episode's end", (0, 1, 2, 3), 3),
        ("at once, with no later pruning", (1, 2, 2, 4), 3),
    ],
)
def test_each_rule_of_removal_counts_an_episode_worked_out_by_hand(rule, counts, left):
    strong, weak, bumping, recurring = np.eye(4)
    memory = RULES[rule](BovwConfig(), intersection_distance)
    memory.states = [State(strong, 0, 5.0), State(weak, 0, 0.5)]
    for seen in (strong, weak, bumping):
        memory.act(seen, 0), memory.bumped()
    memory.act(recurring, 1), memory.act(recurring, 2), memory.reached_goal()
    assert memory.end_episode() == counts and len(memory.states) == left
