"""Agents, environments and wrappers from outside the package."""

import csv
import json
import shlex
import shutil
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from tests.helpers import ROOT, assert_same
from visualrl_agents import agent_class, compare, evaluate, load
from visualrl_agents.core.trees import from_arrays, to_arrays

MINE = """
import gymnasium as gym, numpy as np

class Bare:
    def __init__(self, env, seed=0, action=0):
        self.env, self.action, self.asked = env, action, []

    def learn(self, total_timesteps):
        self.asked.append(total_timesteps)
        self.env.reset(seed=0)
        for _ in range(total_timesteps):
            if any(self.env.step(self.action)[2:4]):
                self.env.reset()

    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        return np.full(len(observation), self.action), None

class Kept(Bare):
    def state_dict(self):
        return {"asked": self.asked}

    def load_state_dict(self, state):
        self.asked = state["asked"]

class Doubled(gym.RewardWrapper):
    def reward(self, reward):
        return 2 * reward

def make():
    return Doubled(gym.make("CartPole-v1").unwrapped)

gym.registry.pop("Doubled-v0", None)
gym.register("Doubled-v0", "mine:make", max_episode_steps=8)
"""


@pytest.fixture
def mine(tmp_path, visualrl):
    (tmp_path / "mine.py").write_text(MINE)
    sys.path.append(str(tmp_path))
    yield tmp_path / "mine.py"
    gym.registry.pop("Doubled-v0", None)


def results(folder):
    with (folder / "results.csv").open() as file:
        return list(csv.DictReader(file))


def test_the_example_is_compared_on_both_splits(visualrl, tmp_path):
    source = shutil.copy(ROOT / "examples/recurrent_agent.py", tmp_path)
    lines = (tmp_path / source).read_text().splitlines()
    (command,) = [line for line in lines if line.startswith("visualrl ")]
    small = [
        "--steps",
        "512",
        "--seeds",
        "1",
        "--eval-episodes",
        "2",
        "--env-kwargs",
        '{"max_episode_steps": 150}',
    ]
    visualrl("", *shlex.split(command)[1:], *small, "--jobs", "1")
    rows = results(tmp_path / "runs/mine")
    agents = ("recurrent_agent:GruAgent", "ppo", "oracle")
    assert [(row["agent"], row["scored_on"]) for row in rows] == [
        (a, s) for a in agents for s in ("train", "test")
    ]
    assert len(lines) <= 60 and [row["success"] for row in rows[4:]] == ["1.0", "1.0"]

    run = "runs/mine/runs/recurrent_agent.GruAgent/seed-0"
    assert "loss" in (tmp_path / run / "metrics.csv").read_text()
    assert "on test" in visualrl(f"evaluate {run} --agent recurrent_agent:GruAgent --episodes 1")


def test_learn_and_predict_are_enough(mine, visualrl):
    printed = visualrl("train mine:Bare --env mine:Doubled-v0 --steps 80 --set action=1 --out run")
    assert "10 episodes, 80 env steps" in printed and "return           16.000" in printed
    assert "not stored" in visualrl("evaluate run --agent mine:Bare", status=2)
    assert "cannot be resumed" in visualrl(
        "train mine:Bare --env mine:Doubled-v0 --out run --resume", status=2
    )
    assert "must take" in visualrl("train mine:Bare --env CartPole-v1 --set speed=1 --out other", status=2)
    assert "no method learn" in visualrl("train mine:Doubled --env CartPole-v1 --out other", status=2)
    assert "cannot import" in visualrl("train yours:Bare --env CartPole-v1 --out other", status=2)


@pytest.mark.parametrize("budget", [{"episodes": 5}, {"minutes": 0.001}, {"total_timesteps": 3000}])
def test_every_budget_ends_a_users_learn(mine, budget):
    agent = agent_class("mine:Bare")("CartPole-v1").learn(**budget)
    assert agent.history.progress == 1 and agent.history.env_steps > 0
    assert len(agent.history.episodes) == budget.get("episodes", len(agent.history.episodes))
    assert agent.asked == [3000] or "total_timesteps" not in budget


def test_a_run_imports_nothing_that_it_names(mine, visualrl):
    visualrl("train mine:Kept --env mine:Doubled-v0 --steps 80 --out run")
    visualrl("train mine:Kept --env mine:Doubled-v0 --steps 100 --out run --resume")
    del sys.modules["mine"], gym.registry["Doubled-v0"]
    assert "--agent mine:Kept" in visualrl("evaluate run", status=2)
    assert "mine" not in sys.modules
    score = json.loads(visualrl("evaluate run --agent mine:Kept --env mine:Doubled-v0 --episodes 2 --json"))
    assert (score["success"], score["return"]) == (None, 16)
    assert load("run", agent=sys.modules["mine"].Kept).asked == [80, 20]


def test_an_entry_point_names_an_agent(mine, visualrl, tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text(
        "[gym_visualrl.agents]\nstraight = mine:Kept\n"
    )
    assert "straight" in visualrl("list")
    visualrl("train straight --env CartPole-v1 --steps 30 --out run")
    assert visualrl("evaluate run --episodes 2").startswith("straight, 2 episodes")


def test_results_of_code_that_has_been_edited_are_refused(mine, visualrl):
    command = (
        "compare --env mine:Doubled-v0 --agents mine:Bare --seeds 1 --steps 16 --eval-episodes 1 --out study"
    )
    assert "16.00" in visualrl(command)
    mine.write_text(MINE.replace("2 * reward", "3 * reward"))
    assert "made with other" in visualrl(command, status=2)


def test_a_wrapped_env_and_a_class_are_compared_from_python(mine, tmp_path):
    from mine import Doubled

    env = Doubled(gym.make("PhotoMaze-v0", num_levels=2, max_episode_steps=150))
    rows = compare(env, ["oracle"], tmp_path / "study", 1, eval_episodes=2).rows()
    assert [(row["scored_on"], row["success"]) for row in rows] == [("train", 1), ("test", 1)]
    assert all(1.5 < row["return"] <= 2 for row in rows)
    assert evaluate(load(tmp_path / "study/runs/oracle/seed-0", env), 1).success == 1


def test_a_cluster_needs_none_of_the_users_files(mine, tmp_path, cluster):
    study = compare(
        "mine:Doubled-v0", ["mine:Kept"], tmp_path / "study", 1, steps=16, scheduler=cluster.scheduler_address
    )
    assert not study.failures and study.rows()[0]["return"] == 16
    assert load(tmp_path / "study/runs/mine.Kept/seed-0", agent="mine:Kept").asked == [16]


def test_a_subclass_of_sb3s_ppo_is_an_agent_that_is_saved(tmp_path):
    class Mine(PPO):
        def __init__(self, env, seed=0):
            super().__init__("MlpPolicy", env, n_steps=64, n_epochs=1, seed=seed)

    agent = agent_class(Mine)("CartPole-v1").learn(128)
    agent.save(tmp_path)
    assert len(agent.history.episodes) > 2
    assert_same(load(tmp_path, agent=Mine).policy.parameters_to_vector(), agent.policy.parameters_to_vector())


def test_nested_state_comes_back_as_it_was():
    tree = {
        "a": [1, 2.5, None, "é", (True, np.float32(3))],
        7: {"w": np.eye(2, dtype=np.int8)},
        (1, 2): 2**100,
    }
    assert_same(from_arrays(to_arrays(tree, "x"), "x"), tree)
    assert from_arrays(to_arrays([torch.ones(2, requires_grad=True)], "x"), "x")[0].equal(torch.ones(2))
    with pytest.raises(ValueError, match="a set cannot be saved"):
        to_arrays({"seen": {1}}, "x")
