"""The read-out probe (Figs. 7 and 8): can a new output tell left from right after six examples?"""

import numpy as np

from gym_visualrl.retina.simulation import observations_of
from visualrl_agents.experiments.shibata.surfaces import GRID, X, robot_of
from visualrl_agents.temporal_smoothing.agent import TemporalSmoothing
from visualrl_agents.temporal_smoothing.network import Network

__all__ = ["EXAMPLES", "SIGNAL", "read_out", "read_out_error"]

EXAMPLES = np.array([(x, y) for y in (1.0, 3.6, 6.0) for x in (-2.5, 2.5)])
"""None of them lies on the grid that the probe is scored on."""
SIGNAL = 0.4


def read_out(agent: TemporalSmoothing, rounds: int = 1000, rate: float = 1.0) -> np.ndarray:
    """The new output on the grid, after backpropagation through a copy of the agent's hidden layers."""
    network = Network([*agent.network.sizes[:-1], 1])
    for layer, learned in zip(network.layers()[:-1], agent.network.layers(), strict=False):
        layer[:] = learned
    examples = observations_of(robot_of(agent), EXAMPLES)
    for _ in range(rounds):
        network.train(examples, SIGNAL * np.sign(EXAMPLES[:, :1]), rate)
    return network.activations(observations_of(robot_of(agent), GRID))[-1].reshape(X.shape)


def read_out_error(outputs: np.ndarray) -> float:
    """Root mean square error on the grid, against -0.4 on the left and 0.4 on the right."""
    return float(np.sqrt(np.mean((outputs - SIGNAL * np.sign(X.round(6))) ** 2)))
