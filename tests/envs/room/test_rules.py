import copy
import dataclasses
import json
import pickle

import gymnasium as gym
import numpy as np
import pytest

from gym_visualrl.room.rules import Rules
from tests.helpers import assert_same, random_actions, roll

LEGEND = {
    "+": {"kind": "item", "colour": "lime"},
    "~": {"kind": "hazard"},
    "?": {"kind": "wall", "colour": "grey"},
    "!": {"kind": "wall", "colour": "red"},
}
TASK = {
    "layout": "#######\n#..S..#\n#.....#\n#.+++.#\n#~....#\n##???##",
    "legend": LEGEND,
    "width": 8,
    "height": 8,
}


class Busy(Rules):
    """Uses all that rules can do, and never minds which rooms a call concerns."""

    state = {"quota": int, "taken": int, "trace": (float, 2)}  # noqa: RUF012
    has_goal = True

    def reset(self, rooms):
        self.quota = 2 + rooms.integers(3)
        rooms.replace("?", np.where(self.quota > 2, "!", "?"))

    def step(self, rooms):
        took = rooms.touched("+")
        self.taken += took
        self.trace += rooms.pose[:, :2]
        rooms.reward += rooms.uniform() + self.trace.sum(axis=1) + rooms.count("+")
        rooms.respawn("+")
        rooms.scatter_robot(where=rooms.bumped)
        rooms.show_border("+", where=took)
        rooms.success = self.taken >= self.quota
        rooms.terminated |= rooms.success | (rooms.steps == 9)


def stepping(function, **attributes):
    rules = type("Made", (Rules,), {"step": function, **attributes})
    env = gym.make("PhotoRoom-v0", rules=rules, **TASK)
    env.reset(seed=0)
    return env


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_equals_single_environments(mode):
    native = gym.make_vec("PhotoRoom-v0", 5, rules=Busy, autoreset_mode=mode, **TASK)
    singles = gym.vector.SyncVectorEnv(
        [lambda: gym.make("PhotoRoom-v0", rules=Busy, **TASK)] * 5, autoreset_mode=mode
    )
    assert_same(native.reset(seed=1), singles.reset(seed=1))
    successes = 0
    for actions in np.random.default_rng(0).choice(3, (60, 5), p=(0.7, 0.15, 0.15)):
        result = native.step(actions)
        assert_same(result[:4], singles.step(actions)[:4])
        successes += result[4].get("final_info", result[4])["is_success"].sum()
    assert successes > 2


def test_the_sb3_adapter_equals_a_single_environment():
    sb3 = pytest.importorskip("gym_visualrl.sb3")
    venv, env = (
        sb3.make_vec_env("PhotoRoom-v0", 3, 4, rules=Busy, **TASK),
        gym.make("PhotoRoom-v0", rules=Busy, **TASK),
    )
    venv.reset(), env.reset(seed=4)
    for action in random_actions(env.action_space, 30):
        _, rewards, dones, _ = venv.step(np.full(3, action))
        _, reward, terminated, _, _ = env.step(action)
        assert (rewards[0], dones[0]) == (np.float32(reward), terminated)
        if terminated:
            env.reset()


def test_the_rules_state_is_in_copies_and_snapshots():
    env = gym.make("PhotoRoom-v0", rules=Busy, **TASK)
    env.reset(seed=0)
    roll(env, [0] * 4)
    actions, state = random_actions(env.action_space, 20), env.unwrapped.get_state()
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = roll(env, actions)
    env.unwrapped.set_state(state)
    for other in (*twins, env):
        assert_same(roll(other, actions), expected)


def test_rules_are_stored_and_found_by_name():
    env = gym.make("PhotoRoom-v0", rules=Busy, **TASK)
    stored = json.loads(json.dumps(env.unwrapped.settings))
    assert stored["rules"] == f"{__name__}:Busy"
    assert_same(gym.make("PhotoRoom-v0", **stored).reset(seed=2), env.reset(seed=2))
    assert gym.make("PhotoForage-v0").unwrapped.settings["rules"] == "forage"


def test_rules_cannot_revive_or_pay_an_episode_that_has_ended():
    def step(self, rooms):
        rooms.reward, rooms.terminated = 5, ~rooms.terminated
        rooms.move_robot((0.5, 0.5 + 0.1 * rooms.terminated[0], 0))

    env = stepping(step)
    first, second = env.step(1), env.step(1)
    assert (first[1:3], second[1:3]) == ((5, True), (0, True))
    assert_same(first[4], second[4])


def test_retired_slots_are_left_alone():
    envs = gym.make_vec("PhotoRoom-v0", 2, rules=Busy, **TASK)
    envs.reset(seed=0)
    envs.retire(np.array([True, False]))
    before = envs.get_state().arrays
    assert envs.step([0, 0])[1][0] == 0
    after = envs.get_state().arrays
    assert np.array_equal(after["rules_state"][0], before["rules_state"][0])
    assert after["slots"]["stream"][0] == before["slots"]["stream"][0]
    assert not np.array_equal(after["rules_state"][1], before["rules_state"][1])


def test_the_border_stays_shut_and_the_robot_inside():
    env = stepping(lambda self, rooms: rooms.replace("#?", "."))
    roll(env, [0] * 30)
    assert env.unwrapped.map_text().split()[-1] == "##???##" and env.step(0)[4]["bumped"]


def test_things_come_back_even_where_there_is_no_room_for_them():
    def step(self, rooms):
        rooms.replace(".", "~")
        rooms.respawn("+")
        rooms.scatter_robot(gap=50)
        rooms.terminated = False

    env = stepping(step)
    roll(env, [0] * 5)
    env.unwrapped.set_state(dataclasses.replace(env.unwrapped.get_state(), checksum=None))  # Checked in full.
    assert env.unwrapped.simulation.things["present"].all()


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda rooms: rooms.pose.fill(9), ValueError, "read-only"),
        (lambda rooms: rooms.steps.fill(-1), ValueError, "read-only"),
        (lambda rooms: setattr(rooms, "pose", np.zeros((1, 3))), AttributeError, "not pose"),
        (lambda rooms: setattr(rooms, "reward", np.zeros(7)), ValueError, "broadcast"),
        (lambda rooms: setattr(rooms, "reward", np.nan), ValueError, "Made.step gave a reward that is NaN"),
        (lambda rooms: rooms.move_robot((2, 2, 0)), ValueError, r"cannot stand at the pose \(2, 2, 0\)"),
        (lambda rooms: rooms.move_robot((0.05, 0.5, 0)), ValueError, "cannot stand"),
        (lambda rooms: rooms.move_robot((1e300, 0.5, 0)), ValueError, "cannot stand"),
        (lambda rooms: rooms.move_robot((0.5, 0.5, 1e300)), ValueError, "cannot stand"),
        (lambda rooms: rooms.move_robot((0.5, np.nan, 0)), ValueError, "finite"),
        (lambda rooms: rooms.move_robot(np.zeros((2, 3))), ValueError, "shape"),
        (lambda rooms: rooms.replace(".", "#"), ValueError, "into a wall"),
        (lambda rooms: rooms.replace("?", "+"), ValueError, "not on things"),
        (lambda rooms: rooms.replace("?", "!~"), ValueError, "one character"),
        (lambda rooms: rooms.touched("é"), ValueError, "the rules use 'é'"),
        (lambda rooms: rooms.aim(np.array(["x"])), ValueError, "the rules use 'x'"),
        (lambda rooms: rooms.aim(np.array(["+", "+"])), ValueError, "one character"),
        (lambda rooms: rooms.show_border(200), ValueError, "one character"),
        (lambda rooms: rooms.respawn("+", where=[0, 5]), ValueError, "where must be 1 booleans"),
        (lambda rooms: rooms.integers(0), ValueError, "high"),
    ],
)
def test_rules_cannot_reach_past_a_kernels_bounds(action, error, message):
    env = stepping(lambda self, rooms: action(rooms))
    with pytest.raises(error, match=message):
        env.step(1)
    assert env.reset()[0] in env.observation_space


def test_state_that_copies_would_lose_is_refused():
    with pytest.raises(AttributeError, match="declare it"):
        stepping(lambda self, rooms: setattr(self, "count", 1)).step(0)
    for state in ({"names": object}, {"name": str}, {"step": int}, ["cue"]):
        with pytest.raises(ValueError, match=r"Made\.state must be"):
            stepping(Rules.step, state=state)


@pytest.mark.parametrize(
    "rules", [Busy(), "Busy", "os:system", "no_such_module:Rules", "os:Nothing", dict, 3]
)
def test_what_is_not_a_rules_class_is_refused(rules):
    with pytest.raises(ValueError, match="rules"):
        gym.make("PhotoRoom-v0", rules=rules)
