"""The record of training: one row for every episode."""

import time
from collections.abc import Callable
from typing import NamedTuple

COLUMNS = ("episode", "steps", "return", "success", "env_steps", "frames", "seconds")


class Episode(NamedTuple):
    """The last three fields are running totals. `frames` counts every observation looked at."""

    episode: int
    steps: int
    total_reward: float
    success: int
    env_steps: int
    frames: int
    seconds: float


class History:
    """Counts what training costs, and says when its budget is spent."""

    def __init__(self) -> None:
        self.episodes: list[Episode] = []
        self.env_steps = 0
        self.frames = 0
        self.seconds = 0.0
        self.start(0, 0, None)

    def start(
        self, steps: int | None, episodes: int | None, callback: Callable[[Episode], None] | None
    ) -> None:
        self.step_limit = self.env_steps + (2**62 if steps is None else steps)
        self.planned_steps = self.env_steps + (steps or 0)
        self.episode_limit = len(self.episodes) + (2**62 if episodes is None else episodes)
        self._callback = callback
        self._since = time.perf_counter()

    @property
    def spent(self) -> bool:
        return self.env_steps >= self.step_limit or len(self.episodes) >= self.episode_limit

    def tick(self) -> None:
        now = time.perf_counter()
        self.seconds, self._since = self.seconds + now - self._since, now

    def add_episode(self, steps: int, total_reward: float, success: bool) -> None:
        self.tick()
        totals = (self.env_steps, self.frames, round(self.seconds, 4))
        self.episodes.append(
            Episode(len(self.episodes) + 1, steps, round(total_reward, 6), int(success), *totals)
        )
        if self._callback:
            self._callback(self.episodes[-1])
            self._since = time.perf_counter()  # Progress bars and evaluations are not training time.
