"""`make benchmark-training`: the tables of docs/fast-ppo.md and abilities.md, or only those named."""

import argparse

import torch

from benchmarks import agents, skill, training_race, training_scores, training_speed
from benchmarks.publish import RESULTS, publish
from visualrl_agents.core.files import csv_bytes, write_file

TIMINGS = {
    "peers": training_speed.beside_peers,
    "gpu": training_speed.on_a_gpu,
    "agents": agents.throughput,
    "retina-skill": skill.on_the_retina,
    "room-skill": skill.in_the_room,
    "four-rooms-skill": skill.in_four_rooms,
    "path-learner": agents.path_learner,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*TIMINGS, *training_scores.TRIALS, "peers-in-the-maze"]
    possible = [name for name in names if name != "gpu" or torch.cuda.is_available()]
    parser.add_argument("tables", nargs="*", default=possible, help=", ".join(names))
    parser.add_argument("--runs", type=int, help="train at most this many more runs for each table of scores")
    arguments = parser.parse_args()
    for name in arguments.tables:
        if name in TIMINGS:
            table = TIMINGS[name]()
            write_file(RESULTS / f"training-{name}.csv", csv_bytes(*table))
        elif name == "peers-in-the-maze":
            table = training_race.in_the_maze(arguments.runs)
        else:
            table = training_scores.scores(name, arguments.runs)
        publish("abilities.md" if name in ("short-tasks", "memory-mazes") else "fast-ppo.md", name, table)
