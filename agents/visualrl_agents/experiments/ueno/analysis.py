"""What a path learner has learned, seen with the true poses that it never gets."""

from typing import Any

import gymnasium as gym
import numpy as np

from gym_visualrl.room.robot import STRIDE, TURN
from visualrl_agents.bovw.agent import BovwPathLearner
from visualrl_agents.bovw.distances import euclidean_distance, intersection_distance

__all__ = ["OFFSETS", "PoseLog", "distances_by_offset"]

OFFSETS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0])
"""As shares of one action."""


class PoseLog(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Notes every pose of every episode. Wrap the environment in it before training."""

    def __init__(self, env: gym.Env) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.episodes: list[list[np.ndarray]] = []

    def reset(self, **arguments: Any) -> Any:
        observation, info = super().reset(**arguments)
        self.episodes.append([info["pose"]])
        return observation, info

    def step(self, action: Any) -> Any:
        result = super().step(action)
        self.episodes[-1].append(result[-1]["pose"])
        return result

    def chain(self, agent: BovwPathLearner) -> list[list[float]]:
        """For each state of the main memory: x, y, heading, action and value."""
        return [[*self.episodes[s.born[0] - 1][s.born[1]], s.action, s.value] for s in agent.memory.states]


def distances_by_offset(agent: BovwPathLearner, poses: int = 30) -> dict[str, np.ndarray]:
    """Median distance between views `OFFSETS` apart, as a share of that between unrelated views.

    Keys are "intersection" and "euclidean", each with " turn" or " forward".
    """
    if agent.encoder is None:
        raise ValueError("the agent has no visual words yet")
    rng = np.random.default_rng(0)
    found: list[Any] = []
    with agent.env.unwrapped.make_twin() as env:  # type: ignore[attr-defined]
        while len(found) < poses:
            pose = rng.uniform((0, 0, -np.pi), (1.4, 1.4, np.pi))
            moves = [(0, 0, TURN), (STRIDE * np.cos(pose[2]), STRIDE * np.sin(pose[2]), 0)]
            places = [pose, *(pose + offset * np.array(move) for move in moves for offset in OFFSETS)]
            try:
                views = [agent.encoder(env.reset(options={"pose": place})[0]) for place in places]
            except ValueError:  # In a no-entry zone.
                continue
            if all(view is not None for view in views):
                found.append(views)
    histograms, curves = np.array(found), {}
    for name, distance in (("intersection", intersection_distance), ("euclidean", euclidean_distance)):
        unrelated = np.median([distance(views[0], histograms[:, 0]) for views in histograms])
        shares = np.median([distance(views[0], views[1:]) for views in histograms], axis=0) / unrelated
        curves[f"{name} turn"], curves[f"{name} forward"] = np.split(shares, 2)
    return curves
