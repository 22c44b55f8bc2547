"""Stable-Baselines3's algorithms behind the interface of the other agents."""
