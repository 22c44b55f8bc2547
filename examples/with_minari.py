"""Record a Minari dataset from any run folder, and check that it reads back exactly.

python with_minari.py RUN_FOLDER DATASET_ID      such as: runs/planner visualrl/room-v0
"""

import sys

import minari
import numpy as np

from visualrl_agents import load

folder, dataset_id = sys.argv[1:]
agent = load(folder)
env = minari.DataCollector(agent.env, jpeg_encoding=False)  # Minari's default for pictures is lossy.
episodes = []
for seed in range(5):
    observation, _ = env.reset(seed=seed)
    seen, actions, rewards, state, ended = [observation], [], [], None, False
    while not ended:
        action, state = agent.predict(observation, state)
        observation, reward, terminated, truncated, _ = env.step(action)
        actions.append(action)
        seen.append(observation)
        rewards.append(reward)
        ended = terminated or truncated
    episodes.append((seen, actions, rewards))
env.create_dataset(
    dataset_id, eval_env=agent.env, algorithm_name=agent.name, description=f"Episodes of {agent.name}"
)

dataset = minari.load_dataset(dataset_id)
for stored, (seen, actions, rewards) in zip(dataset, episodes, strict=True):
    if isinstance(stored.observations, dict):
        for key, values in stored.observations.items():
            np.testing.assert_array_equal(values, [observation[key] for observation in seen])
    else:
        np.testing.assert_array_equal(stored.observations, seen)
    np.testing.assert_array_equal(stored.actions, actions)
    np.testing.assert_array_equal(stored.rewards, rewards)
print(f"Minari: {dataset.total_steps} steps of {dataset.recover_environment().spec.id} read back exactly")
