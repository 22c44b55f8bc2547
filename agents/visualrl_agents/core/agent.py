"""What every agent here offers: `learn`, `predict` and `save`, in the shape of Stable-Baselines3."""

import abc
import contextlib
import copy
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self, cast

import gymnasium as gym
import numpy as np
import pydantic

from gym_visualrl.core import checks
from visualrl_agents.core import folders, spaces, wrappers
from visualrl_agents.core.copies import bookmark, twin
from visualrl_agents.core.environments import describe_env
from visualrl_agents.core.history import Budget, Episode, History
from visualrl_agents.core.spaces import Batch
from visualrl_agents.core.trees import Arrays

__all__ = ["Agent", "Arrays", "Budget", "Config", "Diverged", "IdleSettings", "Policy", "read_budget"]


class Policy(Protocol):
    """Anything that acts as a Stable-Baselines3 model does."""

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[Any, Any]:
        """Actions for a batch of observations, and the state to hand back on the next step."""


class Config(pydantic.BaseModel):
    """An agent's hyperparameters."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Diverged(ValueError):
    """Training has made numbers that are not finite."""

    def __init__(self, message: str = "training diverged: lower the learning rate") -> None:
        super().__init__(message)


class IdleSettings(ValueError):
    """Settings were given that do nothing on this environment. `names` lists them."""

    names: list[str]


class Agent[ConfigType: Config](abc.ABC):
    """A learner on `env`, an environment or its id. `settings` are fields of its `config`."""

    name: str
    config_type: ClassVar[type[Config]]
    learns = True
    """False for an agent that is the same after any training, and so suits any environment."""
    acts_row_by_row = True
    """Whether its state is a batch, and any rows of that can be given without the others."""
    can_be_saved = True
    plays_on_threads = False
    """Whether it is made of torch and kernels, and several of its players can act at once."""
    plays_single_envs = False
    """Whether `player` needs single environments, where a native batch would be quicker."""

    def __init__(self, env: gym.Env | str, seed: int = 0, **settings: Any) -> None:
        self.env = gym.make(env) if isinstance(env, str) else env
        if not isinstance(self.env, gym.Env):
            raise ValueError(f"{self.name} takes one environment from gym.make, not a {type(env).__name__}")
        self.seed = checks.whole_number("seed", seed, 0, 2**32 - 1)
        self._read_settings(settings)
        self.history = History()
        # Predictions have a stream of their own, so that watching an agent does not change its training.
        self._rng, self._predict_rng = np.random.default_rng(self.seed).spawn(2)
        self._bookmark: bytes | None = None
        self._build()

    @classmethod
    def settings_here(cls, stored: dict[str, Any]) -> dict[str, Any]:
        """The settings with which a stored run opens on this machine."""
        return stored

    def learn(
        self,
        total_timesteps: int | None = None,
        *,
        episodes: int | None = None,
        minutes: float | None = None,
        callback: Callable[[Episode], None] | None = None,
    ) -> Self:
        """Train for this many more env steps, episodes or minutes, or else for the default budget.

        Many short calls train as one long call does. `callback` is shown every episode, off the clock.
        """
        budget = read_budget(total_timesteps, episodes, minutes) or self.default_budget()
        self.learn_until(self.history.plan_for(budget), callback and self._showing(callback))
        return self

    def learn_until(self, plan: Budget, at_rest: Callable[[], None] | None = None) -> None:
        """Train until the totals of all training reach `plan`, calling `at_rest` whenever it can be saved."""
        if self._bookmark is not None and self._bookmark != bookmark(self.env):
            self._abandon_episode()
        self.history.start(plan, at_rest)
        self._bookmark = b""  # It matches nothing, so that an episode broken off by an error is abandoned.
        try:
            if not self.history.spent:
                self._train()
        finally:
            self.history.tick()
        self._bookmark = bookmark(self.env)

    def warm_up(self) -> None:
        """Load or compile its kernels, so that this does not count as training. The agent stays as it is."""
        if self.learns and (env := twin(self.env)):
            with env, contextlib.suppress(Diverged):
                type(self)(env, self.seed, **self.config.model_dump()).learn(2)

    def stop(self) -> None:
        """End `learn` as soon as the agent's state is whole. Safe in a callback or a signal handler."""
        self.history.stop()

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, Any]:
        """The action for one observation or the actions for a batch, and the state for the next call.

        `state` is the agent's memory of the episode. It is cleared where `episode_start` is true, and None
        starts every episode. With `deterministic=False` the agent explores as it does in training.
        """
        batch, single = spaces.as_batch(observation, self.env.observation_space)
        count = spaces.batch_size(batch)
        starts = np.zeros(count, bool) if episode_start is None else np.asarray(episode_start, bool).ravel()
        if len(starts) != count:
            raise ValueError(f"episode_start must have {count} entries, not {len(starts)}")
        if self.acts_row_by_row and state is not None and spaces.batch_size(state) != count:
            raise ValueError(f"this state is not of {count} episodes: pass None to start new ones")
        actions, state = self._act(batch, state, starts, deterministic)
        actions = np.asarray(actions) if isinstance(actions, list) else actions
        return (spaces.rows(actions, 0) if single else actions), state

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a run folder that `visualrl_agents.load` opens. A run that is there needs `overwrite`."""
        with folders.claim(Path(folder), overwrite):
            folders.write_run(Path(folder), *self.snapshot(), self.history)

    def snapshot(self) -> tuple[dict[str, Any], Arrays]:
        """The description and the arrays that a run folder holds."""
        learned = self.get_arrays()
        if not all(np.isfinite(array).all() for array in learned.values() if array.dtype.kind == "f"):
            raise Diverged
        parts = {"agent": learned, "wrappers": wrappers.get_statistics(self.env)}
        description = {
            "agent": self.name,
            "seed": self.seed,
            "settings": self.config.model_dump(),
            **describe_env(self.env),
            "random_state": self._rng.bit_generator.state,
        }
        return description, {f"{part}/{name}": a for part, own in parts.items() for name, a in own.items()}

    def player(self, envs: Sequence[gym.Env] | gym.vector.VectorEnv, seed: int) -> Policy:
        """This agent as it is scored in `envs`: with a random stream that depends on `seed` alone."""
        player = copy.copy(self)
        player._predict_rng = np.random.default_rng([self.seed, seed])
        return player

    def ways_to_play(self) -> dict[str, dict[str, Any]]:
        """Further ways in which a comparison scores it: a label, and the options of `player`."""
        return {}

    @property
    def help(self) -> str:
        """What it gets beyond observations, rewards and end flags. Tables show this beside its score."""
        return ""

    @property
    def fewest_steps(self) -> int:
        """The env steps that it needs before it learns anything."""
        return 1

    @property
    def has_learned(self) -> bool:
        """Whether training has come as far as its first update."""
        return self.history.env_steps >= self.fewest_steps

    def _showing(self, callback: Callable[[Episode], None]) -> Callable[[], None]:
        episodes = self.history.episodes
        shown = len(episodes)

        def show_new_episodes() -> None:
            nonlocal shown
            new, shown, before = episodes[shown:], len(episodes), bookmark(self.env)
            for episode in new:
                callback(episode)
            if bookmark(self.env) != before:
                self._abandon_episode()

        return show_new_episodes

    def _read_settings(self, settings: dict[str, Any]) -> None:
        presets = self._presets()
        try:
            config = self.config_type(**presets | settings)
        except pydantic.ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc']))}: {_complaint(e)}" for e in error.errors()]
            raise ValueError(f"bad settings for {self.name}: {'; '.join(problems)}") from None
        self.config = cast(ConfigType, config)
        given, defaults = config.model_dump(), self.config_type(**presets).model_dump()
        if idle := [name for name in self._idle_settings() if given[name] != defaults[name]]:
            refusal = IdleSettings(
                f"{' and '.join(idle)} would do nothing for {self.name} on this environment"
            )
            refusal.names = idle
            raise refusal

    def _presets(self) -> dict[str, Any]:
        """Defaults that depend on the environment."""
        return {}

    def _idle_settings(self) -> list[str]:
        """Settings that have no effect on this environment."""
        return []

    def _abandon_episode(self) -> None:  # noqa: B027 (few agents have an episode to abandon)
        """Someone else has used `env` since the last `learn`, so an episode in it cannot go on."""

    @abc.abstractmethod
    def _build(self) -> None:
        """Check that the environment suits the agent, and set up the untrained agent."""

    @abc.abstractmethod
    def default_budget(self) -> Budget:
        """How long it trains unless told."""

    @abc.abstractmethod
    def _train(self) -> None:
        """Train until `history.spent`, and call `history.rest` every second or so."""

    @abc.abstractmethod
    def _act(
        self, observations: Batch, state: Any, episode_start: np.ndarray, deterministic: bool
    ) -> tuple[Any, Any]:
        """`predict` for a checked batch."""

    @abc.abstractmethod
    def get_arrays(self) -> Arrays:
        """All that it has learned, and all that it needs to train on."""

    @abc.abstractmethod
    def set_arrays(self, arrays: Arrays) -> None:
        """Take up what `get_arrays` gave."""


def read_budget(steps: float | None, episodes: float | None, minutes: float | None) -> Budget | None:
    """A user's budget, checked. None if they gave none."""
    if steps is None and episodes is None and minutes is None:
        return None
    return Budget(
        None if steps is None else int(checks.number("the budget in steps", steps, 0, 1e15)),
        None if episodes is None else int(checks.number("episodes", episodes, 0, 1e15)),
        None if minutes is None else 60 * checks.number("minutes", minutes, 0, 1e9),
    )


def _complaint(error: Any) -> str:
    return "no such setting" if error["type"] == "extra_forbidden" else error["msg"].lower()
