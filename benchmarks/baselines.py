"""`make baselines`: the tables of docs/baselines.md. It resumes. Name ids to train on only those."""

import sys
from typing import Any, NamedTuple

from benchmarks.publish import RESULTS, RUNS, publish
from visualrl_agents import compare
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.studies.statistics import interquartile_mean
from visualrl_agents.studies.tables import Table

SEEDS = 3
BOTH = ["fast-ppo", "ppo"]
SMOOTHING, PLANNER = "temporal-smoothing", "view-planner"


class Entry(NamedTuple):
    """The learners of one id, each with its defaults."""

    agents: list[str]
    with_and_without_memory: bool = False
    eval_episodes: int = 100


TABLES = {
    "retina": {
        "RetinaRobot-v0": Entry([*BOTH, "a2c", "sac", SMOOTHING, "td-actor-critic"]),
        "RetinaRobotAsymmetric-v0": Entry([*BOTH, SMOOTHING]),
        "RetinaRobotNoisy-v0": Entry([*BOTH, SMOOTHING]),
        "RetinaRobotMoving-v0": Entry([*BOTH, SMOOTHING]),
        "RetinaRobotObstacle-v0": Entry([*BOTH, SMOOTHING]),
    },
    "rooms": {
        "PhotoRoom-v0": Entry([*BOTH, "a2c", "dqn", PLANNER]),
        "PhotoRoomHD-v0": Entry(["bovw-path", PLANNER], eval_episodes=10),
        "PhotoRoomRandomStart-v0": Entry([PLANNER]),
        "PhotoRoomNoisy-v0": Entry(["fast-ppo", PLANNER]),
        "PhotoFourRooms-v0": Entry([PLANNER]),
        "PhotoImageGoal-v0": Entry([]),
    },
    "worlds": {
        "PhotoMaze-v0": Entry(BOTH, True),
        "PhotoTMaze-v0": Entry(["fast-ppo"], True),
        "PhotoKeyDoor-v0": Entry(["fast-ppo"]),
        "PhotoForage-v0": Entry([], eval_episodes=30),
        "PhotoWaterMaze-v0": Entry([], eval_episodes=30),
        "PhotoMemoryMaze9-v0": Entry([], eval_episodes=20),
        "PhotoMemoryMaze15-v0": Entry([], eval_episodes=10),
    },
}
ENTRIES = {env_id: entry for table in TABLES.values() for env_id, entry in table.items()}
FOLDER = RUNS / "baselines"
COLUMNS = (
    "env",
    "agent",
    "seed",
    "scored_on",
    "help",
    "success",
    "steps",
    "spl",
    "return",
    "share_of_oracle",
    "env_steps",
)


def measure(env_id: str, jobs: int | None = None) -> list[dict[str, Any]]:
    """A row for each run on this id and each split."""
    entry, out = ENTRIES[env_id], FOLDER / env_id
    options: dict[str, Any] = {"eval_episodes": entry.eval_episodes, "jobs": jobs}
    vary = {"fast-ppo.memory": [True, False]} if entry.with_and_without_memory else {}
    studies = [compare(env_id, entry.agents, out, SEEDS, vary=vary, **options)] if entry.agents else []
    studies.append(compare(env_id, ["random", "oracle"], out, 1, **options))
    if failures := [traceback for study in studies for traceback in study.failures.values()]:
        sys.exit("\n".join(failures))
    rows = [row | {"env": env_id} for row in studies[-1].rows()]
    for row in rows:
        row["agent"] += ", no memory" if row.get("fast-ppo.memory") is False else ""
    order = [*entry.agents, "random", "oracle"]
    return sorted(rows, key=lambda row: (order.index(row["agent"].partition(",")[0]), row["agent"]))


def score_of(row: dict[str, Any]) -> float:
    """SPL where there is a goal, and else the share of the oracle's return."""
    return row["share_of_oracle"] if row["spl"] is None else row["spl"]


def table_of(rows: list[dict[str, Any]]) -> Table:
    """One line for each agent on each id, scored on the test split where there is one."""
    tested = {row["env"] for row in rows if row["scored_on"] == "test"}
    groups: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for row in rows:
        if row["scored_on"] == ("test" if row["env"] in tested else "train"):
            groups.setdefault((row["env"], row["agent"]), []).append(row)
    lines, last = [], ""
    for (env_id, agent), own in groups.items():
        score, cost = (
            interquartile_mean([of(row) for row in own]) for of in (score_of, lambda r: r["env_steps"])
        )
        lines.append([env_id * (env_id != last), agent, own[0]["help"], f"{score:.2f}", f"{cost.value:,.0f}"])
        last = env_id
    return Table(
        ["id", "agent", "help", "score on the test split" if tested else "score", "env steps"], lines
    )


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        measure(wanted)
    if not sys.argv[1:]:
        found = {name: [row for env_id in table for row in measure(env_id)] for name, table in TABLES.items()}
        cells = [[row[column] for column in COLUMNS] for rows in found.values() for row in rows]
        write_file(RESULTS / "baselines.csv", csv_bytes(COLUMNS, cells))
        for name, rows in found.items():
            publish("baselines.md", name, table_of(rows))
