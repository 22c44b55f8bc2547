"""A recurrence whose state turns with the robot.

The state is a set of arrows in a plane: all their x, then all their y. On each step every arrow is turned by
an angle that the last action decides, and then blended with a candidate as in memory.py. An arrow that learns
to turn against the robot goes on pointing at a place that has left the view.

A turn is given as the tangent of half its angle, from which the sine and cosine follow by one division.
"""

from typing import Any

import numpy as np
import torch

from gym_visualrl.core.compiled import kernel, subroutine
from visualrl_agents.fast_ppo.elements import ONE, ZERO, as_array, get, put, sigmoid
from visualrl_agents.fast_ppo.memory import scan

__all__ = ["recall", "recall_plainly"]

_TWO = np.float32(2)


def recall(mixes: torch.Tensor, turns: torch.Tensor, state: np.ndarray, starts: np.ndarray) -> torch.Tensor:
    """`h * silu(query)` for each step's state `h`. `state` and `starts` are as for `remember`.

    `turns` is `(steps × envs, arrows)`. `mixes` is five times as wide: a gate's logit for each arrow, then
    the candidates and the queries, both laid out as the state is.
    """
    if not mixes.is_cpu:
        return recall_plainly(mixes, turns, state, starts)
    if torch.is_grad_enabled():
        return _Recall.apply(mixes, turns, state, starts)
    out = mixes.new_empty(len(mixes), state.shape[1])
    _forward(as_array(mixes), as_array(turns), state, starts, as_array(out), None)
    return out


def recall_plainly(
    mixes: torch.Tensor, turns: torch.Tensor, state: np.ndarray, starts: np.ndarray
) -> torch.Tensor:
    """The same in torch alone, for other devices. Its arrows are complex numbers."""
    logits, xs, ys, *queries = mixes.float().view(*starts.shape, -1).chunk(5, dim=-1)
    gates, angles = logits.sigmoid(), 2 * turns.float().view(*starts.shape, -1).atan()
    kept = (1 - gates) * torch.tensor(~starts[:, :, None], device=mixes.device) * (1j * angles).exp()
    first = torch.complex(*torch.tensor(state, device=mixes.device).chunk(2, dim=-1))
    arrows = scan(kept, gates * torch.complex(xs, ys), first)
    states = torch.cat([arrows.real, arrows.imag], dim=-1)
    state[:] = states[-1].numpy(force=True)
    return (states * torch.nn.functional.silu(torch.cat(queries, dim=-1))).flatten(0, 1).to(mixes.dtype)


class _Recall(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, mixes: torch.Tensor, turns: torch.Tensor, state: np.ndarray, starts: np.ndarray
    ) -> torch.Tensor:
        out, earlier = (mixes.new_empty(len(mixes), state.shape[1]) for _ in range(2))
        _forward(as_array(mixes), as_array(turns), state, starts, as_array(out), as_array(earlier))
        context.save_for_backward(mixes, turns, earlier)
        context.starts = starts
        return out

    @staticmethod
    def backward(context: Any, by_out: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None, None]:
        mixes, turns, earlier = context.saved_tensors
        by_mixes, by_turns = torch.empty_like(mixes), torch.empty_like(turns)
        tensors = mixes, turns, earlier, by_out.contiguous(), by_mixes, by_turns
        _backward(context.starts, *map(as_array, tensors))
        return by_mixes, by_turns, None, None


@subroutine
def _turn(state: np.ndarray, env: int, turns: np.ndarray, row: int, scale: Any, out: np.ndarray) -> None:
    """`out` is `(2, arrows)`. A `scale` of 1 turns the arrows, -1 turns them back, and 0 clears them."""
    arrows = out.shape[1]
    for axis in range(2):
        own, other, sign = axis * arrows, (1 - axis) * arrows, scale * (_TWO if axis else -_TWO)
        for k in range(arrows):
            t = get(turns, row, k)
            along = abs(scale) * (ONE - t * t) * get(state, env, own + k)
            out[axis, k] = (along + sign * t * get(state, env, other + k)) / (ONE + t * t)


@kernel
def _forward(
    mixes: np.ndarray,
    turns: np.ndarray,
    state: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
    earlier: np.ndarray | None,
) -> None:
    """`earlier` gets each step's state when it has been turned, and not yet blended."""
    envs, arrows = len(state), turns.shape[1]
    gates, turned = np.empty(arrows, np.float32), np.empty((2, arrows), np.float32)
    for row in range(len(mixes)):
        env = row % envs
        _turn(state, env, turns, row, ZERO if starts[row // envs, env] else ONE, turned)
        for k in range(arrows):
            gates[k] = sigmoid(get(mixes, row, k))
        for axis in range(2):
            for k in range(arrows):
                unit, before = axis * arrows + k, turned[axis, k]
                put(state, env, unit, before + gates[k] * (get(mixes, row, arrows + unit) - before))
                if earlier is not None:
                    put(earlier, row, unit, before)
        for unit in range(2 * arrows):
            query = get(mixes, row, 3 * arrows + unit)
            put(out, row, unit, state[env, unit] * query * sigmoid(query))


@kernel
def _backward(
    starts: np.ndarray,
    mixes: np.ndarray,
    turns: np.ndarray,
    earlier: np.ndarray,
    by_out: np.ndarray,
    by_mixes: np.ndarray,
    by_turns: np.ndarray,
) -> None:
    """Each `by_` array holds the loss's derivatives by the array that it names."""
    envs, arrows = starts.shape[1], turns.shape[1]
    by_state, by_last = np.empty((1, 2 * arrows), np.float32), np.zeros((envs, 2, arrows), np.float32)
    gates, by_gates = np.empty(arrows, np.float32), np.empty(arrows, np.float32)
    for step in range(len(starts) - 1, -1, -1):
        # This one counts up. Directly inside one that counted down, loops would not use vector instructions.
        for env in range(envs):
            row = step * envs + env
            for k in range(arrows):
                gates[k], by_gates[k] = sigmoid(get(mixes, row, k)), ZERO
            for axis in range(2):
                for k in range(arrows):
                    unit = axis * arrows + k
                    query, before = get(mixes, row, 3 * arrows + unit), get(earlier, row, unit)
                    after = before + gates[k] * (get(mixes, row, arrows + unit) - before)
                    opened = sigmoid(query)
                    slope = get(by_out, row, unit) * opened
                    put(by_mixes, row, 3 * arrows + unit, slope * after * (ONE + query * (ONE - opened)))
                    put(by_state, 0, unit, by_last[env, axis, k] + slope * query)
                for k in range(arrows):
                    unit = axis * arrows + k
                    by_after = get(by_state, 0, unit)
                    by_gates[k] += by_after * (get(mixes, row, arrows + unit) - get(earlier, row, unit))
                    put(by_mixes, row, arrows + unit, by_after * gates[k])
                    put(by_state, 0, unit, by_after * (ONE - gates[k]))
            for k in range(arrows):
                put(by_mixes, row, k, by_gates[k] * gates[k] * (ONE - gates[k]))
            for k in range(arrows):
                x, y, t = get(earlier, row, k), get(earlier, row, arrows + k), get(turns, row, k)
                by_angle = get(by_state, 0, arrows + k) * x - get(by_state, 0, k) * y
                put(by_turns, row, k, by_angle * _TWO / (ONE + t * t))
            _turn(by_state, 0, turns, row, ZERO if starts[step, env] else -ONE, by_last[env])
