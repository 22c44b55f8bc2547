"""Threads that each do their share of a job. Kernels and torch release the GIL while they work."""

import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch

__all__ = ["Team", "team_of"]

type Team = Callable[..., list[Any]]
"""`team(job, *arguments)` runs `job(thread, *arguments)` on every thread, and lists the results in order."""


@contextlib.contextmanager
def team_of(threads: int) -> Iterator[Team]:
    """The calling thread is thread 0. Meanwhile, torch's operations stay on the thread that calls them."""
    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(max(threads - 1, 1), "visualrl", torch.set_num_threads, (1,))

    def team(job: Callable[..., Any], *arguments: Any) -> list[Any]:
        others = [pool.submit(job, thread, *arguments) for thread in range(1, threads)]
        return [job(0, *arguments), *(other.result() for other in others)]

    # Once it has freed a block this large, glibc keeps freed memory instead of handing it back to the system,
    # from which every minibatch would have to fault it in again.
    np.empty(30 * 2**20, np.uint8)
    torch.set_num_threads(1)
    try:
        yield team
    finally:
        pool.shutdown()
        torch.set_num_threads(before)
