"""`make benchmark-training`: the tables of docs/fast-ppo.md. Name tables to run only those."""

import argparse

from benchmarks import agents, skill, training_race, training_scores, training_speed
from benchmarks.publish import RESULTS, publish
from visualrl_agents.core.files import csv_bytes, write_file

TIMINGS = {
    "peers": training_speed.beside_peers,
    "agents": agents.throughput,
    "retina-skill": skill.on_the_retina,
    "room-skill": skill.in_the_room,
    "four-rooms-skill": skill.in_four_rooms,
    "path-learner": agents.path_learner,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*TIMINGS, *training_scores.TRIALS, "peers-in-the-maze"]
    parser.add_argument("tables", nargs="*", default=names, help=", ".join(names))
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
        publish("fast-ppo.md", name, table)
