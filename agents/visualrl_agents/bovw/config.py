"""Hyperparameters. Those with a symbol are the paper's constants; the others are our choices."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from visualrl_agents.agent import Config


class BovwConfig(Config):
    distance: Literal["intersection", "euclidean"] = "intersection"
    """Dist of section 3.1, or the 2014 version's."""
    fine_control: bool = True
    """Section 3.2. It looks at 21 pictures a step."""

    words: int = Field(1000, ge=2, le=10_000)
    """Dimensions of the input space."""
    vocabulary_images: PositiveInt = 1000
    """Th_image."""
    sigma: PositiveFloat = 0.7
    """σ of Eq. 1."""
    near: PositiveFloat = 2.0
    """l_near."""
    initial_value: PositiveFloat = 0.1
    """V_init."""
    border: PositiveFloat = 0.001
    """p_border."""
    visit_limit: PositiveInt = 3
    """Th_visit."""
    goal_reward: PositiveFloat = 1.0
    """r_goal."""
    discount: float = Field(0.99, ge=0, le=1)
    """γ."""
    penalty_factor: float = Field(0.1, ge=0, le=1)
    """a_p."""
    loop_penalty: NonNegativeFloat = 0.2
    """b_p for a closed path."""
    bump_penalty: NonNegativeFloat = 0.1
    """b_p for a bump."""
    forward_share: float = Field(0.5, gt=0, lt=1)
    """How often a random action is action 0. The others share the rest."""

    features: Literal["orb", "sift", "surf"] = "orb"
    """The kind of local feature."""
    working_width: int = Field(240, ge=160)
    """Wider pictures are scaled down to this before features are sought."""
    most_features: int = Field(300, ge=10)
    """The most features that a picture keeps."""
    unrelated_distance: PositiveFloat = 10.0
    """Pictures keep as many features as leave unrelated views at this median Dist."""
    euclidean_unrelated: PositiveFloat = 3.5
    """Euclidean distances are scaled to put unrelated views here, so that σ and l_near apply."""
    cache_size: NonNegativeInt = 16_384
    """Histograms remembered by picture content. It changes no result."""
    patch: int = 15
    levels: int = 3
    dims: int = 32
    blur: float = 0


class Bovw2014Config(BovwConfig):
    distance: Literal["intersection", "euclidean"] = "euclidean"
    fine_control: bool = False
