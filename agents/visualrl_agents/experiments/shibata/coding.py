"""How a hidden layer of two units codes the target's place (Figs. 9, 10 and 13)."""

import numpy as np
from scipy.spatial import ConvexHull

from gym_visualrl.retina.simulation import observations_of
from visualrl_agents.experiments.shibata.surfaces import GRID, SPACING, X, Y, ridge, robot_of
from visualrl_agents.temporal_smoothing.agent import TemporalSmoothing

__all__ = ["TWO_UNITS", "area_used", "code", "magnification", "near_axle_ends", "near_ridge"]

TWO_UNITS = {
    "hidden": (20, 2, 10),
    "learning_rate": 5.0,
    "settling_trials": 4000,
    "hidden_bias_rate": 0.1,
    "output_bias_rate": 0.06,
    "evaluation_rate": 1.0,
    "refining_trials": 1e9,
    "motion_rate": 0.7,
    "noise": 0.9,
    "motion_gain": 4.5,
    "input_weights": 0.5,
    "inner_weights": 1.2,
    "time_constant": 200,
    "initial_longest_time": 20,
    "initial_spread": 0.1,
    "spread_growth": 0.0004,
    "averaging": 0,
}
"""Settings under which a network with a two-unit layer learns. The paper gives none."""


def code(agent: TemporalSmoothing, targets: np.ndarray = GRID) -> np.ndarray:
    """`(len(targets), 2)`: the two units' values, within the square from -0.5 to 0.5."""
    if 2 not in agent.config.hidden:
        raise ValueError("this experiment needs a hidden layer of two units, such as hidden=(20, 2, 10)")
    return agent.hidden_activations(observations_of(robot_of(agent), targets))[agent.config.hidden.index(2)]


def area_used(points: np.ndarray) -> float:
    """The share of the square inside the code's convex hull."""
    return float(ConvexHull(points, qhull_options="QJ").volume)


def magnification(agent: TemporalSmoothing) -> np.ndarray:
    """On the grid: area in the code per area in front of the robot."""
    first, second = (np.gradient(unit.reshape(X.shape), SPACING) for unit in code(agent).T)
    return np.abs(first[0] * second[1] - first[1] * second[0])


def near_axle_ends(magnified: np.ndarray) -> float:
    """Magnification within 1 of (±1, 0), over the mean."""
    return _ratio(magnified[np.hypot(abs(X) - 1, Y) < 1], magnified)


def near_ridge(magnified: np.ndarray, surface: np.ndarray) -> float:
    """Magnification within 1 of the evaluation's ridge, over that of the same rows. Both beyond y = 2."""
    return _ratio(magnified[(abs(X - ridge(surface)[:, None]) < 1) & (Y > 2)], magnified[Y > 2])


def _ratio(part: np.ndarray, whole: np.ndarray) -> float:
    """A code that has collapsed to a point magnifies nothing."""
    return float(part.mean() / whole.mean()) if whole.any() else 1.0
