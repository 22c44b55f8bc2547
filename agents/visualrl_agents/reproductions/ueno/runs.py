"""The reproduction's variants, and the run that measures one seed of one."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from visualrl_agents.bovw.agent import BovwPathLearner
from visualrl_agents.bovw.config import BovwConfig
from visualrl_agents.experiments.ueno import analysis
from visualrl_agents.experiments.ueno.removal import RULES, Removed
from visualrl_agents.reproductions.report import Run

ROOM = {"id": "PhotoRoomHD-v0", "action_noise": 0.1, "photos": "default"}
FIRST_SEED = 100
OWN_RULE = "at once"
VERSIONS: dict[str, dict[str, Any]] = {
    "new": {},
    "2014": {"distance": "euclidean", "fine_control": False},
    "new distance only": {"fine_control": False},
    "fine control only": {"distance": "euclidean"},
}
"""The paper's two versions, and the 2014 one with each of the two improvements by itself."""
BOTH = ("new", "2014")
PAPERS_STEPS = {"new": 35.9, "2014": 64.5}
PAPERS_REMOVALS = {"new": 4.3, "2014": 24.8}


class Variant(NamedTuple):
    """What sets a row of the tables apart."""

    version: str
    features: str = "orb"
    rule: str = OWN_RULE
    """When a state is removed."""

    @property
    def folder(self) -> str:
        changed = [
            str(value) for name, value in self._asdict().items() if value != self._field_defaults.get(name)
        ]
        return "-".join(changed).replace(" ", "-").replace(",", "").replace("'", "")

    def config(self, **settings: Any) -> BovwConfig:
        return BovwConfig.model_validate(VERSIONS[self.version] | {"features": self.features} | settings)

    def job(self, seed: int, episodes: int, **settings: Any) -> dict[str, Any]:
        """The arguments of `run`: everything that decides its result."""
        return {
            "env": dict(ROOM),
            "settings": self.config(**settings).model_dump(),
            "rule": self.rule,
            "seed": seed,
            "episodes": episodes,
            "with_offsets": self == Variant("new"),
        }


type Runs = dict[Variant, list[Run]]


def run(
    folder: Path,
    env: dict[str, Any],
    settings: dict[str, Any],
    rule: str,
    seed: int,
    episodes: int,
    with_offsets: bool,
) -> Run:
    """Train one learner. Its means leave out the first third of the episodes, as the paper's do."""
    with contextlib.closing(analysis.PoseLog(gym.make(**env))) as room:
        agent = BovwPathLearner(room, seed, **settings)
        memory = agent.memory = RULES[rule](agent.config, agent.memory.distance)
        removed: list[Removed] = []
        agent.learn(episodes=episodes, callback=lambda _: removed.append(memory.end_episode()))
        rows, settled = list(agent.history.episodes), episodes // 3
        before, last = rows[settled - 1], rows[-1]
        counts = zip(Removed._fields, np.mean(removed[settled:], axis=0), strict=True)
        return {
            "seed": seed,
            "steps": np.mean([row.steps for row in rows[settled:]]),
            **{f"removed_{name}": count for name, count in counts},
            "frames_per_step": (last.frames - before.frames) / (last.env_steps - before.env_steps),
            "frames": last.frames,
            "features_kept": agent.encoder and agent.encoder.vocabulary.features_kept,
            "curve": [row.steps for row in rows],
            "chain": room.chain(agent),
            "last_episode": room.episodes[-1],
            "offsets": analysis.distances_by_offset(agent) if with_offsets else {},
        }
