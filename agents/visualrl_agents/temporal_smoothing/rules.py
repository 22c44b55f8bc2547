"""The learning rules, Eq. 1 to 4. Output 0 is the evaluation Φ; the others are the motions m."""

import numpy as np

from gym_visualrl.core.compiled import kernel, kernel_in_place
from visualrl_agents.temporal_smoothing.network import backward, forward

GOAL_VALUE, MISS_VALUE = 0.4, -0.4
SIGNAL_LIMIT = 0.45
"""Training signals stay within this, where the units can still learn."""


def ideal_slope(longest_time: float) -> float:
    """ΔΦ_ideal of Eq. 1, from N_max."""
    return (GOAL_VALUE - MISS_VALUE) / longest_time


def next_longest_time(longest_time: float, steps: int, time_constant: float) -> float:
    """N_max[i] of Eq. 2, from N_max[i - 1], N[i] and τ."""
    return (1 - 1 / time_constant) * longest_time if longest_time > steps else float(steps)


@kernel
def evaluation_signal(previous: float, change: float, slope: float, rate: float) -> float:
    """Φ_s(t - 1) of Eq. 3, from Φ(t - 1), ΔΦ(t), ΔΦ_ideal and η."""
    return previous - rate * (slope - change)


@kernel
def motion_signal(motion: float, noise: float, change: float, rate: float) -> float:
    """m_s of Eq. 4, from m, rnd, ΔΦ and ζ."""
    return motion + rate * noise * change


@kernel
def discounted_change(previous: float, present: float, discount: float) -> float:
    """The TD error, with a miss as the zero of value. For a discount of 1 it is ΔΦ."""
    return discount * (present - MISS_VALUE) - (previous - MISS_VALUE)


@kernel_in_place
def respond(
    weights: np.ndarray,
    sizes: np.ndarray,
    memory: np.ndarray,
    constants: np.ndarray,
    inputs: np.ndarray,
    noise: np.ndarray,
    action: np.ndarray,
    first: bool,
    outcome: float,
) -> None:
    """Train the previous input on what has followed from it, then write the next `action`.

    `memory` has three rows shaped like the activations: the previous ones, scratch, and the previous
    noise. `outcome` is Φ(t) where the trial has ended, else 0.
    """
    slope, discount, evaluation_rate, motion_rate, gain, rate, hidden_rate, output_rate = constants
    values, scratch, previous_noise = memory[0], memory[1], memory[2]
    evaluation = len(values) - sizes[-1]
    if not first:
        present = outcome
        if not outcome:
            for source in range(sizes[0]):
                scratch[source] = inputs[source]
            forward(weights, sizes, scratch)
            present = scratch[evaluation]
        change = discounted_change(values[evaluation], present, discount)
        for unit in range(evaluation, len(values)):
            if unit == evaluation:
                signal = evaluation_signal(values[unit], change, slope, evaluation_rate)
            else:
                signal = motion_signal(values[unit], previous_noise[unit], change, motion_rate)
            scratch[unit] = min(max(signal, -SIGNAL_LIMIT), SIGNAL_LIMIT) - values[unit]
        backward(weights, sizes, values, scratch, (rate, hidden_rate, output_rate))

    for source in range(sizes[0]):
        values[source] = inputs[source]
    forward(weights, sizes, values)
    for motor in range(len(action)):
        unit = evaluation + 1 + motor
        previous_noise[unit] = noise[motor]
        action[motor] = min(max(gain * (values[unit] + noise[motor]), -1.0), 1.0)
