"""The command line's notes and errors, as text for a page."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pydantic import ValidationError

from yeti_db.errors import YetiError
from yeti_db.progress import log

Note = dict[str, str | bool]
EXPECTED = (YetiError, OSError, MemoryError, ValidationError)
"""The failures that a user can cause, which get a message and no traceback."""

_listener: ContextVar[Callable[[Note], None] | None] = ContextVar("listener", default=None)


def _divert(record: logging.LogRecord) -> bool:
    if listener := _listener.get():
        listener({"text": record.getMessage(), "warning": record.levelno >= logging.WARNING})
    return listener is None


log.addFilter(_divert)


@contextmanager
def noting(listener: Callable[[Note], None]) -> Iterator[None]:
    """Hand this thread's notes and warnings to `listener`, and keep them from the terminal."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def message(error: BaseException) -> str:
    """Say what went wrong, for one of the `EXPECTED` failures."""
    if isinstance(error, ValidationError):
        return " ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors())
    return "Out of memory. Give a smaller input." if isinstance(error, MemoryError) else str(error)
