"""What every single environment must do. These tests need only the base install."""

import copy
import functools
import json
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from gym_visualrl import ENV_IDS
from tests.helpers import arrays_in, assert_same, random_actions, roll

VARIANTS = [("PhotoKeyDoor-v0", {"continuous": True, "depth": True, "progress_reward": 1, "num_levels": 50})]


@pytest.fixture(params=[(name, {}) for name in ENV_IDS] + VARIANTS, ids=lambda p: "-".join([p[0], *p[1]]))
def make(request):
    """Makes every id, and the variants that no id has."""
    name, settings = request.param
    if "Bullet" in name:
        pytest.importorskip("pybullet")
    return functools.partial(gym.make, name, **settings)


@pytest.fixture
def env(make):
    with make(max_episode_steps=12) as made:
        made.reset(seed=1)
        yield made


@pytest.fixture
def actions(env):
    return random_actions(env.action_space, 30)


def test_gymnasiums_checker_has_nothing_to_say(env):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env.unwrapped)


def test_a_seed_replays_many_episodes_in_any_render_mode(make, env, actions):
    drawn = make(max_episode_steps=12, render_mode="rgb_array")
    drawn.reset(seed=99)
    roll(drawn, actions[:5])
    assert_same(env.reset(seed=7), drawn.reset(seed=7))
    picture = drawn.render()
    assert picture.dtype == np.uint8 and picture.shape[2] == 3 and picture.std() > 10
    assert_same(roll(env, actions), roll(drawn, actions))
    assert not np.array_equal(picture, drawn.render())


def test_seeds_differ(env, actions):
    outcomes = set()
    seeds = (0, 1, 2**32, 2**64, 2**64 + 1, 2**70)
    for seed in seeds:
        results = [env.reset(seed=seed), *roll(env, actions[:10])]
        outcomes.add(b"".join(array.tobytes() for array in arrays_in(results)))
    assert len(outcomes) == len(seeds)


def test_an_assigned_generator_seeds_the_env(env, actions):
    runs = []
    for _ in range(2):
        env.unwrapped.np_random = np.random.default_rng(3)
        runs.append([env.reset(), *roll(env, actions[:5])])
    assert_same(*runs)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_continues_identically_and_independently(env, actions, clone):
    roll(env, actions[:5])
    twin = clone(env)
    expected = roll(env, actions)
    env.close()
    assert_same(roll(twin, actions), expected)


def test_state_can_be_restored_here_or_elsewhere(make, env, actions):
    env, other = env.unwrapped, make(render_mode="rgb_array").unwrapped
    roll(env, actions[:5])
    state = env.get_state()
    expected = [*roll(env, actions), env.reset()]
    for restored in (env, other):
        restored.set_state(state)
        assert_same([*roll(restored, actions), restored.reset()], expected)


def test_a_state_from_other_settings_is_refused(env):
    other = gym.make("RetinaRobot-v0", cells=5).unwrapped
    with pytest.raises(ValueError, match="other settings"):
        env.unwrapped.set_state(other.get_state())


def test_results_are_fresh_contiguous_and_writable(env, actions):
    results = [env.reset(), *roll(env, actions[:14])]
    assert all(result[0] in env.observation_space for result in results)
    arrays = arrays_in(results)
    assert all(array.flags.c_contiguous and array.flags.writeable for array in arrays)
    for index, array in enumerate(arrays):
        assert not any(np.shares_memory(array, other) for other in arrays[:index])


def test_writing_into_results_changes_nothing(env, actions):
    expected = [env.reset(seed=2), *roll(env, actions[:3])][-1]
    for call in [lambda: env.reset(seed=2), lambda: env.step(actions[0]), lambda: env.step(actions[1])]:
        for array in arrays_in(call()):
            array.fill(0)
    assert_same(env.step(actions[2]), expected)


def test_a_timeout_truncates_with_the_true_last_observation(make, env):
    idle = 1 if isinstance(env.action_space, gym.spaces.Discrete) else np.array([-0.01, 0.01])
    limited = make(max_episode_steps=3)
    env.reset(seed=0), limited.reset(seed=0)
    for _ in range(3):
        expected, result = env.step(idle), limited.step(idle)
    assert result[2:4] == (False, True)
    assert_same(result[0], expected[0])


def test_the_spec_is_json(env, actions):
    again = gym.make(gym.envs.registration.EnvSpec.from_json(json.dumps(json.loads(env.spec.to_json()))))
    assert_same(
        [again.reset(seed=1), *roll(again, actions[:3])], [env.reset(seed=1), *roll(env, actions[:3])]
    )


def test_step_and_render_need_a_reset(env_id):
    env = gym.make(env_id, render_mode="rgb_array")
    for call in (lambda: env.step(env.action_space.sample()), env.render):
        with pytest.raises(gym.error.ResetNeeded):
            call()


def test_bad_input_is_refused_and_changes_nothing(env, actions):
    twin = copy.deepcopy(env)
    bad_actions = [np.nan, np.inf, None, "left", [0, 1, 2], [[0], [1, 2]], np.zeros((2, 2)), 1j]
    if isinstance(env.action_space, gym.spaces.Discrete):
        bad_actions += [-1, 3, 0.5, 2**70, np.uint64(2**63), [0, 1]]
    else:
        bad_actions += [
            0.5,
            [np.nan, 0],
            np.float32([0, np.inf]),
            np.array([np.inf, -np.inf]),
            np.array(["1", "0"]),
        ]
    bad_options = [{"pose": pose} for pose in [(0.05, 0.3, 0), (9e9, 0.3, 0), (0.3, 0.3), (0.3, np.nan, 0)]]
    bad_options += [{"target": (np.nan, 1)}, {"target": 3}, {"target": (1e300, 1)}, {"spread": 0}]
    for action in bad_actions:
        with pytest.raises(ValueError, match="action"):
            env.step(action)
    for options in [*bad_options, {"colour": "red"}]:
        with pytest.raises(ValueError, match=next(iter(options))):
            env.unwrapped.reset(seed=5, options=options)
    for seed in (-1, 0.5):
        with pytest.raises(ValueError, match="seed"):
            env.unwrapped.reset(seed=seed)
    assert_same(roll(env, actions), roll(twin, actions))


def test_ordinary_spellings_of_an_action_are_equal(env):
    if isinstance(env.action_space, gym.spaces.Discrete):
        spellings = [1, np.int8(1), np.uint64(1), np.array(1), 1.0, np.float64(1)]
    else:
        spellings = [
            np.float32([1, -1]),
            np.float64([1, -1]),
            [1, -1],
            (7.0, -1e308),
            np.array([[1, 0], [-1, 0]])[:, 0],
        ]
    results = [(env.reset(seed=np.int64(0)), env.step(action)) for action in spellings]
    assert_same(results[1:], results[:-1])


def test_the_settings_are_json_and_give_the_same_env(env, actions):
    chosen = env.unwrapped.settings
    assert json.loads(json.dumps(chosen)) == chosen
    assert json.loads(json.dumps(env.unwrapped.signature)) == env.unwrapped.signature
    expected = [env.unwrapped.reset(seed=3), *roll(env.unwrapped, actions[:4])]
    for other in (gym.make(env.spec.id, **chosen).unwrapped, env.unwrapped.make_twin()):
        assert other.settings == chosen
        assert_same([other.reset(seed=3), *roll(other, actions[:4])], expected)


def test_info_has_success_just_where_there_is_a_goal(env, actions):
    infos = [env.reset(seed=0)[1], env.step(actions[0])[4]]
    assert infos[0].keys() == infos[1].keys()
    assert ("is_success" in infos[0]) == env.unwrapped.has_goal
    assert "level" in infos[0] or not env.unwrapped.splits
    assert env.unwrapped.elapsed_steps == 1


def test_a_setting_can_be_read_but_not_assigned(env):
    for name, value in (env.unwrapped.settings | {"render_mode": None}).items():
        assert getattr(env.unwrapped, name) == value
        with pytest.raises(AttributeError, match=f"{name} is fixed"):
            setattr(env.unwrapped, name, "rgb_array")
        assert getattr(env.unwrapped, name) == value


def test_unknown_settings_are_refused(env_id):
    with pytest.raises(ValueError, match="unknown setting 'colour'"):
        gym.make(env_id, colour="red")


def test_human_mode_without_a_display_says_so(env_id, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.delenv("SDL_VIDEODRIVER", raising=False)
    with pytest.raises(OSError, match="no display"):
        gym.make(env_id, render_mode="human").reset()
