"""`fast-ppo`: PPO with memory, built to train from pixels on a processor."""

import contextlib
import json
import math
import zlib
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import VectorEnv

from gym_visualrl.core import checks
from visualrl_agents.core.agent import Agent, Arrays, Budget, Policy
from visualrl_agents.core.copies import can_batch
from visualrl_agents.core.spaces import Batch, leaves, picture_axes
from visualrl_agents.core.team import Team, team_of
from visualrl_agents.core.trees import within
from visualrl_agents.fast_ppo import config as presets
from visualrl_agents.fast_ppo import environments, imitation
from visualrl_agents.fast_ppo.config import FastPpoConfig
from visualrl_agents.fast_ppo.devices import choose_device, choose_dtype
from visualrl_agents.fast_ppo.distributions import distribution_for
from visualrl_agents.fast_ppo.moments import Moments
from visualrl_agents.fast_ppo.network import Network
from visualrl_agents.fast_ppo.optimiser import Optimiser
from visualrl_agents.fast_ppo.rollout import Rollout
from visualrl_agents.fast_ppo.senses import Senses
from visualrl_agents.fast_ppo.update import update

__all__ = ["FastPpo"]

_MAX_ROLLOUT_BYTES = 2**33
_LOG_EVERY = 2**14
"""Env steps."""


class FastPpo(Agent[FastPpoConfig]):
    """PPO on a batch of `env`. `network` is the torch module, and `FastPpoConfig` lists the settings."""

    name = "fast-ppo"
    config_type = FastPpoConfig
    _saved_envs: list[Arrays]
    """The states that a loaded run's environments take up when they are made."""

    def default_budget(self) -> Budget:
        """Two million env steps, or 300,000 where they are stepped one by one."""
        return Budget(steps=2_000_000 if environments.steps_are_cheap(self.env) else 300_000)

    @property
    def fewest_steps(self) -> int:
        """One rollout."""
        return self.config.n_envs * self.config.n_steps

    def start_from(self, policy: Policy, steps: int = 4096) -> "FastPpo":
        """Learn to act as `policy` does, by watching it for about this many env steps.

        `policy` is anything with Stable-Baselines3's `predict`, for this environment. The steps count in
        `history`. Call `learn` next, to refine what it has copied.
        """
        count = min(imitation.ENVS, self.config.n_envs)
        rows = math.ceil(checks.whole_number("steps", steps, 2 * count, 10**6) / count)
        config = self.config.model_copy(update={"n_steps": rows, "novelty_coef": 0})
        shown = imitation.Demonstration(count, config, self.network, self._distribution, self._rng)
        self.history.start(self.history.plan)
        with contextlib.closing(environments.make_envs(self.env, count)) as envs:
            shown.begin(envs)
            if isinstance(policy, Agent) and not policy.plays_single_envs:
                policy = policy.player(envs, self.seed)
            taken, episodes = shown.watch(policy, envs)
        self.history.env_steps += taken
        self.history.frames += (rows + 1) * count
        self._note([episodes])
        self._senses.adapt(shown.inputs.vectors)
        with team_of(1):
            imitation.imitate(shown, self._optimiser, self._reward_scale([shown]))
        self._under_way, self._saved_envs = False, [{}] * self.config.threads
        self.history.tick()
        return self

    @property
    def _sees_pictures(self) -> bool:
        return any(picture_axes(part) for part, _ in leaves(self.env.observation_space))

    def _presets(self) -> dict[str, Any]:
        chosen: dict[str, Any] = {"threads": min(torch.get_num_threads(), 2)}
        if not self._sees_pictures:
            chosen |= presets.VECTOR_PRESET
        if isinstance(self.env.action_space, gym.spaces.Box):
            chosen |= presets.CONTINUOUS_PRESET
        if not environments.steps_are_cheap(self.env):
            chosen |= presets.SLOW_ENV_PRESET
        elif self.env.get_wrapper_attr("has_goal"):
            chosen["patience"] = 150 if self._sees_pictures else 60
        if not can_batch(self.env):
            chosen |= presets.ONE_ENV_PRESET
        return chosen

    def _idle_settings(self) -> list[str]:
        idle = [] if self._sees_pictures else ["picture_size", "patch_features", "novelty_coef"]
        return idle if isinstance(self.env.action_space, gym.spaces.Box) else [*idle, "noise_correlation"]

    def _build(self) -> None:
        config, threads = self.config, self.config.threads
        if config.n_envs < threads * config.n_minibatches:
            raise ValueError(
                f"n_envs must be at least threads × n_minibatches, {threads} × {config.n_minibatches}, "
                "because each thread's share of a minibatch is made of whole environments"
            )
        device = choose_device(config.device)
        self._distribution = distribution_for(self.env.action_space)
        self._senses = Senses(self.env.observation_space, config, self._distribution.length)
        step_bytes = math.prod(self._senses.pixels_shape) + 4 * (self._senses.vector_length + config.width)
        if self.fewest_steps * step_bytes > _MAX_ROLLOUT_BYTES:
            raise ValueError("a rollout would take more than 8 GiB: lower n_envs or n_steps")
        self.network = Network(config, self._senses, self._distribution.outputs, self._rng)
        dtype, matrices = choose_dtype(config.precision, device), self.network.hidden_matrices()
        self._optimiser = Optimiser(list(self.network.parameters()), matrices, threads, dtype, device)
        self._reward_moments = Moments(1)
        self._rollouts = [
            Rollout((config.n_envs + thread) // threads, config, self.network, self._distribution, rng)
            for thread, rng in enumerate(self._rng.spawn(threads))
        ]
        self._envs: list[VectorEnv] = []
        self._saved_envs = [{}] * threads
        self._under_way = False
        """Whether `_envs` are in the episodes that `_rollouts` record."""

    def _train(self) -> None:
        history, config = self.history, self.config
        self._get_under_way()
        with team_of(config.threads) as team:
            while not history.spent:
                self._under_way = False  # An error or an interrupt would leave the two out of step.
                wanted = math.ceil((history.step_limit - history.env_steps) / config.n_envs)
                self._play(team, max(1, min(wanted, config.n_steps - self._rollouts[0].filled)))
                if self._rollouts[0].filled == config.n_steps:
                    self._update(team)
                self._under_way = True
                history.rest()

    def _get_under_way(self) -> None:
        if self._under_way:
            return
        self._envs = self._envs or [environments.make_envs(self.env, r.count) for r in self._rollouts]
        if not all(map(environments.restore, self._envs, self._saved_envs)):
            for rollout, envs in zip(self._rollouts, self._envs, strict=True):
                rollout.begin(envs)
            self.history.frames += self.config.n_envs
        self._saved_envs = [{}] * self.config.threads

    def _abandon_episode(self) -> None:
        self._under_way &= can_batch(self.env)

    def _play(self, team: Team, rows: int) -> None:
        played = team(lambda thread: self._rollouts[thread].play(self._envs[thread], rows))
        self.history.env_steps += sum(steps for steps, _ in played)
        self.history.frames += rows * self.config.n_envs
        self._note([ended for _, ended in played])

    def _note(self, ended: list[np.ndarray]) -> None:
        episodes = np.concatenate(ended)
        order = episodes["row"].argsort(kind="stable")
        self.history.add_episodes(*(episodes[field][order] for field in ("steps", "return", "success")))

    def _update(self, team: Team) -> None:
        config, steps = self.config, self.history.env_steps
        reward_scale = self._reward_scale(self._rollouts)
        decay = (1 + steps / config.decay_steps) ** -0.5
        rate, ent_coef = config.learning_rate * decay, config.ent_coef * decay**2
        metrics = update(
            team, self._rollouts, self._optimiser, reward_scale, rate, ent_coef, config.novelty_coef * decay
        )
        for rollout in self._rollouts:
            self._senses.adapt(rollout.inputs.vectors[:-1])
            rollout.turn_over()
        if config.patience:
            patience = config.patience / decay
            ended = team(lambda thread: self._rollouts[thread].give_up(self._envs[thread], patience))
            self.history.frames += sum(map(len, ended))
            self._note(ended)
        if steps % _LOG_EVERY < self.fewest_steps or not self.history.metrics:
            self.history.log(**metrics, learning_rate=rate)

    def _reward_scale(self, rollouts: Sequence[Rollout]) -> float:
        """What rewards are divided by, to keep values near ±1. Small rewards are not scaled up."""
        for rollout in rollouts:
            self._reward_moments.add(rollout.discounted.reshape(-1, 1))
        return max(1.0, self._reward_moments.deviation.item())

    def _act(
        self, observations: Batch, state: Any, episode_start: np.ndarray, deterministic: bool
    ) -> tuple[np.ndarray, Any]:
        """The state is each episode's count of steps, memory, last action and last shrunk picture."""
        count, distribution, inputs = (
            len(episode_start),
            self._distribution,
            self._senses.blank(1, len(episode_start)),
        )
        memory, starts = self.network.blank_state(count), episode_start | (state is None)
        steps, actions = np.zeros(count, np.int64), np.zeros((count, distribution.length), np.float32)
        new_state = {
            "steps": steps,
            "memory": memory.swapaxes(0, 1),
            "action": actions,
            "pixels": inputs.pixels[0],
        }
        if state is not None:
            if not isinstance(state, dict) or _shapes(state) != _shapes(new_state):
                raise ValueError(
                    "this state is not one that this agent gave: pass None to start new episodes"
                )
            for name, part in new_state.items():
                part[...] = state[name]
        steps[:] = np.where(starts, 0, steps + 1)
        self._senses.write(observations, actions, inputs.pixels[0].copy(), starts, inputs.at(0))
        with torch.inference_mode():
            outputs = self.network(inputs, starts[None], memory).numpy()
        if deterministic:  # The draw is then a function of the arguments alone.
            rng = np.random.default_rng(
                [self.seed, *(zlib.crc32(part.tobytes()) for part in (steps, outputs))]
            )
            noise = distribution.noise(rng, count) * self.config.temperature
        else:
            noise = distribution.noise(self._predict_rng, count)
        return distribution.choose(outputs, noise, actions), new_state

    def get_arrays(self) -> Arrays:
        """The weights, the optimiser, the steps not yet learned from and, if native, the environments."""
        saved_envs = map(environments.state_of, self._envs) if self._under_way else self._saved_envs
        filled = self._rollouts[0].filled
        arrays = {name: array.copy() for name, array in self._live_arrays(filled).items()}
        arrays |= {f"optimiser/{name}": array for name, array in self._optimiser.get_arrays().items()}
        for thread, saved in enumerate(saved_envs):
            arrays |= {f"envs{thread}/{name}": array for name, array in saved.items()}
        streams = json.dumps([rollout.rng.bit_generator.state for rollout in self._rollouts])
        return arrays | {"filled": np.array(filled), "streams": np.array(streams)}

    def set_arrays(self, arrays: Arrays) -> None:
        """Take up what `get_arrays` gave."""
        filled = int(arrays["filled"])
        if not 0 <= filled < self.config.n_steps + 1:
            raise ValueError(f"a rollout of {self.config.n_steps} steps cannot have {filled} filled")
        for name, live in self._live_arrays(filled).items():
            live[...] = arrays[name].reshape(live.shape)
        self._optimiser.set_arrays(within(arrays, "optimiser"))
        self._senses.rescale()
        for rollout, stream in zip(self._rollouts, json.loads(str(arrays["streams"])), strict=True):
            rollout.filled, rollout.rng.bit_generator.state = filled, stream
        self._saved_envs = [within(arrays, f"envs{thread}") for thread in range(self.config.threads)]
        self._under_way = False

    def _live_arrays(self, filled: int) -> Arrays:
        arrays = {"vector_moments": self._senses.moments.sums, "reward_moments": self._reward_moments.sums}
        for thread, rollout in enumerate(self._rollouts):
            arrays |= {f"rollout{thread}/{name}": live for name, live in rollout.live_arrays(filled).items()}
        return arrays


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: np.shape(array) for name, array in arrays.items()}
