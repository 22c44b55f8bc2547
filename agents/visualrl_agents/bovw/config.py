"""Hyperparameters. Those with a symbol are the paper's constants; the others are our choices."""

from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from visualrl_agents.core.agent import Config

__all__ = ["Bovw2014Config", "BovwConfig"]


def _unrelated_distance(given: dict[str, Any]) -> float:
    return 12.0 if given.get("features") in ("surf", "mahotas-surf") else 25.0


def _euclidean_unrelated(given: dict[str, Any]) -> float:
    return 3.6 if given.get("features") == "surf" else 3.8


def _near(given: dict[str, Any]) -> float:
    return (
        round(0.87 * given.get("euclidean_unrelated", 1), 3) if given.get("distance") == "euclidean" else 2.0
    )


class BovwConfig(Config):
    """The settings of `bovw-path`."""

    distance: Literal["intersection", "euclidean"] = "intersection"
    """Dist of section 3.1, or the 2014 version's."""
    fine_control: bool = True
    """Section 3.2. It looks at 21 pictures a step."""

    features: Literal["orb", "sift", "surf", "mahotas-surf"] = "orb"
    """The kind of local feature. "surf" is OpenCV's, which `make surf` builds."""
    working_width: int = Field(240, ge=160)
    """Wider pictures are scaled down to this before features are sought."""
    most_features: int = Field(200, ge=10)
    """The most features that a picture keeps."""
    unrelated_distance: PositiveFloat = Field(default_factory=_unrelated_distance)
    """Pictures keep as many features as leave unrelated views at this median Dist: 25, or 12 for SURF."""
    euclidean_unrelated: PositiveFloat = Field(default_factory=_euclidean_unrelated)
    """Euclidean distances are scaled to put unrelated views here, so that σ applies: 3.8, or 3.6 for SURF."""
    cache_size: NonNegativeInt = 16_384
    """Histograms remembered by picture content. It changes no result."""

    words: int = Field(1000, ge=2, le=10_000)
    """Dimensions of the input space."""
    vocabulary_images: PositiveInt = 1000
    """Th_image."""
    sigma: PositiveFloat = 0.7
    """σ of Eq. 1."""
    near: PositiveFloat = Field(default_factory=_near)
    """l_near. The paper's 2.0. For the Euclidean distance it gives none: 0.87 of `euclidean_unrelated`."""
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


class Bovw2014Config(BovwConfig):
    """The settings of `bovw-path-2014`."""

    distance: Literal["intersection", "euclidean"] = "euclidean"
    fine_control: bool = False
