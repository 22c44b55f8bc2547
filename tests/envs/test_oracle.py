import gymnasium as gym
import numpy as np
import pytest

from gym_visualrl.oracle import Oracle
from tests.helpers import assert_same, random_actions
from tests.reference import room as reference


def drive(env, seed, options=None):
    env.reset(seed=seed, options=options)
    oracle, steps, ended = Oracle(env), 0, False
    while not ended:
        _, _, terminated, truncated, info = env.step(oracle.act())
        steps, ended = steps + 1, terminated or truncated
    return info["is_success"], steps


@pytest.mark.parametrize("episodes", [5, pytest.param(200, marks=pytest.mark.slow)])
def test_it_succeeds(env_id, episodes):
    env = gym.make(env_id)
    if env.unwrapped.has_goal:
        assert sum(drive(env, seed)[0] for seed in range(episodes)) >= 0.99 * episodes
    else:
        env.reset(seed=0)
        oracle = Oracle(env)
        assert oracle.shortest_steps() is None
        assert sum(env.step(oracle.act())[1] for _ in range(200)) >= 2


@pytest.mark.parametrize("name", ["RetinaRobot-v0", "RetinaRobotNoisy-v0", "PhotoRoom-v0", "PhotoTMaze-v0"])
def test_steps_after_the_end_pay_nothing_and_change_nothing(name):
    env = gym.make(name).unwrapped
    assert drive(env, 0)[0]
    steps, results = env.elapsed_steps, [env.step(action) for action in random_actions(env.action_space, 4)]
    assert all(result[1:3] == (0, True) and result[4]["is_success"] for result in results)
    assert_same(results[1:], results[:-1])
    assert env.elapsed_steps == steps


def test_a_miss_is_final_too():
    env = gym.make("RetinaRobot-v0")
    env.reset(options={"target": (3, -0.4)})
    assert [env.step(action)[1:3] for action in ([1, 1], [-1, -1], [1, 1])] == [
        (-1, True),
        (0, True),
        (0, True),
    ]
    assert Oracle(env).shortest_steps() is None


@pytest.mark.parametrize("name", ["RetinaRobotObstacle-v0", "PhotoMaze-v0"])
def test_it_drives_any_slot_of_a_batch(name):
    envs, env = gym.make_vec(name, 3), gym.make(name)
    envs.reset(seed=5), env.reset(seed=7)
    assert Oracle(envs, 2).shortest_steps() == Oracle(env).shortest_steps() != Oracle(envs).shortest_steps()
    assert np.array_equal(Oracle(envs, 2).act(), Oracle(env).act())
    with pytest.raises(ValueError, match="index"):
        Oracle(envs, 3)


@pytest.mark.parametrize(
    ("settings", "target", "fewest", "most"),
    [
        ({"wheel_gains": (0.1, 0.1)}, (0, 3), 150, 151),
        ({"wheel_gains": (0.1, 0.1)}, (4, 2), 175, 270),  # Ten times the plain robot's 27.
        ({"wheel_gains": (0.1, 5)}, (0, 40), 1900, 1950),  # The fast wheel swings round the slow one.
        ({}, (300, 400), 2495, 2525),
        ({"wheel_gains": (5, 5)}, (-30, 1), 29, 33),
    ],
)
def test_the_shortest_steps_are_true_for_any_wheels_and_distance(settings, target, fewest, most):
    env = gym.make("RetinaRobot-v0", max_episode_steps=5000, **settings)
    env.reset(seed=0, options={"target": target})
    steps = Oracle(env).shortest_steps()
    assert fewest <= steps <= most
    assert drive(env, 0, {"target": target}) == (True, steps)


@pytest.mark.parametrize(("speed", "seeds", "all_caught"), [(0.19, 4, True), (0.3, 12, False)])
def test_a_chase_has_a_length_just_where_the_plan_catches(speed, seeds, all_caught):
    env, caught = gym.make("RetinaRobot-v0", target_speed=speed, max_episode_steps=700), []
    for seed in range(seeds):
        env.reset(seed=seed)
        steps = Oracle(env).shortest_steps()
        success, taken = drive(env, seed)
        assert steps == (taken if success else None)
        caught.append(success)
    assert any(caught) and all(caught) == all_caught


def test_it_takes_15_steps_in_the_noise_free_room():
    assert drive(gym.make("PhotoRoom-v0", action_noise=0), 0) == (True, 15)


@pytest.mark.parametrize("pose", [(0.3, 1.1, -1.5707963267948966), (0.75, 0.22, 2.0), (1.21, 0.93, 0.3)])
def test_in_the_room_it_equals_exhaustive_search(pose):
    frontier, seen, steps = [pose], set(), 0
    while not any(map(reference.at_goal, frontier)):
        following = (reference.step(before, action)[0] for before in frontier for action in range(3))
        new = {
            (round(x, 6), round(y, 6), round((h - pose[2]) / 0.7853981634) % 8): (x, y, h)
            for x, y, h in following
        }
        frontier, steps = [after for key, after in new.items() if key not in seen], steps + 1
        seen |= new.keys()
    assert drive(gym.make("PhotoRoom-v0", action_noise=0), 0, {"pose": pose}) == (True, steps)


@pytest.mark.parametrize(("target", "steps"), [((0, 0.1), 1), ((0.5, 2.9), 15), ((0, 6.9), 35)])
def test_a_target_straight_ahead_is_caught_at_full_speed(target, steps):
    assert drive(gym.make("RetinaRobot-v0"), 0, {"target": target}) == (True, steps)
