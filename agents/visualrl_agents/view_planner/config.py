"""Hyperparameters of the view planner."""

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from visualrl_agents.core.agent import Config


class ViewPlannerConfig(Config):
    """The settings of `view-planner`."""

    rows: int = Field(32, ge=2, le=128)
    """Rows of the thumbnail that describes a view."""
    waves: int = Field(4, ge=1, le=16)
    """Cosine waves kept along each row."""
    wave_decay: float = Field(0.75, gt=0, le=1)
    """Weight of each wave against the one before."""
    hue_weight: NonNegativeFloat = 4.0
    """Weight of hue against brightness."""
    metric_views: NonNegativeInt = 5000
    """The distance between views is learned again as the memory grows, up to about this size. 0: never."""

    capacity: int = Field(20_000, ge=100, le=1_000_000)
    """Views remembered. When it is full, the oldest quarter is forgotten."""
    neighbours: int = Field(4, ge=1, le=64)
    """Remembered transitions that predict each action's outcome."""
    sharpness: float = Field(3.2, gt=0, le=8)
    """A neighbour's weight is (strangeness / (tolerance + distance)) to this power."""
    strangeness: float = Field(0.5, gt=0, le=2)
    """Roughly the distance at which a neighbour counts as much as the unknown."""
    tolerance: float = Field(0.008, ge=0.001)
    """Roughly the distance below which views count alike."""
    discount: float = Field(0.96, gt=0, lt=1)
    """Of rewards, per step."""
    penalty_weight: NonNegativeFloat = 5.0
    """Negative rewards count this many times, which keeps routes clear of walls."""

    exploring_successes: PositiveFloat = 20
    """Exploration fades to nothing over this many successful episodes."""
    excursion_chance: float = Field(0.02, ge=0, le=1)
    """At first, of leaving the plan at any step to wander."""
    excursion_length: PositiveFloat = 12
    """At first, the mean steps of such an excursion."""
    curiosity: NonNegativeFloat = 30.0
    """At first, the bonus for actions whose outcome is unsure."""
    forward_share: float = Field(0.72, gt=0, lt=1)
    """How often wandering picks action 0, other things being equal."""
    patience: PositiveInt = 25
    """Steps without progress after which the agent wanders briefly."""
