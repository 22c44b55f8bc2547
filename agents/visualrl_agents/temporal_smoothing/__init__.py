"""Reinforcement learning by temporal smoothing (Shibata and Okabe, 1997)."""
