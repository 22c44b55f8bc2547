"""Random steps under the most extreme legal settings."""

import gymnasium as gym
import numpy as np
import pytest

from gym_visualrl.room.scene import OPEN

STEPS = [20_000, pytest.param(2_500_000, marks=pytest.mark.slow)]
"""For each of a task's four settings: ten million in all."""
ENVS = 500
WILD_ROOM = {
    "action_noise": 1,
    "action_bias": 0.5,
    "heading_drift": 1,
    "width": 3,
    "height": 5,
    "depth": True,
}


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize(
    "settings",
    [
        {
            "wheel_gains": (5, 5),
            "wheel_noise": 1,
            "target_speed": 1,
            "target_diameter": 0.01,
            "obstacle": True,
        },
        {"wheel_gains": (0.1, 5), "sensor_noise": 1, "cells": 1, "target_diameter": 10},
        {"wheel_gains": (0.1, 0.1), "target_speed": 1, "cells": 128, "target_diameter": 10, "obstacle": True},
        {},
    ],
)
def test_the_retina_robot_stays_finite(settings, steps):
    envs, rng = gym.make_vec("RetinaRobot-v0", ENVS, **settings), np.random.default_rng(0)
    envs.reset(seed=0)
    for _ in range(steps // ENVS):
        actions = rng.normal(size=(ENVS, 2)) * rng.choice([0, 1e-300, 1, 1e300], (ENVS, 2))
        observations, rewards, _, _, infos = envs.step(actions)
        assert observations.min() >= 0 and observations.max() <= 1
        assert np.isfinite(infos["target"]).all() and np.isin(rewards, (-1, 0, 1)).all()


@pytest.mark.parametrize("steps", STEPS)
@pytest.mark.parametrize(
    "settings",
    [
        WILD_ROOM | {"noise_model": "gaussian", "maze_size": 3},
        WILD_ROOM | {"layout": "four-rooms", "random_start": True, "shuffle_photos": True},
        WILD_ROOM | {"layout": "#####\n#S..#\n#..G#\n#####", "random_goal": True},
        {"action_noise": 0, "width": 1, "height": 1},
    ],
)
def test_the_room_robot_stays_out_of_every_zone(settings, steps):
    envs, rng = (
        gym.make_vec("PhotoRoom-v0", ENVS, max_episode_steps=500, **settings),
        np.random.default_rng(0),
    )
    envs.reset(seed=0)
    scenes = envs.simulation.scenes
    corners = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])[:, None] * (0.1 - 1e-8)
    for _ in range(steps // ENVS):
        observations, rewards, _, _, infos = envs.step(rng.choice(3, ENVS, p=(0.6, 0.2, 0.2)))
        assert np.isfinite(infos["pose"]).all() and np.isfinite(rewards).all()
        column, row = np.moveaxis(np.floor((infos["pose"][:, :2] + corners) / 0.2).astype(int) + 1, 2, 0)
        assert (scenes[np.arange(ENVS) % len(scenes), column, row, 0] == OPEN).all()
    assert observations in envs.observation_space
