"""fast-ppo's kernels against slow, plain references, and their derivatives against autograd."""

import math

import gymnasium as gym
import numpy as np
import pytest
import torch

from visualrl_agents.fast_ppo import optimiser
from visualrl_agents.fast_ppo.distributions import distribution_for
from visualrl_agents.fast_ppo.memory import remember, remember_plainly
from visualrl_agents.fast_ppo.moments import Moments
from visualrl_agents.fast_ppo.shrinking import Shrinker, write_change
from visualrl_agents.fast_ppo.turning import recall, recall_plainly
from visualrl_agents.fast_ppo.update import estimate_advantages, ppo_loss


def shrunk(space, pictures, patch=(8, 8)):
    shrinker = Shrinker(space, (32, 16), patch)
    out = np.zeros((len(pictures), shrinker.patches, shrinker.patch_length), np.int8)
    shrinker.write(pictures, out)
    return out.astype(int) + 128


@pytest.mark.parametrize(
    ("shape", "canonical"),
    [
        ((64, 96, 3), (1, 64, 96, 3)),
        ((320, 480, 3), (1, 320, 480, 3)),
        ((84, 84), (1, 84, 84, 1)),
        ((4, 84, 84), (4, 84, 84, 1)),
        ((3, 50, 171), (3, 50, 171, 1)),
        ((2, 64, 96, 4), (2, 64, 96, 4)),
        ((7, 7, 3), (1, 7, 7, 3)),
        ((40, 70, 9), (1, 40, 70, 9)),
    ],
)
@pytest.mark.parametrize(("across", "down"), [(8, 8), (4, 16), (1, 2)])
def test_a_small_pixel_is_the_mean_of_its_box(shape, canonical, across, down):
    pictures = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    pictures[1] |= 0xF0  # Bright, so that a sum that overflowed would show.
    planes, height, width, channels = canonical
    tall, wide = math.ceil(height / 16), math.ceil(width / 32)
    expected = np.zeros((2, 16 // down, 32 // across, planes, down, across, channels))
    for y, x in np.ndindex(16, 32):
        top, left = min(y * height // 16, height - tall), min(x * width // 32, width - wide)
        box = pictures.reshape(2, *canonical)[:, :, top : top + tall, left : left + wide]
        expected[:, y // down, x // across, :, y % down, x % across] = box.mean(axis=(2, 3))
    got = shrunk(gym.spaces.Box(0, 255, shape, np.uint8), pictures, (across, down))
    assert np.abs(got - expected.reshape(got.shape)).max() <= 0.501


def test_pictures_of_floats_are_read_by_their_bounds():
    pictures = np.random.default_rng(0).integers(0, 256, (2, 64, 96, 3), np.uint8)
    as_bytes = shrunk(gym.spaces.Box(0, 255, (64, 96, 3), np.uint8), pictures)
    assert (shrunk(gym.spaces.Box(-1, 1, (64, 96, 3)), pictures / 127.5 - 1) == as_bytes).all()


def test_change_is_zero_only_for_the_same_picture():
    now, earlier = np.random.default_rng(0).integers(-128, 128, (2, 3, 8, 192), np.int8)
    earlier[0], out = now[0], np.zeros((3, 2), np.float32)
    write_change(now, earlier, out[:, 1])
    expected = np.sqrt(np.abs(now.astype(int) - earlier).mean(axis=(1, 2)) / 32)
    assert out[:, 1] == pytest.approx(expected) and out[0, 1] == 0


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 2e-4), (torch.bfloat16, 0.06)])
@pytest.mark.parametrize(("steps", "envs", "width"), [(1, 5, 16), (9, 3, 70)])
def test_memory_and_its_derivatives(dtype, tolerance, steps, envs, width):
    rng = np.random.default_rng(steps)
    x, mixes, by_out = (torch.tensor(rng.normal(size=(steps * envs, k * width))).to(dtype) for k in (1, 2, 1))
    mixes[:, :width] *= 6
    first, starts = rng.normal(size=(envs, width)).astype(np.float32), rng.random((steps, envs)) < 0.2
    x.requires_grad_(), mixes.requires_grad_()
    results = []
    for function in (remember, remember_plainly):
        out = function(x, mixes, state := first.copy(), starts)
        results.append([out, torch.tensor(state), *torch.autograd.grad(out, (x, mixes), by_out)])
    torch.testing.assert_close(*results, atol=tolerance, rtol=0)
    with torch.no_grad():
        assert torch.equal(remember(x, mixes, first.copy(), starts), results[0][0])


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 5e-4), (torch.bfloat16, 0.1)])
@pytest.mark.parametrize(("steps", "envs", "arrows"), [(1, 5, 8), (9, 3, 35)])
def test_turning_memory_and_its_derivatives(dtype, tolerance, steps, envs, arrows):
    rng = np.random.default_rng(steps)
    mixes, turns, by_out = (
        torch.tensor(rng.normal(size=(steps * envs, k * arrows))).to(dtype) for k in (5, 1, 2)
    )
    mixes[:, :arrows] *= 3
    first, starts = rng.normal(size=(envs, 2 * arrows)).astype(np.float32), rng.random((steps, envs)) < 0.2
    mixes.requires_grad_(), turns.requires_grad_()
    results = []
    for function in (recall, recall_plainly):
        out = function(mixes, turns, state := first.copy(), starts)
        results.append([out, torch.tensor(state), *torch.autograd.grad(out, (mixes, turns), by_out)])
    torch.testing.assert_close(*results, atol=tolerance, rtol=0)
    with torch.no_grad():
        assert torch.equal(recall(mixes, turns, first.copy(), starts), results[0][0])


def test_an_arrow_behind_a_closed_gate_only_turns():
    closed, quarter_turn = torch.tensor([[-30.0, 5, 5, 0, 0]]), torch.ones(1, 1)
    recall(closed, quarter_turn, state := np.array([[2, 1]], np.float32), np.zeros((1, 1), bool))
    assert state[0] == pytest.approx([-1, 2], abs=1e-4)


def plain_distribution(space, outputs):
    if isinstance(space, gym.spaces.Discrete):
        return torch.distributions.OneHotCategorical(logits=outputs[:, :-1])
    means, raw = outputs[:, :-1].chunk(2, dim=1)
    normal = torch.distributions.Normal(means, (-4 + 4.5 * (raw + 1.5).sigmoid()).exp())
    return torch.distributions.Independent(normal, 1)


@pytest.mark.parametrize("space", [gym.spaces.Discrete(5, start=2), gym.spaces.Box(-2, 6, (3,))])
def test_the_loss_and_its_derivatives(space):
    rng, distribution = np.random.default_rng(0), distribution_for(space)
    numbers = rng.standard_normal((200, distribution.outputs), np.float32)
    actions = np.zeros((200, distribution.length), np.float32)
    distribution.choose(numbers, distribution.noise(rng, 200), actions)
    likelihood = distribution.likelihood(numbers, actions)
    shifts, advantages, returns = rng.standard_normal((3, 200), np.float32)
    targets = (
        likelihood.log_probs + shifts / 3,
        advantages,
        returns,
        (rng.random(200) < 0.8).astype(np.float32),
    )
    by_outputs, sums = ppo_loss(numbers, *likelihood, *targets, 0.1, 2.0, 0.2, 0.5, 0.03, 0.01)

    outputs = torch.tensor(numbers, requires_grad=True)
    old_log_probs, advantages, returns, weights = map(torch.tensor, targets)
    plain, advantages = plain_distribution(space, outputs), (advantages - 0.1) / 2.0
    ratio = (plain.log_prob(torch.tensor(actions)) - old_log_probs).exp()
    policy_loss = torch.max(-advantages * ratio, -advantages * ratio.clamp(0.8, 1.2))
    value_loss = (outputs[:, -1] - returns) ** 2
    (0.01 * weights * (policy_loss + 0.5 * value_loss - 0.03 * plain.entropy())).sum().backward()
    metrics = policy_loss, value_loss, plain.entropy(), ratio - 1 - ratio.log(), (ratio - 1).abs() > 0.2
    assert by_outputs == pytest.approx(outputs.grad.numpy(), abs=1e-5)
    assert sums[:5] == pytest.approx([(weights * metric).sum().item() for metric in metrics], abs=1e-3)
    assert sums[4] > 20


@pytest.mark.parametrize("space", [gym.spaces.Discrete(3, start=-1), gym.spaces.Box(-2, 6, (1,))])
def test_actions_are_drawn_from_the_distribution_and_lie_in_the_space(space):
    distribution, actions = distribution_for(space), np.zeros((20_000, gym.spaces.flatdim(space)), np.float32)
    outputs = np.tile(np.float32([0.5, -1, 1, 9])[-distribution.outputs :], (20_000, 1))
    chosen = distribution.choose(outputs, distribution.noise(np.random.default_rng(0), 20_000), actions)
    plain = plain_distribution(space, torch.tensor(outputs[:1]))
    assert actions.mean(axis=0) == pytest.approx(plain.mean[0].numpy(), abs=0.03)
    assert actions.std(axis=0) == pytest.approx(plain.stddev[0].numpy(), abs=0.03)
    assert all(action in space for action in chosen[:200])
    assert distribution.held(chosen) == pytest.approx(actions.clip(-1, 1), abs=1e-6)


def test_a_timeout_bootstraps_from_the_last_observation_and_an_end_does_not():
    # Both episodes end on the second step. The third step only resets, and the fourth is of a new episode.
    rewards, values = np.ones((4, 2)), np.float32([[1, 1], [2, 2], [8, 8], [16, 16], [4, 4]])
    ended, terminated = np.zeros((2, 5, 2), bool)
    ended[2], terminated[2, 0] = True, True
    advantages = estimate_advantages(rewards, values, terminated, ended, 0.5, 0.5)
    assert advantages.T.tolist() == [[1 - 1 / 4, -1, 0, -13], [1 + 3 / 4, 3, 0, -13]]


def test_moments_are_those_of_all_the_vectors():
    vectors, moments = np.random.default_rng(0).normal(50, [1, 9, 0], (300, 3)).astype(np.float32), Moments(3)
    assert moments.deviation.tolist() == [1, 1, 1]
    for part in np.split(vectors, [1, 100]):
        moments.add(part)
    assert moments.mean == pytest.approx(vectors.mean(axis=0))
    assert moments.deviation == pytest.approx(vectors.std(axis=0), abs=1e-4)


def test_orthogonalising_keeps_the_singular_vectors_and_levels_their_values():
    block = torch.tensor(np.random.default_rng(0).standard_normal((32, 32), np.float32))
    block[:, 20:] = 0
    left, _, right = torch.linalg.svd(block[:, :20], full_matrices=False)
    result = optimiser.orthogonalised(block[None], torch.float32)[0]
    assert not result[:, 20:].any()
    torch.testing.assert_close(left.T @ result[:, :20] @ right.T, torch.eye(20), atol=0.35, rtol=0)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_optimiser_is_adam_for_vectors_and_muon_for_matrices(threads):
    rng = np.random.default_rng(0)
    firsts = [torch.tensor(rng.standard_normal(shape, np.float32)) for shape in ((16, 40), (16, 16), (7,))]
    ours, plain = ([torch.nn.Parameter(first.clone()) for first in firsts] for _ in range(2))
    flat = optimiser.Optimiser(ours, ours[:2], threads, torch.float32, torch.device("cpu"))
    adam, momentum = torch.optim.Adam(plain[2:], 0.01, optimiser.ADAM_BETAS), torch.zeros(16, 40)
    for _ in range(3):
        slopes = torch.tensor(rng.standard_normal((threads, 640 + 256 + 7), np.float32))
        for thread in range(threads):
            flat.collect(thread, torch.cat([parameter.flatten() for parameter in ours]), slopes[thread])
        flat.steps += 1
        for thread in range(threads):
            flat.step(thread, 0.01)
        gradient, plain[2].grad = slopes.sum(0)[:640].view(16, 40), slopes.sum(0)[-7:]
        adam.step()
        momentum.lerp_(gradient, 1 - optimiser.MUON_MOMENTUM)
        ahead = torch.nn.functional.pad(gradient.lerp(momentum, optimiser.MUON_MOMENTUM), (0, 8))
        blocks = optimiser.orthogonalised(torch.stack(ahead.split(16, dim=1)), torch.float32)
        plain[0].data -= 0.01 * optimiser.MUON_GAIN * torch.cat([*blocks], dim=1)[:, :40]
    torch.testing.assert_close([ours[0], ours[2]], [plain[0], plain[2]])
