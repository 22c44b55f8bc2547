"""Hyperparameters of the baselines. Fields without a note are passed to SB3 under the same name."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from visualrl_agents.core.agent import Config

Share = Annotated[float, Field(ge=0, le=1)]


class BaselineConfig(Config):
    """What every baseline takes."""

    n_envs: int = Field(16, ge=1, le=4096)
    """Environments stepped side by side."""
    encoder: Literal["cnn", "mlp"] = "mlp"
    """The default is "cnn" wherever observations hold pictures. "mlp" takes every value as it is."""
    picture_size: tuple[Annotated[int, Field(ge=16)], Annotated[int, Field(ge=16)]] = (32, 24)
    """Width and height to which the agent scales its pictures."""
    net_arch: tuple[PositiveInt, ...] = (64, 64)
    """Hidden layers after the picture encoder, if any."""
    sample_actions: bool = False
    """Given its state, `predict` draws actions as in training. The best alone can stick at a wall."""
    patience: PositiveInt | None = None
    """Steps after which a training episode is cut, if the time limit has not come first."""
    learning_rate: PositiveFloat = 1e-3
    gamma: Share = 0.97


class OnPolicyConfig(BaselineConfig):
    """A2C's settings, which PPO has too."""

    n_steps: PositiveInt = 64
    gae_lambda: Share = 0.9
    ent_coef: NonNegativeFloat = 0.0
    """The entropy bonus at first."""
    ent_half_life: PositiveFloat | None = None
    """Env steps over which the bonus halves. Unless given, a fifth of the budget."""
    rate_half_life: PositiveFloat | None = None
    """The same for the learning rate. Unless given, half of the budget."""
    vf_coef: NonNegativeFloat = 0.5
    max_grad_norm: PositiveFloat = 0.5
    normalize_advantage: bool = True
    use_sde: bool = False
    """State-dependent exploration, which holds a course where plain noise jitters. For Box actions."""
    sde_sample_freq: int = Field(-1, ge=-1)
    """Steps after which that noise is drawn anew. -1 keeps it for a rollout."""
    log_std_init: float = Field(0.0, ge=-20, le=5)


class PpoConfig(OnPolicyConfig):
    """PPO's settings."""

    batch_size: int = Field(256, ge=2)
    n_epochs: PositiveInt = 10
    clip_range: PositiveFloat = 0.2


class OffPolicyConfig(BaselineConfig):
    """What SAC and DQN both take."""

    buffer_size: PositiveInt = 50_000
    learning_starts: NonNegativeInt = 2000
    batch_size: PositiveInt = 128
    train_freq: PositiveInt = 1
    gradient_steps: PositiveInt = 1
    n_steps: PositiveInt = 3


class SacConfig(OffPolicyConfig):
    """SAC's settings."""

    learning_starts: NonNegativeInt = 8000
    tau: Share = 0.02
    ent_coef: PositiveFloat = 0.002
    action_noise: NonNegativeFloat = 0.2
    """σ of Ornstein-Uhlenbeck noise in training. With jitter alone, SAC learns to back away from a miss."""


class DqnConfig(OffPolicyConfig):
    """DQN's settings."""

    target_update_interval: PositiveInt = 500
    exploration_steps: PositiveInt = 40_000
    """Env steps over which ε falls from 1 to its final value."""
    exploration_final_eps: Share = 0.05


PICTURE_PRESET: dict[str, Any] = {"encoder": "cnn", "net_arch": (), "sample_actions": True}
"""What every baseline changes when it sees pictures."""
