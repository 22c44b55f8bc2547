"""What every agent must do."""

import csv
import json

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

from tests.helpers import assert_same
from visualrl_agents import AGENTS, agent_class, load
from visualrl_agents.experiments.evaluation import evaluate

ON_POLICY = {"n_envs": 2, "n_steps": 16}
OFF_POLICY = {"n_envs": 2, "learning_starts": 60, "batch_size": 8, "buffer_size": 500}
CASES = [
    ("temporal-smoothing", "RetinaRobot-v0", {}),
    ("td-actor-critic", "RetinaRobotObstacle-v0", {}),
    ("bovw-path", "PhotoRoomHD-v0", {}),
    ("bovw-path-2014", "PhotoRoomHD-v0", {}),
    ("view-planner", "PhotoRoom-v0", {}),
    ("fast-ppo", "PhotoMaze-v0", ON_POLICY | {"n_minibatches": 1, "threads": 1}),
    ("ppo", "RetinaRobot-v0", ON_POLICY | {"batch_size": 16}),
    ("ppo", "PhotoImageGoal-v0", ON_POLICY | {"batch_size": 16}),
    ("a2c", "RetinaRobot-v0", ON_POLICY),
    ("a2c", "PhotoRoom-v0", ON_POLICY),
    ("sac", "RetinaRobot-v0", OFF_POLICY),
    ("dqn", "PhotoRoomHD-v0", OFF_POLICY),
    ("random", "RetinaRobot-v0", {}),
    ("oracle", "PhotoRoom-v0", {}),
]


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0]}-{case[1]}")
def make(request):
    name, env_id, settings = request.param
    return lambda seed=0: agent_class(name)(gym.make(env_id, max_episode_steps=20), seed, **settings)


def test_every_agent_has_a_case():
    assert {case[0] for case in CASES} == set(AGENTS)


def test_a_run_opens_whole_and_trains_on(make, tmp_path):
    agent = make().learn(128)
    agent.save(tmp_path)
    again = load(tmp_path)
    assert (type(again), again.config, again.history.episodes) == (
        type(agent),
        agent.config,
        agent.history.episodes,
    )
    assert_same(again.get_arrays(), agent.get_arrays())
    assert evaluate(again, 3) == evaluate(agent, 3)
    assert again.learn(32).history.env_steps == 160

    with (tmp_path / "episodes.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["episode", "steps", "return", "success", "env_steps", "frames", "seconds"]
    assert [int(row["episode"]) for row in rows] == list(range(1, len(rows) + 1))
    assert (
        88 <= sum(int(row["steps"]) for row in rows) <= int(rows[-1]["env_steps"]) < int(rows[-1]["frames"])
    )
    assert json.loads((tmp_path / "config.json").read_text())["versions"]["numpy"] == np.__version__


def test_a_seed_fixes_training_and_watching_does_not_disturb_it(make):
    plain, watched = make(), make()
    plain.learn(episodes=6)
    watched.learn(episodes=6, callback=lambda episode: evaluate(watched, 1))
    assert [row[:-1] for row in plain.history.episodes] == [row[:-1] for row in watched.history.episodes]
    assert 6 <= len(plain.history.episodes) <= 12
    assert_same(plain.get_arrays(), watched.get_arrays())


def test_sb3_can_evaluate_it(make):
    agent = make()
    _, lengths = evaluate_policy(agent, Monitor(agent.env), 2, return_episode_rewards=True)
    assert len(lengths) == 2 and max(lengths) <= 20
    observation, _ = agent.env.reset(seed=0)
    for deterministic in (True, False):
        assert agent.predict(observation, deterministic=deterministic)[0] in agent.env.action_space
    with pytest.raises(ValueError, match="observation"):
        agent.predict(np.zeros(5))


@pytest.mark.parametrize(
    ("name", "env_id", "settings", "message"),
    [
        ("temporal-smoothing", "PhotoRoom-v0", {}, "Box actions"),
        ("view-planner", "RetinaRobot-v0", {}, "one picture a step"),
        ("sac", "PhotoRoom-v0", {}, "needs Box actions"),
        ("dqn", "RetinaRobot-v0", {}, "needs Discrete actions"),
        ("oracle", "CartPole-v1", {}, "true state"),
        ("ppo", "RetinaRobot-v0", {"gamma": 2}, "gamma"),
        ("temporal-smoothing", "RetinaRobot-v0", {"speed": 2}, "speed: no such setting"),
    ],
)
def test_misfits_are_refused(name, env_id, settings, message):
    with pytest.raises(ValueError, match=message):
        agent_class(name)(env_id, **settings)
