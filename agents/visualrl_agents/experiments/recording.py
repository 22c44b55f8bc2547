"""Films of a policy's evaluation episodes."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from gym_visualrl.core import checks
from gym_visualrl.single import VisualEnv
from visualrl_agents.core.agent import Policy
from visualrl_agents.core.files import draft_of
from visualrl_agents.experiments.arenas import arena_for, env_for
from visualrl_agents.experiments.evaluation import MAX_EPISODES, play

__all__ = ["record"]

_PAUSE_SECONDS = 0.8
"""How long the end of each episode is held."""
_MAX_GIF_BYTES = 2**31

type Show = Callable[[np.ndarray, int], None]
"""Adds a picture to a film, for this many frames' time."""


def record(
    policy: Policy,
    path: str | os.PathLike[str],
    episodes: int = 3,
    first: int = 0,
    *,
    env: gym.Env | str | None = None,
    deterministic: bool = True,
    max_frames: int | None = None,
    overwrite: bool = False,
) -> None:
    """Film whole episodes, as `evaluate` starts them, into a `.mp4` or `.gif` file.

    Args:
        policy: Anything with Stable-Baselines3's `predict`.
        path: The film. Its suffix chooses the format.
        episodes: How many to film.
        first: The number of the first evaluation episode to film.
        env: An environment, wrapped or not, or its id. This package's agents know their own.
        deterministic: Passed to `predict`.
        max_frames: An episode with more frames than this is sped up to fit.
        overwrite: Whether to replace a file that is already at `path`.
    """
    path, env = Path(path), env_for(policy, env)
    writer = {".gif": _gif, ".mp4": _mp4}.get(path.suffix.lower())
    if writer is None:
        raise ValueError(f"{path} must end in .mp4 or .gif")
    if path.is_dir() or (path.exists() and not overwrite):
        raise FileExistsError(f"{path} exists: choose another name, or ask to overwrite")
    checks.whole_number("episodes", episodes, 1, MAX_EPISODES)
    checks.whole_number("first", first, 0, MAX_EPISODES)
    if max_frames is not None:
        checks.whole_number("max_frames", max_frames, 2, 2**62)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        draft.touch()
        rate = _frame_rate(env)
        with arena_for(policy, env, 1, None, filmed=True) as arena, writer(draft, rate) as show:
            for episode in range(first, first + episodes):
                camera = _Camera(arena.envs[0], show, max_frames)
                play(policy, arena, episode, [None], deterministic, camera.watch)
                camera.finish(round(_PAUSE_SECONDS * rate))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class _Camera:
    """Films one episode. Whenever it has more than `max_frames`, it drops every other one."""

    def __init__(self, env: gym.Env, show: Show, max_frames: int | None) -> None:
        self._env, self._show, self._max_frames = env, show, max_frames
        self._held: list[np.ndarray] = []
        self._seen, self._stride = 0, 1

    def watch(self) -> None:
        if not self._seen % self._stride:
            self._held.append(self._picture())
        self._seen += 1
        if self._max_frames is None and len(self._held) > 1:
            self._show(self._held.pop(0), 1)
        elif self._max_frames and len(self._held) >= self._max_frames:
            self._held, self._stride = self._held[::2], 2 * self._stride

    def finish(self, pause: int) -> None:
        last = self._picture() if (self._seen - 1) % self._stride else self._held.pop()
        for picture in self._held:
            self._show(picture, 1)
        self._show(last, pause)

    def _picture(self) -> np.ndarray:
        picture: Any = self._env.render() if self._env.render_mode == "rgb_array" else None
        if not isinstance(picture, np.ndarray):
            raise ValueError('this environment gives no pictures: make it with render_mode="rgb_array"')
        return np.array(picture[:, :, :3], order="C")


def _frame_rate(env: gym.Env) -> float:
    core = env.unwrapped
    if not isinstance(core, VisualEnv):
        return min(env.metadata.get("render_fps") or 30, 50)
    return 20 if core.action_space.shape else 8  # Discrete moves are large.


@contextlib.contextmanager
def _gif(path: Path, rate: float) -> Iterator[Show]:
    frames: list[Image.Image] = []
    durations: list[float] = []

    def show(picture: np.ndarray, length: int) -> None:
        if len(frames) * picture[:, :, 0].size > _MAX_GIF_BYTES:
            raise ValueError(f"a GIF of over {len(frames):,} such frames is too large: film an .mp4")
        frames.append(
            Image.fromarray(picture).quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
        )
        durations.append(1000 * length / rate)

    yield show
    frames[0].save(path, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)


@contextlib.contextmanager
def _mp4(path: Path, rate: float) -> Iterator[Show]:
    import imageio_ffmpeg

    with contextlib.ExitStack() as stack:
        stream = None

        def show(picture: np.ndarray, length: int) -> None:
            nonlocal stream
            if stream is None:
                options = ["-f", "mp4", "-preset", "veryfast", "-movflags", "+faststart"]
                stream = imageio_ffmpeg.write_frames(
                    str(path.absolute()), picture.shape[1::-1], fps=rate, quality=6, macro_block_size=2,
                    ffmpeg_log_level="error", output_params=options,
                )  # fmt: skip
                stack.enter_context(contextlib.closing(stream)).send(None)
            for _ in range(length):
                stream.send(picture)

        yield show
