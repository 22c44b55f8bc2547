"""Stable-Baselines3, on the native VecEnv."""

from lattice import report
from stable_baselines3 import PPO

from gym_visualrl.sb3 import make_vec_env

robots = make_vec_env("RetinaRobot-v0", n_envs=16, seed=0)
model = PPO("MlpPolicy", robots, n_steps=128, batch_size=256, seed=0).learn(80_000)
report("Stable-Baselines3", lambda observation: model.predict(observation, deterministic=True)[0])

rooms = make_vec_env("PhotoRoom-v0", n_envs=8, seed=0)
PPO("CnnPolicy", rooms, n_steps=64, n_epochs=2, seed=0).learn(1000)
