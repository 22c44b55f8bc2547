"""`make baselines`: the tables of docs/baselines.md. It resumes. Name tables to run only those."""

import sys
from typing import Any, NamedTuple

from benchmarks import planner
from benchmarks.publish import RESULTS, RUNS, publish
from visualrl_agents import load
from visualrl_agents.core.files import csv_bytes, write_file
from visualrl_agents.experiments.evaluation import evaluate_lattice
from visualrl_agents.studies.comparison import compare
from visualrl_agents.studies.tables import Table

BOUNDS = ["random", "oracle"]
ON_RETINAS = ["sac", "ppo", "a2c", "temporal-smoothing", "td-actor-critic", *BOUNDS]

PATIENT_PPO = {
    "n_envs": 64,
    "n_steps": 64,
    "batch_size": 512,
    "n_epochs": 3,
    "learning_rate": 1e-3,
    "gamma": 0.99,
    "gae_lambda": 0.95,
    "normalize_advantage": False,
    "ent_coef": 0.01,
    "ent_half_life": 1_000_000,
}
"""For goals that are far off and seldom found."""


class Entry(NamedTuple):
    env: str
    agents: list[str] | dict[str, dict[str, Any]]
    seeds: int
    options: dict[str, Any] = {}  # noqa: RUF012

    @property
    def folder(self) -> str:
        return f"{self.env}-{self.options['steps']}" if "steps" in self.options else self.env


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
        Entry("PhotoMaze-v0", ["ppo", *BOUNDS], 3),
    ],
    "longer": [
        *(
            Entry(env, {"ppo": PATIENT_PPO}, 3, {"steps": steps})
            for env in ("PhotoFourRooms-v0", "PhotoMaze-v0")
            for steps in (102_400, 1_024_000)
        ),
        Entry("PhotoImageGoal-v0", ["ppo"], 3, {"steps": 409_600}),
    ],
}


def fill(name: str) -> None:
    rows, by_seed = [], []
    for entry in TABLES[name]:
        env, agents, seeds, options = entry
        comparison = compare(env, agents, RUNS / "baselines" / name / entry.folder, seeds, **options)
        if comparison.failures:
            sys.exit(str(comparison.failures))
        table = comparison.table()
        rows += [[env if k == 0 else "", row[0], *row[2:]] for k, row in enumerate(table.rows)]
        by_seed += [{"env": env, **row} for row in comparison.rows()]
    write_file(RESULTS / f"baselines-{name}.csv", csv_bytes(by_seed[0], [row.values() for row in by_seed]))
    publish("baselines.md", name, Table(["id", "agent", *table.columns[2:]], rows))


def lattice() -> None:
    """Score the retina runs of the table "papers" on the lattice."""
    rows = []
    for env, agents, seeds, _ in TABLES["papers"][:2]:
        for name in (name for name in agents if name not in BOUNDS):
            folder = RUNS / "baselines/papers" / env / "runs" / name
            scores = [evaluate_lattice(load(folder / f"seed-{seed}")) for seed in range(seeds)]
            caught = sum(score.success >= 0.99 for score in scores)
            rows.append([env, name, f"{caught} of {seeds}", ", ".join(f"{s.steps:.1f}" for s in scores)])
    publish("baselines.md", "lattice", Table(["id", "agent", "catch 99%", "mean steps, by seed"], rows))


if __name__ == "__main__":
    others = {"lattice": lattice, "planner": planner.main}
    for wanted in sys.argv[1:] or [*TABLES, *others]:
        others[wanted]() if wanted in others else fill(wanted)
