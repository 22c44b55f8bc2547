import gymnasium as gym
import pytest

from gym_visualrl.oracle import Oracle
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
    if not env.unwrapped.has_goal:
        pytest.skip("a task of fixed length has no success")
    assert sum(drive(env, seed)[0] for seed in range(episodes)) >= 0.99 * episodes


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
