import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor

from tests.helpers import assert_same
from visualrl_agents import OracleAgent, Ppo, RandomAgent, TemporalSmoothing, ViewPlanner, load
from visualrl_agents.experiments.evaluation import Outcome, evaluate, summarise
from visualrl_agents.experiments.recording import record

ROUTE = [0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]


class ByHeart:
    """Knows the room's shortest route, and keeps its place in the state alone."""

    def __init__(self):
        self.calls = []

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        self.calls.append((len(observation), episode_start.copy()))
        place = np.zeros(len(observation), int) if state is None else state[0] + 1
        return np.take(ROUTE, place, mode="clip"), (place,)


class Constant:
    def __init__(self, action):
        self.action = action

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return np.array([self.action] * len(episode_start)), None


class Skip(gym.Wrapper):
    def step(self, action):
        for _ in range(4):
            result = self.env.step(action)
            if result[2] or result[3]:
                break
        return result


def test_scores_by_hand():
    outcomes = [
        Outcome(True, 20, 21, 15, 1),
        Outcome(True, 9, 190, 10, 1),
        Outcome(False, 3, 4, 10, -1),
        Outcome(None, 99, 1, 5, 0),
    ]
    expected = (4, 0.5, (20 + 9 + 99 + 99) / 4, (0.75 + 1) / 4, 54, 0.25, None)
    assert summarise(outcomes, 99) == pytest.approx(expected)


def test_any_policy_gets_whole_batches_and_its_state_back():
    policy = ByHeart()
    assert evaluate(policy, 7, env=gym.make("PhotoRoom-v0", action_noise=0))[:6] == (7, 1, 15, 1, 16, 1)
    assert [(size, starts.sum()) for size, starts in policy.calls] == [(7, 7)] + [(7, 0)] * 14

    policy = ByHeart()
    assert 0 < evaluate(policy, 40, env="PhotoRoom-v0", time_limit=20).success < 1
    assert {size for size, _ in policy.calls} == {40}


@pytest.mark.parametrize("wrap", [gym.Wrapper, lambda env: wrappers.TransformObservation(env, np.copy, None)])
def test_native_and_single_envs_give_the_same_score(wrap):
    scores = [
        evaluate(ByHeart(), 20, env=w(gym.make("PhotoRoom-v0")), time_limit=25) for w in (wrap, lambda e: e)
    ]
    assert scores[0] == scores[1]


@pytest.mark.parametrize("change", [lambda r: r - 1, lambda r: -r, lambda r: 0])
def test_success_does_not_depend_on_the_reward(change):
    agent = OracleAgent(wrappers.TransformReward(gym.make("PhotoRoom-v0"), change))
    assert evaluate(agent, 3).success == 1
    assert [episode.success for episode in agent.learn(episodes=2).history.episodes] == [1, 1]


def test_a_miss_that_pays_is_no_success():
    env = wrappers.TransformReward(gym.make("RetinaRobot-v0"), abs)
    score = evaluate(Constant([-1.0, 1.0]), 5, env=env, starts=[{"target": (0, 5)}])
    assert (score.success, score.mean_return) == (0, 1)


@pytest.mark.parametrize("env_id", ["CartPole-v1", "Blackjack-v1", "FrozenLake-v1"])
def test_an_env_without_success_has_only_a_return(env_id):
    agent = RandomAgent(env_id)
    score = evaluate(agent, 20)
    assert (score.success, score.spl) == (None, None) and score.steps < 50
    assert env_id != "CartPole-v1" or score.mean_return == score.steps
    assert agent.learn(episodes=1).history.episodes[0].success is None


def test_a_frame_skip_does_not_shorten_the_path():
    half_speed, start = Constant([0.5, 0.5]), [{"target": (0, 3.95)}]
    plain, skipped = (
        evaluate(half_speed, env=w(gym.make("RetinaRobot-v0")), starts=start) for w in (gym.Wrapper, Skip)
    )
    assert (plain.steps, plain.spl) == (skipped.steps, skipped.spl) == (40, 0.5)


def test_threads_change_no_score(monkeypatch):
    agent, scores = Ppo("PhotoImageGoal-v0"), []
    for threads in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda threads=threads: threads)
        monkeypatch.setattr(torch, "set_num_threads", lambda threads: None)
        scores.append(evaluate(agent, 100, time_limit=15))
    assert scores[0] == scores[1] and 0 < scores[0].success < 1


def test_there_is_no_spl_without_a_plan():
    assert evaluate(RandomAgent(gym.make("RetinaRobot-v0", target_speed=1)), 4, time_limit=5).spl is None


@pytest.mark.parametrize(
    "other",
    [
        lambda: gym.make("RetinaRobot-v0", cells=12, obstacle=True),
        lambda: gym.make("RetinaRobot-v0"),
        lambda: wrappers.RescaleAction(wrappers.NormalizeObservation(gym.make("RetinaRobot-v0")), 0, 1),
    ],
)
def test_input_of_another_meaning_is_refused(other, tmp_path):
    agent = TemporalSmoothing(wrappers.NormalizeObservation(gym.make("RetinaRobot-v0")))
    with pytest.raises(ValueError, match=r"trained (with|under)"):
        evaluate(agent, 1, env=other())
    agent.save(tmp_path)
    with pytest.raises(ValueError, match=r"trained (with|under)"):
        load(tmp_path, other())


def test_a_normalised_env_is_trained_in_and_scored_with_its_statistics(tmp_path):
    def make():
        return wrappers.NormalizeObservation(gym.make("RetinaRobot-v0", max_episode_steps=40))

    agent = Ppo(env := make(), n_steps=256).learn(512)
    before = env.obs_rms.mean.copy()
    score = evaluate(agent, 4)
    assert env.obs_rms.count > 512 and env.update_running_mean
    assert_same(env.obs_rms.mean, before)

    agent.save(tmp_path)
    again = load(tmp_path, make())
    assert_same(again.env.obs_rms.mean, before)
    assert evaluate(again, 4) == score

    class Watching(gym.Wrapper):
        def reset(self, **arguments):
            seen.append(self.env.obs_rms.mean.copy())
            return self.env.reset(**arguments)

    seen = []
    evaluate(agent, 2, env=Watching(make()))
    assert_same(seen, [before, before])


def test_a_monitor_sees_the_training_and_the_scoring_that_it_is_passed_to(tmp_path):
    env = Monitor(gym.make("PhotoRoom-v0", max_episode_steps=10), str(tmp_path))
    agent = Ppo(env, n_steps=40, batch_size=20).learn(40)
    evaluate(agent, 3)
    assert env.get_episode_lengths() == [10] * 4
    evaluate(ByHeart(), 3, env=env)
    assert len((tmp_path / "monitor.csv").read_text().splitlines()) == 2 + 7


def test_a_wrapper_that_cannot_be_copied_is_played_itself(tmp_path):
    with (tmp_path / "log").open("w") as file:
        env = gym.Wrapper(gym.make("PhotoRoom-v0"))
        env.file = file
        assert evaluate(OracleAgent(env), 2).success == 1


def test_a_users_prop_is_there_when_an_agent_is_scored():
    data = pytest.importorskip("pybullet_data")
    env, seen = gym.make("PhotoRoomBullet-v0"), []
    env.unwrapped.client.loadURDF(f"{data.getDataPath()}/cube_small.urdf", (0.3, 0.8, 0.025))

    class Looking(Constant):
        def predict(self, observation, **arguments):
            seen.append(observation[0])
            return super().predict(observation, **arguments)

    evaluate(Looking(1), 1, env=env, time_limit=1)
    assert_same(seen, [env.reset()[0]])


def test_an_edited_map_file_does_not_change_the_room(tmp_path):
    (tmp_path / "map.txt").write_text("#######\n#S....#\n#.....#\n#....G#\n#######")
    agent = ViewPlanner(gym.make("PhotoRoom-v0", layout=tmp_path / "map.txt")).learn(episodes=10)
    before = evaluate(agent, 5)
    (tmp_path / "map.txt").write_text("#######\n#G....#\n#.....#\n#....S#\n#######")
    assert evaluate(agent, 5) == before and before.success == 1


@pytest.mark.parametrize(("kind", "network"), [(PPO, "CnnPolicy"), (RecurrentPPO, "CnnLstmPolicy")])
def test_sb3s_own_models_are_scored_and_filmed(kind, network, tmp_path):
    env = gym.make("PhotoMaze-v0", max_episode_steps=6)
    model = kind(network, env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(8)
    score = evaluate(model, 3, env=env)
    assert (score.episodes, score.frames) == (3, score.steps + 1) and score.spl is not None
    record(model, tmp_path / "film.mp4", 1, env=env)
    assert (tmp_path / "film.mp4").stat().st_size > 1000
    with pytest.raises(ValueError, match="pass the environment"):
        evaluate(model)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(np.zeros(2, int), "a pair"), ((0, None), "each of the 2"), (([0], None), "each of the 2")],
)
def test_a_wrong_answer_from_predict_is_named(answer, message):
    policy = Constant(0)
    policy.predict = lambda *_, **__: answer
    with pytest.raises(ValueError, match=message):
        evaluate(policy, 2, env="PhotoRoom-v0")


def test_an_agent_may_be_annotated_with_names_that_only_a_type_checker_imports():
    class Annotated(RandomAgent):
        def player(self, envs: NotImported, seed: int):  # noqa: F821
            return super().player(envs, seed)

    assert evaluate(Annotated("RetinaRobot-v0"), 2).episodes == 2
