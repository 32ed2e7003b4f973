"""A warehouse file with the resources that work on it may use."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from yeti_db import parallel
from yeti_db.storage.database import Connection, Database


@dataclass(frozen=True)
class Session:
    path: Path
    resources: parallel.Resources

    @contextmanager
    def working(self) -> Iterator[Database]:
        """For work that opens and closes the file as it goes."""
        with parallel.using(self.resources):
            yield Database(self.path)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self.working() as db, db.reading() as con:
            yield con

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[Connection]:
        with self.working() as db, db.writing(create=create) as con:
            yield con
