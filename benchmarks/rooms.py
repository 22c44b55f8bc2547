"""The figures of docs/room.md and docs/own-task.md: `python -m benchmarks.rooms [oracle] [plans] [speed]`."""

import re
import sys
from typing import Any

import gymnasium as gym
import numpy as np

import gym_visualrl
from benchmarks.publish import DOCS, publish
from benchmarks.timing import Stepper, native, rates
from gym_visualrl.oracle import Oracle
from visualrl_agents.studies.tables import Table

TASKS = gym_visualrl.ENV_IDS[gym_visualrl.ENV_IDS.index("PhotoTMaze-v0") :]
EPISODES = 200
RESETS = 20_000
_BLIND = {"width": 1, "height": 1}


def oracle_scores() -> Table:
    """The oracle and random actions on seeds 0 to 199 of the test split."""
    rows = []
    for env_id in TASKS:
        envs = gym.make_vec(env_id, EPISODES, split="test", autoreset_mode="Disabled", **_BLIND)
        returns, steps, successes = _play(envs, [Oracle(envs, index) for index in range(EPISODES)])
        rows.append(
            [
                env_id,
                f"{successes.mean():.1%}" if envs.has_goal else "",
                f"{steps.mean():,.1f}",
                f"{returns.mean():.2f} ± {returns.std(ddof=1) / EPISODES**0.5:.2f}",
                f"{_play(envs, None)[0].mean():.2f}",
            ]
        )
    return Table(["id", "oracle's success", "its steps", "its return", "return of random actions"], rows)


def _play(envs: Any, oracles: list[Oracle] | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The return, the steps and the success of one episode in each slot."""
    envs.reset(seed=0)
    rng = np.random.default_rng(0)
    returns, successes, ended = np.zeros(EPISODES), np.zeros(EPISODES, bool), np.zeros(EPISODES, bool)
    while not ended.all():
        actions = rng.integers(3, size=EPISODES)
        for index in np.flatnonzero(~ended) if oracles else ():
            actions[index] = oracles[index].act()
        _, rewards, terminated, truncated, infos = envs.step(actions)
        returns += rewards
        successes |= terminated & infos.get("is_success", False)
        ended |= terminated | truncated
        envs.retire(ended)
    return returns, envs.elapsed_steps, successes


def plan_counts() -> Table:
    """Wall plans that differ by more than a turn or a mirror, among 20,000 resets of each split."""
    rows = []
    cases = [("PhotoMaze-v0", {"maze_size": size}) for size in (3, 4, 5)]
    cases += [(env_id, {}) for env_id in TASKS if "TMaze" not in env_id and "Water" not in env_id]
    for env_id, settings in cases:
        train, test = (_plans(env_id, split=split, **settings) for split in ("train", "test"))
        name = env_id + "".join(f", {key}={value}" for key, value in settings.items())
        rows.append([name, f"{len(train):,}", f"{len(test):,}", str(len(train & test))])
    return Table(["wall plans", "train", "test", "in both"], rows)


def _plans(env_id: str, **settings: Any) -> set[bytes]:
    envs = gym.make_vec(env_id, RESETS, **_BLIND, **settings)
    envs.reset(seed=0)
    plans = set()
    for text in envs.call("map_text"):
        walls = np.frombuffer(text.encode(), np.uint8).reshape(text.count("\n"), -1)[:, :-1] == ord("#")
        plans.add(min(np.rot90(side, turns).tobytes() for side in (walls, walls.T) for turns in range(4)))
    return plans


def rules_cost() -> Table:
    """The task of docs/own-task.md at 256 envs, with its rules and without."""
    code = re.search(r"```python\n(.*?)^env = ", (DOCS / "own-task.md").read_text("utf-8"), re.S | re.M)
    names: dict[str, Any] = {}
    exec(code[1], names)
    rows = []
    for width, height in ((96, 64), (32, 24)):
        task = {**names["task"], "width": width, "height": height}
        bare = task | {"rules": None}
        with_rules, without = rates(native("PhotoRoom-v0", 256, **task), native("PhotoRoom-v0", 256, **bare))
        rows.append(
            [
                f"{width} × {height}",
                f"{without:,.0f}",
                f"{with_rules:,.0f}",
                f"{without / with_rules - 1:.0%}",
            ]
        )
    return Table(["steps/s at 256 envs", "no rules", "MatchTheCue", "more time"], rows)


def zigzag(side: int = 127) -> str:
    """One corridor that winds through the whole map."""
    rows = ["#" * side]
    for turn in range((side - 1) // 3):
        wall = "#" * (side - 3) + "..#"
        rows += ["#" + "." * (side - 2) + "#"] * 2 + [wall[::-1] if turn % 2 else wall]
    rows[1], rows[-2], rows[-1] = "#S" + rows[1][2:], "#G" + rows[-2][2:], rows[0]
    return "\n".join(rows)


def oracle_speed() -> Table:
    """Actions a second, with the steps that they take, on frames of one pixel."""
    cases = {
        "127 × 127 zigzag": gym.make("PhotoRoom-v0", layout=zigzag(), max_episode_steps=20_000, **_BLIND)
    }
    cases |= {name: gym.make(name, **_BLIND) for name in ("PhotoRoom-v0", "PhotoMaze-v0", *TASKS)}
    found = rates(*map(_driven, cases.values()), seconds=0.3, rounds=3)
    return Table(
        ["oracle", "actions/s"], [[name, f"{rate:,.0f}"] for name, rate in zip(cases, found, strict=True)]
    )


def _driven(env: gym.Env) -> Stepper:
    env.reset(seed=0)
    oracle = Oracle(env)

    def run(calls: int) -> int:
        for _ in range(calls):
            if any(env.step(oracle.act())[2:4]):
                env.reset()
        return calls

    return run


if __name__ == "__main__":
    parts = sys.argv[1:] or ["oracle", "plans", "speed"]
    if "oracle" in parts:
        publish("room.md", "oracle", oracle_scores())
    if "plans" in parts:
        publish("room.md", "plans", plan_counts())
    if "speed" in parts:
        publish("room.md", "oracle-speed", oracle_speed())
        publish("own-task.md", "rules-cost", rules_cost())
