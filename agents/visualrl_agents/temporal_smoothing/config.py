"""Hyperparameters. The paper names the constants but gives no values: these are ours."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from visualrl_agents.core.agent import Config


class TemporalSmoothingConfig(Config):
    """The settings of `temporal-smoothing`."""

    hidden: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field((20,), min_length=1, max_length=16)
    """Units in each hidden layer."""
    learning_rate: PositiveFloat = 3.3
    """Of backpropagation."""
    hidden_bias_rate: NonNegativeFloat = 2.5
    """Factor on the learning rate for a hidden unit's bias."""
    output_bias_rate: NonNegativeFloat = 0.13
    """The same for an output's bias."""
    settling_trials: PositiveFloat = 100_000.0
    """The learning rate is divided by 1 + trials / settling_trials."""
    evaluation_rate: PositiveFloat = 0.7
    """η of Eq. 3."""
    motion_rate: NonNegativeFloat = 0.85
    """ζ of Eq. 4."""
    refining_trials: PositiveFloat = 40_000.0
    """ζ is multiplied by 1 + trials / refining_trials, and the noise divided by the root of that."""
    noise: NonNegativeFloat = 0.45
    """Half the range of the uniform trial-and-error noise, rnd."""
    motion_gain: PositiveFloat = 2.7
    """The action is this times motion output plus noise, clipped to the action space."""
    input_weights: NonNegativeFloat = 0.05
    """Half the range of the first layer's initial weights."""
    inner_weights: NonNegativeFloat = 2.0
    """The same between hidden layers. Output weights start at zero."""
    time_constant: float = Field(1500.0, gt=1)
    """τ of Eq. 2."""
    initial_longest_time: float = Field(40.0, ge=1)
    """N_max before the first trial."""
    initial_spread: float = Field(0.08, ge=0.001, le=1)
    """The start range's size at first, where the environment has the `spread` option."""
    spread_growth: NonNegativeFloat = 0.0008
    """Added to the spread by every catch, up to 1."""
    averaging: float = Field(0.2, ge=0, le=1)
    """Predictions use a running mean of the weights over about this share of the trials. 0 uses the last."""


class TdActorCriticConfig(TemporalSmoothingConfig):
    """The settings of `td-actor-critic`."""

    discount: float = Field(0.98, gt=0, lt=1)
    """γ. It replaces Eq. 1 and 2."""
