"""fast-ppo as its users meet it."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers

from tests.helpers import assert_same
from visualrl_agents import FastPpo, agent_class, evaluate, load
from visualrl_agents.cli import main
from visualrl_agents.core.agent import Diverged

SMALL = {"n_envs": 12, "n_steps": 8, "n_minibatches": 2, "width": 16}
RETINA, MAZE = "RetinaRobot-v0", "PhotoMaze-v0"


def weights(agent):
    return agent.get_arrays()["optimiser/weights"]


class Cue(gym.Env):
    """The first observation names the action that pays on the fifth step. The others are blank."""

    observation_space, action_space = gym.spaces.Discrete(3), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.steps = int(self.np_random.integers(2)), 0
        return self.cue, {}

    def step(self, action):
        self.steps += 1
        won = bool(self.steps == 5 and action == self.cue)
        return 2, float(won), self.steps == 5, False, {"is_success": won}


gym.register("FastPpoCue-v0", entry_point=Cue, max_episode_steps=10)


@pytest.mark.parametrize(("memory", "lowest", "highest"), [(True, 1, 1), (False, 0.3, 0.7)])
def test_only_with_memory_does_it_recall_a_cue(memory, lowest, highest):
    agent = FastPpo("FastPpoCue-v0", memory=memory).learn(20_000)
    assert lowest <= evaluate(agent).success <= highest


def test_it_learns_to_catch_and_can_teach_that():
    teacher = FastPpo(RETINA).learn(1_000_000)
    assert evaluate(teacher).spl > 0.85
    assert evaluate(FastPpo(RETINA, seed=1).start_from(teacher)).spl > 0.7


@pytest.mark.parametrize("env_id", [RETINA, MAZE, "PhotoImageGoal-v0", "PhotoWaterMaze-v0"])
@pytest.mark.parametrize("threads", [1, 2])
def test_short_calls_and_a_resume_repeat_one_long_call_exactly(env_id, threads, tmp_path):
    def make(seed=3):
        return FastPpo(gym.make(env_id, max_episode_steps=30), seed, threads=threads, patience=12, **SMALL)

    whole, parts = make().learn(1200), make()
    while parts.history.env_steps < 500 or not parts.get_arrays()["filled"]:
        parts.learn(50)
    parts.predict(parts.env.observation_space.sample())
    parts.save(tmp_path / "first")
    load(tmp_path / "first").save(tmp_path / "second")
    resumed = load(tmp_path / "second").learn(1200 - parts.history.plan.steps)
    assert np.array_equal(weights(resumed), weights(whole))
    assert np.array_equal(
        *(agent.history.episodes.table[:, :4] for agent in (resumed, whole)), equal_nan=True
    )
    assert not np.array_equal(weights(make(4).learn(1200)), weights(whole))


def test_deep_copies_and_pickles_train_on_as_the_agent_does():
    agent = FastPpo(MAZE, threads=2, **SMALL).learn(150)
    copies = copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))
    expected = weights(agent.learn(300))
    assert all(np.array_equal(weights(made.learn(300)), expected) for made in copies)


def test_it_gives_up_on_long_episodes_only_once_some_succeed():
    settings = SMALL | {"patience": 10, "decay_steps": 1e9}
    four_rooms = FastPpo(gym.make("PhotoFourRooms-v0", max_episode_steps=100), **settings).learn(3000)
    assert {episode.steps for episode in four_rooms.history.episodes} == {100}
    episodes = FastPpo("PhotoRoomRandomStart-v0", **settings).learn(10_000).history.episodes
    assert any(episode.steps < 3000 and not episode.success for episode in episodes)


def test_a_run_loaded_into_another_world_does_not_bring_its_own_along(tmp_path):
    FastPpo(MAZE, **SMALL).learn(200).save(tmp_path / "run")
    same, other = load(tmp_path / "run"), load(tmp_path / "run", env_kwargs={"split": "test"})
    before = same.history.frames
    assert same.learn(20).history.frames + 12 == other.learn(20).history.frames > before


def test_a_run_from_a_gpu_opens_and_resumes_without_one(tmp_path):
    agent, out = FastPpo(RETINA, **SMALL).learn(200), tmp_path / "run"
    agent.config = agent.config.model_copy(update={"device": "cuda:99"})
    agent.save(out)
    assert np.array_equal(weights(load(out)), weights(agent))
    assert main(["train", "fast-ppo", "--env", RETINA, "--steps", "900", "--out", str(out), "--resume"]) == 0
    assert load(out).history.env_steps >= 900


def test_the_history_counts_the_steps_that_the_environment_took():
    env = wrappers.RecordEpisodeStatistics(gym.make("CartPole-v1"), buffer_length=1000)
    history = FastPpo(env).learn(600).history
    assert [episode.steps for episode in history.episodes] == list(env.length_queue)
    assert history.env_steps == 600
    assert history.episodes[0].success is None
    assert {"value_loss", "entropy"} <= {metric.name for metric in history.metrics}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("cell", ["gated", "turning"])
def test_it_learns_from_the_outputs_that_it_acted_on(precision, cell):
    env = gym.make(MAZE, max_episode_steps=11)
    agent = FastPpo(env, cell=cell, precision=precision, **SMALL | {"n_minibatches": 1, "n_steps": 64}).learn(
        40_000
    )
    divergences = [metric.value for metric in agent.history.metrics if metric.name == "approx_kl"]
    assert len(divergences) > 2 and max(divergences) < 1e-6


def test_predict_carries_state_and_clears_it_where_an_episode_starts():
    agent = FastPpo(MAZE, **SMALL)
    first, second = np.random.default_rng(0).integers(0, 256, (2, 2, 64, 96, 3), np.uint8)
    _, state = agent.predict(first)
    kept = {name: part.copy() for name, part in state.items()}
    carried, fresh = (
        agent.predict(second, state, [False, True])[1]["memory"],
        agent.predict(second)[1]["memory"],
    )
    assert np.array_equal(carried[1], fresh[1]) and not np.array_equal(carried[0], fresh[0])
    assert_same(state, kept)
    with pytest.raises(ValueError, match="state"):
        agent.predict(second, FastPpo(MAZE, picture_size=(8, 8), **SMALL).predict(first)[1])


def with_time(env):
    return wrappers.TimeAwareObservation(env, flatten=False)


def channels_first(env):
    space = gym.spaces.Box(0, 1, (3, 64, 96))
    return wrappers.TransformObservation(env, lambda frame: np.float32(frame.transpose(2, 0, 1) / 255), space)


@pytest.mark.parametrize(
    ("wrap", "planes"),
    [
        (wrappers.GrayscaleObservation, 1),
        (lambda env: wrappers.FrameStackObservation(env, 4), 12),
        (channels_first, 3),
        (with_time, 3),
    ],
)
def test_wrapped_pictures_go_through_the_patch_encoder(wrap, planes):
    agent = FastPpo(wrap(gym.make("PhotoRoom-v0")), **SMALL)
    before = weights(agent)
    assert agent.network.patches.weight.shape[0] == 64 * planes
    assert not np.array_equal(weights(agent.learn(100)), before)
    assert agent.predict(agent.env.reset()[0])[0] in agent.env.action_space


@pytest.mark.parametrize("continuous", [False, True])
def test_it_learns_to_forecast_what_its_actions_lead_to(continuous):
    env = gym.make(MAZE, width=32, height=16, continuous=continuous)
    metrics = FastPpo(env, n_envs=64, width=64, threads=1).learn(100_000).history.metrics
    first, *_, last = (metric.value for metric in metrics if metric.name == "foresight_loss")
    assert last < 0.6 * first


def test_it_leaves_global_state_alone():
    threads, stream = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(3)
    try:
        FastPpo(RETINA, threads=2, **SMALL).learn(200)
        assert torch.get_num_threads() == 3 and torch.equal(torch.get_rng_state(), stream)
    finally:
        torch.set_num_threads(threads)


def test_a_reward_that_is_not_finite_stops_it_before_the_weights_are_spoiled():
    agent = FastPpo(wrappers.TransformReward(gym.make("CartPole-v1"), lambda _: np.nan), **SMALL)
    with pytest.raises(Diverged):
        agent.learn(200)
    assert np.isfinite(weights(agent)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "tpu"}, "device must be"),
        ({"device": "cuda:99"}, "no device"),
        ({"n_envs": 3, "threads": 2}, "n_envs must be at least"),
        ({"picture_size": (30, 20)}, "multiple of patch_size"),
        ({"n_envs": 65536, "n_steps": 4096}, "rollout"),
        ({"noise_correlation": 0.5}, "would do nothing"),
        ({"memory": False, "cell": "turning"}, "would do nothing"),
        ({"cell": "turning", "width": 33}, "must be even"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        FastPpo(MAZE, **settings)


def test_it_starts_from_a_teacher_and_counts_those_steps():
    agent = FastPpo("PhotoRoom-v0").start_from(agent_class("oracle")("PhotoRoom-v0"))
    assert 3700 < agent.history.env_steps <= 4096
    assert evaluate(agent, 30, time_limit=100).spl > 0.7


@pytest.mark.slow
@pytest.mark.parametrize(("env_id", "lowest"), [("CartPole-v1", 475), ("Pendulum-v1", -200)])
def test_it_solves_gymnasiums_own_tasks(env_id, lowest):
    assert evaluate(FastPpo(env_id).learn()).mean_return > lowest
