"""The training loop of agents that learn from one step at a time."""

import abc
from typing import Any

import gymnasium as gym
import numpy as np

from visualrl_agents.core.agent import Agent, Config

__all__ = ["OnlineAgent", "ended_with_reward", "require_camera_task"]

_STEPS_BETWEEN_RESTS = 128


class OnlineAgent[ConfigType: Config](Agent[ConfigType]):
    """An agent that trains on `env` itself, through `_start` and `_respond`."""

    _env_is_seeded = False
    _unfinished: tuple[Any, int, float] | None = None
    """The next action, the steps and the return of an episode that a budget has cut short."""

    def _train(self) -> None:
        history, step, respond = self.history, self.env.step, self._respond
        while not history.spent:
            (action, steps, total), self._unfinished = self._unfinished or (self._begin(), 0, 0.0), None
            pause = history.env_steps + _STEPS_BETWEEN_RESTS
            while history.env_steps < history.step_limit and history.env_steps < pause:
                observation, reward, terminated, truncated, info = step(action)
                reward = float(reward)
                action = respond(observation, reward, terminated, truncated)
                steps, total = steps + 1, total + reward
                history.env_steps += 1
                history.frames += 1
                if terminated or truncated:
                    history.add_episode(steps, total, info.get("is_success"))
                    break
            else:
                self._unfinished = action, steps, total
            history.rest()

    def _begin(self) -> Any:
        # The episode count enters the seed so that a loaded agent does not replay its first episodes.
        seed = None if self._env_is_seeded else int(self._rng.integers(2**62)) + len(self.history.episodes)
        self._env_is_seeded = True
        self.history.frames += 1
        return self._start(self.env.reset(seed=seed, options=self._reset_options())[0])

    def _abandon_episode(self) -> None:
        # Seeding anew keeps training off the seeds of whoever has been scoring in the environment.
        self._unfinished, self._env_is_seeded = None, False

    def _reset_options(self) -> dict[str, Any] | None:
        return None

    @abc.abstractmethod
    def _start(self, observation: Any) -> Any:
        """Begin an episode and return its first action."""

    @abc.abstractmethod
    def _respond(self, observation: Any, reward: float, terminated: bool, truncated: bool) -> Any:
        """Learn from a step and return the next action, which is ignored if the episode has ended."""


def ended_with_reward(reward: float, terminated: bool) -> bool:
    """How a learner knows that it has reached a goal. Scores go by `info["is_success"]` instead."""
    return bool(terminated and reward > 0)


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
