import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gym_visualrl.oracle import Oracle
from gym_visualrl.room.fine_control import FineControl
from tests.helpers import assert_same
from tests.reference import room as reference

STILL = gym.make("gym_visualrl:PhotoRoom-v0", action_noise=0, width=4, height=4)
NOISY = gym.make("PhotoRoom-v0", action_noise=0.9, width=4, height=4)
poses = st.tuples(st.floats(0.1, 1.3), st.floats(0.1, 1.3), st.floats(-4, 4))


def scales(action, steps=1, count=4000, **settings):
    """`(steps, count)`: how long an action turned out, over its nominal length."""
    envs = gym.make_vec("PhotoRoom-v0", count, width=1, height=1, **settings)
    poses = [envs.reset(seed=0, options={"pose": (0.3, 0.3, 0)})[1]["pose"]]
    poses += [envs.step(np.full(count, action))[4]["pose"] for _ in range(steps)]
    moves = np.diff(poses, axis=0)
    return np.hypot(moves[..., 0], moves[..., 1]) / 0.1 if action == 0 else abs(moves[..., 2]) / (math.pi / 4)


def test_the_shortest_route_arrives_on_step_15():
    assert STILL.reset()[1]["pose"].tolist() == [0.3, 1.1, -math.pi / 2]
    results = [STILL.step("FLR".index(letter))[1:3] for letter in "FFFFLFFFFFLFFFF"]
    assert results == [(0, False)] * 14 + [(1, True)]


@given(poses, st.integers(0, 2), st.integers(0, 2**32))
def test_moves_bumps_and_noise_match_the_reference(pose, action, seed):
    assume(reference.depth_in_zone(*pose[:2]) < -1e-6)
    NOISY.reset(seed=seed, options={"pose": (0.3, 0.3, 0)})
    scale = NOISY.step(1)[4]["pose"][2] / (math.pi / 4)  # The same seed draws the same noise below.
    expected, deepest = reference.step(pose, action, scale)
    assume(abs(deepest) > 1e-4 and min(abs(expected[0] - 1.05), abs(expected[1] - 0.35)) > 1e-6)

    NOISY.reset(seed=seed, options={"pose": pose})
    _, reward, terminated, _, info = NOISY.step(action)
    np.testing.assert_allclose(info["pose"][:2], expected[:2], atol=1e-9)
    assert math.remainder(info["pose"][2] - expected[2], math.tau) == pytest.approx(0, abs=1e-9)
    assert (info["bumped"], terminated) == (deepest > 0, reference.at_goal(expected))
    assert reward == (1 if terminated else -0.01 if deepest > 0 else 0)


def test_a_move_that_only_clips_a_zones_corner_is_cancelled():
    STILL.reset(options={"pose": (0.48, 0.53, -math.pi / 4)})
    assert STILL.step(0)[4]["bumped"]


def test_the_edge_of_a_zone_is_free():
    STILL.reset()
    bumps = [STILL.step(0)[4]["bumped"] for _ in range(11)]
    assert bumps == [False] * 10 + [True]


@pytest.mark.parametrize("action", range(3))
def test_noise_is_uniform_by_default(action):
    quantiles = np.quantile(scales(action), [0, 0.25, 0.5, 0.75, 1])
    np.testing.assert_allclose(quantiles, [0.9, 0.95, 1, 1.05, 1.1], atol=0.004)


def test_gaussian_noise():
    quantiles = np.quantile(scales(0, noise_model="gaussian", action_noise=0.2), [0.023, 0.159, 0.5, 0.841])
    np.testing.assert_allclose(quantiles, [0.6, 0.8, 1, 1.2], atol=0.025)


def test_bias_lasts_for_an_episode():
    first, second = scales(0, 2, action_noise=0, action_bias=0.3)
    np.testing.assert_allclose(first, second)
    np.testing.assert_allclose(np.quantile(first, [0, 0.5, 1]), [0.7, 1, 1.3], atol=0.02)


def test_the_heading_drifts_only_while_driving():
    envs = gym.make_vec("PhotoRoom-v0", 4000, width=1, height=1, action_noise=0, heading_drift=0.1)
    envs.reset(seed=0)
    assert envs.step(np.ones(4000, int))[4]["pose"][:, 2].std() < 1e-12
    assert envs.step(np.zeros(4000, int))[4]["pose"][:, 2].std() == pytest.approx(0.1, rel=0.05)


def test_random_starts_cover_the_free_floor_outside_the_goal():
    x, y, heading = (
        gym.make_vec("PhotoRoomRandomStart-v0", 8000, width=1, height=1).reset(seed=0)[1]["pose"].T
    )
    assert reference.depth_in_zone(x, y).max() < 1e-9 and not ((x >= 1.05) & (y <= 0.35)).any()
    top_row = np.histogram(x[y > 1.1], bins=6, range=(0.1, 1.3))[0]
    assert abs(top_row / (8000 * 0.04 / 1.2175) - 1).max() < 0.2 and np.ptp(heading) > 6.2


def test_the_goal_picture_is_the_view_from_the_goal():
    env = gym.make("PhotoImageGoal-v0")
    wanted = env.reset(seed=3)[0]["goal"]
    goal = env.unwrapped.simulation.slots["goal"][0].copy()
    assert np.array_equal(env.step(1)[0]["goal"], wanted)
    assert np.array_equal(gym.make("PhotoRoom-v0").reset(options={"pose": goal})[0], wanted)
    assert not np.array_equal(env.reset()[0]["goal"], wanted)


@pytest.mark.parametrize(
    "settings", [{}, {"renderer": "pybullet"}, {"heading_drift": 0.1, "action_bias": 0.3}]
)
@pytest.mark.parametrize(("action", "axis", "length"), [(0, 1, -0.1), (1, 2, math.pi / 4)])
def test_fine_control_takes_the_previewed_stop_as_one_step(settings, action, axis, length):
    env = FineControl(gym.make("PhotoRoom-v0", max_episode_steps=2, **settings))
    before = env.reset(seed=0)[1]["pose"]
    views = env.preview(action)
    env.stop_at(3)
    seen, _, _, truncated, info = env.step(action)
    assert views.shape == (21, 64, 96, 3) and np.array_equal(seen, views[3]) and not truncated
    assert info["pose"][axis] - before[axis] == pytest.approx(
        0.93 * length, rel=0.01 if len(settings) == 2 else 1e-9
    )
    assert env.step(action)[3]


def test_previews_change_nothing():
    plain, looking = gym.make("PhotoRoomNoisy-v0"), FineControl(gym.make("PhotoRoomNoisy-v0"))
    plain.reset(seed=0), looking.reset(seed=0)
    looking.preview(0)
    assert_same(plain.step(0), looking.step(0))
    with pytest.raises(ValueError, match="stop"):
        looking.stop_at(21)


@pytest.mark.parametrize(
    "settings",
    [
        {"width": 0},
        {"height": 10**5},
        {"action_noise": -1},
        {"renderer": "gl"},
        {"photos": 3},
        {"split": "test"},
        {"stride": 0},
        {"turn_angle": 45},
        {"field_of_view": 90},
        {"goal_reward": math.inf},
        {"continuous": 1},
        {"style": "shiny"},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        gym.make("PhotoRoom-v0", **settings)


def test_an_episode_that_has_ended_stays_so_and_pays_nothing():
    STILL.reset(options={"pose": (1.0, 0.3, 0)})
    arrived = STILL.step(0)
    for action in (1, 1, 1, 1, 0, 0):  # These would lead out of the goal.
        assert_same(STILL.step(action), (arrived[0], 0.0, True, False, arrived[4]))


def test_fine_control_cannot_move_an_episode_that_has_ended():
    env = FineControl(gym.make("PhotoRoom-v0"))
    env.reset(options={"pose": (1.0, 0.3, 0)})
    last = env.step(0)[0]
    assert (env.preview(1) == last).all()
    env.stop_at(3)
    assert np.array_equal(env.step(1)[0], last)


def test_stride_and_turn_are_settings():
    env = gym.make("PhotoRoom-v0", action_noise=0, stride=0.25, turn_angle=0.3)
    env.reset()
    env.step(0)
    np.testing.assert_allclose(env.step(2)[4]["pose"], (0.3, 0.85, -math.pi / 2 - 0.3))


@pytest.mark.parametrize("degrees", [60, 90, 120])
def test_the_field_of_view_sets_how_wide_the_block_looks(degrees):
    env = gym.make("PhotoRoom-v0", field_of_view=math.radians(degrees), depth=True, width=400)
    depths = env.reset(options={"pose": (0.3, 0.7, 0)})[0][32, :, 3]
    assert (depths == 30).sum() == pytest.approx(400 / 3 / math.tan(math.radians(degrees / 2)), abs=2)


def test_whole_shares_are_the_discrete_actions_noise_and_all():
    discrete, continuous = (gym.make("PhotoRoomNoisy-v0", continuous=flag) for flag in (False, True))
    assert continuous.action_space == gym.spaces.Box(-1, 1, (2,))
    discrete.reset(seed=0), continuous.reset(seed=0)
    for action in np.random.default_rng(0).integers(3, size=50):
        assert_same(discrete.step(action), continuous.step([(7, 0), (0, 1), (0, -1e9)][action]))


def test_a_continuous_batch_equals_single_envs_and_refuses_bad_actions():
    envs, env = gym.make_vec("PhotoRoom-v0", 2, continuous=True), gym.make("PhotoRoom-v0", continuous=True)
    envs.reset(seed=0), env.reset(seed=0)
    for bad in ([0, 1], [[0, 1], [np.nan, 0]], [[0, 1], [0, np.inf]], "left"):
        with pytest.raises(ValueError, match="action"):
            envs.step(bad)
    for bad in (0, [np.nan, 0], [0, 0, 0]):
        with pytest.raises(ValueError, match="action"):
            env.step(bad)
    for actions in np.random.default_rng(0).normal(size=(20, 2, 2)).astype(np.float32):
        assert np.array_equal(envs.step(actions)[4]["pose"][0], env.step(actions[0])[4]["pose"])


def test_rewards_are_settings_that_add_up():
    env = gym.make("PhotoRoom-v0", action_noise=0, goal_reward=10, bump_reward=-2, step_reward=-0.5)
    env.reset(options={"pose": (1.0, 0.1, -math.pi / 4)})
    assert [env.step(action)[1] for action in (0, 1, 0)] == [-2.5, -0.5, 9.5]


def test_progress_pays_by_the_metre_along_the_way_and_takes_it_back():
    layout = "########\n#S.....#\n#......#\n#####..#\n#......#\n#G.....#\n########"
    env = gym.make("PhotoRoom-v0", layout=layout, action_noise=0, progress_reward=2, goal_reward=0)
    env.reset(options={"pose": (0.2, 0.7, 0)})  # Away from the goal as the crow flies.
    rewards = [env.step("FLR".index(letter))[1] for letter in "FFLLLLFF"]
    assert rewards == pytest.approx([0.2, 0.2, 0, 0, 0, 0, -0.2, -0.2])
    env.reset(options={"pose": (0.2, 0.7, 0)})
    results = [env.step("FLR".index(letter)) for letter in "F" * 7 + "RRFFFFRR" + "F" * 6]
    assert results[-1][2] and sum(result[1] for result in results) == pytest.approx(2 * (0.7 + 0.4 + 0.55))


def test_progress_leads_through_the_key_in_a_batch_as_in_a_single_env():
    settings = {"progress_reward": 1, "goal_reward": 0, "width": 1, "height": 1}
    env, envs = gym.make("PhotoKeyDoor-v0", **settings), gym.make_vec("PhotoKeyDoor-v0", 2, **settings)
    for seed in range(5):
        env.reset(seed=seed + 1), envs.reset(seed=seed)
        oracle, rewards, ended = Oracle(env), [], False
        strides = 0
        while not ended:
            action = oracle.act()
            _, reward, ended, _, _ = env.step(action)
            assert envs.step([1, action])[1][1] == reward
            rewards.append(reward)
            strides += action == 0
        assert max(map(abs, rewards)) < 0.2 and sum(rewards) == pytest.approx(0.1 * strides, rel=0.2)
