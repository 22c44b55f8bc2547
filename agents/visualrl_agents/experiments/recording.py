"""GIFs of an agent's evaluation episodes."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from visualrl_agents.core.agent import Agent
from visualrl_agents.core.files import write_file
from visualrl_agents.experiments.evaluation import copy_of, play

LONGEST_EPISODE = 150
"""Steps shown of an episode that goes on for longer."""
_PAUSE_MS = 800


def record(agent: Agent, path: Path, episodes: int = 3, first: int = 0) -> None:
    if path.suffix.lower() != ".gif":
        raise ValueError(f"{path} must end in .gif")
    frames: list[Image.Image] = []
    durations: list[int] = []
    limit = min(LONGEST_EPISODE, getattr(agent.env.spec, "max_episode_steps", None) or LONGEST_EPISODE)
    with copy_of(agent.env, limit, render_mode="rgb_array") as env:

        def watch(index: int, info: dict[str, Any]) -> None:
            picture = Image.fromarray(np.asarray(env.render()))
            frames.append(picture.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE))
            durations.append(50 if env.action_space.shape else 200)  # Discrete moves are large.

        for episode in range(first, first + episodes):
            play(agent, [env], episode, [None], watch)
            durations[-1] = _PAUSE_MS
    gif = io.BytesIO()
    frames[0].save(gif, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    write_file(path, gif.getvalue())
