"""A user's own class, with `learn` and `predict`, behind the interface of this package's agents."""

import contextlib
import copy
import functools
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import pydantic

from visualrl_agents.core.agent import Agent, Budget, Config
from visualrl_agents.core.history import History
from visualrl_agents.core.spaces import Batch
from visualrl_agents.core.trees import Arrays, from_arrays, to_arrays
from visualrl_agents.core.wrappers import Bystander

__all__ = ["OwnAgent", "adapted"]

_FIRST_CALL = 1000
"""Env steps asked for at first, when the budget is not in steps."""
_STEPS_BETWEEN_RESTS = 256
_SAVING = (("state_dict", "load_state_dict"), ("get_parameters", "set_parameters"))
"""Torch's methods, and Stable-Baselines3's."""


class _AnySettings(Config):
    model_config = pydantic.ConfigDict(extra="allow")


class _Spent(BaseException):
    """Unwinds a user's `learn`, which knows of no budget but steps."""


class _Counter(Bystander):
    """Notes the episodes that a user's `learn` plays, and lets checkpoints and scores be taken."""

    def __init__(self, env: gym.Env, history: History, rest: Any) -> None:
        super().__init__(env)
        self.counting = False
        self._history, self._rest = history, rest
        self._steps, self._return = 0, 0.0

    def __deepcopy__(self, memo: dict[int, Any]) -> gym.Env:
        return copy.deepcopy(self.env, memo)

    def reset(self, **arguments: Any) -> Any:
        self._steps, self._return = 0, 0.0
        self._history.frames += self.counting
        return self.env.reset(**arguments)

    def step(self, action: Any) -> Any:
        history = self._history
        if not self.counting:
            return self.env.step(action)
        if not self._steps % _STEPS_BETWEEN_RESTS:
            self._rest()
            if history.stopped or (history.spent and history.env_steps < history.step_limit):
                raise _Spent
        result = _, reward, terminated, truncated, info = self.env.step(action)
        history.env_steps, history.frames = history.env_steps + 1, history.frames + 1
        self._steps, self._return = self._steps + 1, self._return + float(reward)
        if terminated or truncated:
            history.add_episode(self._steps, self._return, info.get("is_success"))
        return result


class OwnAgent(Agent[Config]):
    """Holds an instance of a user's class as `model`, and passes on its attributes."""

    own_class: ClassVar[Any]
    saving: ClassVar[tuple[str, ...]]
    """The names of its methods that give and take its state, if it has any."""
    config_type = _AnySettings
    acts_row_by_row = False

    def __getattr__(self, name: str) -> Any:
        if "model" not in vars(self):
            raise AttributeError(name)
        return getattr(self.model, name)

    def _build(self) -> None:
        self._counter = _Counter(self.env, self.history, self._rest)
        self._logged: dict[str, float] = {}
        try:
            self.model = self.own_class(self._counter, seed=self.seed, **self.config.model_dump())
        except TypeError as error:
            raise ValueError(f"{self.name} must take (env, seed, **settings): {error}") from error

    def warm_up(self) -> None:
        """A user's class is made and trained only when asked."""

    def default_budget(self) -> Budget:
        return Budget(steps=100_000)

    def _train(self) -> None:
        """A budget in steps is one call, since schedules may go by it. Others take a few growing calls."""
        history, asked = self.history, _FIRST_CALL
        self._counter.counting = True
        with contextlib.suppress(_Spent), contextlib.ExitStack() as stack:
            stack.callback(setattr, self._counter, "counting", False)
            while not history.spent:
                steps, seconds = history.env_steps, history.seconds
                asked = asked if history.plan.steps is None else history.plan.steps - steps
                self.model.learn(asked)
                if history.plan.episodes is not None and history.env_steps == steps:
                    raise ValueError(f"{self.name} does not step the env that it is given: give it steps")
                # Steps on environments of its own making cannot be seen, so they are taken as asked.
                unseen = max(steps + asked - history.env_steps, 0)
                history.env_steps, history.frames = history.env_steps + unseen, history.frames + unseen
                self._rest()
                rate = (history.env_steps - steps) / max(history.seconds - seconds, 1e-9)
                left = (history.plan.seconds or np.inf) - history.seconds
                asked = max(1, int(min(4 * asked, rate * min(left, 30), 1e9)))

    def _rest(self) -> None:
        metrics = getattr(self.model, "metrics", None)
        if isinstance(metrics, dict) and metrics != self._logged:
            self._logged = dict(metrics)
            self.history.log(**metrics)
        self.history.rest()

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, Any]:
        return self._act(observation, state, episode_start, deterministic)

    def _act(self, observations: Batch, state: Any, episode_start: Any, deterministic: bool) -> Any:
        return self.model.predict(observations, state, episode_start, deterministic)

    def get_arrays(self) -> Arrays:
        return to_arrays(getattr(self.model, self.saving[0])(), "state") if self.saving else {}

    def set_arrays(self, arrays: Arrays) -> None:
        getattr(self.model, self.saving[1])(from_arrays(arrays, "state"))


@functools.cache
def adapted(own_class: type, name: str) -> type[Agent]:
    """`own_class` as an `Agent` that goes by `name` in run folders and tables."""
    if issubclass(own_class, Agent):
        return own_class if vars(own_class).get("name") == name else type(name, (own_class,), {"name": name})
    for method in ("learn", "predict"):
        if not callable(getattr(own_class, method, None)):
            raise ValueError(f"{name} is no agent: it has no method {method}")
    saving = next((pair for pair in _SAVING if all(hasattr(own_class, method) for method in pair)), ())
    members = {"name": name, "own_class": own_class, "saving": saving, "can_be_saved": bool(saving)}
    return type(name, (OwnAgent,), members)
