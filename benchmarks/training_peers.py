"""Other libraries' PPO, given what `fast-ppo` has: the native environments, its shrinking and its encoder.

Each trainer has `advance()`, which takes one rollout and one pass over it, and returns the env steps that
that was. Those with memory have `set_learning_rate(rate)`, and `logits(frames, state)`, which
returns a new state too.
Make each in a process of its own, as PufferLib changes signal handlers and warnings.
"""

import functools
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnvWrapper

from gym_visualrl.core.compiled import kernel
from gym_visualrl.sb3 import make_vec_env
from visualrl_agents import FastPpo
from visualrl_agents.fast_ppo.config import FastPpoConfig
from visualrl_agents.fast_ppo.network import PIXEL_SCALE
from visualrl_agents.fast_ppo.presets import VECTORS
from visualrl_agents.fast_ppo.shrinking import Shrinker

OURS = FastPpoConfig()
THREADS = 2


class Setup(NamedTuple):
    """Pictures go through the patch encoder and memory. Vectors go through two layers and no memory."""

    env_id: str
    envs: int
    steps: int
    minibatch: int
    precision: str
    small_frames: bool = False
    """Whether frames are drawn at the size to which they would be shrunk."""
    extras: bool = False
    """Whether `fast-ppo` has its novelty bonus and its forecasts, which the peers lack."""
    learning_rate: float = 1e-3
    ent_coef: float = 0.01
    changes: tuple[tuple[str, float], ...] = ()
    """To the settings of the environments that a peer trains in."""
    seed: int = 0

    @property
    def pictures(self) -> bool:
        return self.env_id.startswith("Photo")

    @property
    def env_settings(self) -> dict:
        return {"num_threads": THREADS, **self.frames, **dict(self.changes)} if self.pictures else {}

    @property
    def frames(self) -> dict:
        return dict(zip(("width", "height"), OURS.picture_size, strict=True)) if self.small_frames else {}


def default_setup(env_id: str, precision: str) -> Setup:
    """With the batch and the extras that `fast-ppo` would choose."""
    config = FastPpo(env_id).config
    batch = config.n_envs, config.n_steps, config.n_envs * config.n_steps // config.n_minibatches
    return Setup(env_id, *batch, precision, extras=True)


class Ours:
    def __init__(self, setup: Setup) -> None:
        self.agent = FastPpo(
            gym.make(setup.env_id, **setup.frames),
            setup.seed,
            memory=setup.pictures,
            threads=THREADS if setup.pictures or setup.envs >= 2048 else 1,
            precision=setup.precision,
            n_envs=setup.envs,
            n_steps=setup.steps,
            n_minibatches=setup.envs * setup.steps // setup.minibatch,
            n_epochs=1,
            **({} if setup.extras or not setup.pictures else {"curiosity": 0, "foresight": 0}),
        )

    def advance(self) -> int:
        history = self.agent.history
        before = history.env_steps
        self.agent.learn(max(2**15, self.agent.fewest_steps))
        return history.env_steps - before


class PatchEncoder(BaseFeaturesExtractor):
    def __init__(self, space: gym.spaces.Box, bfloat16: bool = False) -> None:
        super().__init__(space, OURS.width)
        self.patches = torch.nn.Linear(space.shape[1], OURS.patch_features)
        self.pictures = torch.nn.Linear(space.shape[0] * OURS.patch_features, OURS.width)
        self.bfloat16 = bfloat16

    def forward(self, levels: torch.Tensor) -> torch.Tensor:
        if self.bfloat16:
            with torch.autocast("cpu", torch.bfloat16):
                return self.encode(levels).float()
        return self.encode(levels)

    def encode(self, levels: torch.Tensor) -> torch.Tensor:
        levels = levels.to(torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32)
        features = torch.nn.functional.linear(levels, self.patches.weight * PIXEL_SCALE, self.patches.bias)
        return self.pictures(features.relu_().flatten(1)).relu_()


class Shrunk:
    """Frames as `fast-ppo` shrinks them. Other observations stay as they are."""

    def __init__(self, space: gym.spaces.Box) -> None:
        self.space, self.shrinker = space, None
        if space.dtype == np.uint8:
            self.shrinker = Shrinker(space, OURS.picture_size, OURS.patch_size)
            self.space = gym.spaces.Box(
                -128, 127, (self.shrinker.patches, self.shrinker.patch_length), np.int8
            )

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        if self.shrinker is None:
            return observations
        levels = np.empty((len(observations), *self.space.shape), np.int8)
        self.shrinker.write(observations, levels)
        return levels


class PufferLib:
    """`PuffeRL` with its `LSTMWrapper` and Adam. Its dashboard and checkpoints are off."""

    def __init__(self, setup: Setup) -> None:
        from pufferlib import models, pufferl

        pufferl.compute_puff_advantage = _puffer_advantages
        pufferl.PuffeRL.print_dashboard = pufferl.PuffeRL.save_checkpoint = lambda *_, **__: None
        torch.manual_seed(setup.seed)
        self.setup, self.envs, width = setup, _PufferEnvs(setup), VECTORS["width"]
        self.policy = models.Default(self.envs, OURS.width if setup.pictures else width)
        if setup.pictures:
            self.policy.encoder = encoder = PatchEncoder(self.envs.single_observation_space)
            self.policy.encode_observations = lambda levels, state=None: encoder(levels)
            self.policy = models.LSTMWrapper(self.envs, self.policy, OURS.width, OURS.width)
        else:
            self.policy.encoder[1] = torch.nn.ReLU(inplace=True)
            self.policy.encoder.extend([torch.nn.Linear(width, width), torch.nn.ReLU(inplace=True)])
            # The trainer cannot hand continuous actions in bfloat16 to NumPy.
            self.policy.decoder_mean.register_forward_hook(lambda _, __, means: means.float())
        config = {
            "env": setup.env_id, "seed": setup.seed, "device": "cpu", "precision": setup.precision,
            "batch_size": "auto", "bptt_horizon": setup.steps, "use_rnn": setup.pictures, "update_epochs": 1,
            "minibatch_size": setup.minibatch, "max_minibatch_size": setup.minibatch,
            "optimizer": "adam", "learning_rate": setup.learning_rate, "anneal_lr": False,
            "adam_beta1": 0.9, "adam_beta2": 0.999, "adam_eps": 1e-8, "max_grad_norm": 1.5,
            "gamma": OURS.gamma, "gae_lambda": OURS.gae_lambda, "ent_coef": setup.ent_coef,
            "clip_coef": 0.2, "vf_coef": 2.0, "vf_clip_coef": 0.2,
            "vtrace_rho_clip": 1.0, "vtrace_c_clip": 1.0,
            "prio_alpha": 0.8, "prio_beta0": 0.2, "total_timesteps": 10**9, "checkpoint_interval": 10**9,
            "torch_deterministic": False, "cpu_offload": False, "compile": False,
        }  # fmt: skip
        self.trainer = pufferl.PuffeRL(config, self.envs, self.policy)
        self.trainer.utilization.stop()
        # The trainer never leaves its autocast context, so cached copies of the weights would go stale.
        quick = setup.precision == "bfloat16"
        self.trainer.amp_context = torch.autocast("cpu", torch.bfloat16, enabled=quick, cache_enabled=False)

    def advance(self) -> int:
        self.trainer.evaluate()
        self.trainer.train()
        return self.setup.envs * self.setup.steps

    def set_learning_rate(self, rate: float) -> None:
        self.trainer.optimizer.param_groups[0]["lr"] = rate

    def logits(self, frames: np.ndarray, state: dict | None) -> tuple[torch.Tensor, dict]:
        state = state or {"lstm_h": None, "lstm_c": None}
        with self.trainer.amp_context:
            return self.policy.forward_eval(torch.from_numpy(self.envs.shrunk(frames)), state)[0], state


class _PufferEnvs:
    """As much of PufferLib's vector interface as its trainer uses."""

    def __init__(self, setup: Setup) -> None:
        self.envs = gym.make_vec(setup.env_id, setup.envs, copy=False, **setup.env_settings)
        self.shrunk = Shrunk(self.envs.single_observation_space)
        self.single_observation_space, self.action_space = self.shrunk.space, self.envs.action_space
        self.observation_space, self.single_action_space = self.shrunk.space, self.envs.single_action_space
        self.num_agents = self.agents_per_batch = setup.envs
        self.ids, self.mask = np.arange(setup.envs), np.ones(setup.envs, bool)

    def async_reset(self, seed: int) -> None:
        self.latest = self.envs.reset(seed=seed * 10**6)[0], np.zeros(self.num_agents), ~self.mask, ~self.mask

    def send(self, actions: np.ndarray) -> None:
        self.latest = self.envs.step(actions)[:4]

    def recv(self) -> tuple:
        observations, rewards, terminated, truncated = self.latest
        ended = terminated | truncated  # The trainer reads no other flag.
        return (
            self.shrunk(observations),
            rewards.astype(np.float32),
            ended,
            truncated,
            None,
            [],
            self.ids,
            self.mask,
        )


def _puffer_advantages(values, rewards, ended, ratios, advantages, *settings):
    """It stands in for PufferLib's compiled function, whose wheel needs CUDA's libraries to load."""
    _v_trace(*(tensor.detach().numpy() for tensor in (values, rewards, ended, ratios, advantages)), *settings)
    return advantages


@kernel
def _v_trace(values, rewards, ended, ratios, advantages, gamma, gae_lambda, rho_clip, c_clip):
    for row in range(len(values)):
        later = 0.0
        for step in range(values.shape[1] - 2, -1, -1):
            going, ratio = gamma * (1 - ended[row, step + 1]), ratios[row, step]
            surprise = rewards[row, step + 1] + going * values[row, step + 1] - values[row, step]
            later = min(ratio, rho_clip) * surprise + going * gae_lambda * min(ratio, c_clip) * later
            advantages[row, step] = later


class _Sb3Trainer:
    def _build(self, algorithm, policy: str, setup: Setup, **policy_kwargs) -> None:
        venv = make_vec_env(setup.env_id, setup.envs, env_kwargs=setup.env_settings)
        self.setup, self.shrunk = setup, Shrunk(venv.observation_space)
        self.model = algorithm(
            policy,
            _ShrunkVecEnv(venv, self.shrunk) if setup.pictures else venv,
            n_steps=setup.steps,
            batch_size=setup.minibatch,
            n_epochs=1,
            learning_rate=setup.learning_rate,
            gamma=OURS.gamma,
            gae_lambda=OURS.gae_lambda,
            ent_coef=setup.ent_coef,
            seed=setup.seed,
            policy_kwargs=policy_kwargs,
        )
        self.model.set_logger(Logger(None, []))

    def advance(self) -> int:
        self.model.learn(1, reset_num_timesteps=False, log_interval=None)
        return self.setup.envs * self.setup.steps


class RecurrentPpo(_Sb3Trainer):
    """sb3-contrib's, with one LSTM for policy and value. Only its encoder can be given bfloat16."""

    def __init__(self, setup: Setup) -> None:
        from sb3_contrib import RecurrentPPO

        self._build(
            RecurrentPPO,
            "MlpLstmPolicy",
            setup,
            features_extractor_class=functools.partial(PatchEncoder, bfloat16=setup.precision == "bfloat16"),
            net_arch=[],
            lstm_hidden_size=OURS.width,
            shared_lstm=True,
            enable_critic_lstm=False,
        )

    def set_learning_rate(self, rate: float) -> None:
        self.model.lr_schedule = lambda _: rate

    def logits(self, frames: np.ndarray, state: tuple | None) -> tuple[torch.Tensor, tuple]:
        state = state or (torch.zeros(1, len(frames), OURS.width),) * 2
        levels, starts = torch.from_numpy(self.shrunk(frames)), torch.zeros(len(frames))
        choice, state = self.model.policy.get_distribution(levels, state, starts)
        return choice.distribution.logits, state


class Sbx(_Sb3Trainer):
    """Its policy and value cannot share layers, and it has no bfloat16."""

    def __init__(self, setup: Setup) -> None:
        import sbx

        self._build(sbx.PPO, "MlpPolicy", setup, net_arch=[VECTORS["width"]] * 2)


class _ShrunkVecEnv(VecEnvWrapper):
    def __init__(self, venv, shrunk: Shrunk) -> None:
        super().__init__(venv, observation_space=shrunk.space)
        self.shrunk = shrunk

    def reset(self):
        return self.shrunk(self.venv.reset())

    def step_wait(self):
        observations, rewards, dones, infos = self.venv.step_wait()
        for index in dones.nonzero()[0]:
            infos[index]["terminal_observation"] = self.shrunk(infos[index]["terminal_observation"][None])[0]
        return self.shrunk(observations), rewards, dones, infos


TRAINERS = {"fast-ppo": Ours, "PufferLib": PufferLib, "RecurrentPPO": RecurrentPpo, "SBX": Sbx}
