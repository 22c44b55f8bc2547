"""Episodes and metrics for TensorBoard, as training goes."""

import math
from pathlib import Path

import numpy as np

from visualrl_agents.core.history import Episode, History

__all__ = ["Board"]

_POINTS_PER_UPDATE = 100
"""More episodes than this since the last update are shown as means of equal groups."""


class Board:
    """A folder of TensorBoard logs that follows a history, from where that stands now."""

    def __init__(self, folder: Path, history: History) -> None:
        from torch.utils.tensorboard import SummaryWriter

        # What a killed run logged after its last checkpoint is hidden.
        self._writer = SummaryWriter(str(folder), purge_step=history.env_steps + bool(history.env_steps))
        self._episodes, self._metrics = len(history.episodes), len(history.metrics)

    def update(self, history: History) -> None:
        """Write what is new."""
        new = history.episodes.table[self._episodes :]
        for group in np.array_split(new, min(len(new), _POINTS_PER_UPDATE)) if len(new) else ():
            mean, env_steps = Episode(*group.mean(axis=0)), int(Episode(*group[-1]).env_steps)
            shown = {"steps": mean.steps, "return": mean.total_reward, "success": mean.success}
            for name, value in shown.items():
                if value is not None and not math.isnan(value):
                    self._writer.add_scalar(f"episode/{name}", value, env_steps)
        for env_steps, _, name, value in history.metrics[self._metrics :]:
            self._writer.add_scalar(name if "/" in name else f"train/{name}", value, env_steps)
        self._episodes, self._metrics = len(history.episodes), len(history.metrics)
        self._writer.flush()

    def close(self) -> None:
        """Finish writing."""
        self._writer.close()
