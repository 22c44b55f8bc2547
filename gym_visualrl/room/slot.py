"""The record that holds one room's robot, its episode and what its last step met."""

import numpy as np

from gym_visualrl.core.simulation import EPISODE_FIELDS

__all__ = ["SETTING_FIELDS", "SLOT"]

SETTING_FIELDS = (
    "stride",
    "turn_angle",
    "action_noise",
    "action_bias",
    "heading_drift",
    "bump_reward",
    "step_reward",
)
"""The numbers that repeat the settings of the same name."""

SLOT = np.dtype(
    [
        *EPISODE_FIELDS,
        ("bumped", np.bool_),
        ("active", np.bool_),  # whether the step or reset that is under way concerns this slot
        ("gaussian", np.bool_),
        ("pose", np.float64, (3,)),
        ("start", np.float64, (2,)),  # where the episode began
        ("goal", np.float64, (3,)),  # the pose that the goal picture is taken from
        ("touched", np.int64),  # the marks that the last step touched, as bits
        ("aim", np.int64),  # the marks that the robot is meant to reach, as bits
        ("level", np.int64),
        ("noise_stream", np.uint64),  # `stream` waits here while the level's own draws the world
        ("stride_bias", np.float64),
        ("turn_bias", np.float64),
        ("stop", np.float64),  # set by fine control: the next action's exact scale; else 0
        *[(name, np.float64) for name in SETTING_FIELDS],
    ],
    align=True,
)
