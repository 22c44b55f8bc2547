"""RLlib, on a local Ray instance that listens on loopback only and reports no usage."""

import os

os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

import gymnasium as gym
import numpy as np
import ray
import torch
from gymnasium.wrappers import DtypeObservation, RescaleObservation
from lattice import report
from ray.rllib.algorithms.ppo import PPOConfig
from ray.tune import register_env


def train(name, make_env, rounds, **model):
    register_env(name, lambda _: make_env())
    config = PPOConfig().environment(name).debugging(seed=0).rl_module(model_config=model)
    config.env_runners(num_env_runners=0, num_envs_per_env_runner=16)
    config.training(train_batch_size_per_learner=1024, minibatch_size=256, num_epochs=5)
    algorithm = config.training(
        lr=2e-3, gamma=0.97, lambda_=0.9, use_kl_loss=False, grad_clip=0.5
    ).build_algo()
    for _ in range(rounds):
        algorithm.train()
    return algorithm.get_module()


def room():
    """RLlib's CNN takes floats."""
    return RescaleObservation(DtypeObservation(gym.make("gym_visualrl:PhotoRoom-v0"), np.float32), 0.0, 1.0)


def act(observation):
    moments = module.forward_inference({"obs": torch.from_numpy(observation[None])})["action_dist_inputs"]
    return moments[0, :2].detach().numpy()


ray.init(_node_ip_address="127.0.0.1", include_dashboard=False, num_cpus=1)
retina = {"fcnet_hiddens": [64, 64], "free_log_std": True, "vf_share_layers": False}
module = train("retina", lambda: gym.make("gym_visualrl:RetinaRobot-v0"), 40, **retina)
report("RLlib", act)
train("room", room, 1, conv_filters=[[16, 8, 4], [32, 4, 2]])
