"""Jobs on Dask workers. They get arrays and never the warehouse file."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from functools import partial
from typing import Any

from yeti_db.errors import YetiError
from yeti_db.parallel import in_order, ordered_map, resources, run_on_one_thread, serial_blas

_CONNECT_SECONDS, _WORKER_SECONDS = 10, 600


@dataclass
class _Shared:
    """A wrapper that keeps Dask from looking inside a value, or from taking a list for many values."""

    value: Any


def _run(work: Callable[[Any, Any], Any], shared: _Shared, job: Any) -> Any:
    with serial_blas():
        return run_on_one_thread(work, shared.value, job)


def _cluster_map(address: str, work: Callable[[Any, Any], Any], shared: Any, jobs: Iterable[Any]) -> Iterator[Any]:
    """Run the jobs on the cluster. Every worker gets a copy of `shared`, so a dead one's jobs go on elsewhere."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise YetiError('--scheduler needs Dask. Install yeti-db with its extra: pip install ".[cluster]".') from None
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise YetiError(f"No Dask scheduler answers at {address}. Start one, or leave out --scheduler.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            copy = client.scatter(_Shared(shared), broadcast=True, hash=False)
            ahead = 3 * sum(client.nthreads().values())
            yield from in_order(lambda job: client.submit(_run, work, copy, job, pure=False), jobs, ahead)
        except CancelledError, KilledWorker, TimeoutError:
            raise YetiError(f"The cluster at {address} has no workers left. Start some, and run this again.") from None


def distributed_map[S, T, R](work: Callable[[S, T], R], shared: S, jobs: Iterable[T]) -> Iterator[R]:
    """Yield `work(shared, job)` for each job in order: from the cluster if there is one, else from local threads."""
    if address := resources().scheduler:
        return _cluster_map(address, work, shared, jobs)
    return ordered_map(partial(work, shared), jobs)
