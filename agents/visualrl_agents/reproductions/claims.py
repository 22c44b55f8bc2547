"""A paper's claim, tested with a number."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from visualrl_agents.studies.statistics import SEEDS_FOR_INTERVAL, mean
from visualrl_agents.studies.tables import Table


class Claim(NamedTuple):
    """It holds if the mean of `values`, one per seed, is on that `side` of `threshold`."""

    statement: str
    measure: str
    values: Sequence[float] | np.ndarray
    side: Literal["above", "below"]
    threshold: float

    def verdict(self) -> Literal["yes", "no", "unclear", "too few seeds"]:
        """Whether all, none or part of the mean's interval is on that side."""
        if len(self.values) < SEEDS_FOR_INTERVAL:
            return "too few seeds"
        estimate, sign = mean(self.values), 1 if self.side == "above" else -1
        holds = [sign * (end - self.threshold) > 0 for end in (estimate.low, estimate.high)]
        return "yes" if all(holds) else "unclear" if any(holds) else "no"


def claims_table(claims: Sequence[Claim], quick: bool) -> Table:
    """A quick run is too short to judge a claim by, so its table has no verdicts."""
    columns = ["claim", "what we measure", "seeds"]
    rows = [[claim.statement, claim.measure, str(len(claim.values))] for claim in claims]
    for row, claim in zip(rows, claims, strict=True):
        row.append(f"{mean(claim.values):.2f}")
        if not quick:
            row += [f"{claim.side} {claim.threshold:g}", claim.verdict()]
    return Table([*columns, *(["quick result"] if quick else ["result", "must be", "reproduces"])], rows)
