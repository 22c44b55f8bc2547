import copy

import gymnasium as gym
import numpy as np
import pytest

from gym_visualrl.core.batches import take
from tests.helpers import arrays_in, assert_same, random_actions

if not hasattr(gym.vector, "AutoresetMode"):
    with pytest.raises(ImportError, match=r"need Gymnasium 1\.1"):
        gym.make_vec("RetinaRobot-v0", 2, vectorization_mode="custom")
    pytest.skip("native vector envs need Gymnasium 1.1, and say so", allow_module_level=True)

MODES = list(gym.vector.AutoresetMode)


@pytest.mark.parametrize("mode", MODES)
def test_it_equals_the_sync_vector_env(env_id, mode):
    native = gym.make_vec(env_id, 3, max_episode_steps=7, autoreset_mode=mode)
    # Older SyncVectorEnvs write their mode into the metadata that their first env shares.
    plain = gym.vector.SyncVectorEnv([lambda: gym.make(env_id, max_episode_steps=7)] * 3, autoreset_mode=mode)
    assert native.metadata["autoreset_mode"] is native.autoreset_mode is mode
    assert (native.observation_space, native.action_space) == (plain.observation_space, plain.action_space)

    def reset(seed=None, mask=None):
        options = {} if mask is None else {"reset_mask": np.array(mask)}
        assert_same(native.reset(seed=seed, options=options), plain.reset(seed=seed, options=dict(options)))
        assert len(options) == (mask is not None)

    reset(10)
    for step, actions in enumerate(random_actions(native.action_space, 24)):
        result = native.step(actions)
        assert_same(result, plain.step(actions))
        if mode.name == "DISABLED" and (result[2] | result[3]).any():
            reset(mask=result[2] | result[3])
        if step == 3:
            reset(20, [False, True, False])
        if step == 15:
            reset([5, None, 7])


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize(
    ("name", "ahead"), [("RetinaRobot-v0", [[1, 1]] * 4), ("PhotoImageGoal-v0", [0] * 4)]
)
def test_it_equals_the_sync_vector_env_when_episodes_terminate(name, ahead, mode):
    native = gym.make_vec(name, 4, autoreset_mode=mode, max_episode_steps=40)
    plain = gym.vector.SyncVectorEnv([lambda: gym.make(name, max_episode_steps=40)] * 4, autoreset_mode=mode)
    native.reset(seed=0), plain.reset(seed=0)
    results = [native.step(np.array(ahead)) for _ in range(150)]
    assert_same(results, [plain.step(np.array(ahead)) for _ in range(150)])
    assert sum((result[1] == 1).sum() for result in results) > 0


def test_copies_and_states_continue_identically(env_id):
    envs = gym.make_vec(env_id, 2, max_episode_steps=3)
    actions = random_actions(envs.action_space, 5)
    envs.reset(seed=0)
    for action in actions[:3]:
        envs.step(action)
    twin, state = copy.deepcopy(envs), envs.get_state()
    expected = [envs.step(action) for action in actions]
    envs.set_state(state)
    for other in (twin, envs):
        assert_same([other.step(action) for action in actions], expected)
    arrays = arrays_in(expected)
    assert not any(np.shares_memory(array, other) for k, array in enumerate(arrays) for other in arrays[:k])


def test_bad_input_is_refused_and_changes_nothing(env_id):
    envs = gym.make_vec(env_id, 2)
    good = envs.action_space.sample()
    with pytest.raises(gym.error.ResetNeeded):
        envs.step(good)
    with pytest.raises(gym.error.ResetNeeded):
        envs.reset(options={"reset_mask": np.array([True, False])})
    envs.reset(seed=0)
    twin = copy.deepcopy(envs)
    for bad in [
        good[:1],
        good[None],
        good * np.nan,
        *([[0, 3], [0, -1], [0, 0.5]] if good.ndim == 1 else []),
    ]:
        with pytest.raises(ValueError, match="action"):
            envs.step(bad)
    for seed in ([1], [1, -2], "1"):
        with pytest.raises(ValueError, match="seed"):
            envs.reset(seed=seed)
    for mask in ([True], [1, 0], [False, False]):
        with pytest.raises(ValueError, match="reset_mask"):
            envs.reset(options={"reset_mask": np.array(mask)})
    assert_same(envs.step(good), twin.step(good))


def test_without_copies_the_same_observations_come_in_the_same_arrays(env_id):
    copied, kept = (
        gym.make_vec(env_id, 2, max_episode_steps=2, autoreset_mode="SameStep", copy=flag)
        for flag in (True, False)
    )
    first, finals = kept.reset(seed=0), []
    assert_same(first, copied.reset(seed=0))
    for actions in random_actions(kept.action_space, 5):
        result, expected = kept.step(actions), copied.step(actions)
        assert_same(result, expected)
        assert all(map(np.shares_memory, arrays_in(result[0]), arrays_in(first[0]), strict=True))
        finals.append((result[1:], expected[1:]))
    assert_same(*zip(*finals, strict=True))


@pytest.mark.parametrize("copied", [True, False])
@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("name", ["RetinaRobotNoisy-v0", "PhotoImageGoal-v0", "PhotoForage-v0"])
def test_retired_slots_stand_still_until_they_are_reset(name, mode, copied):
    envs, whole = (
        gym.make_vec(name, 3, max_episode_steps=3, autoreset_mode=mode, copy=copied) for _ in range(2)
    )
    actions, mask = random_actions(envs.action_space, 8), np.array([False, True, False])
    for batch in (envs, whole):
        batch.reset(seed=0)
        for action in actions[:3]:
            batch.step(action)
    envs.retire(mask)
    steps = envs.elapsed_steps[1]
    for action in actions[3:]:
        found, expected = arrays_in(envs.step(action)[:4]), arrays_in(whole.step(action)[:4])
        assert_same([array[~mask] for array in found], [array[~mask] for array in expected])
        assert not any(array[mask].any() for array in found) and envs.elapsed_steps[1] == steps
    for batch in (envs, whole):
        batch.reset(seed=9, options={"reset_mask": mask})
    assert_same(envs.step(actions[0]), whole.step(actions[0]))


def test_a_single_env_makes_a_batch_of_its_world(env_id):
    made, plain = gym.make(env_id).unwrapped.make_vec(2, num_threads=2), gym.make_vec(env_id, 2)
    assert made.max_episode_steps == plain.max_episode_steps == made.spec.max_episode_steps
    assert_same(made.reset(seed=0), plain.reset(seed=0))


def test_an_assigned_generator_seeds_every_slot():
    runs = []
    for seed in (3, 3, 4):
        envs = gym.make_vec("RetinaRobot-v0", 2)
        envs.np_random = np.random.default_rng(seed)
        runs.append(envs.reset()[1]["target"].tolist())
    assert runs[0] == runs[1] != runs[2] and runs[0][0] != runs[0][1]


def test_attributes_are_those_of_the_sync_vector_env():
    settings = {"max_episode_steps": 7, "render_mode": "rgb_array", "action_noise": 0.3}
    native, plain = (gym.make_vec("PhotoMaze-v0", 2, mode, **settings) for mode in (None, "sync"))
    for envs in (native, plain):
        envs.set_attr("np_random", [np.random.default_rng(seed) for seed in (1, 2)])
        envs.set_attr("label", ["a", "b"])
        envs.reset()
    for name in (
        "observation_space",
        "action_space",
        "action_noise",
        "render_mode",
        "elapsed_steps",
        "label",
    ):
        assert native.get_attr(name) == plain.get_attr(name)
    for name in ("render", "map_text"):
        assert_same(native.call(name), plain.call(name))
    assert native.get_attr("spec")[1].max_episode_steps == 7


@pytest.mark.parametrize(
    ("name", "value"),
    [("action_noise", 0), ("max_episode_steps", 5), ("autoreset_mode", "SameStep"), ("render_mode", "human")],
)
def test_settings_cannot_be_changed(name, value):
    envs = gym.make_vec("PhotoRoom-v0", 2)
    for change in (lambda: setattr(envs, name, value), lambda: envs.set_attr(name, value)):
        with pytest.raises(AttributeError, match=f"{name} is fixed"):
            change()
    assert value not in envs.get_attr(name)


def test_without_autoreset_an_ended_env_must_be_reset():
    envs = gym.make_vec("PhotoRoom-v0", 2, max_episode_steps=1, autoreset_mode="Disabled")
    envs.reset()
    envs.step([0, 0])
    with pytest.raises(gym.error.ResetNeeded, match="reset_mask"):
        envs.step([0, 0])


@pytest.mark.parametrize(
    "settings", [{"num_envs": 0}, {"num_envs": 10**9}, {"num_envs": 999, "width": 4096, "height": 4096}]
)
def test_impossible_batches_are_refused(settings):
    with pytest.raises(ValueError, match=r"num_envs|8 GiB"):
        gym.make_vec("PhotoRoom-v0", **settings)


def test_render_gives_a_picture_for_each_env():
    envs = gym.make_vec("RetinaRobot-v0", 2, render_mode="rgb_array")
    envs.reset(seed=0)
    single = gym.make("RetinaRobot-v0", render_mode="rgb_array")
    single.reset(seed=1)
    assert_same(envs.render()[1], single.render())


@pytest.mark.parametrize("env_id", ["RetinaRobotNoisy-v0", "PhotoImageGoal-v0", "PhotoMemoryMaze9-v0"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_advancing_and_observing_in_stretches_is_a_step(env_id, mode):
    whole, parts = (gym.make_vec(env_id, 7, autoreset_mode=mode, max_episode_steps=4) for _ in range(2))
    assert_same(whole.reset(seed=0), parts.reset(seed=0))
    whole.action_space.seed(0)
    for step, size in enumerate([3, 3, 1, 7, 100, 2, 2, 2]):
        for envs in (whole, parts) if step == 6 else ():
            envs.retire(np.arange(7) == 3)
        observations, *outcome = whole.step(actions := whole.action_space.sample())
        assert_same(list(parts.advance(actions)), outcome)
        shown = []
        for slots, stretch in parts.observe(size):
            assert_same(stretch, take(observations, slots))
            shown += range(7)[slots]
        assert shown == [slot for slot in range(7) if step < 6 or slot != 3]
