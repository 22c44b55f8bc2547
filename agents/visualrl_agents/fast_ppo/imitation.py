"""Starting from another policy's behaviour: watch it act, then copy the steps that led to reward."""

from typing import Any

import numpy as np
import torch
from gymnasium.vector import VectorEnv

from visualrl_agents.core.agent import Policy
from visualrl_agents.core.spaces import Batch
from visualrl_agents.fast_ppo.optimiser import Optimiser
from visualrl_agents.fast_ppo.rollout import Rollout
from visualrl_agents.fast_ppo.senses import in_one_stretch
from visualrl_agents.fast_ppo.update import Effort, estimate_advantages, ppo_loss

__all__ = ["ENVS", "Demonstration", "imitate", "refining"]

ENVS = 32
SLIP = 0.1
"""The share of steps on which a random action is taken in place of the teacher's. That shows how the teacher
recovers from a mistake, and frees it where it would push at a wall for ever."""
OPTIMISER_STEPS = 150
MINIBATCH = 512
"""Env steps, as nearly as whole environments give them."""
LARGEST_WEIGHT = 5
ENT_COEF = 0.15


class Demonstration(Rollout):
    """A rollout in which `teacher` acts. `wanted` holds its actions, and `actions` those that were taken."""

    def watch(self, teacher: Policy, envs: VectorEnv) -> tuple[int, np.ndarray]:
        """Fill the rollout, and return what `play` does."""
        self.wanted = np.zeros_like(self.actions)
        self._teacher, self._teacher_state = teacher, None
        return self.play(envs, self.config.n_steps)

    def _start(self, observations: Batch, mask: np.ndarray) -> None:
        self._observations = observations
        super()._start(observations, mask)

    def _step(self, envs: VectorEnv, actions: Any) -> tuple[Any, ...]:
        self._observations, *outcome = envs.step(actions)
        return in_one_stretch(self._observations), *outcome

    def _choose(self, row: int, noise: np.ndarray) -> Any:
        wanted, self._teacher_state = self._teacher.predict(
            self._observations,
            state=self._teacher_state,
            episode_start=self.starts[row].copy(),
            deterministic=True,
        )
        self.wanted[row] = self.distribution.held(wanted)
        slips = self.rng.random(self.count) < SLIP
        chosen = self.distribution.choose(self.outputs[row], noise, self.actions[row])
        self.actions[row, ~slips] = self.wanted[row, ~slips]
        chosen[~slips] = np.reshape(wanted, chosen.shape)[~slips]
        return chosen


def imitate(shown: Demonstration, optimiser: Optimiser, reward_scale: float) -> None:
    """Fit the policy to the teacher's actions and the value to its returns.

    Steps are weighted by the exponential of their return, as in advantage-weighted regression (Peng et al.,
    2019), so that little is learned from the episodes in which the teacher was lost.
    """
    config, real = shown.config, ~shown.ended[:-1]
    no_values = np.zeros(shown.outputs.shape, np.float32)[:, :, -1]
    rewards = shown.rewards / reward_scale
    returns = estimate_advantages(rewards, no_values, shown.terminated, shown.ended, config.gamma, 1.0)
    merits = np.exp(
        np.minimum((returns - returns[real].mean()) / (returns[real].std() + 1e-8), np.log(LARGEST_WEIGHT))
    )
    merits = (merits / merits[real].mean()).astype(np.float32)
    # Given its true last action, the network would learn to repeat that rather than to look.
    last_actions = shown.inputs.vectors[:, :, shown.network.senses.last_action]
    last_actions[:] = shown.rng.permutation(last_actions)
    count, spreads = min(max(MINIBATCH // config.n_steps, 1), shown.count), shown.distribution.spreads
    for step in range(OPTIMISER_STEPS):
        chosen = np.s_[: config.n_steps, shown.rng.choice(shown.count, count, replace=False)]
        state = shown.network.blank_state(count)
        outputs = shown.network(shown.inputs.at(chosen), shown.starts[chosen].copy(), state)
        numbers, weights = outputs.numpy(force=True).copy(), real[chosen].ravel().astype(np.float32)
        numbers[:, spreads] = 0  # They stay as they began, so that it can still explore.
        likelihood = shown.distribution.likelihood(numbers, shown.wanted[chosen].reshape(len(numbers), -1))
        # Where old and new log-probabilities are the same, PPO's gradient is that of the weighted likelihood.
        targets = likelihood.log_probs, merits[chosen].ravel(), returns[chosen].ravel(), weights
        coefficients = 0.0, 1.0, config.clip_range, config.vf_coef, ENT_COEF, 1 / len(numbers)
        by_outputs, _ = ppo_loss(numbers, *likelihood, *targets, *coefficients)
        by_outputs[:, spreads] = 0
        optimiser.collect(0, outputs, torch.from_numpy(by_outputs))
        optimiser.step_alone(config.learning_rate * (1 - step / OPTIMISER_STEPS))


def refining(usual: Effort, updates: int) -> Effort:
    """Bonuses and forecasts would undo a copied policy, whose first rollouts are worth several passes."""
    epochs = max(usual.epochs, 4) if updates < 16 else usual.epochs
    return Effort(0.7 * usual.learning_rate, 0.2 * usual.ent_coef, curiosity=0, foresight=0, epochs=epochs)
