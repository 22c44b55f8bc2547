import copy

import gymnasium as gym
import numpy as np
import pytest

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
