"""The retina robot's settings."""

import dataclasses
from typing import Any

from gym_visualrl.core import checks

__all__ = ["RetinaConfig"]


@dataclasses.dataclass
class RetinaConfig:
    """The keywords of `gym.make`. docs/retina.md describes each."""

    wheel_gains: tuple[float, float] = (1.0, 1.0)
    cells: int = 24
    target_diameter: float = 1.0
    target_speed: float = 0.0
    sensor_noise: float = 0.0
    wheel_noise: float = 0.0
    obstacle: bool = False

    def __post_init__(self) -> None:
        left, right = checks.finite_array("wheel_gains", self.wheel_gains, (2,)).tolist()
        # With these limits a step turns by less than half a circle, which the catch test relies on.
        self.wheel_gains = (
            checks.number("the left wheel's gain", left, 0.1, 5),
            checks.number("the right wheel's gain", right, 0.1, 5),
        )
        self.wheel_noise = checks.number("wheel_noise", self.wheel_noise, 0, 1)
        self.cells = checks.whole_number("cells", self.cells, 1, 1024)
        self.target_diameter = checks.number("target_diameter", self.target_diameter, 0.01, 10)
        self.target_speed = checks.number("target_speed", self.target_speed, 0, 1)
        self.sensor_noise = checks.number("sensor_noise", self.sensor_noise, 0, 1)
        self.obstacle = checks.flag("obstacle", self.obstacle)

    def chosen(self) -> dict[str, Any]:
        """The settings as plain JSON."""
        return vars(self) | {"wheel_gains": list(self.wheel_gains)}
