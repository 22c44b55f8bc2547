import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gym_visualrl.retina.config import RetinaConfig
from gym_visualrl.retina.simulation import observations_of
from gym_visualrl.retina.time_to_catch import time_to_catch
from tests.reference import retina as reference

commands = st.tuples(st.floats(-1, 1), st.floats(-1, 1))
gains = st.sampled_from([(1, 1), (1, 3), (5, 5), (5, 0.1)])


def places(half_width, behind, ahead):
    return st.tuples(st.floats(-half_width, half_width), st.floats(-behind, ahead))


def started(target, name="RetinaRobot-v0", obstacle_at=None, **settings):
    env = gym.make(name, **settings)
    options = {"target": target} | ({"obstacle": obstacle_at} if obstacle_at else {})
    return env, env.reset(seed=0, options=options)[0]


@given(places(8, 2, 8) | places(2, 0.6, 0.6), st.sampled_from([1, 7, 24, 200]), st.floats(0.05, 4))
def test_retinas_match_the_reference(target, cells, diameter):
    assume(all(abs(np.hypot(target[0] - eye, target[1]) - diameter / 2) > 1e-9 for eye in (-1, 1)))
    _, seen = started(target, cells=cells, target_diameter=diameter)
    np.testing.assert_allclose(seen, reference.observation(target, cells, diameter / 2), atol=2e-7)


def test_cells_run_from_left_to_right_and_the_left_eye_is_first():
    assert started((-1.1, 0.1))[1][:24].min() == 1
    assert np.flatnonzero(started((-1, 20))[1][:24]).tolist() == [11, 12]
    assert np.flatnonzero(started((-9, 0.5))[1]).tolist() == [0, 24]


@given(places(6, 0.4, 7) | places(1.5, 0.2, 0.3), commands, gains)
def test_arcs_catches_and_misses_match_the_reference(target, action, wheel_gains):
    path = reference.path_of(target, *(0.2 * np.multiply(wheel_gains, action)))
    crossing = reference.crossing(path)
    assume(min(abs(path[0, 1]), abs(path[-1, 1]), abs(path[-1, 1] + 0.5)) > 1e-6)
    assume(crossing is None or abs(abs(crossing) - 1) > 2e-3)
    caught = crossing is not None and bool(abs(crossing) < 1)
    missed = not caught and not any(reference.observation(path[-1]))

    _, reward, terminated, _, info = started(target, wheel_gains=wheel_gains)[0].step(action)
    np.testing.assert_allclose(info["target"], path[-1], atol=1e-7)
    assert (reward, terminated, info["is_success"]) == (caught - missed, caught or missed, caught)


@pytest.mark.parametrize(("x", "reward"), [(0.99, 1), (-0.99, 1), (1.01, -1)])
def test_driving_straight_catches_only_between_the_wheels(x, reward):
    env, _ = started((x, 0.5))
    rewards = [env.step([1, 1])[1] for _ in range(7)]
    assert sum(rewards) == reward and not any(rewards[:2])


@pytest.mark.parametrize("spread", [1, 0.2])
def test_targets_start_uniformly(spread):
    targets = (
        gym.make_vec("RetinaRobot-v0", 8000).reset(seed=0, options={"spread": spread})[1]["target"] / spread
    )
    counts = np.histogram2d(*targets.T, bins=4, range=[(-5, 5), (0, 7)])[0]
    assert counts.sum() == 8000 and abs(counts - 500).max() < 80


def test_wheel_noise_scales_each_wheel_uniformly():
    envs = gym.make_vec("RetinaRobot-v0", 4000, wheel_noise=0.5)
    envs.reset(seed=0, options={"target": (-1, 5)})
    target = envs.step(np.tile([0, 1], (4000, 1)))[4]["target"]  # The robot pivots on its left wheel.
    scales = np.arctan2(target[:, 0] + 1, target[:, 1]) / 0.1
    np.testing.assert_allclose(np.quantile(scales, [0, 0.25, 0.5, 1]), [0.5, 0.75, 1, 1.5], atol=0.02)


def test_sensor_noise_is_gaussian_and_new_at_every_step():
    env, first = started((0, 3), sensor_noise=0.1, cells=1000)
    dark = np.array(reference.observation((0, 3), 1000)) == 0
    second = env.step([0, 0])[0]
    assert np.mean(first[dark] == 0) == pytest.approx(0.5, abs=0.04)
    assert np.sqrt(2 * np.mean(first[dark] ** 2)) == pytest.approx(0.1, rel=0.08)
    assert abs(np.corrcoef(first[dark], second[dark])[0, 1]) < 0.08


@pytest.mark.parametrize(("cells", "obstacle", "count"), [(24, False, 150), (1, False, 70), (1024, True, 3)])
def test_noisy_batches_match_the_reference(cells, obstacle, count):
    envs = gym.make_vec("RetinaRobot-v0", count, cells=cells, obstacle=obstacle, sensor_noise=0.3)
    seen = envs.reset(seed=0)[0]
    for slot, found in zip(envs.get_state().arrays["slots"], seen, strict=True):
        discs = [slot["target"], slot["obstacle"]][: 1 + obstacle]
        clean = np.ravel([reference.observation((disc.real, disc.imag), cells) for disc in discs])
        noise = np.ravel([reference.normal_pair(int(slot["noise_key"]), k) for k in range(len(clean) // 2)])
        np.testing.assert_allclose(found, np.clip(clean + 0.3 * noise, 0, 1), atol=1e-6)


def test_a_moving_target_keeps_its_course_in_the_world():
    env, _ = started((0, 5), "RetinaRobotMoving-v0")
    velocity = env.step([0, 0])[4]["target"] - (0, 5)
    assert np.hypot(*velocity) == pytest.approx(0.12)
    expected = reference.path_of((0, 5) + 2 * velocity, -0.2, 0.1)[-1]
    np.testing.assert_allclose(env.step([-1, 0.5])[4]["target"], expected, atol=1e-7)


def test_a_target_that_rolls_over_a_still_axle_is_caught():
    envs = gym.make_vec("RetinaRobotMoving-v0", 200)
    envs.reset(seed=0, options={"target": (0, 0.05)})
    _, rewards, _, _, infos = envs.step(np.zeros((200, 2)))
    assert rewards.any() and np.array_equal(rewards == 1, infos["target"][:, 1] <= 0)


def test_the_second_retinas_see_the_obstacle_and_touching_it_fails():
    env, seen = started((0, 5), "RetinaRobotObstacle-v0", obstacle_at=(1.3, 0.9))
    np.testing.assert_allclose(
        seen, reference.observation((0, 5)) + reference.observation((1.3, 0.9)), atol=2e-7
    )
    assert [env.step([1, 1])[1:3] for _ in range(3)] == [(0, False), (0, False), (-1, True)]
    with pytest.raises(ValueError, match="would touch"):
        env.reset(options={"obstacle": (0.5, 0.2)})


def test_value_iteration_gives_the_time_to_drive_straight_and_is_symmetric():
    ahead, left, right = time_to_catch(RetinaConfig(), np.array([(0, 3.9), (-4, 2), (4, 2)]))
    assert ahead == pytest.approx(20, abs=0.6)
    assert left == pytest.approx(right, abs=0.2) and left > (np.hypot(4, 2) - 1) / 0.2


def test_observations_of_places_are_what_the_env_shows():
    assert np.array_equal(observations_of(RetinaConfig(), [(2, 3)])[0], started((2, 3))[1])


@pytest.mark.parametrize(
    "settings",
    [
        {"cells": 0},
        {"cells": 10**6},
        {"cells": 2.5},
        {"wheel_gains": 1},
        {"sensor_noise": np.nan},
        {"obstacle": "no"},
    ],
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        gym.make("RetinaRobot-v0", **settings)
