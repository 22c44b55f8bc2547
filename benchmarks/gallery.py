"""`make gallery`: on every id, a GIF of the best agent in the baseline table, or of `make demo`."""

from typing import Any

import gymnasium as gym
import numpy as np

from benchmarks.baselines import NO_MEMORY, SCRIPTED, learner_of, recorded, score_of, train
from benchmarks.publish import DOCS, PICTURES, RUNS
from benchmarks.training_scores import timed_agent
from gym_visualrl import ENV_IDS
from visualrl_agents import Agent, load, record
from visualrl_agents.core.files import write_file
from visualrl_agents.experiments.arenas import arena_for
from visualrl_agents.experiments.evaluation import play
from visualrl_agents.experiments.splits import scoring_envs

DEMO = RUNS / "demo/maze"
CANDIDATES, MAX_FRAMES = 8, 130
CAPTIONS = {
    "RetinaRobot-v0": "The paper's task: drive the axle over the target.",
    "RetinaRobotAsymmetric-v0": "The right wheel is three times as fast.",
    "RetinaRobotNoisy-v0": "Noisy cells and slipping wheels.",
    "RetinaRobotMoving-v0": "The target drifts away.",
    "RetinaRobotObstacle-v0": "The dark disc must not be touched.",
    "PhotoRoom-v0": "The paper's room, at 96 × 64.",
    "PhotoRoomHD-v0": "The same at the paper's 480 × 320.",
    "PhotoRoomBullet-v0": "The same, drawn by PyBullet.",
    "PhotoRoomRandomStart-v0": "From anywhere.",
    "PhotoRoomNoisy-v0": "Gaussian noise, bias and drift.",
    "PhotoFourRooms-v0": "Through two doors.",
    "PhotoImageGoal-v0": "To where the inset was taken.",
    "PhotoMaze-v0": "A new maze every episode.",
    "PhotoTMaze-v0": "A sign at the start says which arm pays.",
    "PhotoKeyDoor-v0": "The key, its door, then the goal.",
    "PhotoForage-v0": "Good items, bad items and hazards.",
    "PhotoWaterMaze-v0": "Find an invisible platform, again and again.",
    "PhotoMemoryMaze9-v0": "Go to the pillar of the border's colour.",
    "PhotoMemoryMaze15-v0": "The same in a larger maze.",
}
INTRODUCTION = f"""\
# Gallery

Each film shows the best learner of [the baseline table](baselines.md) on seed 0, on the test split where
there is one. The maze's agent is that of `make demo`, and the tasks of fixed length have those of
[the timed runs](abilities.md). Of {CANDIDATES} evaluation episodes, it is the success with the longest way to
go, or the one with the highest return, so it flatters the agent.
Episodes of over {MAX_FRAMES} steps are sped up. [The retina robot](retina.md) and [the photo room](room.md)
give the rules, and `make gallery` makes this page.
"""


def best_agent(env_id: str) -> Agent:
    if env_id == "PhotoMaze-v0":
        return load(DEMO)
    trained_on = ray_cast(env_id)
    rows = [row for row in recorded(trained_on) if row["seed"] == "0"]
    rows = [row for row in rows if learner_of(row) not in (*SCRIPTED, NO_MEMORY)]
    best = max(rows, key=score_of)
    if best["spl"] is None:
        return timed_agent(env_id)
    return load(train(trained_on, learner_of(best), seeds=1)[1], gym.make(env_id))


def ray_cast(env_id: str) -> str:
    """PyBullet is slow to train in, and the ray caster's agents drive there as well."""
    return env_id.replace("Bullet", "")


def best_episode(agent: Agent, env: gym.Env) -> int:
    def interest(number: int) -> Any:
        with arena_for(agent, env, 1, None) as arena:
            (outcome,) = play(agent, arena, number, [None], known={})
        return outcome.total_reward if outcome.success is None else outcome.success * (outcome.shortest or 1)

    return int(np.argmax([interest(number) for number in range(CANDIDATES)]))


def section(env_id: str) -> str:
    """Make the id's film, and return its part of the page."""
    agent = best_agent(env_id)
    *_, env = scoring_envs(agent.env).values()
    film = PICTURES / f"{env_id}.gif"
    record(agent, film, 1, best_episode(agent, env), env=env, max_frames=MAX_FRAMES, overwrite=True)
    who = f"`{agent.name}` after {agent.history.env_steps:,} env steps"
    who += "" if env_id == ray_cast(env_id) else " in the ray caster's room"
    print(env_id, who, flush=True)
    return f"## {env_id}\n\n{CAPTIONS[env_id]} {who}.\n\n![{env_id}](pictures/{film.name})\n"


if __name__ == "__main__":
    headline = load(DEMO, env_kwargs={"split": "test"})
    record(headline, PICTURES / "maze.gif", 3, max_frames=MAX_FRAMES, overwrite=True)
    write_file(DOCS / "gallery.md", "\n".join([INTRODUCTION, *map(section, ENV_IDS)]))
