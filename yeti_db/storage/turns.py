"""Taking turns at a warehouse among the threads of one process.

DuckDB lets a process hold a file either for reading or for writing, and fails at once if it is asked for both.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from yeti_db.errors import YetiError

_COURTESY_SECONDS = 1.0
"""How long a new reader lets a waiting writer go first. So neither a long reader nor many short ones block all."""


class Turns:
    """Any number of threads may read at once, or one may write."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._readers: Counter[int] = Counter()
        self._writer: int | None = None
        self._writers_waiting = 0

    def _refuse_nesting(self, thread: int, *, writing: bool) -> None:
        if self._writer == thread or (writing and self._readers[thread]):
            raise YetiError("This thread is using the warehouse already, and would wait for itself.")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Wait until no thread writes, and keep writers out meanwhile."""
        thread = threading.get_ident()
        with self._changed:
            self._refuse_nesting(thread, writing=False)
            if not self._readers[thread]:
                self._changed.wait_for(lambda: not self._writers_waiting, _COURTESY_SECONDS)
            self._changed.wait_for(lambda: self._writer is None)
            self._readers[thread] += 1
        try:
            yield
        finally:
            with self._changed:
                self._readers -= Counter([thread])
                self._changed.notify_all()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Wait until no other thread reads or writes, and keep all of them out meanwhile."""
        thread = threading.get_ident()
        with self._changed:
            self._refuse_nesting(thread, writing=True)
            self._writers_waiting += 1
            try:
                self._changed.wait_for(lambda: self._writer is None and not self._readers)
            finally:
                self._writers_waiting -= 1
            self._writer = thread
        try:
            yield
        finally:
            with self._changed:
                self._writer = None
                self._changed.notify_all()


_TURNS: dict[Path, Turns] = {}


def turns_at(path: Path) -> Turns:
    """Return the one `Turns` of a file, under whichever name it is reached."""
    return _TURNS.setdefault(path.resolve(), Turns())
