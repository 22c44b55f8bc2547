"""RL Zoo, through its own command line and the hyperparameter files in rl_zoo/."""

import subprocess
import sys
import tempfile
from pathlib import Path

from lattice import report
from stable_baselines3 import PPO


def train(env_id, folder, *options):
    command = [sys.executable, "-m", "rl_zoo3.train", "--algo", "ppo", "--env", env_id, "--seed", "0"]
    command += ["--gym-packages", "gym_visualrl", "--conf-file", Path(__file__).parent / "rl_zoo/ppo.yml"]
    subprocess.run(
        [*command, "--log-folder", folder, "--eval-freq", "-1", "--verbose", "0", *options], check=True
    )
    return PPO.load(Path(folder, "ppo", f"{env_id}_1", f"{env_id}.zip"))


with tempfile.TemporaryDirectory() as logs:
    model = train("RetinaRobot-v0", logs)
    report("RL Zoo", lambda observation: model.predict(observation, deterministic=True)[0])
    train("PhotoRoom-v0", logs, "--n-timesteps", "1000")
