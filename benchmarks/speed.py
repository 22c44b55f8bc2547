"""`make benchmark`: every table of docs/speed.md, in one run. Name tables to run only those."""

import sys

import cv2
import torch
from threadpoolctl import threadpool_limits

from benchmarks import costs, interfaces, peers
from benchmarks.publish import RESULTS, publish
from visualrl_agents.core.files import csv_bytes, write_file

TABLES = {
    "peers": peers.compare_with_peers,
    "interfaces": interfaces.sweep,
    "start-up": costs.start_up,
    "calls": costs.calls,
    "scaling": costs.scaling,
    "threads-and-bullet": costs.threads_and_bullet,
}

if __name__ == "__main__":
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in sys.argv[1:] or TABLES:
            table = TABLES[name]()
            write_file(RESULTS / f"speed-{name}.csv", csv_bytes(*table))
            publish("speed.md", name, table)
