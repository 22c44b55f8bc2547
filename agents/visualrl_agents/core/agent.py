"""What every agent offers: `learn`, `predict` and `save`, in the shape of Stable-Baselines3."""

import abc
import os
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar, cast

import gymnasium as gym
import numpy as np
import pydantic

from gym_visualrl.core import checks
from gym_visualrl.core.simulation import Observation, take
from visualrl_agents.core.history import Episode, History

Arrays = dict[str, np.ndarray]


class Config(pydantic.BaseModel):
    """An agent's hyperparameters."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


ConfigType = TypeVar("ConfigType", bound=Config)
AnyAgent = TypeVar("AnyAgent", bound="Agent")


class Actor:
    """Plays one episode in each of `envs`, side by side, without learning."""

    def __init__(self, agent: "Agent", envs: Sequence[gym.Env], rng: np.random.Generator) -> None:
        self.agent, self.envs, self.rng = agent, envs, rng
        self.extra_frames = np.zeros(len(envs), int)
        """Pictures looked at in each episode besides its observations."""

    def act(self, playing: list[int], observations: list[Observation]) -> Sequence[Any]:
        """Actions for the environments numbered `playing`."""
        return self.agent.choose(observations, self.rng, deterministic=True)


class Agent(abc.ABC, Generic[ConfigType]):
    name: ClassVar[str]
    config_type: ClassVar[type[Config]]
    actor_type: ClassVar[type[Actor]] = Actor

    def __init__(self, env: gym.Env | str, seed: int = 0, **settings: Any) -> None:
        """`settings` are fields of the agent's config."""
        self.env = gym.make(env) if isinstance(env, str) else env
        if not isinstance(self.env, gym.Env):
            raise ValueError(f"{self.name} takes one environment from gym.make, not a {type(env).__name__}")
        self.seed = checks.whole_number("seed", seed, 0, 2**32 - 1)
        try:
            self.config = cast(ConfigType, self.config_type(**self._presets() | settings))
        except pydantic.ValidationError as error:
            problems = [f"{'.'.join(map(str, e['loc']))}: {_complaint(e)}" for e in error.errors()]
            raise ValueError(f"bad settings for {self.name}: {'; '.join(problems)}") from None
        self.history = History()
        # Predictions have a stream of their own, so that watching an agent does not change its training.
        self._rng, self._predict_rng = np.random.default_rng(self.seed).spawn(2)
        self._build()

    def learn(
        self: AnyAgent,
        total_timesteps: int | None = None,
        *,
        episodes: int | None = None,
        callback: Callable[[Episode], None] | None = None,
    ) -> AnyAgent:
        """Train for this many more steps or episodes, whichever ends first, or for the default budget."""
        for name, value in (("total_timesteps", total_timesteps), ("episodes", episodes)):
            if value is not None:
                checks.number(name, value, 0, 1e15)
        if total_timesteps is None and episodes is None:
            total_timesteps, episodes = self.default_budget()
        self.history.start(total_timesteps, episodes, callback)
        try:
            self._train()
        finally:
            self.history.tick()
        return self

    def stop(self) -> None:
        """End `learn` after the present step. Safe in a callback or a signal handler."""
        self.history.step_limit = 0

    def predict(
        self,
        observation: Observation,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
    ) -> tuple[np.ndarray, None]:
        """The action for one observation, or the actions for a batch."""
        single, batch = self._as_batch(observation)
        actions = np.asarray(self.choose(batch, self._predict_rng, deterministic))
        return actions[0] if single else actions, None

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a run folder that `visualrl_agents.load` opens."""
        from visualrl_agents.core import runs

        runs.save(self, folder, overwrite)

    def _as_batch(self, observation: Observation) -> tuple[bool, list[Observation]]:
        space = self.env.observation_space
        if isinstance(space, gym.spaces.Dict):
            if not isinstance(observation, dict) or observation.keys() != space.keys():
                raise ValueError(f"an observation must be a dict of {', '.join(space.keys())}")
            batch: Any = {key: _stacked(observation[key], space[key]) for key in space}
            key = next(iter(batch))
            count, single = len(batch[key]), np.shape(observation[key]) == space[key].shape
        else:
            batch = _stacked(observation, space)
            count, single = len(batch), np.shape(observation) == space.shape
        return single, [take(batch, index) for index in range(count)]

    def _presets(self) -> dict[str, Any]:
        """Defaults that depend on the environment."""
        return {}

    @abc.abstractmethod
    def _build(self) -> None:
        """Check that the environment suits the agent, and set up the untrained agent."""

    @abc.abstractmethod
    def default_budget(self) -> tuple[int | None, int | None]:
        """Steps and episodes."""

    @abc.abstractmethod
    def _train(self) -> None:
        """Train until `history.spent`."""

    @abc.abstractmethod
    def choose(self, observations: list[Observation], rng: np.random.Generator, deterministic: bool) -> Any:
        """An action for each observation, without learning."""

    @abc.abstractmethod
    def get_arrays(self) -> Arrays:
        """All that has been learned."""

    @abc.abstractmethod
    def set_arrays(self, arrays: Arrays) -> None: ...


class OnlineAgent(Agent[ConfigType]):
    """An agent that learns from one step at a time, through `_start` and `_respond`."""

    _env_is_seeded = False

    def _train(self) -> None:
        history, step, respond = self.history, self.env.step, self._respond
        while not history.spent:
            # The episode count enters the seed so that a loaded agent does not replay its first episodes.
            seed = None if self._env_is_seeded else int(self._rng.integers(2**62)) + len(history.episodes)
            self._env_is_seeded = True
            action = self._start(self.env.reset(seed=seed, options=self._reset_options())[0])
            history.frames += 1
            steps, total = 0, 0.0
            while history.env_steps < history.step_limit:
                observation, reward, terminated, truncated, _ = step(action)
                reward = float(reward)
                action = respond(observation, reward, terminated, truncated)
                steps, total = steps + 1, total + reward
                history.env_steps += 1
                history.frames += 1
                if terminated or truncated:
                    history.add_episode(steps, total, is_success(reward, terminated))
                    break

    def _reset_options(self) -> dict[str, Any] | None:
        return None

    @abc.abstractmethod
    def _start(self, observation: Observation) -> Any:
        """Begin an episode and return its first action."""

    @abc.abstractmethod
    def _respond(self, observation: Observation, reward: float, terminated: bool, truncated: bool) -> Any:
        """Learn from a step and return the next action, which is ignored if the episode has ended."""


def is_success(last_reward: float, terminated: bool) -> bool:
    """An episode succeeds if it terminates with a reward."""
    return bool(terminated and last_reward > 0)


def require_camera_task(agent: Agent) -> tuple[tuple[int, ...], int]:
    """The frames' shape and the number of actions, or an error if the environment has other spaces."""
    frames, actions = agent.env.observation_space, agent.env.action_space
    if not (
        isinstance(frames, gym.spaces.Box)
        and frames.dtype == np.uint8
        and frames.shape[2:] in ((3,), (4,))
        and isinstance(actions, gym.spaces.Discrete)
        and actions.start == 0
    ):
        raise ValueError(f"{agent.name} needs one picture a step and discrete actions, as in PhotoRoomHD-v0")
    return frames.shape, int(actions.n)


def _stacked(observation: Any, space: gym.Space) -> np.ndarray:
    array, shape = np.asarray(observation), space.shape or ()
    if shape not in (array.shape, array.shape[1:]):
        raise ValueError(f"an observation must have shape {shape}, or be a batch of such, not {array.shape}")
    if array.dtype.kind == "f" and (space.dtype == np.uint8 or not np.isfinite(array).all()):
        raise ValueError(f"an observation must hold finite {space.dtype} values")
    return np.ascontiguousarray(array, space.dtype).reshape(-1, *shape)


def _complaint(error: Any) -> str:
    return "no such setting" if error["type"] == "extra_forbidden" else error["msg"].lower()
