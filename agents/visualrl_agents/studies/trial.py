"""One run of a comparison, as a worker does it: train, score and film one agent on one seed."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec, load_env_creator

from gym_visualrl import ENV_IDS
from gym_visualrl.single import VisualEnv
from visualrl_agents.core.agent import Agent, Budget
from visualrl_agents.core.environments import describe_env
from visualrl_agents.core.own import adapted
from visualrl_agents.experiments.evaluation import evaluate
from visualrl_agents.experiments.recording import record
from visualrl_agents.studies.training import CURVE, train
from visualrl_agents.studies.workers import check_in, one_thread

__all__ = ["FILM", "Trial", "packed"]

FILM = "episodes.gif"
_FILM_FRAMES = 120
"""Of each episode. A longer one is sped up."""

type Parcel = Callable[[], gym.Env]
"""Gives an environment in another process."""


@dataclasses.dataclass
class Trial:
    """An agent with one choice of settings. `envs` has its own environment first."""

    name: str
    kind: type
    settings: dict[str, Any]
    budget: Budget
    varied: dict[str, Any]
    envs: dict[str, Parcel]
    eval_episodes: int

    def run(self, folder: Path, seed: int, tensorboard: Path | None) -> dict[str, Any]:
        """Go on from the checkpoint in `folder`, if there is one, and return the run's result."""
        with contextlib.ExitStack() as stack:
            envs = {label: stack.enter_context(unpack()) for label, unpack in self.envs.items()}
            agent = adapted(self.kind, self.name)(next(iter(envs.values())), seed, **self.settings)
            stack.enter_context(one_thread())  # Again, for the libraries that the agent has just loaded.
            steps, episodes, seconds = self.budget
            if not train(
                agent, folder, steps=steps, episodes=episodes, minutes=seconds and seconds / 60,
                resume=agent.can_be_saved, overwrite=not agent.can_be_saved, tensorboard=tensorboard,
                watch=check_in,
            ):  # fmt: skip
                raise RuntimeError("it was interrupted")
            scores = self._scores(agent, envs)
            if seed == 0 and isinstance(agent.env.unwrapped, VisualEnv) and agent.env.unwrapped.can_be_copied:
                record(agent, folder / FILM, max_frames=_FILM_FRAMES, overwrite=True)
        history = agent.history
        return {
            "agent": self.name,
            "seed": seed,
            "varied": self.varied,
            "settings": {f"{self.name}.{name}": value for name, value in self.settings.items()}
            | (describe_env(agent.env)["env"] or {}),
            "scores": scores,
            "curve": [metric for metric in history.metrics if metric.name.startswith(CURVE)],
            "env_steps": history.env_steps,
            "frames": history.frames,
            "seconds": history.seconds,
        }

    def _scores(self, agent: Agent, envs: dict[str, gym.Env]) -> list[dict[str, Any]]:
        scores = []
        for way, options in {"": {}, **agent.ways_to_play()}.items():
            for label, env in envs.items():
                check_in(saved=False)
                score = evaluate(agent, self.eval_episodes, env=env, **options).as_dict()
                score["frames_per_episode"] = score.pop("frames")
                helped = f"{agent.help} in training" if way and agent.help else agent.help
                scores.append({"way": way, "scored_on": label, "help": helped, **score})
        return scores


def packed(env: gym.Env, by_id: bool) -> Parcel:
    """`env` for a worker, which may have neither its files nor its registration.

    This package's environments travel whole, with their photos. Others are made there, if `by_id`.
    """
    made = env.unwrapped.spec
    spec = gym.registry.get(made.id) if made and made.id not in ENV_IDS else None
    if spec and isinstance(spec.entry_point, str):
        creator: Any = load_env_creator(spec.entry_point)
        spec = dataclasses.replace(spec, entry_point=creator)
    settings = describe_env(env)["env"] if by_id and not isinstance(env.unwrapped, VisualEnv) else None
    return functools.partial(_unpack, spec, settings or env)


def _unpack(spec: EnvSpec | None, env: gym.Env | dict[str, Any]) -> gym.Env:
    if spec:
        gym.registry[spec.id] = spec
    return gym.make(**env) if isinstance(env, dict) else env
