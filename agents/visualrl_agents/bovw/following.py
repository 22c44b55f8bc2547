"""Fine control: staying on the inputs of the last successful episode (section 3.2)."""

from collections.abc import Sequence

import numpy as np

from gym_visualrl.room.fine_control import STOPS, FineControl
from visualrl_agents.bovw.distances import Distance
from visualrl_agents.bovw.vocabulary import Encoder

_NOMINAL_FIRST = np.argsort(np.abs(STOPS - 1), kind="stable")


class Follower:
    """Follows `path` for one episode, until an input is l_near or more from the path's."""

    def __init__(
        self,
        control: FineControl,
        encode: Encoder,
        distance: Distance,
        near: float,
        path: Sequence[np.ndarray | None],
    ) -> None:
        self._control, self._encode, self._distance, self._near = control, encode, distance, near
        self._ahead = list(reversed(path))

    def steer(self, histogram: np.ndarray | None, action: int) -> int:
        """Choose where the coming action stops. Return how many pictures that adds to the step's own."""
        if len(self._ahead) < 2 or self._gap(histogram, self._ahead.pop()) >= self._near:
            self._ahead = []
            return 0
        gaps = np.array(
            [self._gap(self._encode(view), self._ahead[-1]) for view in self._control.preview(action)]
        )
        self._control.stop_at(_NOMINAL_FIRST[gaps[_NOMINAL_FIRST].argmin()])
        return len(STOPS) - 1

    def _gap(self, histogram: np.ndarray | None, wanted: np.ndarray | None) -> float:
        if histogram is None or wanted is None:
            return 0.0 if histogram is wanted else np.inf
        return 0.0 if histogram is wanted else self._distance(histogram, wanted[None])[0]
