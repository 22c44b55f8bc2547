"""Temporal smoothing by itself (Fig. 1 and section 2): no reward, only an object that swings to and fro."""

import numpy as np

from gym_visualrl.retina.config import RetinaConfig
from gym_visualrl.retina.simulation import observations_of
from visualrl_agents.temporal_smoothing.network import Network

__all__ = ["PERIOD", "POSITIONS", "learn_position", "position_error"]

PERIOD = 100
POSITIONS = 3 * np.sin(2 * np.pi * np.arange(PERIOD) / PERIOD)
"""Of the object, along a line 3 ahead of one eye."""
_EXTREMES = np.array([[0.4], [-0.4]])


def learn_position(seed: int, swings: int = 1500, smooth: bool = True) -> np.ndarray:
    """The output at each of `POSITIONS`, once trained towards the mean of its neighbours in time.

    A constant is perfectly smooth, so the highest and the lowest output of each swing are also trained
    towards ±0.4. With `smooth=False` that is all the training, as a control.
    """
    robot = RetinaConfig()
    retina = observations_of(robot, np.column_stack([POSITIONS - 1, np.full(PERIOD, 3)]))[:, : robot.cells]
    network, rng = Network([robot.cells, 20, 1]), np.random.default_rng(seed)
    network.weights[:] = rng.uniform(-0.1, 0.1, len(network.weights))
    for _ in range(swings):
        outputs = network.activations(retina)[-1]
        if smooth:
            network.train(retina, (np.roll(outputs, 1) + np.roll(outputs, -1)) / 2, 1.0)
        network.train(retina[[outputs.argmax(), outputs.argmin()]], _EXTREMES, 1.0)
    return network.activations(retina)[-1][:, 0]


def position_error(outputs: np.ndarray) -> float:
    """The share of the position's variance that a straight line through the outputs leaves unexplained."""
    return float(1 - np.corrcoef(outputs, POSITIONS)[0, 1] ** 2)
