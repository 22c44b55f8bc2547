import gymnasium as gym
import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from visualrl_agents import OracleAgent, RandomAgent
from visualrl_agents.experiments.recording import record


class Clock(gym.Env):
    """Its picture is a grey that tells the step."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    observation_space = action_space = gym.spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        return 0, 0.0, self.steps == 201, False, {}

    def render(self):
        return np.full((32, 32, 3), self.steps, np.uint8)


def greys(path):
    with Image.open(path) as gif:
        return [gif.seek(k) or gif.convert("L").getpixel((0, 0)) for k in range(gif.n_frames)]


def test_a_film_shows_every_step_of_a_long_episode(tmp_path):
    record(RandomAgent(Clock()), str(tmp_path / "new folder" / "film.gif"), 1)
    assert greys(tmp_path / "new folder/film.gif") == list(range(202))
    record(RandomAgent(Clock()), tmp_path / "film.MP4", 2)
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "film.MP4")[0] == 2 * (201 + 8)


def test_a_film_that_is_sped_up_still_runs_from_start_to_end(tmp_path):
    record(RandomAgent(Clock()), tmp_path / "film.gif", 1, max_frames=30)
    assert greys(tmp_path / "film.gif") == [*range(0, 201, 8), 201]


def test_a_file_is_replaced_only_on_request_and_never_by_a_failure(tmp_path):
    agent, film = OracleAgent("PhotoRoom-v0"), tmp_path / "film.gif"
    film.write_text("mine")
    with pytest.raises(FileExistsError, match="exists"):
        record(agent, film, 1)
    with pytest.raises(ValueError, match="predict"):
        record(type("Mute", (), {"predict": lambda *_, **__: None})(), film, env=agent.env, overwrite=True)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(film, "mine")]
    record(agent, film, 1, overwrite=True)
    assert len(greys(film)) > 10
