"""`make baselines`: the tables of docs/baselines.md. It trains whatever results/baselines.csv lacks."""

import argparse
import os
import sys
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.publish import RESULTS, RUNS, publish, read_rows
from gym_visualrl import __version__
from visualrl_agents import compare
from visualrl_agents.core.files import csv_bytes, safe_name, write_file
from visualrl_agents.studies.statistics import interquartile_mean
from visualrl_agents.studies.tables import Table

type Row = dict[str, Any]
SMOOTHING, PLANNER, NO_MEMORY = "temporal-smoothing", "view-planner", "fast-ppo without memory"
EVERYWHERE, SCRIPTED = ("fast-ppo", NO_MEMORY, "ppo"), ("random", "oracle")


class Entry(NamedTuple):
    """`others` are the learners that an id has beside those of `EVERYWHERE`.

    `steps` has the budgets that take the place of agents' own, on ids whose frames are slow to draw.
    """

    others: tuple[str, ...] = ()
    seeds: int = 3
    eval_episodes: int = 100
    steps: Mapping[str, int] = {}

    @property
    def agents(self) -> tuple[str, ...]:
        return *EVERYWHERE, *self.others, *SCRIPTED


TABLES = {
    "retina": {
        "RetinaRobot-v0": Entry(("a2c", "sac", SMOOTHING, "td-actor-critic"), seeds=5),
        "RetinaRobotAsymmetric-v0": Entry((SMOOTHING,), seeds=5),
        "RetinaRobotNoisy-v0": Entry((SMOOTHING,)),
        "RetinaRobotMoving-v0": Entry((SMOOTHING,)),
        "RetinaRobotObstacle-v0": Entry((SMOOTHING,)),
    },
    "rooms": {
        "PhotoRoom-v0": Entry(("a2c", "dqn", PLANNER), seeds=5),
        "PhotoRoomHD-v0": Entry(
            ("bovw-path", PLANNER), seeds=5, eval_episodes=10, steps={"fast-ppo": 500_000}
        ),
        "PhotoRoomBullet-v0": Entry((PLANNER,), eval_episodes=10, steps={"fast-ppo": 50_000, "ppo": 50_000}),
        "PhotoRoomRandomStart-v0": Entry((PLANNER,)),
        "PhotoRoomNoisy-v0": Entry((PLANNER,)),
        "PhotoFourRooms-v0": Entry((PLANNER,)),
        "PhotoImageGoal-v0": Entry(),
    },
    "worlds": {
        "PhotoMaze-v0": Entry(),
        "PhotoTMaze-v0": Entry(),
        "PhotoKeyDoor-v0": Entry(),
        "PhotoForage-v0": Entry(eval_episodes=30),
        "PhotoWaterMaze-v0": Entry(eval_episodes=30),
        "PhotoMemoryMaze9-v0": Entry(eval_episodes=20),
        "PhotoMemoryMaze15-v0": Entry(eval_episodes=10),
    },
}
ENTRIES = {env_id: entry for table in TABLES.values() for env_id, entry in table.items()}
RECORD = RESULTS / "baselines.csv"
LABELS = ("env", "agent", "seed", "scored_on", "help")
FIGURES = ("success", "steps", "spl", "return", "share_of_oracle", "env_steps")
_RECORDING = threading.Lock()


def recorded(env_id: str | None = None, agent: str | None = None) -> list[Row]:
    """The record's rows, or those of one id or agent. An agent's other ways to play count as its own."""
    rows = read_rows(RECORD)
    rows = [row for row in rows if env_id in (None, row["env"]) and agent in (None, learner_of(row))]
    return [row | {name: float(row[name]) if row[name] else None for name in FIGURES} for row in rows]


def learner_of(row: Row) -> str:
    return row["agent"].partition(",")[0]


def score_of(row: Row) -> float:
    """SPL where there is a goal, and else the share of the oracle's return."""
    return row["share_of_oracle"] if row["spl"] is None else row["spl"]


def train(env_id: str, agent: str, seeds: int) -> tuple[list[Row], Path]:
    """A row for each seed and split, and the run folder of seed 0. Runs under `RUNS` are not done again."""
    name, settings = ("fast-ppo", {"memory": False}) if agent == NO_MEMORY else (agent, {})
    out, entry = RUNS / "baselines" / env_id / safe_name(agent), ENTRIES[env_id]
    sizes = {"steps": entry.steps.get(name), "eval_episodes": entry.eval_episodes}
    study = compare(env_id, {name: settings}, out, seeds, jobs=1, **sizes)
    if study.failures:
        sys.exit("\n".join(study.failures.values()))
    names = {"env": env_id, "version": __version__}
    rows = [row | names | {"agent": row["agent"].replace(name, agent)} for row in study.rows()]
    return rows, out / "runs" / name / "seed-0"


def measure(env_id: str, agent: str) -> None:
    """Put an agent's rows on an id into the record, unless all its seeds are there."""
    seeds = 1 if agent in SCRIPTED else ENTRIES[env_id].seeds
    if len({row["seed"] for row in recorded(env_id, agent)}) >= seeds:
        return
    rows, _ = train(env_id, agent, seeds)
    with _RECORDING:
        rows += [row for row in recorded() if (row["env"], learner_of(row)) != (env_id, agent)]
        places = [(env, agent) for env, entry in ENTRIES.items() for agent in entry.agents]
        rows.sort(key=lambda row: places.index((row["env"], learner_of(row))))
        columns = [*LABELS, *FIGURES, "version"]
        cells = [[_brief(row[column]) for column in columns] for row in rows]
        write_file(RECORD, csv_bytes(columns, cells))


def table_of(rows: list[Row]) -> Table:
    """One line for each agent on each id, scored on the test split where there is one."""
    tested = {row["env"] for row in rows if row["scored_on"] == "test"}
    groups: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        if row["scored_on"] == ("test" if row["env"] in tested else "train"):
            groups.setdefault((row["env"], row["agent"]), []).append(row)
    lines, last = [], ""
    for (env_id, agent), own in groups.items():
        score = interquartile_mean([score_of(row) for row in own])
        cost = interquartile_mean([row["env_steps"] for row in own]).value
        costs = ["", ""] if agent in SCRIPTED else [str(len(own)), f"{float(f'{cost:.3g}'):,.0f}"]
        lines.append([env_id * (env_id != last), agent, own[0]["help"], f"{score:.2f}", *costs])
        last = env_id
    heading = "score on the test split" if tested else "score"
    return Table(["id", "agent", "help", heading, "seeds", "env steps"], lines)


def _brief(cell: Any) -> Any:
    if not isinstance(cell, float):
        return cell
    return int(cell) if cell.is_integer() else round(cell, 4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", default=ENTRIES, help="train on these alone")
    parser.add_argument("--agents", nargs="*", help="train these alone")
    arguments = parser.parse_args()
    wanted = [(env_id, agent) for env_id in arguments.ids for agent in ENTRIES[env_id].agents]
    wanted = [row for row in wanted if arguments.agents is None or row[1] in arguments.agents]
    # A core for each row. With a core for each seed, one would idle through every third seed.
    with ThreadPoolExecutor(os.process_cpu_count()) as cores:
        list(cores.map(lambda row: measure(*row), wanted))
    for name, table in TABLES.items():
        publish("baselines.md", name, table_of([row for row in recorded() if row["env"] in table]))
