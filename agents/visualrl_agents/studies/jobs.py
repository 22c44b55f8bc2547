"""Resumable batches of runs. Each task has a folder, and is done once that holds `result.json`."""

import functools
import json
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import cv2
from threadpoolctl import threadpool_limits

from visualrl_agents.core.files import json_bytes, write_files
from visualrl_agents.studies.training import progress_bar
from visualrl_agents.studies.workers import run_locally, run_on_cluster

RESULT = "result.json"
_ONE_AT_A_TIME = threading.Lock()


class Batch(NamedTuple):
    results: dict[str, Any]
    failures: dict[str, str]


def run_jobs(
    function: Callable[..., Any],
    tasks: Mapping[str, dict[str, Any]],
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Batch:
    """Call `function(folder, **arguments)` for each task that is not yet done in `out / name`.

    The function gets a scratch folder on its own machine. Its files and its result, which must suit
    JSON, travel back as bytes, so workers need no shared disk.
    """
    tasks = json.loads(json_bytes(tasks))
    results = {name: _stored(out / name, tasks[name]) for name in tasks if (out / name / RESULT).exists()}
    calls = {
        name: functools.partial(_perform, function, tasks[name]) for name in tasks if name not in results
    }
    for name in calls:
        if (out / name / "config.json").exists() and not (out / name / ".unfinished").exists():
            raise FileExistsError(f"{out / name} holds another run: choose another folder")
    out.mkdir(parents=True, exist_ok=True)
    failures = {}
    with progress_bar() as progress:
        bar = progress.add_task("runs", total=len(tasks), completed=len(results))
        for name, outcome in (
            run_on_cluster(calls, scheduler) if scheduler and calls else run_locally(calls, jobs)
        ):
            if isinstance(outcome, BaseException):
                failures[name] = f"{type(outcome).__name__}: {outcome}"
            else:
                write_files(out / name, {".unfinished": b"", **outcome})
                (out / name / ".unfinished").unlink()
                results[name] = _stored(out / name, tasks[name])
            progress.advance(bar)
            count = f"{len(results) + len(failures)}/{len(tasks)}"
            print(f"[{count}] {name} {'failed' if name in failures else 'done'}", file=sys.stderr)
    return Batch({name: results[name] for name in tasks if name in results}, failures)


def _stored(folder: Path, arguments: dict[str, Any]) -> Any:
    try:
        stored = json.loads((folder / RESULT).read_bytes())
        before, result = stored["arguments"], stored["result"]
    except (KeyError, TypeError, ValueError):
        raise ValueError(f"{folder / RESULT} is damaged: remove {folder} to run it again") from None
    if changed := [name for name in {**before, **arguments} if before.get(name) != arguments.get(name)]:
        raise FileExistsError(
            f"{folder} holds a run with other {' and '.join(changed)}: choose another folder"
        )
    return result


def _perform(function: Callable[..., Any], arguments: dict[str, Any]) -> dict[str, bytes]:
    """One thread, and one task to a process, so that results do not depend on the machine's size."""
    cv2.setNumThreads(1)
    with _ONE_AT_A_TIME, threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        result = function(Path(scratch), **arguments)
        files = {path.name: path.read_bytes() for path in sorted(Path(scratch).iterdir()) if path.is_file()}
    return {**files, RESULT: json_bytes({"arguments": arguments, "result": result}, indent=None)}
