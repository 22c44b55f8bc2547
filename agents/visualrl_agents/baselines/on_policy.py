"""PPO and A2C, with defaults that work on both of the papers' tasks."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3

from visualrl_agents.baselines import config as configs
from visualrl_agents.baselines.base import Baseline

__all__ = ["A2c", "Ppo"]

_FOR_BOX_ACTIONS = {"use_sde": True, "log_std_init": -1.0, "sde_sample_freq": -1}


class OnPolicyBaseline(Baseline):
    """It updates once a rollout, and always finishes the rollout that it is in."""

    config: configs.OnPolicyConfig

    def _presets(self) -> dict[str, Any]:
        return super()._presets() | (
            _FOR_BOX_ACTIONS if isinstance(self.env.action_space, gym.spaces.Box) else {}
        )

    def _on_one_env(self, config: Any) -> dict[str, Any]:
        return {"n_envs": 1, "n_steps": config.n_envs * config.n_steps}

    def _idle_settings(self) -> list[str]:
        continuous = isinstance(self.env.action_space, gym.spaces.Box)
        return super()._idle_settings() + ([] if continuous else list(_FOR_BOX_ACTIONS))

    @property
    def fewest_steps(self) -> int:
        return self.config.n_envs * self.config.n_steps

    def _collect_and_update(self) -> None:
        config, history, model = self.config, self.history, self.model
        model.collect_rollouts(model.env, self._recorder, model.rollout_buffer, config.n_steps)
        # A short budget follows the default's schedule, so that training can go on from it.
        steps = history.env_steps
        budget = max(self.budgets[self._kind], history.plan.steps or steps / max(history.progress, 1e-9))
        rate = config.learning_rate * 0.5 ** (steps / (config.rate_half_life or budget / 2))
        model.lr_schedule = lambda _: rate
        model.ent_coef = config.ent_coef * 0.5 ** (steps / (config.ent_half_life or budget / 5))
        model.train()

    def _choose(self, inputs: Any, rng: np.random.Generator | None) -> np.ndarray:
        policy = self.model.policy
        hidden = policy.mlp_extractor.forward_actor(policy.extract_features(inputs))
        outputs = policy.action_net(hidden).numpy()
        if isinstance(self.env.action_space, gym.spaces.Discrete):
            return (outputs + (rng.gumbel(size=outputs.shape) if rng else 0)).argmax(axis=1)
        if rng is None:
            return outputs
        deviations = policy.log_std.exp()
        if self.config.use_sde:
            deviations = (hidden**2 @ deviations**2).sqrt()
        return rng.normal(outputs, deviations.numpy())


class Ppo(OnPolicyBaseline):
    """Stable-Baselines3's PPO."""

    name = "ppo"
    algorithm = sb3.PPO
    config_type = configs.PpoConfig
    presets: ClassVar = {
        "vectors": {"learning_rate": 3e-3, "n_epochs": 5, "n_envs": 32, "n_steps": 32, "ent_coef": 0.1},
        "pictures": {
            "learning_rate": 1.5e-3,
            "n_epochs": 4,
            "n_steps": 32,
            "gamma": 0.9,
            "ent_coef": 0.12,
            "normalize_advantage": False,
        },
    }
    budgets: ClassVar = {"vectors": 102_400, "pictures": 102_400}

    def _presets(self) -> dict[str, Any]:
        # A robot that has learned to avoid misses wanders until the time limit, and sees few new starts.
        on_wheels = "wheel_gains" in getattr(self.env.unwrapped, "settings", ())
        return super()._presets() | ({"patience": 80, "learning_rate": 1.5e-3} if on_wheels else {})


class A2c(OnPolicyBaseline):
    """Stable-Baselines3's A2C."""

    name = "a2c"
    algorithm = sb3.A2C
    config_type = configs.OnPolicyConfig
    presets: ClassVar = {
        "vectors": {"learning_rate": 2e-3, "n_envs": 32, "n_steps": 16, "ent_coef": 0.1, "gamma": 0.99},
        "pictures": {"learning_rate": 2e-3, "n_envs": 32, "n_steps": 8, "ent_coef": 0.5, "gamma": 0.9},
    }
    budgets: ClassVar = {"vectors": 204_800, "pictures": 204_800}
