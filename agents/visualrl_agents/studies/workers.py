"""Where jobs run: in local processes or on a Dask cluster. One that fails takes no other with it."""

import concurrent.futures
import contextlib
import contextvars
import functools
import os
import queue
import sys
import tempfile
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import cv2
import loky
from threadpoolctl import threadpool_limits

from gym_visualrl.core.extras import require
from visualrl_agents.core.files import write_files
from visualrl_agents.core.folders import CONFIG, drop_old_arrays
from visualrl_agents.studies.users_code import users_modules

__all__ = ["Call", "Failure", "check_in", "one_thread", "run_locally", "run_on_cluster"]

_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
"""Loky would take a later import of torch for a leak."""
_POLL_SECONDS = 0.25
_ONE_AT_A_TIME = threading.Lock()
_reporter: contextvars.ContextVar[Callable[[bool], None]] = contextvars.ContextVar("reporter")

type Call = Callable[[Path], Any]
"""A job's work. It is given the job's folder."""
Finished = Iterator[tuple[str, Any]]
"""Each call's name as it ends, with its result or a `Failure`."""


class Failure(NamedTuple):
    """Why a job gave no result."""

    traceback: str


def check_in(saved: bool) -> None:
    """A long job calls this often. On a cluster it sends home what has been `saved`, or stops if unwanted."""
    _reporter.get(lambda saved: None)(saved)


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Hold the loaded libraries to one thread, so that results do not depend on the machine's size."""
    cv2.setNumThreads(1)
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    with threadpool_limits(1):
        yield


def run_locally(calls: Mapping[str, Call], out: Path, workers: int | None) -> Finished:
    """Each worker has a pool to itself, because a crash breaks every call of a shared pool."""
    waiting = list(calls)[::-1]
    ended: queue.SimpleQueue[concurrent.futures.Future] = queue.SimpleQueue()
    running: dict[concurrent.futures.Future, tuple[str, Any]] = {}
    idle: list[Any] = []
    new_pool = functools.partial(
        loky.ProcessPoolExecutor, 1, initializer=_end_with, initargs=(os.getpid(),), env=_NO_RESTARTS
    )
    try:
        while waiting or running:
            while waiting and len(running) < (workers or loky.cpu_count()):
                name, pool = waiting.pop(), idle.pop() if idle else new_pool()
                future = pool.submit(_perform, cloudpickle.dumps(calls[name]), (out / name).absolute())
                running[future] = name, pool
                future.add_done_callback(ended.put)
            future = ended.get()
            name, pool = running.pop(future)
            if crash := future.exception():
                pool.shutdown(kill_workers=True)
            else:
                idle.append(pool)
            yield name, _crashed(crash) if crash else future.result()
    finally:
        for _, pool in running.values():
            pool.shutdown(kill_workers=True)
        for pool in idle:
            pool.shutdown()


def run_on_cluster(calls: Mapping[str, Call], out: Path, scheduler: str) -> Finished:
    """Each job's files travel with it and back, so workers need no shared disk.

    Dask gives the call of a worker that dies to another.
    """
    distributed = require("distributed", "dask")
    with distributed.Client(scheduler, set_as_default=False) as client, _sending_users_code():
        post = distributed.Queue(f"visualrl-{uuid.uuid4().hex}", client)
        running = {
            name: client.submit(
                _perform_elsewhere,
                cloudpickle.dumps(call),
                _files_in(out / name),
                name,
                post.name,
                pure=False,
            )
            for name, call in calls.items()
        }
        while running:
            time.sleep(_POLL_SECONDS)
            done = [name for name, future in running.items() if future.done()]
            for name, files in post.get(batch=True):
                _receive(out / name, files)
            for name in done:
                try:
                    result, files = running.pop(name).result()
                except Exception as crash:
                    result, files = _crashed(crash), {}
                _receive(out / name, files)
                yield name, result
        post.close()


def _perform(call: bytes, folder: Path) -> Any:
    try:
        work = cloudpickle.loads(call)
        with _ONE_AT_A_TIME, one_thread():
            return work(folder)
    except Exception, SystemExit:
        return Failure(traceback.format_exc())


def _perform_elsewhere(call: bytes, files: dict[str, bytes], name: str, post: str) -> tuple[Any, Any]:
    import distributed

    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def report(saved: bool) -> None:
            if task.state == "cancelled":
                raise RuntimeError("whoever started this job has gone")
            if saved:
                distributed.Queue(post).put((name, _files_in(folder)))

        write_files(folder, files)
        context = contextvars.copy_context()
        context.run(_reporter.set, report)
        return context.run(_perform, call, folder), _files_in(folder)


def _files_in(folder: Path) -> dict[str, bytes]:
    """A run's `config.json` comes last, as it must when they are written."""
    paths = sorted(folder.glob("[!.]*"), key=lambda path: path.name == CONFIG)
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


def _receive(folder: Path, files: dict[str, bytes]) -> None:
    write_files(folder, files)
    if CONFIG in files:
        drop_old_arrays(folder, keep=files)


def _crashed(error: BaseException) -> Failure:
    return Failure(f"its process died: {type(error).__name__}: {error}\n")


def _end_with(parent: int) -> None:
    """End this worker when its parent ends, even by a kill."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def _sending_users_code() -> Iterator[None]:
    """Meanwhile, classes from the user's own files are pickled whole, for workers that lack those files."""
    modules = users_modules()
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
