"""`fast-ppo`: PPO with memory, built to train from pixels on a processor."""

import contextlib
import copy
import json
import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import VectorEnv

from gym_visualrl.core import checks
from visualrl_agents.core.agent import Agent, Arrays, Budget, Diverged, Policy
from visualrl_agents.core.copies import can_batch, twin
from visualrl_agents.core.history import Episode
from visualrl_agents.core.spaces import Batch
from visualrl_agents.core.team import Team, team_of
from visualrl_agents.core.trees import within
from visualrl_agents.fast_ppo import acting, environments, foresight, imitation
from visualrl_agents.fast_ppo.config import FastPpoConfig
from visualrl_agents.fast_ppo.devices import choose_device, choose_dtype, is_missing
from visualrl_agents.fast_ppo.distributions import distribution_for
from visualrl_agents.fast_ppo.moments import Moments
from visualrl_agents.fast_ppo.network import Network
from visualrl_agents.fast_ppo.optimiser import Optimiser
from visualrl_agents.fast_ppo.presets import presets_for, shows_pictures
from visualrl_agents.fast_ppo.rollout import Rollout
from visualrl_agents.fast_ppo.senses import Senses
from visualrl_agents.fast_ppo.update import Effort, update

__all__ = ["FastPpo"]

_FOR_PICTURES = ("picture_size", "patch_size", "patch_features", "curiosity", "foresight")
_MAX_ROLLOUT_BYTES = 2**33
_RECENT_EPISODES = 200
_STEPS_BETWEEN_LOGS = 2**14


class FastPpo(Agent[FastPpoConfig]):
    """PPO on a batch of `env`. `network` is the torch module, and `FastPpoConfig` lists the settings."""

    name = "fast-ppo"
    config_type = FastPpoConfig
    plays_on_threads = True
    _saved_envs: list[Arrays]
    """The states that a loaded run's environments take up when they are made."""

    @classmethod
    def settings_here(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """A run from a GPU opens on the processor where there is no such GPU."""
        return stored | {"device": "cpu"} if is_missing(torch.device(stored["device"])) else stored

    def default_budget(self) -> Budget:
        """Two million env steps; five in drawn worlds, and 300,000 where steps are taken one by one."""
        if not environments.steps_are_cheap(self.env):
            return Budget(steps=300_000)
        return Budget(steps=5_000_000 if self.env.get_wrapper_attr("splits") else 2_000_000)

    @property
    def fewest_steps(self) -> int:
        """One rollout."""
        return self.config.n_envs * self.config.n_steps

    def start_from(self, policy: Policy, steps: int = 4096) -> FastPpo:
        """Learn to act as `policy` does, by watching it for about this many env steps.

        `policy` is anything with Stable-Baselines3's `predict`, for this environment. The steps count in
        `history`. Call `learn` next, to refine what it has copied.
        """
        count = min(imitation.ENVS, self.config.n_envs)
        rows = math.ceil(checks.whole_number("steps", steps, 2 * count, 10**6) / count)
        config = self.config.model_copy(update={"n_steps": rows})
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
        self._optimiser.update_average(1)
        self._has_imitated = True
        self._under_way, self._saved_envs = False, [{}] * self.config.threads
        self.history.tick()
        return self

    def warm_up(self) -> None:
        """Load the kernels, by one small update of a throwaway agent. That is not training time."""
        if env := twin(self.env):
            small = {"threads": 1, "n_envs": 4, "n_steps": 2, "n_minibatches": 2, "n_epochs": 1}
            with env, contextlib.suppress(Diverged):
                FastPpo(env, **self.config.model_dump() | small).learn(8)

    @property
    def _decay(self) -> float:
        """It falls from 1 with each rollout that is learned from, and all schedules follow it."""
        return (1 + self._updates * self.fewest_steps / self.config.decay_steps) ** -0.5

    def _presets(self) -> dict[str, Any]:
        return presets_for(self.env)

    def _idle_settings(self) -> list[str]:
        idle = [] if shows_pictures(self.env) else [*_FOR_PICTURES]
        idle += [] if self.config.memory else ["cell"]
        return idle if isinstance(self.env.action_space, gym.spaces.Box) else [*idle, "noise_correlation"]

    def _build(self) -> None:
        config, threads = self.config, self.config.threads
        if config.n_envs < threads * config.n_minibatches:
            raise ValueError(
                f"n_envs must be at least threads × n_minibatches, {threads} × {config.n_minibatches}, "
                "because each thread's share of a minibatch is made of whole environments"
            )
        if config.memory and config.cell == "turning" and config.width % 2:
            raise ValueError('with cell="turning", width must be even, because its units go in pairs')
        device = choose_device(config.device)
        self._distribution = distribution_for(self.env.action_space)
        self._senses = Senses(self.env.observation_space, config, self._distribution.length)
        step_bytes = math.prod(self._senses.pixels_shape) + 4 * (self._senses.vector_length + config.width)
        if self.fewest_steps * step_bytes > _MAX_ROLLOUT_BYTES:
            raise ValueError("a rollout would take more than 8 GiB: lower n_envs or n_steps")
        forecasts = foresight.count_outputs(self._distribution.length) if config.foresight else 0
        self.network = Network(config, self._senses, self._distribution.outputs + forecasts, self._rng)
        dtype, matrices = choose_dtype(config.precision, device), self.network.hidden_matrices()
        self._optimiser = Optimiser(list(self.network.parameters()), matrices, threads, dtype, device)
        self._averaged = copy.deepcopy(self.network, {id(self._senses): self._senses})
        for live, averaged in zip(self.network.parameters(), self._averaged.parameters(), strict=True):
            averaged.data = self._optimiser.average_of(live)
        self._updates, self._has_imitated = 0, False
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
        if not all(map(environments.restore, self._envs, self._saved_envs, strict=True)):
            for rollout, envs in zip(self._rollouts, self._envs, strict=True):
                rollout.begin(envs)
            self.history.frames += self.config.n_envs
        self._saved_envs = [{}] * self.config.threads

    def _abandon_episode(self) -> None:
        self._under_way &= can_batch(self.env)

    def _play(self, team: Team, rows: int) -> None:
        correlation = self.config.noise_correlation * self._decay
        played = team(lambda thread: self._rollouts[thread].play(self._envs[thread], rows, correlation))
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
        decay = self._decay
        bonuses = config.ent_coef * decay**2, config.curiosity * decay**2
        effort = Effort(config.learning_rate * decay, *bonuses, config.foresight, config.n_epochs)
        if self._has_imitated:
            effort = imitation.refining(effort, self._updates)
        metrics = update(team, self._rollouts, self._optimiser, effort, reward_scale)
        for rollout in self._rollouts:
            self._senses.adapt(rollout.inputs.vectors[:-1])
            rollout.turn_over()
        self._updates += 1
        self._optimiser.update_average(1 / max(1, self.config.averaging * self._updates))
        if config.patience:
            self._give_up(team, config.patience / decay)
        if steps % _STEPS_BETWEEN_LOGS < self.fewest_steps or not self.history.metrics:
            self.history.log(**metrics, learning_rate=effort.learning_rate)

    def _give_up(self, team: Team, patience: float) -> None:
        """End episodes that are much longer than recent successes. While there are none, all may go on."""
        recent = self.history.episodes.table[-_RECENT_EPISODES:]
        lengths = recent[recent[:, Episode._fields.index("success")] == 1, Episode._fields.index("steps")]
        if len(lengths):
            patience = max(patience, 2 * lengths.mean())
            ended = team(lambda thread: self._rollouts[thread].give_up(self._envs[thread], patience))
            self.history.frames += sum(map(len, ended))
            self._note(ended)

    def _reward_scale(self, rollouts: Sequence[Rollout]) -> float:
        """What rewards are divided by, to keep values near ±1. Small rewards are not scaled up."""
        for rollout in rollouts:
            self._reward_moments.add(rollout.discounted.reshape(-1, 1))
        return max(1.0, self._reward_moments.deviation.item())

    def _act(
        self, observations: Batch, state: Any, episode_start: np.ndarray, deterministic: bool
    ) -> tuple[np.ndarray, Any]:
        network = self._averaged if deterministic else self.network
        outputs, state = acting.look(network, self._distribution, observations, state, episode_start)
        rng = acting.repeatable_stream(self.seed, outputs, state) if deterministic else self._predict_rng
        noise = self._distribution.noise(rng, len(outputs)) * (
            self.config.temperature if deterministic else 1
        )
        return self._distribution.choose(outputs, noise, state["action"]), state

    def get_arrays(self) -> Arrays:
        """The weights, the optimiser, the steps not yet learned from and, if native, the environments."""
        saved_envs = map(environments.state_of, self._envs) if self._under_way else self._saved_envs
        filled = self._rollouts[0].filled
        arrays = {name: array.copy() for name, array in self._live_arrays(filled).items()}
        arrays |= {f"optimiser/{name}": array for name, array in self._optimiser.get_arrays().items()}
        for thread, saved in enumerate(saved_envs):
            arrays |= {f"envs{thread}/{name}": array for name, array in saved.items()}
        streams = json.dumps([rollout.rng.bit_generator.state for rollout in self._rollouts])
        return arrays | {
            "filled": np.array(filled),
            "updates": np.array(self._updates),
            "has_imitated": np.array(self._has_imitated),
            "streams": np.array(streams),
        }

    def set_arrays(self, arrays: Arrays) -> None:
        """Take up what `get_arrays` gave."""
        filled = int(arrays["filled"])
        if not 0 <= filled < self.config.n_steps + 1:
            raise ValueError(f"a rollout of {self.config.n_steps} steps cannot have {filled} filled")
        for name, live in self._live_arrays(filled).items():
            live[...] = arrays[name].reshape(live.shape)
        self._optimiser.set_arrays(within(arrays, "optimiser"))
        self._senses.rescale()
        self._updates, self._has_imitated = int(arrays["updates"]), bool(arrays["has_imitated"])
        for rollout, stream in zip(self._rollouts, json.loads(str(arrays["streams"])), strict=True):
            rollout.filled, rollout.rng.bit_generator.state = filled, stream
        self._saved_envs = [within(arrays, f"envs{thread}") for thread in range(self.config.threads)]
        self._under_way = False

    def _live_arrays(self, filled: int) -> Arrays:
        arrays = {"vector_moments": self._senses.moments.sums, "reward_moments": self._reward_moments.sums}
        for thread, rollout in enumerate(self._rollouts):
            arrays |= {f"rollout{thread}/{name}": live for name, live in rollout.live_arrays(filled).items()}
        return arrays

    def __getstate__(self) -> tuple[dict[str, Any], Arrays]:
        """Deep copies and pickles are built anew, so that their tensors share memory in the same way."""
        kept = ("env", "seed", "config", "history", "_rng", "_predict_rng", "_bookmark")
        return {name: getattr(self, name) for name in kept}, self.get_arrays()

    def __setstate__(self, state: tuple[dict[str, Any], Arrays]) -> None:
        vars(self).update(state[0], _rng=np.random.default_rng(0))
        self._build()
        self._rng = state[0]["_rng"]
        self.set_arrays(state[1])

    def __copy__(self) -> FastPpo:
        shallow = object.__new__(type(self))
        vars(shallow).update(vars(self))
        return shallow
