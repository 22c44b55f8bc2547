import csv
import os
import shutil
import signal
import threading
import time

import pytest

from gym_visualrl.room.photos import SETS
from visualrl_agents import load
from visualrl_agents.experiments.evaluation import Outcome, summarise
from visualrl_agents.studies.comparison import compare
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.statistics import interquartile_mean

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


def test_scores_by_hand():
    outcomes = [
        Outcome(True, 20, 21, 15, 1),
        Outcome(True, 9, 190, 10, 1),
        Outcome(False, 3, 4, 10, -1),
        Outcome(False, 99, 1, 5, 0),
    ]
    assert summarise(outcomes, 99) == pytest.approx((4, 0.5, (20 + 9 + 99 + 99) / 4, (0.75 + 1) / 4, 54, 0.25, None))


def test_the_interquartile_mean_ignores_outliers():
    estimate = interquartile_mean([1, 2, 3, 4, 5, 6, 7, 1000])
    assert estimate.value == 4.5 and estimate.low < 4.5 < estimate.high
    assert f"{interquartile_mean([2]):.1f}" == "2.0"


def test_a_comparison_reports_resumes_and_overwrites_nothing(tmp_path):
    def run(seeds, steps=None):
        agents = ["temporal-smoothing", "random", "oracle"]
        return compare("RetinaRobot-v0", agents, tmp_path, seeds, steps=steps, eval_episodes=5, jobs=1)

    run(1)
    first = tmp_path / "runs/temporal-smoothing/seed-0"
    written = (first / "config.json").stat().st_mtime_ns
    table = run(2).table()
    assert (first / "config.json").stat().st_mtime_ns == written and len(
        load(first).history.episodes
    ) == 30_000
    assert table.markdown() in (tmp_path / "report.md").read_text()
    assert (tmp_path / "curves.png").exists() and (first / "episodes.gif").exists()
    with (tmp_path / "results.csv").open() as file:
        spl = [float(row["spl"]) for row in csv.DictReader(file)]
    assert spl[4:] == [1, 1] and max(spl[2:4]) < 0.2 < min(spl[:2])
    with pytest.raises(FileExistsError, match="other budget"):
        run(2, steps=10)


def test_a_run_that_fails_or_crashes_loses_no_other(tmp_path):
    def task(folder, fate):
        if fate == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        (folder / "note.txt").write_text("kept")
        return 1 / fate

    batch = run_jobs(task, {"a": {"fate": 0}, "b": {"fate": "crash"}, "c": {"fate": 2}}, tmp_path, workers=2)
    assert batch.results == {"c": 0.5} and batch.failures.keys() == {"a", "b"}
    assert "ZeroDivisionError" in batch.failures["a"] and (tmp_path / "c/note.txt").read_text() == "kept"


def test_a_cluster_that_loses_a_worker_gives_the_same_episodes(tmp_path):
    distributed = pytest.importorskip("distributed")
    photos = shutil.copytree(SETS / "heldout", tmp_path / "photos")
    agents = {"view-planner": {}, "a2c": {"n_envs": 2}}
    options = {"steps": 400, "eval_episodes": 2, "env_kwargs": {"photos": photos, "max_episode_steps": 30}}
    expected = compare("PhotoRoom-v0", agents, tmp_path / "local", 2, jobs=1, **options)

    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        processes, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            while not (busy := [worker for worker, tasks in client.processing().items() if tasks]):
                time.sleep(0.05)
            shutil.rmtree(photos)  # Workers must not need this machine's files.
            time.sleep(0.5)
            os.kill(processes[busy[0]], signal.SIGKILL)
            killed.append(busy[0])

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        result = compare(
            "PhotoRoom-v0", agents, tmp_path / "dask", 2, scheduler=cluster.scheduler_address, **options
        )

    assert killed and not result.failures and len(result.results) == 4
    for local in tmp_path.glob("local/runs/*/*/episodes.csv"):
        remote = tmp_path / "dask" / local.relative_to(tmp_path / "local")
        without_seconds = [
            [row.rpartition(",")[0] for row in file.read_text().splitlines()] for file in (local, remote)
        ]
        assert without_seconds[0] == without_seconds[1] and len(without_seconds[0]) > 10
    assert [run["scores"] for run in result.results.values()] == [run["scores"] for run in expected.results.values()]
