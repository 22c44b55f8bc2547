"""TorchRL, on the native vector env."""

import gymnasium as gym
import torch
from lattice import report
from tensordict.nn import AddStateIndependentNormalScale, TensorDictModule
from torch import nn
from torchrl.envs import ExplorationType, GymWrapper, set_exploration_type
from torchrl.modules import MLP, IndependentNormal, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE


def train(env_id, actor, critic, rounds):
    envs = gym.make_vec(f"gym_visualrl:{env_id}", 16, autoreset_mode="SameStep")
    env = GymWrapper(envs, categorical_action_encoding=True)
    env.set_seed(0)
    advantage = GAE(gamma=0.97, lmbda=0.9, value_network=critic, deactivate_vmap=True)
    loss = ClipPPOLoss(actor, critic, normalize_advantage=True, entropy_bonus=False)
    optimiser, state = torch.optim.Adam(loss.parameters(), 2e-3), env.reset()
    for _ in range(rounds):
        with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
            steps = []
            for _ in range(64):
                step, state = env.step_and_maybe_reset(actor(state))
                steps.append(step)
            batch = advantage(torch.stack(steps, 1).refine_names(None, "time")).reshape(-1)
        for part in torch.cat([torch.randperm(len(batch)) for _ in range(5)]).split(256):
            losses = loss(batch[part])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"]).backward()
            nn.utils.clip_grad_norm_(loss.parameters(), 0.5)
            optimiser.step()


torch.manual_seed(0)
mean = MLP(48, 2, num_cells=[64, 64])
wheels = TensorDictModule(
    nn.Sequential(mean, AddStateIndependentNormalScale(2)), ["observation"], ["loc", "scale"]
)
actor = ProbabilisticActor(
    wheels, ["loc", "scale"], distribution_class=IndependentNormal, return_log_prob=True
)
train("RetinaRobot-v0", actor, ValueOperator(MLP(48, 1, num_cells=[64, 64])), rounds=60)
report("TorchRL", lambda observation: mean(torch.from_numpy(observation)).detach().numpy())


class Pixels(nn.Linear):
    def forward(self, pictures):
        return super().forward(pictures.flatten(-3) / 255)


logits = TensorDictModule(Pixels(64 * 96 * 3, 3), ["observation"], ["logits"])
actor = ProbabilisticActor(
    logits, ["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True
)
train("PhotoRoom-v0", actor, ValueOperator(Pixels(64 * 96 * 3, 1), ["observation"]), rounds=1)
