"""How the baselines take in pictures: shrunk, then through a small convolutional encoder."""

from typing import Any

import cv2
import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from gym_visualrl.core.simulation import Observation, take


def has_pictures(space: gym.Space) -> bool:
    parts = space.values() if isinstance(space, gym.spaces.Dict) else [space]
    return all(part.dtype == np.uint8 and len(part.shape or ()) == 3 for part in parts)


def shrink(observation: Observation, size: tuple[int, int]) -> np.ndarray:
    """One observation as `(channels, height, width)`. A dict's pictures become further channels."""
    if isinstance(observation, dict):
        return np.concatenate([shrink(observation[key], size) for key in sorted(observation)])
    picture, (height, width, channels) = observation, observation.shape
    # OpenCV halves a picture many times faster than it scales by any other factor.
    while width % 2 == height % 2 == 0 and width >= 6 * size[0] and height >= 6 * size[1]:
        width, height = width // 2, height // 2
        picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return small.reshape(size[1], size[0], channels).transpose(2, 0, 1)


class Shrunk(VecEnvWrapper):
    def __init__(self, venv: VecEnv, size: tuple[int, int]) -> None:
        self._size = size
        shape = shrink(venv.observation_space.sample(), size).shape
        super().__init__(venv, observation_space=gym.spaces.Box(0, 255, shape, np.uint8))

    def reset(self) -> np.ndarray:
        return self._shrink_all(self.venv.reset())

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for index in dones.nonzero()[0]:
            infos[index]["terminal_observation"] = shrink(infos[index]["terminal_observation"], self._size)
        return self._shrink_all(observations), rewards, dones, infos

    def _shrink_all(self, batch: Observation) -> np.ndarray:
        return np.stack([shrink(take(batch, index), self._size) for index in range(self.num_envs)])


class SmallCnn(BaseFeaturesExtractor):
    """Sized for a CPU: SB3's default encoder needs larger pictures and many times the arithmetic."""

    def __init__(self, observation_space: Any, features_dim: int = 128) -> None:
        super().__init__(observation_space, features_dim)
        channels, height, width = observation_space.shape
        self.layers = torch.nn.Sequential(
            torch.nn.Conv2d(channels, 16, kernel_size=4, stride=4),
            torch.nn.ReLU(),
            torch.nn.Conv2d(16, 32, kernel_size=3, stride=2, padding=1),
            torch.nn.ReLU(),
            torch.nn.Flatten(),
            torch.nn.Linear(32 * ((height // 4 + 1) // 2) * ((width // 4 + 1) // 2), features_dim),
            torch.nn.ReLU(),
        )

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        """`pictures` hold levels from 0 to 255, which become -2 to 2."""
        return self.layers(pictures.mul(4 / 255).sub_(2))
