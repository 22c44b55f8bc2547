"""What the baselines share: a Stable-Baselines3 algorithm, trained a rollout at a time."""

import abc
import contextlib
import functools
import random
from collections.abc import Iterator
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import torch
import xxhash
from gymnasium.wrappers import TimeLimit
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from gym_visualrl.single import VisualEnv
from visualrl_agents.baselines import config as configs
from visualrl_agents.baselines.senses import Sensed, Senses, SmallCnn, has_pictures
from visualrl_agents.core import spaces, wrappers
from visualrl_agents.core.agent import Agent, Arrays, Budget, Diverged
from visualrl_agents.core.copies import can_batch, copies_of
from visualrl_agents.core.history import History
from visualrl_agents.core.spaces import Batch
from visualrl_agents.core.trees import from_arrays, to_arrays

__all__ = ["Baseline"]

_NOT_FOR_SB3 = {
    "action_noise", "encoder", "ent_half_life", "exploration_steps", "log_std_init", "n_envs", "net_arch",
    "patience", "picture_size", "rate_half_life", "sample_actions",
}  # fmt: skip


class Baseline(Agent[configs.BaselineConfig]):
    """`model` is the SB3 algorithm itself."""

    plays_on_threads = True
    algorithm: ClassVar[Any]
    action_spaces: ClassVar[tuple[type[gym.Space], ...]] = (gym.spaces.Box, gym.spaces.Discrete)
    presets: ClassVar[dict[str, dict[str, Any]]]
    budgets: ClassVar[dict[str, int]]
    """Both are keyed by the kind of observation: "vectors" or "pictures"."""
    optimisers: ClassVar[tuple[str, ...]] = ("policy.optimizer",)

    @property
    def _kind(self) -> str:
        return "pictures" if has_pictures(self.env.observation_space) else "vectors"

    def _presets(self) -> dict[str, Any]:
        shared = configs.PICTURE_PRESET if self._kind == "pictures" else {}
        presets = shared | self.presets.get(self._kind, {})
        return presets if can_batch(self.env) else presets | self._on_one_env(self.config_type(**presets))

    @abc.abstractmethod
    def _on_one_env(self, config: Any) -> dict[str, Any]:
        """The settings that give one environment the batches and updates that `config` gives many."""

    def _idle_settings(self) -> list[str]:
        return ["encoder", "picture_size"] if self._kind == "vectors" else []

    def _build(self) -> None:
        config, actions = self.config, self.env.action_space
        if not isinstance(actions, self.action_spaces) or getattr(actions, "start", 0) != 0:
            kinds = " or ".join(space.__name__ for space in self.action_spaces)
            raise ValueError(f"{self.name} needs {kinds} actions, and these are {actions}")
        self._senses = Senses(
            self.env.observation_space, config.picture_size if config.encoder == "cnn" else None
        )
        policy = config.model_dump(mode="json", include={"net_arch", "log_std_init"})
        if config.encoder == "cnn":
            policy |= {"features_extractor_class": SmallCnn, "normalize_images": False}
        self._shares_env = not can_batch(self.env)
        venv = self._copies_of_env()
        self._streams = _GlobalStreams()
        with self._streams.in_use():
            self.model = self.algorithm(
                "MultiInputPolicy" if isinstance(self._senses.space, gym.spaces.Dict) else "MlpPolicy",
                venv if self._senses.changes_nothing else Sensed(venv, self._senses),
                policy_kwargs=policy,
                seed=self.seed,
                device="cpu",
                **config.model_dump(exclude=_NOT_FOR_SB3),
            )
        self.model.set_logger(Logger(None, []))
        self._recorder = _Recorder(self.history)

    def _copies_of_env(self) -> VecEnv:
        env, core, count, patience = self.env, self.env.unwrapped, self.config.n_envs, self.config.patience
        if isinstance(core, VisualEnv) and wrappers.is_plain(env) and not self._shares_env:
            return core.make_sb3_vec_env(
                count, min(filter(None, (wrappers.time_limit_of(env), patience)), default=-1)
            )
        envs = [TimeLimit(made, patience) if patience else made for made in copies_of(env, count)]
        return DummyVecEnv([functools.partial(Monitor, made) for made in envs])

    def default_budget(self) -> Budget:
        return Budget(self.budgets.get(self._kind, 100_000))

    def _abandon_episode(self) -> None:
        if self._shares_env:
            self.model._last_obs = None

    def _train(self) -> None:
        history = self.history
        while not history.spent:
            if self.model._last_obs is None:
                self._begin_episodes()
            try:
                with self._streams.in_use():
                    self._collect_and_update()
            except ValueError as error:
                if str(error).startswith("Expected parameter"):  # Torch's refusal of a distribution.
                    raise Diverged from None
                raise
            self._log_losses()
            history.rest()

    def _begin_episodes(self) -> None:
        history, model = self.history, self.model
        model.num_timesteps = history.env_steps
        with self._streams.in_use():
            model.set_random_seed((int(self._rng.integers(2**31)) + history.env_steps) % 2**31)
            model._setup_learn(1, self._recorder, reset_num_timesteps=False)  # It resets the environments.
        history.frames += model.n_envs

    @abc.abstractmethod
    def _collect_and_update(self) -> None:
        """A few hundred env steps or more, and the updates that go with them."""

    def _log_losses(self) -> None:
        logged = self.model.logger.name_to_value
        losses = {name.removeprefix("train/"): value for name, value in logged.items() if "train/" in name}
        if "entropy_loss" in losses:
            losses["entropy"] = -losses.pop("entropy_loss")
        weights = torch.nn.utils.parameters_to_vector(self.model.policy.parameters())
        checked = [value for name, value in losses.items() if "loss" in name or name == "entropy"]
        if not (np.isfinite(checked).all() and weights.isfinite().all()):
            raise Diverged
        self.history.log(**losses)
        logged.clear()

    def _act(self, observations: Batch, state: Any, episode_start: np.ndarray, deterministic: bool) -> Any:
        """The state is each episode's count of steps, where that is needed to draw actions repeatably."""
        inputs, rng = self._senses(observations), self._predict_rng
        draws = not deterministic or (self.config.sample_actions and state is not None)
        steps = np.zeros(len(episode_start), int) if state is None else np.where(episode_start, 0, state + 1)
        if deterministic and draws:  # The draw is then a function of the arguments alone.
            parts = [steps, *(part for _, part in spaces.leaves(self._senses.space, inputs))]
            rng = np.random.default_rng(
                [self.seed, *(xxhash.xxh3_64_intdigest(p.ravel("K").data) for p in parts)]
            )
        with torch.inference_mode():
            actions = self._choose(spaces.each(inputs, _as_tensor), rng if draws else None)
        return self._within_bounds(actions), steps if self.config.sample_actions else None

    @abc.abstractmethod
    def _choose(self, inputs: Any, rng: np.random.Generator | None) -> np.ndarray:
        """The best actions, or with `rng` those drawn as in training, on the network's own scale.

        SB3's own `predict` keeps its distribution in the policy, so threads could not share it.
        """

    def _within_bounds(self, actions: np.ndarray) -> np.ndarray:
        space, policy = self.env.action_space, self.model.policy
        if not isinstance(space, gym.spaces.Box):
            return actions
        actions = actions.reshape(-1, *space.shape)
        actions = policy.unscale_action(actions) if policy.squash_output else actions
        return np.clip(actions, space.low, space.high).astype(space.dtype)

    def get_arrays(self) -> Arrays:
        parameters = self.model.get_parameters()
        weights = {name: tensor.numpy() for name, tensor in parameters["policy"].items()}
        return weights | to_arrays({name: parameters[name] for name in self.optimisers}, "optimisers")

    def set_arrays(self, arrays: Arrays) -> None:
        weights = {name: torch.from_numpy(arrays[name]) for name in self.model.policy.state_dict()}
        optimisers = from_arrays(arrays, "optimisers") if "optimisers" in arrays else {}
        self.model.set_parameters({"policy": weights, **optimisers}, exact_match=False)


def _as_tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array if array.flags.writeable else array.copy())


class _Recorder(BaseCallback):
    def __init__(self, history: History) -> None:
        super().__init__()
        self._history = history

    def _on_step(self) -> bool:
        history, dones = self._history, self.locals["dones"]
        history.env_steps += len(dones)
        history.frames += len(dones) + int(dones.sum())
        for index in dones.nonzero()[0]:
            info = self.locals["infos"][index]
            history.add_episode(info["episode"]["l"], info["episode"]["r"], info.get("is_success"))
        return True


class _GlobalStreams:
    """SB3 seeds and uses Python's, NumPy's and torch's global generators, so an agent brings its own."""

    def __init__(self) -> None:
        self._states = self._current()

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        users = self._swap(self._states)
        try:
            yield
        finally:
            self._states = self._swap(users)

    def _swap(self, states: tuple[Any, Any, Any]) -> tuple[Any, Any, Any]:
        before = self._current()
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
        torch.set_rng_state(states[2])
        return before

    @staticmethod
    def _current() -> tuple[Any, Any, Any]:
        return random.getstate(), np.random.get_state(), torch.get_rng_state()  # noqa: NPY002
