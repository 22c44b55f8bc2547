"""Recorded trajectories pin each -v0. A change that fails here needs a new version of the id.

`python -m tests.envs.test_pinned` records ids that have no trajectory yet.
"""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np

from gym_visualrl import ENV_IDS
from tests.helpers import arrays_in

PINS = Path(__file__).with_name("pinned.json")


def trajectory(env_id):
    """For every 15th of 150 steps: the return so far, the true state, and the observation in 6 means."""
    env, states, senses, total = gym.make(env_id, max_episode_steps=40), [], [], 0.0
    env.reset(seed=2016)
    for step in range(1, 151):
        if isinstance(env.action_space, gym.spaces.Discrete):
            action = (0, 0, 0, 1, 0, 0, 2, 0, 1, 0, 0)[step % 11]
        else:
            action = (np.sin(step / 7) + 0.6, np.cos(step / 5) + 0.8)
        observation, reward, terminated, truncated, info = env.step(action)
        total += reward
        if step % 15 == 0:
            states.append([total, *arrays_in(info)[0]])
            values = np.concatenate([array.ravel() for array in arrays_in(observation)])
            senses.append([part.mean(dtype=float) for part in np.array_split(values, 6)])
        if terminated or truncated:
            env.reset()
    return {"states": np.round(states, 9).tolist(), "senses": np.round(senses, 5).tolist()}


def test_the_trajectory_is_as_recorded(env_id):
    pinned, found = json.loads(PINS.read_text())[env_id], trajectory(env_id)
    np.testing.assert_allclose(found["states"], pinned["states"], atol=1e-8)
    # JPEG decoders differ in the last bit.
    np.testing.assert_allclose(found["senses"], pinned["senses"], atol=0.1 if "Photo" in env_id else 2e-5)


if __name__ == "__main__":
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    lines = [f'"{name}": {json.dumps(pins.get(name) or trajectory(name))}' for name in ENV_IDS]
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
