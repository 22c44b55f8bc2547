"""The recurrence of a minGRU (Feng et al., "Were RNNs All We Needed?", 2024).

Its gates depend on the input alone. So one matrix product serves a whole sequence, and all that is left to do
step by step is to blend each unit's state with its candidate.
"""

from typing import Any

import numpy as np
import torch

from gym_visualrl.core.compiled import kernel, subroutine

__all__ = ["remember", "remember_plainly"]

_ZERO, _ONE = np.float32(0), np.float32(1)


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
    _forward(_array(x), _array(mixes), state, starts, _array(out), None)
    return out


def remember_plainly(
    x: torch.Tensor, mixes: torch.Tensor, state: np.ndarray, starts: np.ndarray
) -> torch.Tensor:
    """The same in torch alone, for other devices."""
    logits, candidates = mixes.float().view(*starts.shape, -1).chunk(2, dim=-1)
    gates = logits.sigmoid()
    kept = (1 - gates) * torch.tensor(~starts[:, :, None], device=x.device)
    states = [torch.tensor(state, device=x.device)]
    for keep, new in zip(kept, gates * candidates, strict=True):
        states.append(torch.addcmul(new, keep, states[-1]))
    state[:] = states[-1].numpy(force=True)
    return (x + torch.cat(states[1:])).relu().to(x.dtype)


class _Remember(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, x: torch.Tensor, mixes: torch.Tensor, state: np.ndarray, starts: np.ndarray
    ) -> torch.Tensor:
        out, earlier = torch.empty_like(x), torch.empty_like(x)
        _forward(_array(x), _array(mixes), state, starts, _array(out), _array(earlier))
        context.save_for_backward(mixes, earlier, out)
        context.starts = starts
        return out

    @staticmethod
    def backward(context: Any, by_out: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None, None]:
        mixes, earlier, out = context.saved_tensors
        by_x, by_mixes = torch.empty_like(out), torch.empty_like(mixes)
        _backward(context.starts, *map(_array, (mixes, earlier, out, by_out.contiguous(), by_x, by_mixes)))
        return by_x, by_mixes, None, None


def _array(tensor: torch.Tensor) -> np.ndarray:
    """The tensor's own memory. NumPy has no bfloat16, so that is seen as its bits."""
    return tensor.view(torch.uint16).numpy() if tensor.dtype is torch.bfloat16 else tensor.numpy(force=True)


@subroutine
def _get(array: np.ndarray, row: int, column: int) -> Any:
    value = array[row, np.uint64(column)]
    if isinstance(value, np.uint16):
        return np.uint32(np.uint32(value) << np.uint32(16)).view(np.float32)
    return value


@subroutine
def _set(array: np.ndarray, row: int, column: int, value: Any) -> None:
    if isinstance(array[row, np.uint64(column)], np.uint16):
        array[row, np.uint64(column)] = np.uint32(np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> 16
    else:
        array[row, np.uint64(column)] = value


@subroutine
def _sigmoid(x: Any) -> Any:
    """A short series, squared five times. Unlike `exp`, it compiles to vector instructions."""
    y = min(max(x, np.float32(-16)), np.float32(16)) * np.float32(-1 / 32)
    power = _ONE + y * (_ONE + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * np.float32(1 / 24))))
    for _ in range(5):
        power *= power
    return _ONE / (_ONE + power)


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
        kept = _ZERO if starts[row // envs, env] else _ONE
        for unit in range(width):
            before = state[env, unit] * kept
            after = before + _sigmoid(_get(mixes, row, unit)) * (_get(mixes, row, width + unit) - before)
            state[env, unit] = after
            _set(out, row, unit, max(_get(x, row, unit) + after, _ZERO))
            if earlier is not None:
                _set(earlier, row, unit, before)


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
            row, kept = step * envs + env, _ZERO if starts[step, env] else _ONE
            for unit in range(width):
                by_sum = _get(by_out, row, unit) * (_ONE if _get(out, row, unit) > _ZERO else _ZERO)
                _set(by_x, row, unit, by_sum)
                gates[unit] = _sigmoid(_get(mixes, row, unit))
                by_state[env, unit] += by_sum
            # A loop that wrote both halves of `by_mixes` would not compile to vector instructions.
            for unit in range(width):
                gap = _get(mixes, row, width + unit) - _get(earlier, row, unit)
                _set(by_mixes, row, unit, by_state[env, unit] * gap * gates[unit] * (_ONE - gates[unit]))
            for unit in range(width):
                _set(by_mixes, row, width + unit, by_state[env, unit] * gates[unit])
                by_state[env, unit] *= (_ONE - gates[unit]) * kept
