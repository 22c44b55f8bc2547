"""Hyperparameters of the view planner."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from visualrl_agents.agent import Config


class ViewPlannerConfig(Config):
    rows: int = Field(32, ge=2, le=128)
    """Rows of the thumbnail that describes a view."""
    waves: int = Field(4, ge=1, le=16)
    """Cosine waves kept along each row."""
    wave_decay: float = Field(0.65, gt=0, le=1)
    """Weight of each wave against the one before."""
    hue_weight: NonNegativeFloat = 3.0
    """Weight of hue against brightness."""
    neighbours: int = Field(5, ge=1, le=64)
    """Remembered transitions that predict each action's outcome."""
    sharpness: float = Field(2.0, gt=0, le=8)
    """A neighbour's weight is its cosine distance to the power of minus this."""
    floor: float = 0.003
    strangeness: float = Field(0.1, gt=0, le=2)
    """Cosine distance at which a neighbour counts as much as the unknown."""
    discount: float = Field(0.95, gt=0, lt=1)
    """Of rewards, per step."""
    optimism: NonNegativeFloat = 0.7
    """The value of the unknown at first, as a share of the best reward."""
    optimism_steps: PositiveFloat = 2000
    """Steps after the first reward over which optimism falls by a factor of e."""
    curiosity: NonNegativeFloat = 0.1
    curiosity_steps: float = 1500
    capacity: int = Field(20_000, ge=100, le=1_000_000)
    """Views remembered. When it is full, the oldest quarter is forgotten."""
