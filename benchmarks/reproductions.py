"""`make reproduce`: both reproductions, copied into the docs. Name a paper to run only that."""

import importlib
import shutil
import sys

from benchmarks.publish import PICTURES, RESULTS, RUNS, publish

if __name__ == "__main__":
    for paper in sys.argv[1:] or ("shibata", "ueno"):
        reproduction = importlib.import_module(f"visualrl_agents.reproductions.{paper}.reproduction")
        tables, failures = reproduction.reproduce(RUNS / paper)
        if failures:
            sys.exit(str(failures))
        shutil.copy(RUNS / paper / "results.csv", RESULTS / f"{paper}.csv")
        for picture in (RUNS / paper).glob("*.png"):
            shutil.copy(picture, PICTURES / f"{paper}-{picture.name}")
        for name, table in zip(reproduction.TABLES, tables, strict=True):
            publish(f"{paper}.md", name, table)
