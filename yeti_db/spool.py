"""Results that wait on disk between two steps, so that they need not fit in memory."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, cast


def spooled[T](pieces: Iterable[T]) -> Iterator[T]:
    """Take all of `pieces` now, into a temporary file without a name, and return an iterator that reads them back."""

    def write_then_read() -> Iterator[Any]:
        with tempfile.TemporaryFile() as file:
            for piece in pieces:
                pickle.dump(piece, file)
            end = file.tell()
            file.seek(0)
            yield None
            while file.tell() < end:
                yield pickle.load(file)

    next(reader := write_then_read())  # once it has started, the file is closed when the iterator is dropped
    return cast(Iterator[T], reader)
