"""An auxiliary loss: at every step, the network forecasts what its action will lead to.

It has to tell open ways from walls and to know where it has been, and it is told the answer on every step,
where rewards come once in hundreds. The forecasts lie between the policy's outputs and the value. They are
linear in the action: each has a constant, and a term for each of the action's numbers.
"""

import numpy as np

from gym_visualrl.core.compiled import kernel
from visualrl_agents.fast_ppo.novelty import News

__all__ = ["add_slopes", "count_outputs", "outcomes_of"]

OUTCOMES = 3
"""Whether the robot is stuck, the next view's novelty, and the mean novelty of the next few."""
FADING = 0.8
"""In that mean, each view weighs this much of the one before."""


def count_outputs(action_length: int) -> int:
    """Of the network, for its forecasts."""
    return (1 + action_length) * OUTCOMES


def outcomes_of(news: News, ended: np.ndarray, last_outputs: np.ndarray, action_length: int) -> np.ndarray:
    """What should have been forecast, `(steps, envs, OUTCOMES)`, each running from about -1 to 1.

    For what follows the rollout, the forecast in `last_outputs` stands in.
    """
    outcomes = np.stack([2 * news.stuck - 1, news.novelty / 2, news.novelty], axis=-1)
    later = last_outputs[:, -1 - count_outputs(action_length) + OUTCOMES - 1]
    for row in reversed(range(len(outcomes))):
        later = outcomes[row, :, -1] = (1 - FADING) * news.novelty[row] + FADING * later * ~ended[row + 1]
    return outcomes


@kernel
def add_slopes(
    outputs: np.ndarray,
    actions: np.ndarray,
    outcomes: np.ndarray,
    weights: np.ndarray,
    share: float,
    by_outputs: np.ndarray,
) -> float:
    """Write the derivatives of `share` times the summed squared errors, and return that sum."""
    length, total = actions.shape[1], 0.0
    first = outputs.shape[1] - 1 - (1 + length) * OUTCOMES
    for row in range(len(outputs)):
        if weights[row]:
            for outcome in range(OUTCOMES):
                place = first + outcome
                error = outputs[row, place] - outcomes[row, outcome]
                for k in range(length):
                    error += outputs[row, place + (k + 1) * OUTCOMES] * actions[row, k]
                by_outputs[row, place] = slope = 2 * share * error
                for k in range(length):
                    by_outputs[row, place + (k + 1) * OUTCOMES] = slope * actions[row, k]
                total += error * error
    return total
