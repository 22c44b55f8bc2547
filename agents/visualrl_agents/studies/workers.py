"""Where runs happen: in local processes or on a Dask cluster. One that fails takes no other with it."""

import concurrent.futures
import queue
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import loky

from gym_visualrl.core.extras import require

_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
"""Loky would take a later import of torch for a leak."""

Calls = Mapping[str, Callable[[], Any]]
Finished = Iterator[tuple[str, Any]]
"""Each call's name as it ends, with its result or the exception that ended it."""


def run_locally(calls: Calls, jobs: int | None) -> Finished:
    """Each worker has a pool to itself, because a crash breaks every call of a shared pool."""
    waiting = list(calls)[::-1]
    ended: queue.SimpleQueue[concurrent.futures.Future] = queue.SimpleQueue()
    running: dict[concurrent.futures.Future, tuple[str, Any]] = {}
    idle: list[Any] = []
    try:
        while waiting or running:
            while waiting and len(running) < (jobs or loky.cpu_count()):
                name, pool = (
                    waiting.pop(),
                    idle.pop() if idle else loky.ProcessPoolExecutor(1, env=_NO_RESTARTS),
                )
                future = pool.submit(calls[name])
                running[future] = name, pool
                future.add_done_callback(ended.put)
            future = ended.get()
            name, pool = running.pop(future)
            if error := future.exception():
                pool.shutdown(kill_workers=True)
            else:
                idle.append(pool)
            yield name, error or future.result()
    finally:
        for pool in idle:
            pool.shutdown()
        for _, pool in running.values():
            pool.shutdown(kill_workers=True)


def run_on_cluster(calls: Calls, scheduler: str) -> Finished:
    """Dask gives the call of a worker that dies to another."""
    distributed = require("distributed", "dask")
    with distributed.Client(scheduler, set_as_default=False) as client:
        names = {client.submit(call, pure=False): name for name, call in calls.items()}
        for future in distributed.as_completed(names, loop=client.loop):
            try:
                result = future.result()
            except Exception as error:
                result = error
            yield names.pop(future), result
