"""The coloured border of a frame, which both renderers paint last."""

import numpy as np

from gym_visualrl.core.compiled import kernel_in_place


@kernel_in_place
def draw_borders(borders: np.ndarray, indices: np.ndarray, frames: np.ndarray) -> None:
    """Paint those that are set: a 32nd of the shorter side, and at least a pixel. Depth stays."""
    _, height, width, _ = frames.shape
    thickness = max(1, (min(width, height) + 16) // 32)
    for k in range(len(indices)):
        border = borders[indices[k] % len(borders)]
        red, green, blue = border[0], border[1], border[2]
        for y in range(height if border[3] else 0):
            reach = thickness if thickness <= y < height - thickness else (width + 1) // 2
            for x in range(reach):
                for side in (np.uint32(x), np.uint32(width - 1 - x)):
                    frames[k, y, side, 0], frames[k, y, side, 1], frames[k, y, side, 2] = red, green, blue
