"""A paper's claim, tested with a number."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from visualrl_agents.studies.statistics import mean
from visualrl_agents.studies.tables import Table


class Claim(NamedTuple):
    """It holds if the mean of `values`, one per seed, is on the `side` ("<" or ">") of `threshold`."""

    statement: str
    measure: str
    values: Sequence[float] | np.ndarray
    side: str
    threshold: float

    def verdict(self) -> str:
        estimate = mean(self.values)
        if estimate.low <= self.threshold <= estimate.high:
            return "unclear"
        return "yes" if (estimate.value > self.threshold) == (self.side == ">") else "no"


def claims_table(claims: Sequence[Claim]) -> Table:
    rows = [
        [c.statement, c.measure, f"{c.side} {c.threshold:g}", f"{mean(c.values):.2f}", c.verdict()]
        for c in claims
    ]
    return Table(["claim", "measure", "needs", "result", "reproduces"], rows)
