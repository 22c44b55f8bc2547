"""Novelty and the forecasts, against slow, plain references."""

import gymnasium as gym
import numpy as np
import pytest
import torch

from visualrl_agents import FastPpo
from visualrl_agents.fast_ppo import foresight
from visualrl_agents.fast_ppo.novelty import LARGEST, REMEMBERED, News, Novelty
from visualrl_agents.fast_ppo.shrinking import Shrinker


def plain_distances(pictures, forgets):
    """For one environment's pictures, `(steps, 16, 32, 3)`."""
    seen, distances = [], []
    for picture, forget in zip(pictures, forgets, strict=True):
        view, seen = np.floor(picture.mean(axis=1) + 0.5), [] if forget else seen
        distances.append(min((np.abs(view - old).sum() for old in seen[-REMEMBERED:]), default=0))
        if distances[-1] or not seen:
            seen.append(view)
    return distances[1:]


@pytest.mark.parametrize("seed", range(3))
def test_novelty_is_the_distance_to_the_nearest_view_since_a_start_or_a_reward(seed):
    rng, steps, envs = np.random.default_rng(seed), 400, 3
    stock = rng.integers(0, 256, (300, 16, 32, 3), np.uint8)
    shown = rng.integers(len(stock), size=(steps // 2 + 1, envs)).repeat(2, axis=0)[: steps + 1]
    starts, rewards = rng.random((steps + 1, envs)) < [0, 0.02, 0], rng.random((steps, envs)) - [1, 1, 0.98]
    starts[0], shrinker = True, Shrinker(gym.spaces.Box(0, 255, (16, 32, 3), np.uint8), (32, 16), (4, 16))
    pixels = np.zeros((steps + 1, envs, shrinker.patches, shrinker.patch_length), np.int8)
    for row, out in zip(shown, pixels, strict=True):
        shrinker.write(stock[row], out)
    forgets = starts | np.vstack([np.zeros(envs, bool), rewards > 0])
    distances = np.transpose([plain_distances(stock[shown[:, k]], forgets[:, k]) for k in range(envs)])

    novelty = Novelty(envs, shrinker.bands)
    for first in range(0, steps, 40):
        rows, so_far = slice(first, first + 41), distances[: first + 40]
        news = novelty.judge(pixels[rows], starts[rows], rewards[first : first + 40])
        expected = ((so_far[first:] - so_far.mean()) / so_far.std()).clip(-LARGEST, LARGEST)
        assert news.novelty == pytest.approx(expected, abs=1e-3)
        assert (news.stuck == (np.diff(shown[rows], axis=0) == 0)).all()
    assert novelty.counts[0] > REMEMBERED


def test_the_mean_novelty_ahead_stops_at_an_end_and_leans_on_the_last_forecast():
    novelty, ended = np.float32([[1, 1], [2, 2]]), np.array([[0, 0], [0, 1], [0, 0]], bool)
    last_outputs = np.zeros((2, 2 + foresight.count_outputs(2) + 1), np.float32)
    last_outputs[:, 2 + foresight.OUTCOMES - 1] = 5
    outcomes = foresight.outcomes_of(News(novelty, np.float32([[0, 1], [1, 0]])), ended, last_outputs, 2)
    assert outcomes[:, :, 0].tolist() == [[-1, 1], [1, -1]]
    assert outcomes[:, :, 2] == pytest.approx(np.array([[0.2 + 0.8 * 4.4, 0.2], [4.4, 4.4]]))


def test_the_forecasts_derivatives():
    rng = np.random.default_rng(0)
    numbers, actions, outcomes = (rng.standard_normal((50, k), np.float32) for k in (4 + 9 + 1, 2, 3))
    weights, by_outputs = (rng.random(50) < 0.8).astype(np.float32), np.zeros_like(numbers)
    total = foresight.add_slopes(numbers, actions, outcomes, weights, 0.1, by_outputs)

    outputs = torch.tensor(numbers, requires_grad=True)
    terms = torch.tensor(np.hstack([np.ones((50, 1), np.float32), actions]))
    errors = torch.einsum("rt,rto->ro", terms, outputs[:, 4:-1].view(50, 3, 3)) - torch.tensor(outcomes)
    loss = (torch.tensor(weights) * errors.square().sum(dim=1)).sum()
    (0.1 * loss).backward()
    assert total == pytest.approx(loss.item(), rel=1e-5)
    assert by_outputs == pytest.approx(outputs.grad.numpy(), abs=1e-5)


def test_curiosity_alone_sets_it_moving():
    def cells_visited(curiosity):
        env = gym.make("PhotoMaze-v0", width=32, height=16, goal_reward=0, bump_reward=0)
        agent = FastPpo(env, curiosity=curiosity, ent_coef=0.02, n_envs=64, width=64, threads=1).learn(
            150_000
        )
        envs, state, places = env.unwrapped.make_vec(32), None, set()
        pictures, _ = envs.reset(seed=0)
        for _ in range(100):
            actions, state = agent.predict(pictures, state)
            pictures, *_, info = envs.step(actions)
            places |= {(k, *cell) for k, cell in enumerate((info["pose"][:, :2] // 0.2).tolist())}
        return len(places)

    assert cells_visited(0.05) > 1.5 * cells_visited(0)
