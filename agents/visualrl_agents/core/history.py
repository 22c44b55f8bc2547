"""The record of training: its episodes, its metrics, what it has cost, and what is left of its budget."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["Budget", "Episode", "Episodes", "History", "Metric"]

_NO_LIMIT = 2**62


class Budget(NamedTuple):
    """An amount of training. It ends with the first of those that are given."""

    steps: int | None = None
    episodes: int | None = None
    seconds: float | None = None


class Episode(NamedTuple):
    """One training episode. The last three fields are running totals."""

    episode: int
    steps: int
    total_reward: float
    success: int | None
    """`info["is_success"]` at its end, or None where the environment has no such thing."""
    env_steps: int
    frames: int
    """Observations looked at."""
    seconds: float


class Metric(NamedTuple):
    """A loss, a score or the like, at one moment of training."""

    env_steps: int
    seconds: float
    name: str
    value: float


class Episodes(Sequence[Episode]):
    """A list of episodes, held as one array, because a fast learner ends a million a minute."""

    def __init__(self, table: ArrayLike = ()) -> None:
        self._table = np.array(table, float).reshape(-1, len(Episode._fields))
        self._count = len(self._table)
        self._text = [b"episode,steps,return,success,env_steps,frames,seconds\n"]
        self._written = 0

    @property
    def table(self) -> np.ndarray:
        """float64, a row for each episode and a column for each field. An unknown success is NaN."""
        return self._table[: self._count]

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Episode: ...
    @overload
    def __getitem__(self, index: slice) -> list[Episode]: ...
    def __getitem__(self, index: Any) -> Any:
        rows = self.table[index].tolist()
        return [_episode(*row) for row in rows] if isinstance(index, slice) else _episode(*rows)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self[:] == list(other)

    def grow(self, count: int) -> np.ndarray:
        """Add `count` rows, and return them to be filled."""
        self._count += count
        if self._count > len(self._table):
            self._table = np.concatenate([self._table, np.empty((self._count, self._table.shape[1]))])
        return self._table[self._count - count : self._count]

    def csv(self) -> bytes:
        """The episodes as a file. Each is turned into text once, however often this is called."""
        new, self._written = self.table[self._written :], self._count
        lines = b"%d,%d,%.10g,%.0f,%d,%d,%.4f\n" * len(new) % tuple(new.ravel().tolist())
        self._text.append(lines.replace(b"nan", b""))
        return b"".join(self._text)


def _episode(number: float, steps: float, total: float, success: float, *costs: float) -> Episode:
    known = None if math.isnan(success) else int(success)
    return Episode(int(number), int(steps), total, known, int(costs[0]), int(costs[1]), costs[2])


class History:
    """Counts what training costs, and says when its budget is spent."""

    def __init__(self) -> None:
        self.episodes = Episodes()
        self.metrics: list[Metric] = []
        self.env_steps = 0
        self.frames = 0
        self.seconds = 0.0
        self.plan = Budget()
        """The totals at which the latest `learn` ends."""
        self.step_limit = 0
        self.stopped = False
        """Whether the latest `learn` was asked to end early."""
        self._at_rest: Callable[[], None] | None = None
        self._since = time.perf_counter()

    def plan_for(self, budget: Budget) -> Budget:
        """The totals after `budget` more.

        A learner finishes the rollout that it is in. What that overshoots counts towards the next budget,
        so that many short calls train as much as one long one.
        """
        limits: list[Any] = [
            None if more is None else more + (total if planned is None else min(total, planned))
            for more, total, planned in zip(budget, self._amounts(), self.plan, strict=True)
        ]
        return Budget(*limits)

    def start(self, plan: Budget, at_rest: Callable[[], None] | None = None) -> None:
        """Start the clock, to train until the totals reach `plan`."""
        self.plan, self.stopped, self._at_rest = plan, False, at_rest
        self.step_limit = _NO_LIMIT if plan.steps is None else plan.steps
        self._since = time.perf_counter()

    def stop(self) -> None:
        """Count the budget as spent."""
        self.step_limit, self.stopped = 0, True

    @property
    def progress(self) -> float:
        """The share of the plan that is done, from 0 to 1."""
        share = 0.0
        for total, limit in zip(self._amounts(), self.plan, strict=True):
            if limit is not None:
                share = max(share, total / limit if total < limit else 1.0)
        return share

    @property
    def spent(self) -> bool:
        """Whether training is to end. Seconds count up to the last `rest`."""
        _, episodes, seconds = self.plan
        return (
            self.env_steps >= self.step_limit
            or (episodes is not None and len(self.episodes) >= episodes)
            or (seconds is not None and self.seconds >= seconds)
        )

    def rest(self) -> None:
        """A learner calls this where its state is whole. Checkpoints and scores are off the clock."""
        self.tick()
        if self._at_rest:
            self._at_rest()
            self._since = time.perf_counter()

    def tick(self) -> None:
        """Bring `seconds` up to date."""
        now = time.perf_counter()
        self.seconds, self._since = self.seconds + now - self._since, now

    def add_episode(self, steps: int, total_reward: float, success: bool | None) -> None:
        """Note an episode that has just ended."""
        self.tick()
        known = math.nan if success is None else success
        row = self.episodes.grow(1)
        row[0] = len(self.episodes), steps, total_reward, known, self.env_steps, self.frames, self.seconds

    def add_episodes(self, steps: ArrayLike, returns: ArrayLike, successes: ArrayLike | None) -> None:
        """Note many episodes, with an entry for each in every array."""
        self.tick()
        first, rows = len(self.episodes) + 1, self.episodes.grow(np.size(steps))
        rows[:, 0], rows[:, 1], rows[:, 2] = np.arange(first, first + len(rows)), steps, returns
        rows[:, 3] = math.nan if successes is None else successes
        rows[:, 4:] = self.env_steps, self.frames, self.seconds

    def log(self, **metrics: float) -> None:
        """Note the present values of losses and the like."""
        moment = self.env_steps, round(self.seconds, 4)
        self.metrics += [Metric(*moment, name, float(value)) for name, value in metrics.items()]

    def get_arrays(self) -> dict[str, np.ndarray]:
        """The whole record, for a run folder."""
        names = list(dict.fromkeys(metric.name for metric in self.metrics))
        metrics = [(steps, seconds, names.index(name), value) for steps, seconds, name, value in self.metrics]
        return {
            "episodes": self.episodes.table,
            "totals": np.array([self.env_steps, self.frames, self.seconds]),
            "plan": np.array(self.plan, float),
            "metrics": np.array(metrics, float),
            "metric_names": np.array(names, str),
        }

    def set_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        """Take up the record that `get_arrays` gave."""
        self.episodes = Episodes(arrays["episodes"])
        steps, frames, self.seconds = arrays["totals"].tolist()
        self.env_steps, self.frames = int(steps), int(frames)
        limits = zip((int, int, float), arrays["plan"].tolist(), strict=True)
        self.plan = Budget(*(None if math.isnan(limit) else kind(limit) for kind, limit in limits))
        names = arrays["metric_names"].tolist()
        self.metrics = [
            Metric(int(steps), seconds, names[int(name)], value)
            for steps, seconds, name, value in arrays["metrics"].tolist()
        ]

    def _amounts(self) -> tuple[int, int, float]:
        return self.env_steps, len(self.episodes), self.seconds
