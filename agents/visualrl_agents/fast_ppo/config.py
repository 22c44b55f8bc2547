"""The settings of `fast-ppo`. Those that Stable-Baselines3's PPO has too carry its names."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from visualrl_agents.core.agent import Config

__all__ = ["FastPpoConfig"]

Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=1, le=256)]


class FastPpoConfig(Config):
    """The defaults here are those for pictures. presets.py changes them for other environments."""

    memory: bool = True
    """Whether the layers are recurrent and the last action is an input."""
    cell: Literal["gated", "turning"] = "gated"
    """The kind of recurrent layer. "turning" is slower, and far better at remembering where things are."""
    device: str = "cpu"
    """Where the network runs, as torch names it. Environments always run on the processor."""
    threads: int = Field(1, ge=1, le=64)
    """Each steps its share of the environments and learns from it. Unless given: two, if torch has two."""
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    """Of the network's arithmetic. "auto" is bfloat16 where the device has instructions for it."""

    picture_size: tuple[Side, Side] = (32, 16)
    """Width and height to which the agent shrinks its pictures."""
    patch_size: tuple[Side, Side] | None = None
    """Width and height of the patches into which it cuts them. None is upright strips, 4 pixels wide."""
    patch_features: int = Field(32, ge=1, le=1024)
    """Numbers that describe each patch."""
    width: int = Field(128, ge=16, le=2048)
    """Units in each hidden layer."""
    layers: int = Field(2, ge=1, le=16)
    """Hidden layers after the encoder."""
    temperature: float = Field(0.5, ge=0, le=1)
    """The share of training's noise with which it is scored. At 0 a policy can push at a wall for ever."""
    averaging: Share = 0.04
    """It is scored with a running average of its weights, over about this share of its training so far."""

    n_envs: int = Field(256, ge=1, le=65536)
    """Environments stepped side by side."""
    n_steps: int = Field(32, ge=1, le=4096)
    """Steps of each between two updates, and so how far back gradients reach."""
    n_minibatches: int = Field(4, ge=1)
    """Parts into which the environments are divided, with one step of the optimiser for each."""
    n_epochs: int = Field(1, ge=1, le=1000)
    """Passes over each rollout."""
    learning_rate: float = Field(5e-3, gt=0, le=1)
    """At first. It is divided by the root of 1 + env steps / `decay_steps`."""
    gamma: Share = 0.99
    gae_lambda: Share = 0.9
    clip_range: PositiveFloat = 0.2
    vf_coef: NonNegativeFloat = 0.5
    ent_coef: NonNegativeFloat = 0.1
    """The entropy bonus at first. It is divided by 1 + env steps / `decay_steps`."""
    curiosity: NonNegativeFloat = 0.01
    """The bonus at first for a picture that is a standard deviation newer than usual. It fades likewise."""
    foresight: NonNegativeFloat = 0.5
    """The weight of its errors in forecasting whether an action will bring it to a new view, or nowhere."""
    patience: PositiveInt | None = 150
    """Steps after which it may give up on a training episode. It grows as the learning rate falls."""
    decay_steps: PositiveFloat = 400_000
    """The time scale of the schedules. They do not depend on the budget, so training can always go on."""
    noise_correlation: float = Field(0.0, ge=0, lt=1)
    """Between the noise on one continuous action and on the next. It falls as the learning rate does."""
