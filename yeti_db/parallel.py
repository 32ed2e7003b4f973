"""One thread budget for DuckDB, BLAS and the kernels."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

threads: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The threads asked for, else the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return threads.get() or cores or 1


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def serial_blas() -> Any:
    """A context in which BLAS uses one thread, so that its rounding does not depend on the thread count."""
    return _thread_pools().limit(limits=1, user_api="blas")


def ordered_map(work: Callable[[T], R], jobs: Iterable[T]) -> Iterator[R]:
    """Run `work` on threads and yield its results in job order, with only a few jobs in flight."""
    workers = thread_count()
    pending: deque[Future[R]] = deque()
    with serial_blas(), ThreadPoolExecutor(workers) as pool:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut `range(start, stop)` into slices of at most `size`."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]
