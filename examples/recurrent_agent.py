"""A recurrent agent of your own. From this folder:

visualrl compare --env PhotoMaze-v0 --agents recurrent_agent:GruAgent ppo oracle --out runs/mine
"""

import numpy as np
import torch
from torch import nn


class GruAgent(nn.Module):
    """Actor-critic with a GRU. As a torch module it has a `state_dict`, so its runs are saved and resumed."""

    def __init__(self, env, seed=0, learning_rate=1e-3, rollout=32, gamma=0.97):
        super().__init__()
        torch.manual_seed(seed)
        self.env, self.seed, self.rollout, self.gamma = env, seed, rollout, gamma
        self.eye = nn.Sequential(nn.AdaptiveAvgPool2d((8, 12)), nn.Flatten(), nn.Linear(288, 64), nn.ReLU())
        self.gru, self.heads = nn.GRUCell(64, 64), nn.Linear(64, env.action_space.n + 1)
        self.optimiser = torch.optim.Adam(self.parameters(), learning_rate)

    def forward(self, pictures, memory):
        pictures = torch.as_tensor(pictures).permute(0, 3, 1, 2) / 128 - 1
        memory = self.gru(self.eye(pictures), memory)
        outputs = self.heads(memory)
        return torch.distributions.Categorical(logits=outputs[:, 1:]), outputs[:, 0], memory

    @torch.no_grad()
    def predict(self, observation, state=None, episode_start=None, deterministic=True):
        if state is not None:
            state = state * torch.as_tensor(~np.asarray(episode_start))[:, None]
        policy, _, state = self(observation, state)
        return policy.sample().numpy(), state  # Its best action alone would stick at walls.

    def learn(self, total_timesteps):
        (picture, _), memory, steps = self.env.reset(seed=self.seed), None, []
        self.seed += 1
        for _ in range(total_timesteps):
            policy, value, memory = self(picture[None], memory)
            action = policy.sample()
            picture, reward, terminated, truncated, _ = self.env.step(action.item())
            steps.append((policy.log_prob(action), policy.entropy(), value, reward))
            if terminated or truncated or len(steps) == self.rollout:
                self.update(steps, 0.0 if terminated else self(picture[None], memory)[1].item())
                memory, steps = memory.detach(), []
            if terminated or truncated:
                (picture, _), memory = self.env.reset(), None
        return self

    def update(self, steps, future):
        loss = 0.0
        for log_prob, entropy, value, reward in reversed(steps):
            future = reward + self.gamma * future
            loss += (future - value) ** 2 - log_prob * (future - value).detach() - 0.01 * entropy
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        self.metrics = {"loss": loss.item() / len(steps)}  # For metrics.csv and TensorBoard.
