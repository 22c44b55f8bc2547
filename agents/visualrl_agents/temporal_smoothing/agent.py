"""The temporal smoothing agent, and its discounted twin."""

from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from visualrl_agents.core.agent import Arrays, Budget, Config, Diverged
from visualrl_agents.core.online import OnlineAgent, ended_with_reward
from visualrl_agents.temporal_smoothing import rules
from visualrl_agents.temporal_smoothing.config import TdActorCriticConfig, TemporalSmoothingConfig
from visualrl_agents.temporal_smoothing.network import Network

__all__ = ["TdActorCritic", "TemporalSmoothing"]

_TRIALS_BETWEEN_LOGS = 500


class TemporalSmoothing(OnlineAgent[TemporalSmoothingConfig]):
    """One network learns an evaluation that rises at a constant slope, and motions that raise it.

    It runs on any environment with Box spaces whose goal terminates the episode with a reward.
    Training acts on the latest weights. `network`, which predicts, holds their running mean.
    """

    name = "temporal-smoothing"
    config_type: ClassVar[type[Config]] = TemporalSmoothingConfig

    def _build(self) -> None:
        seen, moves, config = self.env.observation_space, self.env.action_space, self.config
        if not (
            isinstance(seen, gym.spaces.Box) and isinstance(moves, gym.spaces.Box) and moves.is_bounded()
        ):
            raise ValueError(
                f"{self.name} needs Box observations and bounded Box actions, as in RetinaRobot-v0"
            )
        # Inputs are mapped to [0, 1] where their bounds are known, and actions from [-1, 1].
        low, high = seen.low.ravel().astype(float), seen.high.ravel().astype(float)
        bounded = (high > low) & (np.maximum(-low, high) < 1e6)
        self._input_low, self._input_range = np.where(bounded, low, 0), np.where(bounded, high - low, 1)
        self._moves, self._motors = moves, moves.low.size
        self._needs_no_scaling = seen == gym.spaces.Box(0, 1, (low.size,)) and moves == gym.spaces.Box(
            -1, 1, (self._motors,)
        )

        self.network = Network([low.size, *config.hidden, 1 + self._motors])
        self.network.randomise(self._rng, config.input_weights, config.inner_weights)
        self._latest = self.network.weights.copy() if config.averaging else self.network.weights
        self.longest_time = config.initial_longest_time
        self.spread = config.initial_spread
        self._memory = np.zeros((3, self.network.sizes.sum()))
        self._noises = np.empty((0, self._motors))
        self._noises_used = 0

    @property
    def _can_spread(self) -> bool:
        return "spread" in getattr(self.env.unwrapped, "reset_options", ())

    @property
    def help(self) -> str:
        return "near targets first" if self._can_spread and self.config.initial_spread < 1 else ""

    def default_budget(self) -> Budget:
        return Budget(episodes=30_000)

    def _train(self) -> None:
        try:
            super()._train()
        finally:  # Whatever the environment has made of actions that are NaN, this is the cause.
            if not np.isfinite(self._latest).all():
                raise Diverged

    def evaluation(self, observations: np.ndarray) -> np.ndarray:
        """Φ for a batch of observations."""
        return self.network.activations(self._inputs(observations))[-1][:, 0]

    def hidden_activations(self, observations: np.ndarray) -> list[np.ndarray]:
        """`(n, units)` for each hidden layer."""
        return self.network.activations(self._inputs(observations))[:-1]

    def _act(
        self, observations: np.ndarray, state: Any, episode_start: np.ndarray, deterministic: bool
    ) -> Any:
        motions = self.network.activations(self._inputs(observations))[-1][:, 1:]
        if not deterministic:
            motions = motions + self._predict_rng.uniform(
                -self.config.noise, self.config.noise, motions.shape
            )
        return self._actions(np.clip(self.config.motion_gain * motions, -1, 1)), None

    def _inputs(self, observations: Any) -> np.ndarray:
        return (np.reshape(observations, (len(observations), -1)) - self._input_low) / self._input_range

    def _actions(self, commands: np.ndarray) -> np.ndarray:
        low, high = self._moves.low, self._moves.high
        actions = (high + low) / 2 + commands.reshape(-1, *low.shape) * (high - low) / 2
        return np.clip(actions, low, high).astype(self._moves.dtype)

    def _slope_and_discount(self) -> tuple[float, float]:
        return rules.ideal_slope(self.longest_time), 1.0

    def _reset_options(self) -> dict[str, Any] | None:
        return {"spread": self.spread} if self.spread < 1 and self._can_spread else None

    def _start(self, observation: np.ndarray) -> np.ndarray:
        config, trials = self.config, len(self.history.episodes)
        if not trials % _TRIALS_BETWEEN_LOGS:
            self.history.log(longest_time=self.longest_time, spread=self.spread)
        rate = config.learning_rate / (1 + trials / config.settling_trials)
        refinement = 1 + trials / config.refining_trials
        rates = (rate, rate * config.hidden_bias_rate, rate * config.output_bias_rate)
        gains = (config.evaluation_rate, config.motion_rate * refinement, config.motion_gain)
        self._noise = config.noise / refinement**0.5
        self._constants = np.array([*self._slope_and_discount(), *gains, *rates])
        self._steps = -1
        return self._respond(observation, 0.0, False, False)

    def _respond(
        self, observation: np.ndarray, reward: float, terminated: bool, truncated: bool
    ) -> np.ndarray:
        self._steps += 1
        outcome = 0.0
        if terminated or truncated:
            self.longest_time = rules.next_longest_time(
                self.longest_time, self._steps, self.config.time_constant
            )
            if ended_with_reward(reward, terminated):
                outcome, self.spread = rules.GOAL_VALUE, min(1.0, self.spread + self.config.spread_growth)
            elif terminated:
                outcome = rules.MISS_VALUE
        if self._noises_used == len(self._noises):
            self._noises = self._rng.uniform(-self._noise, self._noise, (4096, self._motors))
            self._noises_used = 0
        noise = self._noises[self._noises_used]
        self._noises_used += 1

        plain = self._needs_no_scaling
        if not (plain and observation.shape == self._input_low.shape):
            observation = self._inputs([observation])[0]
        action = np.empty(self._motors, np.float32)
        rules.respond(
            self._latest, self.network.sizes, self._memory, self._constants,
            observation, noise, action, self._steps == 0, outcome,
        )  # fmt: skip
        if terminated or truncated:
            mean, span = self.network.weights, 1 + self.config.averaging * len(self.history.episodes)
            mean += (self._latest - mean) / span
        return action if plain else self._actions(action)[0]

    def get_arrays(self) -> Arrays:
        progress = np.array([self.longest_time, self.spread])
        return {"weights": self.network.weights, "latest": self._latest, "progress": progress}

    def set_arrays(self, arrays: Arrays) -> None:
        self.network.weights[:] = arrays["weights"]
        if self.config.averaging:
            self._latest[:] = arrays["latest"]
        self.longest_time, self.spread = arrays["progress"].tolist()


class TdActorCritic(TemporalSmoothing):
    """The same learner with a discounted TD error in place of the constant slope."""

    name = "td-actor-critic"
    config_type = TdActorCriticConfig
    config: TdActorCriticConfig

    def _slope_and_discount(self) -> tuple[float, float]:
        return 0.0, self.config.discount
