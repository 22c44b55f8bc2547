"""skrl, on the native vector env."""

import gymnasium as gym
import torch
from lattice import report
from skrl.agents.torch.ppo import PPO
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from skrl.utils.model_instantiators.torch import categorical_model, deterministic_model, gaussian_model


def train(env_id, policy_model, steps):
    env = wrap_env(gym.make_vec(f"gym_visualrl:{env_id}", 16, autoreset_mode="SameStep"))
    spaces = {"observation_space": env.observation_space, "action_space": env.action_space}
    inputs = "OBSERVATIONS" if len(env.observation_space.shape) == 1 else "OBSERVATIONS / 255"
    network = [
        {"name": "net", "input": inputs, "layers": ["flatten", 64, 64], "activations": [None, "tanh", "tanh"]}
    ]
    models = {
        "policy": policy_model(**spaces, network=network, output="ACTIONS"),
        "value": deterministic_model(**spaces, network=network, output="ONE"),
    }
    for role, model in models.items():
        model.init_state_dict(role=role)
    settings = {"rollouts": 64, "learning_epochs": 5, "mini_batches": 4, "discount_factor": 0.97}
    settings |= {"learning_rate": 2e-3, "experiment": {"write_interval": 0, "checkpoint_interval": 0}}
    agent = PPO(models=models, memory=RandomMemory(memory_size=64, num_envs=16), cfg=settings, **spaces)
    schedule = {"timesteps": steps // 16, "headless": True, "disable_progressbar": True}
    SequentialTrainer(env=env, agents=agent, cfg=schedule).train()
    return models["policy"]


set_seed(0)
policy = train("RetinaRobot-v0", gaussian_model, 80_000)
with torch.no_grad():
    report("skrl", lambda seen: policy.compute({"observations": torch.from_numpy(seen[None])})[0][0].numpy())
train("PhotoRoom-v0", categorical_model, 1024)
