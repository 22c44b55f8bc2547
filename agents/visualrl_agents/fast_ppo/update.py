"""PPO's update (Schulman et al., 2017), with each thread learning from the steps that it took itself."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from gym_visualrl.core.compiled import kernel
from visualrl_agents.core.agent import Diverged
from visualrl_agents.core.team import Team
from visualrl_agents.fast_ppo import foresight
from visualrl_agents.fast_ppo.optimiser import Optimiser
from visualrl_agents.fast_ppo.rollout import Rollout

__all__ = ["Effort", "estimate_advantages", "ppo_loss", "update"]

ADVANTAGE_FLOOR = 0.1
"""Added to the advantages' deviation before they are divided by it. Without it, a small penalty becomes the
whole signal while no goal has been reached, and the robot learns to stand still."""
METRICS = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction", "foresight_loss")


class Effort(NamedTuple):
    """The settings that change from one update to the next."""

    learning_rate: float
    ent_coef: float
    curiosity: float
    foresight: float
    epochs: int


class Targets(NamedTuple):
    """Float32 `(steps, envs)`. `weights` is 0 on the steps that only reset an environment, and else 1."""

    log_probs: np.ndarray
    advantages: np.ndarray
    returns: np.ndarray
    weights: np.ndarray


def update(
    team: Team, rollouts: Sequence[Rollout], optimiser: Optimiser, effort: Effort, reward_scale: float
) -> dict[str, float]:
    """Learn from full rollouts, and return the means of `METRICS`."""
    config = rollouts[0].config
    prepared = team(lambda thread: targets_of(rollouts[thread], reward_scale, effort.curiosity))
    targets, outcomes = zip(*prepared, strict=True)
    count = max(sum(float(part.weights.sum()) for part in targets), 1)
    mean = sum(float(part.advantages.sum()) for part in targets) / count
    square = sum(float(np.square(part.advantages).sum()) for part in targets) / count
    deviation = math.sqrt(max(square - mean**2, 0)) + ADVANTAGE_FLOOR
    share = config.n_minibatches / count
    coefficients = mean, deviation, config.clip_range, config.vf_coef, effort.ent_coef, share

    def backpropagate(thread: int, minibatch: int) -> np.ndarray:
        rollout = rollouts[thread]
        envs = slice(*(rollout.count * edge // config.n_minibatches for edge in (minibatch, minibatch + 1)))
        chosen = np.s_[: config.n_steps, envs]
        state = rollout.first_state[:, envs].copy()
        outputs = rollout.network(rollout.inputs.at(chosen), rollout.starts[chosen].copy(), state)
        numbers, actions = outputs.numpy(force=True), _in_rows(rollout.actions[chosen])
        likelihood = rollout.distribution.likelihood(numbers, actions)
        wanted = Targets(*(array[chosen].ravel() for array in targets[thread]))
        by_outputs, sums = ppo_loss(numbers, *likelihood, *wanted, *coefficients)
        if effort.foresight:
            forecast = numbers, actions, _in_rows(outcomes[thread][chosen]), wanted.weights
            sums[-1] = foresight.add_slopes(*forecast, share * effort.foresight, by_outputs)
        optimiser.collect(thread, outputs, torch.from_numpy(by_outputs))
        return sums

    totals = np.zeros(len(METRICS))
    for _ in range(effort.epochs):
        for minibatch in range(config.n_minibatches):
            totals += sum(team(backpropagate, minibatch))
            if not np.isfinite(totals).all():
                raise Diverged("training diverged: the loss is not finite. Check rewards and observations")
            optimiser.steps += 1
            team(optimiser.step, effort.learning_rate)
    names = METRICS if effort.foresight else METRICS[:-1]
    return dict(zip(names, (totals / (count * effort.epochs)).tolist(), strict=False))


@kernel
def ppo_loss(
    outputs: np.ndarray,
    log_probs: np.ndarray,
    entropies: np.ndarray,
    log_prob_slopes: np.ndarray,
    entropy_slopes: np.ndarray,
    old_log_probs: np.ndarray,
    advantages: np.ndarray,
    returns: np.ndarray,
    weights: np.ndarray,
    mean: float,
    deviation: float,
    clip_range: float,
    vf_coef: float,
    ent_coef: float,
    share: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The derivatives by `outputs` of `share` times the summed loss, and the sums of its `METRICS`.

    A step's loss is `policy_loss + vf_coef * value_loss - ent_coef * entropy`.
    """
    by_outputs, sums = np.zeros_like(outputs), np.zeros(len(METRICS))
    for row in range(len(outputs)):
        if weights[row]:
            advantage = (advantages[row] - mean) / deviation
            log_ratio = min(log_probs[row] - old_log_probs[row], np.float32(10))
            ratio = math.exp(log_ratio)
            clipped = min(max(ratio, 1 - clip_range), 1 + clip_range)
            policy_loss = max(-advantage * ratio, -advantage * clipped)
            by_log_prob = policy_loss if policy_loss == -advantage * ratio else 0.0
            error = outputs[row, -1] - returns[row]
            for k in range(outputs.shape[1] - 1):
                slope = by_log_prob * log_prob_slopes[row, k] - ent_coef * entropy_slopes[row, k]
                by_outputs[row, k] = share * slope
            by_outputs[row, -1] = share * vf_coef * 2 * error
            sums[0] += policy_loss
            sums[1] += error * error
            sums[2] += entropies[row]
            sums[3] += ratio - 1 - log_ratio
            sums[4] += clipped != ratio
    return by_outputs, sums


def targets_of(rollout: Rollout, reward_scale: float, curiosity: float) -> tuple[Targets, np.ndarray | None]:
    """What the policy and the value learn from, and the outcomes that the forecasts do."""
    config, rewards, outcomes = rollout.config, rollout.rewards / reward_scale, None
    if rollout.novelty:
        news = rollout.novelty.judge(rollout.inputs.pixels, rollout.starts, rollout.rewards)
        rewards += curiosity * news.novelty
        if config.foresight:
            length = rollout.distribution.length
            outcomes = foresight.outcomes_of(news, rollout.ended, rollout.outputs[-1], length)
    likelihood = rollout.distribution.likelihood(_in_rows(rollout.outputs[:-1]), _in_rows(rollout.actions))
    values, weights = rollout.outputs[:, :, -1], (~rollout.ended[:-1]).astype(np.float32)
    advantages = estimate_advantages(
        rewards, values, rollout.terminated, rollout.ended, config.gamma, config.gae_lambda
    )
    log_probs = likelihood.log_probs.reshape(rewards.shape)
    return Targets(log_probs, advantages, advantages + values[:-1], weights), outcomes


def _in_rows(array: np.ndarray) -> np.ndarray:
    """`(steps, envs, length)` as contiguous `(steps × envs, length)`."""
    return np.ascontiguousarray(array).reshape(-1, array.shape[-1])


@kernel
def estimate_advantages(
    rewards: np.ndarray,
    values: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
    gamma: float,
    gae_lambda: float,
) -> np.ndarray:
    """GAE. The other arrays describe observations, and so have one row more than `rewards`."""
    advantages = np.zeros(values.shape, np.float32)
    for row in range(len(rewards) - 1, -1, -1):
        for env in range(rewards.shape[1]):
            if not ended[row, env]:
                later = 0.0 if terminated[row + 1, env] else values[row + 1, env]
                surprise = rewards[row, env] + gamma * later - values[row, env]
                advantages[row, env] = surprise + gamma * gae_lambda * advantages[row + 1, env]
    return advantages[:-1]
