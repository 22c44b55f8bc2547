"""Recorded trajectories pin each -v0. A change that fails here needs a new version of the id.

`python -m tests.envs.test_pinned` records ids that have no trajectory yet.
"""

import json
import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from gym_visualrl import ENV_IDS
from tests.helpers import arrays_in

PINS = Path(__file__).with_name("pinned.json")


def summary(observation):
    """Six weighted means. The weights are waves along every axis, so a mirror or a swap of colours shows."""
    sums = np.zeros(6)
    for part, array in enumerate(arrays_in(observation)):
        places = np.meshgrid(
            *((np.arange(length) + 0.5) / length for length in array.shape), indexing="ij", sparse=True
        )
        for wave in range(6):
            weights = math.prod(
                1 + np.sin((2 + wave) * (1 + axis) * x + wave + part) for axis, x in enumerate(places)
            )
            sums[wave] += np.average(array, weights=weights)
    return sums


def trajectory(env_id, wrap=lambda env: env):
    """For every 15th of 150 steps: the return so far, the true state, and the observation's `summary`."""
    env, states, senses, total = wrap(gym.make(env_id, max_episode_steps=40)), [], [], 0.0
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
            senses.append(summary(observation))
        if terminated or truncated:
            env.reset()
    return {"states": np.round(states, 9).tolist(), "senses": np.round(senses, 5).tolist()}


def tolerance(env_id):
    return 0.1 if "Photo" in env_id else 2e-5  # JPEG decoders differ in the last bit.


def test_the_trajectory_is_as_recorded(env_id):
    pinned, found = json.loads(PINS.read_text())[env_id], trajectory(env_id)
    np.testing.assert_allclose(found["states"], pinned["states"], atol=1e-8)
    np.testing.assert_allclose(found["senses"], pinned["senses"], atol=tolerance(env_id))


@pytest.mark.parametrize(
    ("name", "axis"), [("RetinaRobot-v0", 0), *(("PhotoRoom-v0", axis) for axis in range(3))]
)
def test_a_mirrored_observation_would_be_noticed(name, axis):
    class Mirror(gym.ObservationWrapper):
        def observation(self, observation):
            return np.flip(observation, axis)

    pinned = json.loads(PINS.read_text())[name]["senses"]
    assert not np.allclose(trajectory(name, Mirror)["senses"], pinned, atol=10 * tolerance(name))


if __name__ == "__main__":
    pins = json.loads(PINS.read_text()) if PINS.exists() else {}
    lines = [f'"{name}": {json.dumps(pins.get(name) or trajectory(name))}' for name in ENV_IDS]
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
