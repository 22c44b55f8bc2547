"""Tianshou, on its own vector of single envs."""

import gymnasium as gym
import numpy as np
import torch
from lattice import report
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy, ProbabilisticActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import Net
from tianshou.utils.net.continuous import ContinuousActorProbabilistic, ContinuousCritic
from tianshou.utils.net.discrete import DiscreteActor, DiscreteCritic
from torch.distributions import Independent, Normal


def train(env_id, policy, critic, steps):
    envs = DummyVectorEnv([lambda: gym.make(f"gym_visualrl:{env_id}")] * 16)
    envs.seed(0)
    ppo = PPO(policy=policy, critic=critic, optim=AdamOptimizerFactory(lr=2e-3), gamma=0.97, ent_coef=0)
    collector = Collector(ppo, envs, VectorReplayBuffer(1024, 16))
    schedule = {"max_epochs": 1, "epoch_num_steps": steps, "collection_step_num_env_steps": 1024}
    updates = {"batch_size": 256, "update_step_num_repetitions": 5, "show_progress": False, "verbose": False}
    ppo.run_training(OnPolicyTrainerParams(training_collector=collector, **schedule, **updates))


def body(shape):
    return {"preprocess_net": Net(state_shape=shape, hidden_sizes=[64, 64], activation=torch.nn.Tanh)}


torch.manual_seed(0)
np.random.seed(0)  # noqa: NPY002
actor = ContinuousActorProbabilistic(**body(48), action_shape=2, unbounded=True)
policy = ProbabilisticActorPolicy(
    actor=actor,
    dist_fn=lambda moments: Independent(Normal(*moments), 1),
    action_space=gym.spaces.Box(-1, 1, (2,)),
    action_scaling=False,
    deterministic_eval=True,
)
train("RetinaRobot-v0", policy, ContinuousCritic(**body(48)), 80_000)
report("Tianshou", policy.compute_action)

actor = DiscreteActor(**body((64, 96, 3)), action_shape=3, softmax_output=False)
policy = DiscreteActorPolicy(actor=actor, action_space=gym.spaces.Discrete(3))
train("PhotoRoom-v0", policy, DiscreteCritic(**body((64, 96, 3))), 1024)
