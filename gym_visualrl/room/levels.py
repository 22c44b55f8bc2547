"""The start of an episode, and levels: numbers that each fix one world."""

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place
from gym_visualrl.core.streams import below, scramble, uniform
from gym_visualrl.room.step import record_position

MAX_LEVELS = 2**31
_SALT = np.uint64(0x6C6576656C73)
"""Keeps the stream of level n apart from that of seed n."""


@kernel_in_place
def begin(slots: np.ndarray, indices: np.ndarray, aim: int, first: int, count: int, test: bool) -> None:
    """Start episodes. If there are `count` levels, draw one, and lend each slot that level's stream."""
    for index in indices:
        slot = slots[index]
        slot.steps, slot.reward, slot.stop, slot.touched, slot.aim = 0, 0.0, 0.0, 0, aim
        slot.terminated, slot.is_success, slot.bumped = False, False, False
        if slot.action_bias:
            slot.stride_bias = uniform(slot, -slot.action_bias, slot.action_bias)
            slot.turn_bias = uniform(slot, -slot.action_bias, slot.action_bias)
        if count:
            slot.level = first + below(slot, count)
            slot.noise_stream = slot.stream
            slot.stream = scramble(scramble(np.uint64(2 * slot.level + test) + _SALT))


@kernel_in_place
def finish(slots: np.ndarray, trails: np.ndarray, indices: np.ndarray, has_levels: bool) -> None:
    """Once the worlds are laid out, note the starts, and give the slots their own streams back."""
    for index in indices:
        slot = slots[index]
        slot.start[0], slot.start[1] = slot.pose[0], slot.pose[1]
        record_position(slot, trails[index])
        if has_levels:
            slot.stream = slot.noise_stream
