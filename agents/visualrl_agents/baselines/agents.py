"""PPO, A2C, SAC and DQN, with defaults that work on both tasks."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.noise import OrnsteinUhlenbeckActionNoise
from stable_baselines3.common.vec_env import VecEnv

import gym_visualrl.sb3
from gym_visualrl.core.simulation import Observation
from visualrl_agents.baselines import config as configs
from visualrl_agents.baselines.pictures import Shrunk, SmallCnn, has_pictures, shrink
from visualrl_agents.core.agent import Actor, Agent, Arrays, is_success
from visualrl_agents.core.history import History

_NOT_FOR_SB3 = {
    "action_noise",
    "n_envs",
    "picture_size",
    "net_arch",
    "log_std_init",
    "sample_actions",
    "exploration_steps",
    "ent_half_life",
    "rate_half_life",
}


class _BaselineActor(Actor):
    def act(self, playing: list[int], observations: list[Observation]) -> Sequence[Any]:
        return self.agent.choose(observations, self.rng, deterministic=not self.agent.config.sample_actions)


class _Recorder(BaseCallback):
    def __init__(self, history: History, before_update: Callable[[], None]) -> None:
        super().__init__()
        self._history, self._before_update = history, before_update

    def _on_rollout_end(self) -> None:
        self._before_update()

    def _on_step(self) -> bool:
        history, dones = self._history, self.locals["dones"]
        # Stopping one step late lets SB3 learn from a rollout that ends exactly on the budget.
        if history.spent:
            return False
        history.env_steps += len(dones)
        history.frames += len(dones) + int(dones.sum())
        for index in dones.nonzero()[0][: history.episode_limit - len(history.episodes)]:
            info = self.locals["infos"][index]
            success = is_success(self.locals["rewards"][index], not info["TimeLimit.truncated"])
            history.add_episode(info["episode"]["l"], info["episode"]["r"], success)
        return True


class Baseline(Agent[configs.BaselineConfig]):
    """`model` is the SB3 algorithm itself."""

    actor_type = _BaselineActor
    algorithm: ClassVar[Any]
    action_spaces: ClassVar[tuple[type[gym.Space], ...]] = (gym.spaces.Box, gym.spaces.Discrete)
    presets: ClassVar[dict[str, dict[str, Any]]]
    budgets: ClassVar[dict[str, int]]
    """Both are keyed by the kind of observation: "vectors" or "pictures"."""

    @property
    def _kind(self) -> str:
        return "pictures" if has_pictures(self.env.observation_space) else "vectors"

    def _presets(self) -> dict[str, Any]:
        return {
            **(configs.PICTURE_PRESET if self._kind == "pictures" else {}),
            **self.presets.get(self._kind, {}),
        }

    def _build(self) -> None:
        if not isinstance(self.env.action_space, self.action_spaces):
            kinds = " or ".join(space.__name__ for space in self.action_spaces)
            raise ValueError(f"{self.name} needs {kinds} actions, and these are {self.env.action_space}")
        venv = self._copies_of_env()
        policy = self.config.model_dump(mode="json", include={"net_arch", "log_std_init"})
        if self._kind == "pictures":
            venv = Shrunk(venv, self.config.picture_size)
            policy |= {"features_extractor_class": SmallCnn, "normalize_images": False}
        settings = self.config.model_dump(exclude=_NOT_FOR_SB3)
        self.model: BaseAlgorithm = self.algorithm(
            "MlpPolicy", venv, policy_kwargs=policy, seed=self.seed, device="cpu", **settings
        )
        self.model.set_logger(Logger(None, []))

    def _copies_of_env(self) -> VecEnv:
        spec, count = self.env.spec, self.config.n_envs
        if spec is None:
            return make_vec_env(lambda: self.env, 1)
        if spec.id in gym_visualrl.ENV_IDS and not spec.additional_wrappers:
            settings = {**spec.kwargs, "max_episode_steps": spec.max_episode_steps, "render_mode": None}
            return gym_visualrl.sb3.make_vec_env(spec.id, count, env_kwargs=settings)
        return make_vec_env(lambda: gym.make(spec), count)

    def default_budget(self) -> tuple[int | None, int | None]:
        return self.budgets.get(self._kind, 100_000), None

    def _train(self) -> None:
        history, venv = self.history, self.model.get_env()
        if history.spent or venv is None:
            return
        # SB3 draws from the global generators, which another agent may have used since `_build`.
        self.model.set_random_seed((int(self._rng.integers(2**31)) + history.env_steps) % 2**31)
        history.frames += venv.num_envs
        self.model._last_obs, self.model.num_timesteps = None, history.env_steps
        steps = history.step_limit - history.env_steps
        self.model.learn(int(steps), callback=_Recorder(history, self._anneal), reset_num_timesteps=False)

    def _anneal(self) -> None:
        """Set whatever changes as training goes on. It is called before each update."""

    def choose(self, observations: list[Observation], rng: np.random.Generator, deterministic: bool) -> Any:
        if self._kind == "pictures":
            observations = [shrink(observation, self.config.picture_size) for observation in observations]
        if deterministic:
            return self.model.policy.predict(np.stack(observations), deterministic=True)[0]
        return self._sample(np.stack(observations), rng)

    def _sample(self, batch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**62)))
            return self.model.policy.predict(batch, deterministic=False)[0]

    def get_arrays(self) -> Arrays:
        return {name: tensor.numpy() for name, tensor in self.model.policy.state_dict().items()}

    def set_arrays(self, arrays: Arrays) -> None:
        tensors: Any = {name: torch.from_numpy(arrays[name]) for name in self.model.policy.state_dict()}
        self.model.set_parameters({"policy": tensors}, exact_match=False)


class OnPolicyBaseline(Baseline):
    config: configs.OnPolicyConfig

    def _presets(self) -> dict[str, Any]:
        continuous = isinstance(self.env.action_space, gym.spaces.Box)
        return super()._presets() | ({"use_sde": True, "log_std_init": -1.0} if continuous else {})

    def _anneal(self) -> None:
        config, steps = self.config, self.history.env_steps
        # A short budget follows the default's schedule, so that training can go on from it.
        budget = max(self.budgets[self._kind], self.history.planned_steps, steps)
        rate = config.learning_rate * 0.5 ** (steps / (config.rate_half_life or budget / 2))
        model: Any = self.model
        model.lr_schedule = lambda _: rate
        model.ent_coef = config.ent_coef * 0.5 ** (steps / (config.ent_half_life or budget / 5))


class Ppo(OnPolicyBaseline):
    name = "ppo"
    algorithm = sb3.PPO
    config_type = configs.PpoConfig
    presets: ClassVar = {
        "vectors": {"learning_rate": 3e-3, "n_epochs": 5, "n_envs": 32, "n_steps": 32, "ent_coef": 0.1},
        "pictures": {
            "learning_rate": 1.5e-3,
            "n_epochs": 4,
            "n_steps": 32,
            "gamma": 0.9,
            "ent_coef": 0.12,
            "normalize_advantage": False,
        },
    }
    budgets: ClassVar = {"vectors": 102_400, "pictures": 102_400}


class A2c(OnPolicyBaseline):
    name = "a2c"
    algorithm = sb3.A2C
    config_type = configs.OnPolicyConfig
    presets: ClassVar = {
        "vectors": {"learning_rate": 2e-3, "n_envs": 32, "n_steps": 16, "ent_coef": 0.1, "gamma": 0.99},
        "pictures": {"learning_rate": 2e-3, "n_envs": 32, "n_steps": 8, "ent_coef": 0.5, "gamma": 0.9},
    }
    budgets: ClassVar = {"vectors": 204_800, "pictures": 204_800}


class Sac(Baseline):
    name = "sac"
    algorithm = sb3.SAC
    action_spaces = (gym.spaces.Box,)
    config_type = configs.SacConfig
    config: configs.SacConfig
    presets: ClassVar = {}
    budgets: ClassVar = {"vectors": 48_000}

    def _build(self) -> None:
        super()._build()
        if sigma := self.config.action_noise:
            ones = np.ones(self.env.action_space.shape or ())
            self.model.action_noise = OrnsteinUhlenbeckActionNoise(0 * ones, sigma * ones, theta=0.03, dt=1)


class Dqn(Baseline):
    name = "dqn"
    algorithm = sb3.DQN
    action_spaces = (gym.spaces.Discrete,)
    config_type = configs.DqnConfig
    config: configs.DqnConfig
    model: sb3.DQN
    presets: ClassVar = {"pictures": {"learning_rate": 5e-4, "n_steps": 5, "batch_size": 64, "gamma": 0.95}}
    budgets: ClassVar = {"pictures": 64_000}

    def _build(self) -> None:
        super()._build()
        # SB3 ties ε to the share of the budget spent, which a budget in episodes does not give.
        self.model.exploration_schedule = lambda _: max(
            self.config.exploration_final_eps, 1 - self.model.num_timesteps / self.config.exploration_steps
        )

    def _sample(self, batch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        greedy = self.model.policy.predict(batch, deterministic=True)[0]
        anything = rng.integers(self.model.action_space.n, size=len(batch))  # type: ignore[attr-defined]
        return np.where(rng.random(len(batch)) < self.config.exploration_final_eps, anything, greedy)
