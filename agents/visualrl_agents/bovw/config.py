"""Hyperparameters. Those with a symbol are the paper's constants; the others are our choices."""

from collections import defaultdict
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from visualrl_agents.core.agent import Config

_NEAR = defaultdict(lambda: 2.0, euclidean=2.7)
_UNRELATED = defaultdict(lambda: 25.0, {"surf": 12.0, "mahotas-surf": 12.0})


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
    near: PositiveFloat = Field(default_factory=lambda given: _NEAR[given.get("distance")])
    """l_near. The default is the paper's 2.0, or 2.7 with the Euclidean distance, for which it gives none."""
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

    features: Literal["orb", "sift", "surf", "mahotas-surf"] = "orb"
    """The kind of local feature. "surf" is OpenCV's, which `make surf` builds."""
    working_width: int = Field(240, ge=160)
    """Wider pictures are scaled down to this before features are sought."""
    most_features: int = Field(200, ge=10)
    """The most features that a picture keeps."""
    unrelated_distance: PositiveFloat = Field(default_factory=lambda given: _UNRELATED[given.get("features")])
    """Pictures keep as many features as leave unrelated views at this median Dist: 25, or 12 for SURF."""
    euclidean_unrelated: PositiveFloat = 4.2
    """Euclidean distances are scaled to put unrelated views here, so that σ and l_near apply."""
    cache_size: NonNegativeInt = 16_384
    """Histograms remembered by picture content. It changes no result."""


class Bovw2014Config(BovwConfig):
    distance: Literal["intersection", "euclidean"] = "euclidean"
    fine_control: bool = False
