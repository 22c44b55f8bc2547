"""`make gallery`: a GIF of the oracle on every id."""

import gymnasium as gym

from benchmarks.publish import PICTURES
from gym_visualrl import ENV_IDS
from visualrl_agents import OracleAgent
from visualrl_agents.experiments.recording import record

if __name__ == "__main__":
    for env_id in ENV_IDS:
        varies = "Retina" in env_id or gym.spec(env_id).kwargs.get("random_start")
        record(OracleAgent(env_id), PICTURES / f"{env_id}.gif", episodes=3 if varies else 1)
