"""`make benchmark`: every table of docs/speed.md, in one run. Name tables to run only those."""

import sys

from threadpoolctl import threadpool_limits

from benchmarks.publish import RESULTS, publish
from visualrl_agents.core.files import csv_bytes, write_file


def main(names: list[str]) -> None:
    # The peers' process imports this module too, and should not have to load torch.
    from benchmarks import costs, interfaces, peers

    tables = {
        "peers": peers.compare_with_peers,
        "interfaces": interfaces.sweep,
        "options": interfaces.options,
        "start-up": costs.start_up,
        "calls": costs.calls,
        "scaling": costs.scaling,
    }
    with threadpool_limits(1):
        for name in names or tables:
            table = tables[name]()
            write_file(RESULTS / f"speed-{name}.csv", csv_bytes(*table))
            publish("speed.md", name, table)


if __name__ == "__main__":
    main(sys.argv[1:])
