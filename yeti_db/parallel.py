"""One budget of threads and memory for DuckDB, BLAS and the kernels, and the Dask cluster if there is one."""

import math
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from yeti_db.errors import InputError, YetiError

_LIBRARIES, _DATABASE_SHARE = 3e8, 0.45
"""The bytes that Python and its libraries take, and DuckDB's share of the rest."""


@dataclass(frozen=True)
class Resources:
    """What work may use: threads, bytes of memory, and the address of a Dask scheduler. None means the default."""

    threads: int | None = None
    memory: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and not 1 <= self.threads <= 1024:
            raise InputError("The number of threads must be from 1 to 1,024.")


def parse_memory(text: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([MGT])(I?)B?", text.strip().upper())
    if not found:
        raise InputError(f"{text!r} is not an amount of memory. Write it like 8GB.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** (2 + "MGT".index(found[2])))


_resources: ContextVar[Resources | None] = ContextVar("resources", default=None)


def resources() -> Resources:
    return _resources.get() or Resources()


@contextmanager
def using(chosen: Resources) -> Iterator[None]:
    """Bound the work of this thread, and of the threads that it starts, by `chosen`."""
    token = _resources.set(chosen)
    try:
        with _blas(chosen.threads) if chosen.threads else nullcontext():
            yield
    finally:
        _resources.reset(token)


def thread_count() -> int:
    """Return the number of threads asked for, else the cores that this process may use."""
    return resources().threads or os.process_cpu_count() or 1


def _machine_memory() -> float:
    import psutil

    return 0.9 * psutil.virtual_memory().total


def memory_share(share: float) -> int:
    """Return that share, in bytes, of the memory asked for: else 8 GB or 2 GB a thread, if the machine has it."""
    return int(share * (resources().memory or min(max(8e9, 2e9 * thread_count()), _machine_memory())))


def database_memory() -> int:
    """Return the bytes that DuckDB may use. Arrays need the rest."""
    return int(_DATABASE_SHARE * max(memory_share(1) - _LIBRARIES, memory_share(0.6)))


def require_room_for_arrays(arrays: float, what: str) -> None:
    """Refuse a job whose arrays, of this many bytes, cannot fit beside DuckDB and the libraries."""
    beside = arrays * _DATABASE_SHARE / (1 - _DATABASE_SHARE) if resources().memory else database_memory()
    require_memory(_LIBRARIES + arrays + beside, what)


def require_memory(needed: float, what: str) -> None:
    """Refuse a job that must hold more bytes at once than were asked for, or else than the machine has."""
    if needed > (budget := resources().memory or _machine_memory()):
        enough = math.ceil(needed / 1e8) / 10
        raise YetiError(
            f"{what} needs about {enough:,g} GB of memory, and may use {budget / 1e9:,.3g} GB. "
            f"Give --memory {enough:g}GB, if the machine has that much."
        )


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  # so that its BLAS, which the kernels call, and NumPy's are found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _BlasLimit:
    """The limit on BLAS threads, which is one for the whole process: the lowest that any thread now asks for."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._asked: list[int] = []
        self._original: Any = None

    def _apply(self) -> None:
        if self._asked:
            limiter = _thread_pools().limit(limits=min(self._asked), user_api="blas")
            self._original = self._original or limiter
        else:
            self._original.restore_original_limits()
            self._original = None

    @contextmanager
    def __call__(self, threads: int) -> Iterator[None]:
        with self._lock:
            self._asked.append(threads)
            self._apply()
        try:
            yield
        finally:
            with self._lock:
                self._asked.remove(threads)
                self._apply()


_blas = _BlasLimit()


def serial_blas() -> AbstractContextManager[None]:
    """Return a context in which BLAS uses one thread, so that its rounding does not depend on the thread count."""
    return _blas(1)


def in_order[T](submit: Callable[[T], Any], jobs: Iterable[T], ahead: int) -> Iterator[Any]:
    """Yield the results of the futures that `submit` makes, in job order, with only `ahead` jobs in flight."""
    pending: deque[Any] = deque()
    for job in jobs:
        pending.append(submit(job))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def run_on_one_thread[R](work: Callable[..., R], *arguments: Any) -> R:
    """Run a job that runs beside others, and so must start no threads of its own."""
    token = _resources.set(Resources(1))
    try:
        return work(*arguments)
    finally:
        _resources.reset(token)


def ordered_map[T, R](work: Callable[[T], R], jobs: Iterable[T]) -> Iterator[R]:
    """Run `work` on threads and yield its results in job order."""
    workers = thread_count()
    if workers == 1:
        with serial_blas():
            yield from map(work, jobs)
        return
    with serial_blas(), ThreadPoolExecutor(workers) as pool:
        yield from in_order(partial(pool.submit, run_on_one_thread, work), jobs, 2 * workers)


def exact_map[T, R](work: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """Do as `ordered_map` for work that rounds alike on any number of threads, so a lone job needs no setting up."""
    return map(work, jobs) if len(jobs) <= 1 else ordered_map(work, jobs)


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut `range(start, stop)` into slices of at most `size`."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]
