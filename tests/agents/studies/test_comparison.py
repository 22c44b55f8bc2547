import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from gym_visualrl.room.photos import SETS
from visualrl_agents import compare, load
from visualrl_agents.core.files import csv_bytes
from visualrl_agents.studies.jobs import run_jobs
from visualrl_agents.studies.statistics import interquartile_mean
from visualrl_agents.studies.tables import Table


def results(folder):
    with (folder / "results.csv").open() as file:
        return list(csv.DictReader(file))


def test_few_seeds_give_a_range_and_many_an_interval():
    assert f"{interquartile_mean([1, 2, 6]):.1f}" == "3.0 (1.0 to 6.0)"
    assert f"{interquartile_mean([2]):.1f}" == "2.0"
    estimate = interquartile_mean([*range(1, 12), 1000])
    assert (
        estimate.value == 6.5 and 1 < estimate.low < 6.5 < estimate.high < 1000 and "[" in f"{estimate:.1f}"
    )


def test_users_text_stays_text():
    assert Table(["a_b"], [["x|*y*\n<i>"]]).markdown().splitlines()[::2] == ["| a_b |", r"| x\|\*y\* \<i> |"]
    assert csv_bytes(["a", "b"], [["=SUM(A1)", "-0.5"]]) == b"a,b\n'=SUM(A1),-0.5\n"


def test_a_comparison_reports_grows_and_overwrites_nothing(tmp_path):
    def run(agents, seeds, steps=60_000):
        return compare("RetinaRobot-v0", agents, tmp_path, seeds, steps=steps, eval_episodes=5, jobs=1)

    run(["random", "temporal-smoothing"], 1)
    first = tmp_path / "runs/temporal-smoothing/seed-0"
    written = (first / "config.json").stat().st_mtime_ns
    table = run(["temporal-smoothing", "oracle"], 2).table()
    assert (first / "config.json").stat().st_mtime_ns == written and load(first).history.env_steps == 60_000
    assert table.markdown() in (tmp_path / "report.md").read_text()
    assert [row[:3] for row in table.rows] == [
        ["temporal-smoothing", "near targets first", "2"],
        ["oracle", "true state", "2"],
        ["random", "", "1"],
    ]
    assert (tmp_path / "curves.png").exists() and (first / "episodes.gif").exists()
    spl = [float(row["spl"]) for row in results(tmp_path)]
    assert spl[2:4] == [1, 1] and spl[4] < 0.2 < min(spl[:2])

    with pytest.raises(FileExistsError, match="other budget"):
        run(["temporal-smoothing"], 2, steps=10)
    with pytest.raises(FileExistsError, match="other environment"):
        compare("RetinaRobotNoisy-v0", ["td-actor-critic"], tmp_path, eval_episodes=5)
    with (tmp_path / "report.md").open("a") as report:
        report.write("My notes.")
    with pytest.raises(FileExistsError, match=r"report\.md is yours or has been edited"):
        run(["random"], 2)


@pytest.mark.parametrize(
    "name", ["report.md", "results.csv", "curves.png", "study.json", "runs/random/seed-0/episodes.csv"]
)
def test_the_users_files_are_never_replaced(visualrl, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    visualrl("compare --env RetinaRobot-v0 --agents random --seeds 1 --out .", status=2)
    assert (tmp_path / name).read_text() == "mine"


def test_settings_are_varied_and_scored_elsewhere(visualrl, tmp_path):
    visualrl(
        "compare --env PhotoRoom-v0 --agents view-planner oracle --seeds 1 --steps 100 --eval-episodes 2 "
        "--out . --jobs 1 --vary action_noise=0,0.2 --vary view-planner.rows=8,16 --eval-on",
        '{"photos": "heldout"}', "--env-kwargs", '{"max_episode_steps": 25}',
    )  # fmt: skip
    rows = results(tmp_path)
    assert [(row["agent"], row["action_noise"], row["view-planner.rows"]) for row in rows[::2]] == [
        *(("view-planner", noise, size) for noise in ("0", "0.2") for size in ("8", "16")),
        *(("oracle", noise, "") for noise in ("0", "0.2")),
    ]
    assert [row["scored_on"] for row in rows] == ["train", '{"photos": "heldout"}'] * 6
    assert float(rows[8]["steps"]) == 15 < float(rows[10]["steps"])
    agent = load("runs/view-planner/action_noise=0.2/view-planner.rows=8/seed-0")
    assert (agent.config.rows, agent.env.unwrapped.settings["action_noise"]) == (8, 0.2)
    assert {path.name for path in tmp_path.glob("vary-*.png")} == {
        "vary-action_noise.png",
        "vary-view-planner.rows.png",
    }


def test_a_job_that_fails_or_crashes_loses_no_other(tmp_path):
    def job(folder, fate):
        if fate == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        (folder / "note.txt").write_text("kept")
        return 1 / fate

    batch = run_jobs(job, {"a": {"fate": 0}, "b": {"fate": "crash"}, "c": {"fate": 2}}, tmp_path, 2)
    assert batch.results == {"c": 0.5} and batch.failures.keys() == {"a", "b"}
    assert "in job\n" in batch.failures["a"] and "ZeroDivisionError" in batch.failures["a"]
    assert (tmp_path / "c/note.txt").read_text() == "kept"


def test_results_of_another_version_are_refused(tmp_path, monkeypatch):
    run_jobs(lambda folder: 1, {"a": {}}, tmp_path, 1)
    monkeypatch.setattr("gym_visualrl.__version__", "9")
    with pytest.raises(FileExistsError, match="other version"):
        run_jobs(lambda folder: 2, {"a": {}}, tmp_path, 1)


IMPATIENT = """
import time
from visualrl_agents import TemporalSmoothing
from visualrl_agents.studies import training

class Impatient(TemporalSmoothing):
    '''It asks for a checkpoint at every rest, and dawdles until a file tells it to hurry.'''
    def _begin(self):
        import os
        training.CHECKPOINT_SECONDS = 45 if os.path.exists(HURRY) else 0
        time.sleep(0 if training.CHECKPOINT_SECONDS else 0.2)
        return super()._begin()
"""


@pytest.mark.parametrize(
    ("number", "remote"), [(signal.SIGTERM, False), (signal.SIGKILL, False), (signal.SIGKILL, True)]
)
def test_workers_end_with_their_comparison_and_it_resumes_inside_a_run(
    number, remote, visualrl, tmp_path, request
):
    (tmp_path / "impatient.py").write_text(f"HURRY = {str(tmp_path / 'hurry')!r}\n{IMPATIENT}")
    line = "compare --env RetinaRobot-v0 --agents impatient:Impatient --seeds 1 --episodes 2000 --out study"
    line += " --eval-episodes 1"
    line += f" --scheduler {request.getfixturevalue('cluster').scheduler_address}" if remote else ""
    code = "import sys; from visualrl_agents.cli import main; sys.exit(main())"
    process = psutil.Popen([sys.executable, "-c", code, *line.split()], stderr=subprocess.DEVNULL)
    episodes = tmp_path / "study/runs/impatient.Impatient/seed-0/episodes.csv"
    while not (episodes.exists() and len(early := episodes.read_text().splitlines()) > 3):
        assert process.poll() is None
        time.sleep(0.05)
    workers = process.children()
    process.send_signal(number)
    process.wait(100)
    _, alive = psutil.wait_procs(workers, 5, lambda worker: None)
    assert [worker for worker in alive if worker.status() != psutil.STATUS_ZOMBIE] == []
    for _ in range(600 * remote):
        if not any(
            worker.executing for worker in request.getfixturevalue("cluster").scheduler.workers.values()
        ):
            break
        time.sleep(0.1)

    (tmp_path / "hurry").touch()
    visualrl(line)
    lines = episodes.read_text().splitlines()
    assert len(lines) == 2001 and lines[:3] == early[:3]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_same_episodes(tmp_path, cluster):
    import distributed

    photos = shutil.copytree(SETS / "heldout", tmp_path / "photos")
    agents = {"view-planner": {}, "a2c": {"n_envs": 2}}
    options = {"steps": 400, "eval_episodes": 2, "env_kwargs": {"photos": photos, "max_episode_steps": 30}}
    expected = compare("PhotoRoom-v0", agents, tmp_path / "local", 1, jobs=1, **options)

    with distributed.Client(cluster, set_as_default=False) as client:
        processes, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            while not (busy := [worker for worker, jobs in client.processing().items() if jobs]):
                time.sleep(0.02)
            shutil.rmtree(photos)  # Workers must not need this machine's files.
            os.kill(processes[busy[0]], signal.SIGKILL)
            killed.append(busy[0])

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        result = compare(
            "PhotoRoom-v0", agents, tmp_path / "dask", 1, scheduler=cluster.scheduler_address, **options
        )

    assert killed and not result.failures and result.results.keys() == expected.results.keys()
    for name, run in result.results.items():
        files = [tmp_path / place / "runs" / name / "episodes.csv" for place in ("local", "dask")]
        without_seconds = [
            [row.rpartition(",")[0] for row in file.read_text().splitlines()] for file in files
        ]
        assert without_seconds[0] == without_seconds[1] and len(without_seconds[0]) > 10
        assert run["scores"] == expected.results[name]["scores"]
        assert json.loads(files[1].with_name("config.json").read_text())["env"]["photos"] == str(photos)
