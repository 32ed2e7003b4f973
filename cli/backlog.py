"""Printing to a reader that may be slow, such as a pager, without making the work wait for it."""

import os
import queue
import stat
import sys
import tempfile
import threading
from collections.abc import Iterable
from typing import IO

_MOST_BYTES = 1 << 28
"""The longest backlog. Beyond it the work does wait, so that an endless result cannot fill the disk."""


class _Backlog:
    """Bytes that wait in a temporary file, and the thread that passes them on."""

    def __init__(self, file: IO[bytes], target: int) -> None:
        self._file, self._target, self._end = file, target, 0
        self._sizes: queue.Queue[tuple[int, int]] = queue.Queue()
        self._lock = threading.Lock()
        self._error: OSError | None = None
        threading.Thread(target=self._pass_on, daemon=True).start()  # so that Ctrl-C need not wait for the reader

    def _pass_on(self) -> None:
        try:
            while True:
                start, size = self._sizes.get()
                with self._lock:
                    self._file.seek(start)
                    rest = memoryview(self._file.read(size))
                while rest:
                    rest = rest[os.write(self._target, rest) :]
                self._sizes.task_done()
        except queue.ShutDown, ValueError:  # the work is over, and may have closed the file
            pass
        except OSError as error:
            self._error = error
            self._sizes.task_done()
            self.close()

    def add(self, data: bytes) -> None:
        if self._end > _MOST_BYTES or not self._sizes.unfinished_tasks:
            self.wait()
            self._end = 0
        with self._lock:
            self._file.seek(self._end)
            self._file.write(data)
        try:
            self._sizes.put((self._end, len(data)))
        except queue.ShutDown:
            self.wait()
        self._end += len(data)

    def wait(self) -> None:
        """Wait until the reader has everything, or raise the error that writing to it gave."""
        self._sizes.join()
        if self._error:
            raise self._error

    def close(self) -> None:
        self._sizes.shutdown(immediate=True)


def _may_block() -> bool:
    try:
        return not stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:  # a stream in memory
        return False


def print_ahead(pieces: Iterable[str]) -> None:
    """Print text, and draw it from `pieces` as fast as it comes, so that the warehouse behind it is soon closed."""
    if os.name == "nt" or not _may_block():  # Windows wants its own line breaks, and its console takes no bytes
        sys.stdout.writelines(pieces)
        return
    sys.stdout.flush()
    with tempfile.TemporaryFile() as file:
        backlog = _Backlog(file, sys.stdout.fileno())
        try:
            for piece in pieces:
                backlog.add(piece.encode())
            backlog.wait()
        finally:
            backlog.close()
