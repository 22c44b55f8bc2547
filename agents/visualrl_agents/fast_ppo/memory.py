"""The recurrence of a minGRU (Feng et al., "Were RNNs All We Needed?", 2024).

Its gates depend on the input alone. So one matrix product serves a whole sequence, and all that is left to do
step by step is to blend each unit's state with its candidate.
"""

from typing import Any

import numpy as np
import torch

from gym_visualrl.core.compiled import kernel
from visualrl_agents.fast_ppo.elements import ONE, ZERO, as_array, get, put, sigmoid

__all__ = ["remember", "remember_plainly", "scan"]


def remember(x: torch.Tensor, mixes: torch.Tensor, state: np.ndarray, starts: np.ndarray) -> torch.Tensor:
    """`relu(x + h)` for each step's state `h`. `state` goes in as the first and is left as the last.

    `x` is `(steps × envs, width)`, step by step. `mixes` is twice as wide: the gates' logits, then the
    candidates. `state` is float32 `(envs, width)`. It is cleared at bool `starts`, `(steps, envs)`.
    """
    if not x.is_cpu:
        return remember_plainly(x, mixes, state, starts)
    if torch.is_grad_enabled():
        return _Remember.apply(x, mixes, state, starts)
    out = torch.empty_like(x)
    _forward(as_array(x), as_array(mixes), state, starts, as_array(out), None)
    return out


def remember_plainly(
    x: torch.Tensor, mixes: torch.Tensor, state: np.ndarray, starts: np.ndarray
) -> torch.Tensor:
    """The same in torch alone, for other devices."""
    logits, candidates = mixes.float().view(*starts.shape, -1).chunk(2, dim=-1)
    gates = logits.sigmoid()
    kept = (1 - gates) * torch.tensor(~starts[:, :, None], device=x.device)
    states = scan(kept, gates * candidates, torch.tensor(state, device=x.device))
    state[:] = states[-1].numpy(force=True)
    return (x + states.flatten(0, 1)).relu().to(x.dtype)


def scan(kept: torch.Tensor, new: torch.Tensor, first: torch.Tensor) -> torch.Tensor:
    """Every `state = kept * state + new` along the first axis. Each round doubles the steps that it spans."""
    span = 1
    while span < len(new):
        new = torch.cat([new[:span], new[span:].addcmul(kept[span:], new[:-span])])
        kept = torch.cat([kept[:span], kept[span:] * kept[:-span]])
        span *= 2
    return new.addcmul(kept, first)


class _Remember(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, x: torch.Tensor, mixes: torch.Tensor, state: np.ndarray, starts: np.ndarray
    ) -> torch.Tensor:
        out, earlier = torch.empty_like(x), torch.empty_like(x)
        _forward(as_array(x), as_array(mixes), state, starts, as_array(out), as_array(earlier))
        context.save_for_backward(mixes, earlier, out)
        context.starts = starts
        return out

    @staticmethod
    def backward(context: Any, by_out: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None, None]:
        mixes, earlier, out = context.saved_tensors
        by_x, by_mixes = torch.empty_like(out), torch.empty_like(mixes)
        _backward(context.starts, *map(as_array, (mixes, earlier, out, by_out.contiguous(), by_x, by_mixes)))
        return by_x, by_mixes, None, None


@kernel
def _forward(
    x: np.ndarray,
    mixes: np.ndarray,
    state: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
    earlier: np.ndarray | None,
) -> None:
    envs, width = state.shape
    for row in range(len(x)):
        env = row % envs
        kept = ZERO if starts[row // envs, env] else ONE
        for unit in range(width):
            before = state[env, unit] * kept
            after = before + sigmoid(get(mixes, row, unit)) * (get(mixes, row, width + unit) - before)
            state[env, unit] = after
            put(out, row, unit, max(get(x, row, unit) + after, ZERO))
            if earlier is not None:
                put(earlier, row, unit, before)


@kernel
def _backward(
    starts: np.ndarray,
    mixes: np.ndarray,
    earlier: np.ndarray,
    out: np.ndarray,
    by_out: np.ndarray,
    by_x: np.ndarray,
    by_mixes: np.ndarray,
) -> None:
    """Each `by_` array holds the loss's derivatives by the array that it names."""
    envs, width = starts.shape[1], out.shape[1]
    by_state, gates = np.zeros((envs, width), np.float32), np.empty(width, np.float32)
    for step in range(len(starts) - 1, -1, -1):
        for env in range(envs):
            row, kept = step * envs + env, ZERO if starts[step, env] else ONE
            for unit in range(width):
                by_sum = get(by_out, row, unit) * (ONE if get(out, row, unit) > ZERO else ZERO)
                put(by_x, row, unit, by_sum)
                gates[unit] = sigmoid(get(mixes, row, unit))
                by_state[env, unit] += by_sum
            # A loop that wrote both halves of `by_mixes` would not compile to vector instructions.
            for unit in range(width):
                gap = get(mixes, row, width + unit) - get(earlier, row, unit)
                put(by_mixes, row, unit, by_state[env, unit] * gap * gates[unit] * (ONE - gates[unit]))
            for unit in range(width):
                put(by_mixes, row, width + unit, by_state[env, unit] * gates[unit])
                by_state[env, unit] *= (ONE - gates[unit]) * kept
