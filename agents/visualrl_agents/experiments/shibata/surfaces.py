"""The evaluation as a function of the target's place, and the target's paths (Figs. 5, 6 and 12)."""

import numpy as np

from gym_visualrl.retina.config import RetinaConfig
from gym_visualrl.retina.simulation import observations_of
from gym_visualrl.retina.time_to_catch import time_to_catch
from visualrl_agents.core.agent import Agent
from visualrl_agents.experiments.arenas import FIRST_SEED
from visualrl_agents.temporal_smoothing.agent import TemporalSmoothing

__all__ = [
    "GRID",
    "LOCUS_STARTS",
    "SPACING",
    "X",
    "Y",
    "crowding",
    "evaluation_surface",
    "loci",
    "ridge",
    "robot_of",
    "roughness",
    "true_surface",
]

SPACING = 0.2
X, Y = np.meshgrid(np.linspace(-5, 5, 51), np.linspace(0.1, 6.9, 35))
"""The grid of every surface, in the robot's frame."""
GRID = np.column_stack([X.ravel(), Y.ravel()])
LOCUS_STARTS = [(-5, 1), (-5, 4), (-4, 7), (0, 7), (4, 7), (5, 4), (5, 1)]


def robot_of(agent: Agent) -> RetinaConfig:
    """The settings of the retina robot that `agent` drives."""
    settings = getattr(agent.env.unwrapped, "settings", {})
    if "wheel_gains" not in settings:
        raise ValueError("this experiment needs an agent on a retina robot")
    return RetinaConfig(**settings)


def evaluation_surface(agent: TemporalSmoothing) -> np.ndarray:
    """The agent's evaluation Φ on the grid, shaped like `X`."""
    return agent.evaluation(observations_of(robot_of(agent), GRID)).reshape(X.shape)


def true_surface(robot: RetinaConfig) -> np.ndarray:
    """Steps to catch, by value iteration."""
    return time_to_catch(robot, GRID).reshape(X.shape)


def loci(agent: Agent, starts: np.ndarray | list = LOCUS_STARTS, time_limit: int = 150) -> list[np.ndarray]:
    """For each start, `(steps + 1, 2)`: where the target is as the agent drives without noise."""
    paths = []
    with agent.env.unwrapped.make_twin() as env:  # type: ignore[attr-defined]
        for start in starts:
            observation, info = env.reset(seed=FIRST_SEED, options={"target": start})
            path, ended = [info["target"]], False
            while not ended and len(path) <= time_limit:
                observation, _, ended, _, info = env.step(agent.predict(observation)[0])
                path.append(info["target"])
            paths.append(np.array(path))
    return paths


def roughness(surface: np.ndarray) -> float:
    """Mean curvature over mean slope. Ridges along the cells' rays raise it."""
    slopes = np.gradient(surface, SPACING)
    curvature = sum(np.gradient(slope, SPACING, axis=axis) for axis, slope in enumerate(slopes))
    return float(np.abs(curvature).mean() / np.hypot(*slopes).mean())


def crowding(surface: np.ndarray, steps: np.ndarray) -> float:
    """How much denser the contours are under 12 steps from a catch than 23 to 35 steps from one."""
    near, far = (np.polyfit(steps[band], surface[band], 1)[0] for band in (steps < 12, abs(steps - 29) < 6))
    return float(near / far)


def ridge(surface: np.ndarray) -> np.ndarray:
    """For each row of the grid, the x of the highest evaluation."""
    return X[0, surface.argmax(axis=1)]
