"""The settings of `fast-ppo`. Those that Stable-Baselines3's PPO has too carry its names."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from visualrl_agents.core.agent import Config

__all__ = ["FastPpoConfig"]

PATCH = 8
"""The side, in pixels, of the squares into which a shrunk picture is cut."""

Share = Annotated[float, Field(ge=0, le=1)]
Side = Annotated[int, Field(ge=PATCH, le=256, multiple_of=PATCH)]


class FastPpoConfig(Config):
    """The defaults here are those for pictures. The presets below change them for other environments."""

    memory: bool = True
    """Whether the layers are recurrent and the last action is an input."""
    device: str = "cpu"
    """Where the network runs, as torch names it. Environments always run on the processor."""
    threads: int = Field(1, ge=1, le=64)
    """Each steps its share of the environments and learns from it. Unless given: two, if torch has two."""
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    """Of the network's arithmetic. "auto" is bfloat16 where the device has instructions for it."""

    picture_size: tuple[Side, Side] = (32, 16)
    """Width and height to which the agent shrinks its pictures."""
    patch_features: int = Field(32, ge=1, le=1024)
    """Numbers that describe each 8 × 8 patch of them."""
    width: int = Field(128, ge=16, le=2048)
    """Units in each hidden layer."""
    layers: int = Field(2, ge=1, le=16)
    """Hidden layers after the encoder."""
    temperature: float = Field(0.5, ge=0, le=1)
    """The share of training's noise with which it is scored. At 0 a policy can push at a wall for ever."""

    n_envs: int = Field(256, ge=1, le=65536)
    """Environments stepped side by side."""
    n_steps: int = Field(32, ge=1, le=4096)
    """Steps of each between two updates, and so how far back gradients reach."""
    n_minibatches: int = Field(4, ge=1)
    """Parts into which the environments are divided, with one step of the optimiser for each."""
    n_epochs: int = Field(1, ge=1, le=1000)
    learning_rate: float = Field(5e-3, gt=0, le=1)
    """At first. It is divided by the root of 1 + env steps / `decay_steps`."""
    gamma: Share = 0.99
    gae_lambda: Share = 0.9
    clip_range: PositiveFloat = 0.2
    vf_coef: NonNegativeFloat = 0.5
    ent_coef: NonNegativeFloat = 0.1
    """The entropy bonus at first. It is divided by 1 + env steps / `decay_steps`."""
    novelty_coef: NonNegativeFloat = 0.0
    """The bonus for a picture unlike the episode's earlier ones. It falls as the learning rate does."""
    patience: PositiveInt | None = None
    """Steps after which it gives up on a training episode, at first. It grows as the learning rate falls."""
    decay_steps: PositiveFloat = 400_000
    """The time scale of both schedules. They do not depend on the budget, so training can always go on."""
    noise_correlation: float = Field(0.0, ge=0, lt=1)
    """Between the noise on one continuous action and on the next. It holds a course where 0 jitters."""


VECTOR_PRESET: dict[str, Any] = {
    "threads": 1,
    "width": 64,
    "layers": 1,
    "temperature": 0.0,
    "n_envs": 512,
    "n_steps": 8,
    "n_minibatches": 2,
    "learning_rate": 1e-2,
    "ent_coef": 0.1,
    "decay_steps": 100_000,
}
"""What changes when there are no pictures."""

CONTINUOUS_PRESET: dict[str, Any] = {"noise_correlation": 0.9}
"""What changes when actions are continuous."""

SLOW_ENV_PRESET: dict[str, Any] = {
    "n_steps": 32,
    "threads": 1,
    "n_envs": 32,
    "n_minibatches": 4,
    "n_epochs": 4,
}
"""What changes when environments are stepped one by one in Python, so that steps are dear."""

ONE_ENV_PRESET: dict[str, Any] = {"n_envs": 1, "n_steps": 256, "n_minibatches": 1}
"""What changes further when the environment cannot be copied."""
