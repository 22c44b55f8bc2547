"""Renderers only draw: scenes and poses in, pixels out."""

from typing import Protocol

import numpy as np


class Renderer(Protocol):
    can_be_copied: bool
    """False once users can have added things that only the renderer knows of."""

    def draw(self, scenes: np.ndarray, poses: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
        """Fill `frames[k]` with the view from `poses[indices[k]]`.

        Pose i stands in scene `i % len(scenes)`. `frames` is contiguous uint8, `(len(indices), height,
        width, 3 or 4)`, and a fourth channel takes depth.
        """

    def close(self) -> None: ...
