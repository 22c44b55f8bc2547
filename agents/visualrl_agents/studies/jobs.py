"""Resumable batches of jobs. Each has a folder with `job.json` and, once it is done, `result.json`."""

import functools
import json
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import gym_visualrl
from visualrl_agents.core.files import json_bytes, only_writer, write_file, write_files
from visualrl_agents.studies.progress import progress_bar
from visualrl_agents.studies.workers import Call, Failure, run_locally, run_on_cluster

__all__ = ["Batch", "Job", "require_same", "run_batch", "run_jobs", "stored_results"]

JOB, RESULT = "job.json", "result.json"


class Job(NamedTuple):
    """Work that fills a folder and returns a result that suits JSON. It may find its own unfinished files."""

    call: Call
    arguments: dict[str, Any]
    """All that decides the result, as JSON. A folder made with other arguments is refused."""


class Batch(NamedTuple):
    """By each job's name: its result, or its traceback."""

    results: dict[str, Any]
    failures: dict[str, str]


def run_jobs(
    function: Callable[..., Any],
    jobs: Mapping[str, dict[str, Any]],
    out: Path,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Batch:
    """Call `function(folder, **arguments)` for each job that is not yet done, with an empty folder."""
    plain = json.loads(json_bytes(jobs))
    batch = {name: Job(functools.partial(_afresh, function, own), own) for name, own in plain.items()}
    return run_batch(batch, out, workers, scheduler)


def run_batch(
    jobs: Mapping[str, Job], out: Path, workers: int | None = None, scheduler: str | None = None
) -> Batch:
    """Do each job that is not yet done in `out / name`, one to a core or on a Dask cluster."""
    with only_writer(out):
        for name, job in jobs.items():
            if (out / name / JOB).exists():
                require_same(out / name / JOB, job.arguments)
            elif any((out / name).glob("[!.]*")):
                raise FileExistsError(
                    f"{out / name} holds files of another run or version: choose another folder"
                )
        calls = {name: job.call for name, job in jobs.items() if not (out / name / RESULT).exists()}
        for name in calls:
            require_same(out / name / JOB, jobs[name].arguments)
        failures, done = {}, len(jobs) - len(calls)
        finished = (
            run_on_cluster(calls, out, scheduler) if scheduler and calls else run_locally(calls, out, workers)
        )
        with progress_bar() as progress:
            bar = progress.add_task("runs", total=len(jobs), completed=done)
            for count, (name, outcome) in enumerate(finished, done + 1):
                if isinstance(outcome, Failure):
                    failures[name] = outcome.traceback
                else:
                    write_file(out / name / RESULT, json_bytes(outcome, indent=None))
                progress.advance(bar)
                print(
                    f"[{count}/{len(jobs)}] {name} {'failed' if name in failures else 'done'}",
                    file=sys.stderr,
                )
    return Batch({name: _read(out / name / RESULT) for name in jobs if name not in failures}, failures)


def stored_results(out: Path) -> dict[str, Any]:
    """The result of every job that is done under `out`, whichever batch it belonged to."""
    paths = [path for path in sorted(out.rglob(RESULT)) if path.with_name(JOB).exists()]
    return {path.parent.relative_to(out).as_posix(): _read(path) for path in paths}


def require_same(path: Path, arguments: dict[str, Any]) -> None:
    """Note `arguments` and this package's version in the file `path`, or refuse them if it holds others."""
    content = json_bytes({"version": gym_visualrl.__version__, **arguments})
    if not path.exists():
        write_file(path, content)
    before, now = _read(path), json.loads(content)
    if not isinstance(before, dict) or "version" not in before:
        raise FileExistsError(f"{path} is yours: move it, or choose another folder")
    if changed := [name for name in before | now if before.get(name) != now.get(name)]:
        raise FileExistsError(
            f"{path.parent} was made with other {' and '.join(changed)}: remove it, or choose another folder"
        )


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise ValueError(f"{path} is damaged: remove {path.parent} to run it again") from None


def _afresh(function: Callable[..., Any], arguments: dict[str, Any], folder: Path) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        result = json.loads(json_bytes(function(Path(scratch), **arguments)))
        write_files(
            folder, {path.name: path.read_bytes() for path in Path(scratch).glob("[!.]*") if path.is_file()}
        )
    return result
