"""From the graph's outlook to an action: follow the plan, or wander where the graph is unsure."""

import numpy as np

from visualrl_agents.view_planner.config import ViewPlannerConfig
from visualrl_agents.view_planner.graph import Outlook

_ESCAPE_STEPS = 3
_TURNING_BACK = 0.2
"""How much less often wandering follows one turn with another kind, which tends to undo it."""


class Pilot:
    """Flies one episode. `exploration` runs from 1, before any success, to 0."""

    def __init__(self, config: ViewPlannerConfig, exploration: float, rng: np.random.Generator) -> None:
        self._config, self._exploration, self._rng = config, exploration, rng
        self.action = 0
        self._excursion = self._stalled = 0
        self._best = -np.inf

    def act(self, outlook: Outlook, blocked: bool) -> int:
        """`blocked` says that the last action did no good, so that it is not tried again at once."""
        config, exploration, value = self._config, self._exploration, outlook.values.max()
        self._stalled = 0 if value > self._best or self._excursion else self._stalled + 1
        self._best = self._best if self._stalled else value
        if self._stalled >= config.patience:
            self._excursion = _ESCAPE_STEPS
        elif not self._excursion and self._rng.random() < config.excursion_chance * exploration:
            self._excursion = self._rng.geometric(1 / max(1, config.excursion_length * exploration))

        allowed = np.ones(len(outlook.values), bool)
        if blocked and len(allowed) > 1:
            allowed[self.action] = False
        if self._excursion or exploration == 1:
            self._excursion = max(self._excursion - 1, 0)
            self.action = self._wander(outlook, allowed)
        else:
            bonus = abs(value) * config.curiosity * exploration * np.sqrt(outlook.doubt)
            self.action = int(np.where(allowed, outlook.values + bonus, -np.inf).argmax())
        return self.action

    def _wander(self, outlook: Outlook, allowed: np.ndarray) -> int:
        """Draw an action, favouring those that are little known here and have not been penalised."""
        share, count = self._config.forward_share, len(allowed)
        odds = np.full(count, (1 - share) / max(count - 1, 1))
        if self.action:
            odds[np.arange(count) != self.action] *= _TURNING_BACK
        odds[0] = share
        odds = (odds * allowed * (outlook.doubt * (1 - outlook.risk) ** 2 + 1e-12)).cumsum()
        return int(odds.searchsorted(self._rng.random() * odds[-1], side="right"))
