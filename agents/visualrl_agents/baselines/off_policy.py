"""SAC and DQN, and how their replay buffers are stored."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
from stable_baselines3.common.noise import OrnsteinUhlenbeckActionNoise

from visualrl_agents.baselines import config as configs
from visualrl_agents.baselines.base import Baseline
from visualrl_agents.baselines.senses import Senses
from visualrl_agents.core.agent import Arrays
from visualrl_agents.core.trees import within

__all__ = ["Dqn", "Sac"]

_STEPS_BETWEEN_RESTS = 512


class OffPolicyBaseline(Baseline):
    """It updates from a replay buffer, once that holds `learning_starts` steps."""

    config: configs.OffPolicyConfig

    def _presets(self) -> dict[str, Any]:
        # SB3 has n-step returns only for observations that are one array.
        mixed = isinstance(Senses(self.env.observation_space, (1, 1)).space, gym.spaces.Dict)
        return super()._presets() | ({"n_steps": 1} if mixed else {})

    def _on_one_env(self, config: Any) -> dict[str, Any]:
        return {"n_envs": 1, "train_freq": config.n_envs * config.train_freq}

    @property
    def fewest_steps(self) -> int:
        return self.config.learning_starts + 1

    def _begin_episodes(self) -> None:
        """Episodes that were under way count as timed out, or n-step returns would run into new ones."""
        super()._begin_episodes()
        buffer = self.model.replay_buffer
        if buffer.size():
            cut = buffer.dones[buffer.pos - 1] == 0
            buffer.dones[buffer.pos - 1, cut] = buffer.timeouts[buffer.pos - 1, cut] = 1

    def _collect_and_update(self) -> None:
        config, history, model = self.config, self.history, self.model
        pause = history.env_steps + _STEPS_BETWEEN_RESTS
        while history.env_steps < pause and not history.spent:
            model.collect_rollouts(
                model.env, self._recorder, model.train_freq, model.replay_buffer, model.action_noise,
                config.learning_starts,
            )  # fmt: skip
            if history.env_steps > config.learning_starts:
                model.train(config.gradient_steps, config.batch_size)

    def get_arrays(self) -> Arrays:
        buffer = self.model.replay_buffer
        held = buffer.size()
        stored = {name: getattr(buffer, name)[:held] for name in ("actions", "rewards", "dones", "timeouts")}
        stored["position"] = np.array([buffer.pos, buffer.full])
        # A step's next observation is the next step's own, unless an episode or the buffer ends there.
        ends = _ends(buffer)
        for name, (before, after) in _observations(buffer).items():
            stored |= {f"{name}/before": before[:held], f"{name}/after": after[:held][ends]}
        return super().get_arrays() | {f"replay/{name}": array for name, array in stored.items()}

    def set_arrays(self, arrays: Arrays) -> None:
        super().set_arrays(arrays)
        self.model._n_calls = self.history.env_steps // self.config.n_envs  # It times DQN's target updates.
        if stored := within(arrays, "replay"):
            buffer, held = self.model.replay_buffer, len(stored["rewards"])
            buffer.pos, buffer.full = int(stored["position"][0]), bool(stored["position"][1])
            for name in ("actions", "rewards", "dones", "timeouts"):
                getattr(buffer, name)[:held] = stored[name]
            for name, (before, after) in _observations(buffer).items():
                before[:held] = stored[f"{name}/before"]
                after[:held] = np.roll(before[:held], -1, 0)
                after[:held][_ends(buffer)] = stored[f"{name}/after"]


def _ends(buffer: Any) -> np.ndarray:
    ends = buffer.dones[: buffer.size()] > 0
    ends[(buffer.pos - 1) % buffer.buffer_size :][:1] = True
    return ends


def _observations(buffer: Any) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    before, after = buffer.observations, buffer.next_observations
    return (
        {key: (before[key], after[key]) for key in before}
        if isinstance(before, dict)
        else {"all": (before, after)}
    )


class Sac(OffPolicyBaseline):
    """Stable-Baselines3's SAC."""

    name = "sac"
    algorithm = sb3.SAC
    action_spaces = (gym.spaces.Box,)
    config_type = configs.SacConfig
    config: configs.SacConfig
    presets: ClassVar = {}
    budgets: ClassVar = {"vectors": 48_000}
    optimisers = ("actor.optimizer", "critic.optimizer")

    def _build(self) -> None:
        super()._build()
        if sigma := self.config.action_noise:
            ones = np.ones(self.env.action_space.shape or ())
            self.model.action_noise = OrnsteinUhlenbeckActionNoise(0 * ones, sigma * ones, theta=0.03, dt=1)

    def _choose(self, inputs: Any, rng: np.random.Generator | None) -> np.ndarray:
        means, log_deviations, _ = self.model.actor.get_action_dist_params(inputs)
        return np.tanh(rng.normal(means.numpy(), log_deviations.exp().numpy()) if rng else means.numpy())


class Dqn(OffPolicyBaseline):
    """Stable-Baselines3's DQN."""

    name = "dqn"
    algorithm = sb3.DQN
    action_spaces = (gym.spaces.Discrete,)
    config_type = configs.DqnConfig
    config: configs.DqnConfig
    presets: ClassVar = {"pictures": {"learning_rate": 5e-4, "n_steps": 5, "batch_size": 64, "gamma": 0.95}}
    budgets: ClassVar = {"pictures": 64_000}

    def _build(self) -> None:
        super()._build()
        # SB3 ties ε to the share of the budget spent, which a budget in episodes does not give.
        self.model.exploration_schedule = lambda _: self._exploration()

    def _exploration(self) -> float:
        return max(
            self.config.exploration_final_eps, 1 - self.history.env_steps / self.config.exploration_steps
        )

    def _choose(self, inputs: Any, rng: np.random.Generator | None) -> np.ndarray:
        values = self.model.q_net(inputs).numpy()
        if rng is None:
            return values.argmax(axis=1)
        anything = rng.integers(values.shape[1], size=len(values))
        return np.where(
            rng.random(len(values)) < self.config.exploration_final_eps, anything, values.argmax(axis=1)
        )
