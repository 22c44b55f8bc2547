"""Muon for the hidden matrices and Adam for the rest, in a few large operations that threads can share.

Muon (Jordan et al., 2024) steps along the orthogonal matrix nearest to the gradient's momentum. Here every
matrix is cut into square blocks of one size, padded with zeros, so that one batched product serves them all.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch

from visualrl_agents.core.trees import Arrays

__all__ = ["Optimiser", "orthogonalised"]

MUON_MOMENTUM = 0.9
MUON_GAIN = 2.0
"""Muon's learning rate over Adam's."""
ADAM_BETAS = (0.9, 0.99)
NEWTON_SCHULZ = (
    (4.0848, -6.8946, 2.9270),
    (3.9505, -6.3029, 2.6377),
    (3.4445, -4.7750, 2.0315),
    (2.8769, -3.1427, 1.2046),
)
"""The coefficients of each step's odd polynomial. The first are steep, to lift small singular values."""
_SAVED = ("weights", "average", "momentum", "squares")


class Optimiser:
    """It keeps the weights in float32, and makes `parameters` views of one copy in `dtype`.

    Each of `threads` hands in its gradients with `collect`. When all have, each calls `step`.
    """

    def __init__(
        self,
        parameters: Sequence[torch.Tensor],
        matrices: Sequence[torch.Tensor],
        threads: int,
        dtype: torch.dtype,
        device: torch.device,
    ) -> None:
        self.parameters = [*matrices, *(p for p in parameters if all(p is not m for m in matrices))]
        self._side = max(min(matrix.shape) for matrix in matrices)
        blocks = [math.ceil(max(matrix.shape) / self._side) for matrix in matrices]
        sizes = [count * self._side**2 for count in blocks]
        sizes += [parameter.numel() for parameter in self.parameters[len(matrices) :]]
        self._edges, self._matrices = [0, *itertools.accumulate(sizes)], len(matrices)
        cuts = [sum(blocks) * thread // threads * self._side**2 for thread in range(threads + 1)]
        self._muon_shares = [slice(*cut) for cut in itertools.pairwise(cuts)]
        self._adam_share = slice(cuts[-1], None)

        self.weights = torch.zeros(self._edges[-1], device=device)
        self.momentum = torch.zeros_like(self.weights)
        self.squares = torch.zeros_like(self.weights[self._adam_share])
        self.steps = 0
        self._gradients = [torch.zeros_like(self.weights) for _ in range(threads)]
        self._gradient_views = [self._views(gradients) for gradients in self._gradients]
        self._working = torch.zeros_like(self.weights, dtype=dtype)
        views = zip(self.parameters, self._views(self.weights), self._views(self._working), strict=True)
        for parameter, exact, working in views:
            exact.copy_(parameter.detach())
            parameter.data = working
        self.average, self._working_average = self.weights.clone(), torch.zeros_like(self._working)
        self.publish()
        self.update_average(0)

    def average_of(self, parameter: torch.Tensor) -> torch.Tensor:
        """A view of the parameter's running average, which follows `update_average`."""
        views = zip(self.parameters, self._views(self._working_average), strict=True)
        return next(view for own, view in views if own is parameter)

    def update_average(self, share: float) -> None:
        """Move `average` this share of the way to `weights`."""
        self._working_average.copy_(self.average.lerp_(self.weights, share))

    def publish(self, share: slice = slice(None)) -> None:
        """Bring the network's parameters up to date with `weights`."""
        self._working[share] = self.weights[share]

    def collect(self, thread: int, outputs: torch.Tensor, by_outputs: torch.Tensor) -> None:
        """Backpropagate the loss's derivatives by the network's outputs."""
        with torch.autograd.set_multithreading_enabled(False):  # Or all would queue for a GPU's one thread.
            gradients = torch.autograd.grad(outputs, self.parameters, by_outputs, materialize_grads=True)
        for view, gradient in zip(self._gradient_views[thread], gradients, strict=True):
            view.copy_(gradient)

    def step(self, thread: int, rate: float) -> None:
        """Move one thread's share of the weights. `steps` must already count this step."""
        self._muon(self._muon_shares[thread], rate)
        if thread == 0:
            self._adam(self._adam_share, rate)

    def step_alone(self, rate: float) -> None:
        """A whole step along the gradients of thread 0."""
        self.steps += 1
        for gradients in self._gradients[1:]:
            gradients.zero_()
        for thread in range(len(self._gradients)):
            self.step(thread, rate)

    def get_arrays(self) -> Arrays:
        """Copies of the weights and of the optimiser's own state."""
        arrays = {name: getattr(self, name).numpy(force=True).copy() for name in _SAVED}
        return arrays | {"steps": np.array(self.steps)}

    def set_arrays(self, arrays: Arrays) -> None:
        """Take up what `get_arrays` gave."""
        for name in _SAVED:
            getattr(self, name).copy_(torch.tensor(arrays[name].reshape(getattr(self, name).shape)))
        self.steps = int(arrays["steps"])
        self.publish()
        self.update_average(0)

    def _muon(self, share: slice, rate: float) -> None:
        gradient = self._summed(share)
        ahead = gradient.lerp_(self.momentum[share].lerp_(gradient, 1 - MUON_MOMENTUM), MUON_MOMENTUM)
        direction = orthogonalised(ahead.view(-1, self._side, self._side), self._working.dtype)
        self.weights[share].sub_(direction.view(-1).float(), alpha=rate * MUON_GAIN)
        self.publish(share)

    def _adam(self, share: slice, rate: float) -> None:
        gradient, (first, second) = self._summed(share), ADAM_BETAS
        momentum = self.momentum[share].lerp_(gradient, 1 - first)
        self.squares.lerp_(gradient.square_(), 1 - second)
        unbiased = math.sqrt(1 - second**self.steps) / (1 - first**self.steps)
        self.weights[share].addcdiv_(momentum, self.squares.sqrt().add_(1e-8), value=-rate * unbiased)
        self.publish(share)

    def _summed(self, share: slice) -> torch.Tensor:
        """Always in the order of the threads, so that rounding does not depend on which was first."""
        first, *others = (gradients[share] for gradients in self._gradients)
        return sum(others, first) if others else first.clone()

    def _views(self, flat: torch.Tensor) -> list[torch.Tensor]:
        views = []
        for index, (start, stop) in enumerate(itertools.pairwise(self._edges)):
            shape = self.parameters[index].shape
            if index < self._matrices:
                tall = flat[start:stop].view(-1, self._side)[: max(shape), : min(shape)]
                views.append(tall if shape[0] >= shape[1] else tall.T)
            else:
                views.append(flat[start:stop].view(shape))
        return views


def orthogonalised(blocks: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """`(count, side, side)` blocks with the same singular vectors, and singular values near 1."""
    x = (blocks / torch.linalg.matrix_norm(blocks, keepdim=True).add_(1e-20)).to(dtype)
    for linear, cubic, quintic in NEWTON_SCHULZ:
        gram = torch.bmm(x, x.mT)
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x
