"""The path learner's two phases: a random walk that gives the words, then refining a chain of states."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from gym_visualrl.room.fine_control import FineControl
from visualrl_agents.bovw.config import Bovw2014Config, BovwConfig
from visualrl_agents.bovw.distances import euclidean_distance, intersection_distance
from visualrl_agents.bovw.features import SMALLEST_FRAME, Features
from visualrl_agents.bovw.following import Follower
from visualrl_agents.bovw.memory import Memory, State
from visualrl_agents.bovw.random_walk import RandomWalk
from visualrl_agents.bovw.vocabulary import Encoder, Vocabulary, learn_vocabulary
from visualrl_agents.core.agent import Arrays, Budget, Config, Policy
from visualrl_agents.core.online import OnlineAgent, ended_with_reward, require_camera_task

__all__ = ["BovwPathLearner", "BovwPathLearner2014"]


class _FinePlayer:
    """An agent's `predict`, with each action's stop chosen by fine control. The state numbers the rows."""

    def __init__(self, agent: BovwPathLearner, envs: Sequence[gym.Env]) -> None:
        self._agent, self._followers = agent, [agent.follower(env) for env in envs]
        self.extra_frames = np.zeros(len(envs), int)

    def predict(
        self, observation: Any, state: Any = None, episode_start: Any = None, deterministic: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        actions, _ = self._agent.predict(observation)
        slots = np.arange(len(actions)) if state is None else state
        for slot, picture, action in zip(slots, observation, actions, strict=True):
            if (follower := self._followers[slot]) and self._agent.encoder:
                self.extra_frames[slot] += follower.steer(self._agent.encoder(picture), action)
        return actions, slots


class BovwPathLearner(OnlineAgent[BovwConfig]):
    """Learns one path to the goal in a few dozen episodes. `predict` acts without fine control."""

    name = "bovw-path"
    config_type: ClassVar[type[Config]] = BovwConfig
    plays_single_envs = True

    def _build(self) -> None:
        config = self.config
        (height, width, _), actions = require_camera_task(self)
        if width < SMALLEST_FRAME[0] or height < SMALLEST_FRAME[1]:
            raise ValueError(
                f"frames of {width} × {height} are too small for local features: use PhotoRoomHD-v0, "
                f"or a width and height of at least {SMALLEST_FRAME[0]} × {SMALLEST_FRAME[1]}"
            )
        seen = self.env.observation_space
        if config.fine_control and FineControl(self.env).unwrapped.observation_space != seen:
            raise ValueError("fine control sees the camera's own frames: drop the observation wrapper")
        self._thresholds = np.linspace(config.forward_share, 1, actions)[:-1]
        self._features = Features(config.features, config.working_width)
        self._walk = RandomWalk(config.vocabulary_images)
        self.encoder: Encoder | None = None
        """None during the random-walk phase."""
        self.memory = Memory(config, self._distance)
        self.path: list[np.ndarray | None] = []
        """The inputs of the last successful episode."""
        self.removals: list[int] = []
        """States removed in each episode."""

    def default_budget(self) -> Budget:
        return Budget(episodes=150)

    @property
    def help(self) -> str:
        return "fine control" if self.config.fine_control else ""

    @property
    def fewest_steps(self) -> int:
        return self.config.vocabulary_images

    @property
    def has_learned(self) -> bool:
        return self.encoder is not None

    def ways_to_play(self) -> dict[str, dict[str, Any]]:
        return {"fine control off": {"fine_control": False}} if self.config.fine_control else {}

    def player(self, envs: Any, seed: int, fine_control: bool | None = None) -> Policy:
        """It has fine control if it trained with it, unless `fine_control` says otherwise."""
        plain: Any = super().player(envs, seed)
        return _FinePlayer(plain, envs) if fine_control or (fine_control is None and self.help) else plain

    def _distance(self, histogram: np.ndarray, others: np.ndarray) -> np.ndarray:
        if self.config.distance == "intersection" or self.encoder is None:
            return intersection_distance(histogram, others)
        scale = self.config.euclidean_unrelated / self.encoder.vocabulary.unrelated_euclidean
        return scale * euclidean_distance(histogram, others)

    def _random_action(self, rng: np.random.Generator) -> int:
        return int(self._thresholds.searchsorted(rng.random()))

    def follower(self, env: gym.Env) -> Follower | None:
        if self.encoder is None:
            return None
        return Follower(FineControl(env), self.encoder, self._distance, self.config.near, self.path)

    def _act(
        self, observations: np.ndarray, state: Any, episode_start: np.ndarray, deterministic: bool
    ) -> Any:
        matches = [self.encoder and self.memory.match(self.encoder(picture)) for picture in observations]
        return [match.action if match else self._random_action(self._predict_rng) for match in matches], None

    def _start(self, observation: np.ndarray) -> int:
        self.memory.begin_episode()
        self._walk.begin_episode()
        self._inputs: list[np.ndarray | None] = []
        self._follower = self.follower(self.env) if self.config.fine_control else None
        return self._choose(observation)

    def _choose(self, observation: np.ndarray) -> int:
        action = self._random_action(self._rng)
        if self.encoder is None:
            self._walk.add(self._features(observation, self.config.most_features), action)
            return action
        self._inputs.append(self.encoder(observation))
        action = self.memory.act(self._inputs[-1], action, len(self.history.episodes) + 1)
        if self._follower:
            self.history.frames += self._follower.steer(self._inputs[-1], action)
        return action

    def _respond(
        self, observation: np.ndarray, reward: float, terminated: bool, truncated: bool
    ) -> int | None:
        if reward < 0:
            (self.memory if self.encoder else self._walk).bumped()
        if not (terminated or truncated):
            return self._choose(observation)
        if ended_with_reward(reward, terminated) and self.encoder:
            self.memory.reached_goal()
            self.path = [*self._inputs, self.encoder(observation)]
        elif ended_with_reward(reward, terminated):
            self._walk.reached_goal(len(self.history.episodes) + 1)
            if self._walk.is_done:
                self._begin_refining()
        self.removals.append(self.memory.removed)
        self.history.log(states=len(self.memory.states), states_removed=self.memory.removed)
        return None

    def _begin_refining(self) -> None:
        """Make the words, and turn the shortest random walk into the first chain of states."""
        walk, config = self._walk, self.config
        vocabulary = learn_vocabulary(walk.pictures, self._features, config, self._rng)
        self.encoder = Encoder(self._features, vocabulary, config.cache_size)
        for descriptors, action, bumped in walk.shortest:
            self.path.append(self.encoder.of_descriptors(descriptors))
            self.memory.act(self.path[-1], action, walk.shortest_episode)
            if bumped:
                self.memory.bumped()
        self.memory.reached_goal()
        self._walk = RandomWalk(config.vocabulary_images)

    def get_arrays(self) -> Arrays:
        arrays = {"removals": np.array(self.removals, int)}
        if self.encoder is None:
            return arrays | self._walk.get_arrays()
        states, blank = self.memory.states, np.zeros(self.config.words, np.float32)
        fields = {name: [getattr(state, name) for state in states] for name in State.__annotations__}
        words = {name: getattr(self.encoder.vocabulary, name) for name in Vocabulary.__annotations__}
        path = [blank if histogram is None else histogram for histogram in self.path]
        return arrays | {name: np.array(value) for name, value in {**fields, **words, "path": path}.items()}

    def set_arrays(self, arrays: Arrays) -> None:
        self.removals = arrays["removals"].tolist()
        if "path" not in arrays:
            self._walk.set_arrays(arrays)
            return
        sizes = int(arrays["features_kept"]), float(arrays["unrelated_euclidean"])
        vocabulary = Vocabulary(arrays["projection"], arrays["centres"], *sizes)
        self.encoder = Encoder(self._features, vocabulary, self.config.cache_size)
        self.path = [histogram if histogram.any() else None for histogram in arrays["path"]]
        columns = (arrays["action"].tolist(), arrays["value"].tolist(), map(tuple, arrays["born"].tolist()))
        self.memory.states = [State(*fields) for fields in zip(arrays["centre"], *columns, strict=True)]


class BovwPathLearner2014(BovwPathLearner):
    """The earlier version: Euclidean distance and no fine control."""

    name = "bovw-path-2014"
    config_type = Bovw2014Config
