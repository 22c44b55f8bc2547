"""A picture of any size as a short unit vector, close for pictures taken from close poses.

A turn that is a little off shifts the picture sideways, so each row keeps only its smoothest waves.
Rows stay sharp, because the height of things tells how far away they are.
"""

import cv2
import numpy as np

from visualrl_agents.view_planner.config import ViewPlannerConfig

_COLUMNS = 16
_BRIGHTNESS_AND_HUE = np.array([(1, 1, 1), (1, -1, 0), (1, 1, -2)]) / np.sqrt([[3], [2], [6]])


class ViewDescriber:
    """Turns a uint8 picture into a float32 view of `length` numbers."""

    def __init__(self, config: ViewPlannerConfig) -> None:
        self._size = (_COLUMNS, config.rows)
        self.length = 3 * config.waves * config.rows
        waves = np.arange(config.waves)[:, None]
        along_row = np.cos(np.pi * waves * (np.arange(_COLUMNS) + 0.5) / _COLUMNS) * config.wave_decay**waves
        colours = _BRIGHTNESS_AND_HUE * [[1], [config.hue_weight], [config.hue_weight]]
        self._basis = np.kron(along_row, colours).T.astype(np.float32)

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        thumbnail = cv2.resize(picture, self._size, interpolation=cv2.INTER_AREA)[:, :, :3]
        rows = thumbnail.reshape(len(thumbnail), -1).astype(np.float32) @ self._basis
        rows[:, :3] -= rows[:, :3].mean(axis=0)  # The picture's mean colour.
        return rows.ravel() / max(np.linalg.norm(rows), np.float32(1))
