"""`make baselines`: the tables of docs/baselines.md. It resumes. Name tables to run only those."""

import sys
from typing import Any, NamedTuple

from benchmarks import planner
from benchmarks.publish import RESULTS, RUNS, publish
from visualrl_agents.experiments.comparison import compare
from visualrl_agents.experiments.tables import Table
from visualrl_agents.files import csv_bytes, write_file

BOUNDS = ["random", "oracle"]
ON_RETINAS = ["sac", "ppo", "a2c", "temporal-smoothing", "td-actor-critic", *BOUNDS]


class Entry(NamedTuple):
    env: str
    agents: list[str]
    seeds: int
    options: dict[str, Any] = {}  # noqa: RUF012


TABLES = {
    "papers": [
        Entry("RetinaRobot-v0", ON_RETINAS, 5),
        Entry("RetinaRobotAsymmetric-v0", ON_RETINAS, 5),
        Entry("PhotoRoom-v0", ["ppo", "dqn", "a2c", "view-planner", *BOUNDS], 5),
        Entry("PhotoRoomHD-v0", ["bovw-path", "bovw-path-2014", "view-planner"], 5, {"eval_episodes": 20}),
    ],
    "harder": [
        *(
            Entry(f"RetinaRobot{kind}-v0", ["ppo", "temporal-smoothing", *BOUNDS], 3)
            for kind in ("Noisy", "Moving", "Obstacle")
        ),
        *(
            Entry(f"Photo{kind}-v0", ["ppo", "view-planner", *BOUNDS], 3)
            for kind in ("RoomRandomStart", "RoomNoisy", "FourRooms")
        ),
        Entry("PhotoImageGoal-v0", ["ppo", *BOUNDS], 3),
        Entry("PhotoMaze-v0", ["ppo", *BOUNDS], 3, {"eval_episodes": 30}),
    ],
}


def fill(name: str) -> None:
    rows, by_seed = [], []
    for env, agents, seeds, options in TABLES[name]:
        comparison = compare(env, agents, RUNS / "baselines" / name / env, seeds, **options)
        if comparison.failures:
            sys.exit(str(comparison.failures))
        table = comparison.table()
        rows += [[env if k == 0 else "", row[0], *row[2:]] for k, row in enumerate(table.rows)]
        by_seed += [{"env": env, **row} for row in comparison.rows()]
    write_file(RESULTS / f"baselines-{name}.csv", csv_bytes(by_seed[0], [row.values() for row in by_seed]))
    publish("baselines.md", name, Table(["id", "agent", *table.columns[2:]], rows))


if __name__ == "__main__":
    for wanted in sys.argv[1:] or [*TABLES, "planner"]:
        planner.main() if wanted == "planner" else fill(wanted)
