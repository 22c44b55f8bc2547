"""PPO built for speed on a processor. docs/fast-ppo.md explains how it works."""
