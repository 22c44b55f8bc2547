"""States that someone has edited: each is refused, or safe. The stateful test tries many more."""

import copy
import dataclasses

import gymnasium as gym
import numpy as np
import pytest

from tests.helpers import assert_same, random_actions, roll


def started(name):
    env = gym.make(name, render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    return env


def assert_refused(env, state, message):
    twin, actions = copy.deepcopy(env), random_actions(env.action_space, 3)
    with pytest.raises(ValueError, match=message):
        env.set_state(state)
    assert_same(roll(env, actions), roll(twin, actions))


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("PhotoRoom-v0", "pose", (2, 2, 0)),
        ("PhotoRoom-v0", "pose", (0.3, 0.3, np.nan)),
        ("PhotoRoom-v0", "action_noise", 50),
        ("PhotoRoom-v0", "steps", -1),
        ("RetinaRobot-v0", "target", np.nan),
        ("RetinaRobot-v0", "target", 1e200),
        ("RetinaRobot-v0", "rotation", 0),
        ("RetinaRobot-v0", "has_obstacle", True),
        ("RetinaRobot-v0", "left_gain", 0),
        ("RetinaRobotMoving-v0", "velocity", 1e9),
    ],
)
def test_impossible_values_are_refused_by_name(name, field, value):
    env = started(name)
    state = env.get_state()
    state.arrays["slots"][field] = value
    assert_refused(env, state, field)


@pytest.mark.parametrize(
    "edit",
    [
        lambda arrays: arrays.pop("trails"),
        lambda arrays: arrays.update(scenes=arrays["scenes"][:, 1:]),
        lambda arrays: arrays.update(scenes=arrays["scenes"].astype(int)),
        lambda arrays: arrays.update(slots=arrays["slots"].tolist()),
        lambda arrays: arrays["scenes"].fill(255),
        lambda arrays: arrays["trails"].fill(np.inf),
    ],
)
def test_arrays_of_another_form_are_refused(edit):
    env = started("PhotoMaze-v0")
    state = env.get_state()
    edit(state.arrays)
    assert_refused(env, state, "state")


@pytest.mark.parametrize("name", ["PhotoMemoryMaze9-v0", "PhotoTMaze-v0"])
def test_the_rules_check_their_own_state(name):
    env = started(name)
    state = env.get_state()
    state.arrays["rules_state"][:] = 200
    assert_refused(env, state, "rules_state")


@pytest.mark.parametrize("name", ["RetinaRobot-v0", "PhotoMaze-v0"])
def test_a_state_from_before_the_first_reset_cannot_be_passed_off_as_started(name):
    state = gym.make(name).unwrapped.get_state()
    assert_refused(started(name), dataclasses.replace(state, started=True), "state")


def test_every_real_state_passes_the_checks_for_edited_ones(env_id):
    env = started(env_id)
    for action in random_actions(env.action_space, 6):
        state = env.get_state()
        expected = roll(env, [action])
        env.set_state(dataclasses.replace(state, checksum=None))
        assert_same(roll(env, [action]), expected)


def test_a_possible_edit_takes_effect():
    env = started("RetinaRobot-v0")
    state = env.get_state()
    state.arrays["slots"]["target"] = 0.1j
    env.set_state(state)
    assert env.step([1, 1])[1] == 1
