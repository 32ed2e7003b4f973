"""Notes and progress. The library never prints: notes go to `log`, progress to whoever sets `tracker`."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any

Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]

log = logging.getLogger("yeti_db")
tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track[T](items: Iterable[T], description: str, total: int) -> Iterable[T]:
    """Yield `items`, reporting each one as a step out of `total`."""
    show = tracker.get()
    return show(items, description, total) if show else items


def track_unequal[T](items: Iterable[T], description: str, sizes: Sequence[int]) -> Iterator[T]:
    """Do as `track` for items that take unequal times, each as many steps as `sizes` says."""
    steps = iter(track(range(sum(sizes)), description, sum(sizes)))
    next(steps, None)
    for item, size in zip(items, sizes, strict=True):
        yield item
        list(islice(steps, size))


_quiet: ContextVar[bool] = ContextVar("quiet", default=False)
log.addFilter(lambda record: record.levelno >= logging.WARNING or not _quiet.get())


@contextmanager
def quietly() -> Iterator[None]:
    """Keep back this thread's notes, though not its warnings, for a while."""
    token = _quiet.set(True)
    try:
        yield
    finally:
        _quiet.reset(token)
