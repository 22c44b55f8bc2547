"""fast-ppo with `device="cuda"`. `pytest -m gpu` runs these."""

import gymnasium as gym
import numpy as np
import pytest

from visualrl_agents import FastPpo, evaluate, load

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("error:.*CUDA")]
SMALL = {"n_envs": 12, "n_steps": 8, "n_minibatches": 2, "width": 16}


def weights(agent):
    return agent.get_arrays()["optimiser/weights"]


def test_it_learns_to_catch():
    agent = FastPpo("RetinaRobot-v0", device="cuda").learn(1_000_000)
    assert agent.network.head.weight.is_cuda and evaluate(agent).spl > 0.85


@pytest.mark.parametrize("env_id", ["PhotoMaze-v0", "PhotoForage-v0"])
def test_an_update_is_the_one_that_the_processor_makes(env_id):
    cpu, cuda = (FastPpo(env_id, device=name, precision="float32", **SMALL) for name in ("cpu", "cuda"))
    first = weights(cpu)
    moves = [weights(agent.learn(96)) - first for agent in (cpu, cuda)]
    assert np.linalg.norm(moves[0] - moves[1]) < 0.02 * np.linalg.norm(moves[0])


@pytest.mark.parametrize("env_id", ["PhotoMaze-v0", "PhotoForage-v0"])
def test_a_resume_repeats_one_long_call_exactly(env_id, tmp_path):
    def make():
        return FastPpo(gym.make(env_id, max_episode_steps=30), device="cuda", threads=2, **SMALL)

    make().learn(500).save(tmp_path / "run")
    resumed = load(tmp_path / "run").learn(700)
    assert np.array_equal(weights(resumed), weights(make().learn(resumed.history.env_steps)))
