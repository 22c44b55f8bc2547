"""What the random-walk phase keeps (section 2.2): descriptors, never pictures."""

from typing import NamedTuple

import numpy as np

from visualrl_agents.core.agent import Arrays


class Step(NamedTuple):
    """What was seen and done at one step of a random walk."""

    descriptors: np.ndarray
    action: int
    bumped: bool


class RandomWalk:
    """Gathers the pictures that the words are made from, and the shortest walk to the goal."""

    def __init__(self, pictures_needed: int) -> None:
        self._needed = pictures_needed
        self.pictures: list[np.ndarray] = []
        """Descriptors of the first pictures of successful episodes."""
        self.shortest: list[Step] = []
        self.shortest_episode = 0
        self.begin_episode()

    @property
    def is_done(self) -> bool:
        return len(self.pictures) == self._needed

    def begin_episode(self) -> None:
        self._steps: list[Step] = []

    def add(self, descriptors: np.ndarray, action: int) -> None:
        self._steps.append(Step(descriptors, action, False))

    def bumped(self) -> None:
        self._steps[-1] = self._steps[-1]._replace(bumped=True)

    def reached_goal(self, episode: int) -> None:
        self.pictures += [step.descriptors for step in self._steps[: self._needed - len(self.pictures)]]
        if not self.shortest or len(self._steps) < len(self.shortest):
            self.shortest, self.shortest_episode = self._steps, episode

    def get_arrays(self) -> Arrays:
        pictures = [*self.pictures, *(step.descriptors for step in self.shortest)]
        textured = [descriptors for descriptors in pictures if len(descriptors)]
        return {
            "descriptors": np.concatenate(textured) if textured else np.empty((0, 0)),
            "counts": np.array([len(descriptors) for descriptors in pictures], int),
            "shortest": np.array([(step.action, step.bumped) for step in self.shortest], int),
            "shortest_episode": np.array(self.shortest_episode),
        }

    def set_arrays(self, arrays: Arrays) -> None:
        pictures = np.split(arrays["descriptors"], arrays["counts"].cumsum())[:-1]
        split = len(pictures) - len(arrays["shortest"])
        steps = zip(pictures[split:], arrays["shortest"].tolist(), strict=True)
        self.pictures, self.shortest_episode = pictures[:split], int(arrays["shortest_episode"])
        self.shortest = [Step(descriptors, action, bool(bumped)) for descriptors, (action, bumped) in steps]
