"""Connections to a warehouse. Each lasts for one step of a command, so that others are kept out only briefly."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from yeti_db import parallel, schema
from yeti_db.errors import YetiError
from yeti_db.progress import log
from yeti_db.storage.migration import format_of, migrate
from yeti_db.storage.turns import turns_at

Connection = duckdb.DuckDBPyConnection

OPEN_FILES_CAN_GO = os.name != "nt"
"""Whether a file can be deleted or replaced while it is open. On Windows it must be closed first."""
_WAIT_SECONDS, _WEB_SECONDS = 3.0, 60.0
_HELD = re.compile(r"\block\b|already open in|\(PID \d+\)", re.IGNORECASE)
"""DuckDB's own words for a file that another process holds. Windows adds a text in the user's language."""


@dataclass(frozen=True)
class Database:
    """A warehouse file, which any thread may open for reading or writing."""

    path: Path

    @property
    def resume_folder(self) -> Path:
        """The folder in which interrupted work waits for the next try."""
        return Path(f"{self.path}.resume")

    def _open(self, *, read_only: bool) -> Connection:
        """Open the file with our settings, or share a connection that the user has to it in this process."""
        config: dict[str, str | bool | int | float | list[str]] = {
            "storage_compatibility_version": "v1.4.0",
            "autoinstall_known_extensions": False,
        }
        try:
            con = duckdb.connect(self.path.absolute(), read_only=read_only, config=config)
        except duckdb.ConnectionException:
            return self._join(read_only=read_only)
        con.execute(f"SET threads = {parallel.thread_count()}")
        con.execute(f"SET memory_limit = '{parallel.database_memory()}B'")
        return con

    def _join(self, *, read_only: bool) -> Connection:
        """Connect as a plain `duckdb.connect` does, and leave the settings of the user's connection alone."""
        for mode in (False, True) if read_only else (False,):
            with suppress(duckdb.ConnectionException):
                return duckdb.connect(self.path.absolute(), read_only=mode)
        raise YetiError(
            f"This Python process has a DuckDB connection to {self.path} that is read-only or has settings of its "
            "own. Call .close() on what duckdb.connect(...) returned, or restart the notebook's kernel, and try again."
        )

    def _connect(self, *, read_only: bool, patience: float) -> Connection:
        """Open the file, waiting up to `patience` seconds for another process to close it."""
        start, waiting = time.monotonic(), False
        while True:
            try:
                con = self._open(read_only=read_only)
                break
            except duckdb.Error as error:
                if not _HELD.search(str(error).replace(str(self.path.absolute()), "")):
                    raise YetiError(f"Cannot open {self.path} as a warehouse: {first_line(error)}") from None
                if patience and _held_by_web_app(error):
                    patience = max(patience, _WEB_SECONDS)
                if time.monotonic() > start + patience:
                    raise YetiError(
                        f"{self.path} is in use by another command or DuckDB client. "
                        "Close it or let it finish, then try again."
                    ) from None
                if patience > _WAIT_SECONDS and not waiting:
                    log.info("Waiting for another command or DuckDB client to close %s.", self.path)
                waiting = True
                time.sleep(0.1)
        # DuckDB opens a CSV, JSON or Parquet file as a view in a database that exists only in memory.
        if not con.execute(
            "FROM duckdb_databases() WHERE database_name = current_database() AND path <> ''"
        ).fetchall():
            con.close()
            raise YetiError(f"Cannot open {self.path} as a warehouse: it is a data file. --db names the warehouse.")
        con.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
        con.execute("SET perfect_ht_threshold = 20")
        return con

    def require(self) -> None:
        """Fail with a hint if the file does not exist."""
        if not self.path.exists():
            raise YetiError(f"There is no warehouse at {self.path}. Give --db, or start with `yeti-db ingest`.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn DuckDB's errors about memory, disk and Ctrl-C into ones that users can act on."""
        try:
            yield
        except duckdb.OutOfMemoryException as error:
            raise YetiError(f"Out of memory or temporary disk; raise --memory. {first_line(error)}") from None
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise YetiError(f"Cannot use {self.path}; is the disk full? {first_line(error)}") from None
        except (RuntimeError, duckdb.Error) as error:
            if "interrupted" in first_line(error).lower() or "KeyboardInterrupt" in str(error):
                raise KeyboardInterrupt from None
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Yield a connection for reading. A file of an older format is migrated first."""
        self.require()
        with (
            turns_at(self.path).reading(),
            self._explained(),
            self._connect(read_only=True, patience=_WAIT_SECONDS) as con,
        ):
            if (version := format_of(con, self.path)) == schema.FORMAT:
                yield con
                return
        if not version:
            raise YetiError(f"{self.path} holds nothing yet. Give --db, or start with `yeti-db ingest`.")
        try:
            with self.writing():
                pass
        except YetiError as error:
            raise YetiError(
                f"{self.path} has format {version}. Upgrading it needs to write to it once, or to a copy. {error}"
            ) from None
        with self.reading() as con:
            yield con

    @contextmanager
    def blank(self) -> Iterator[Connection]:
        """Yield a connection to a new file, with no schema and no transaction."""
        with self._explained(), self._connect(read_only=False, patience=0) as con:
            yield con

    @contextmanager
    def writing(self, *, create: bool = False, patience: float = _WAIT_SECONDS) -> Iterator[Connection]:
        """Yield a connection in one transaction. If that fails, the file is as it was, or gone if it is new."""
        if not create:
            self.require()
        with turns_at(self.path).writing(), self._explained():
            is_new = not os.path.lexists(self.path)
            with self._connect(read_only=False, patience=patience) as con:
                version = format_of(con, self.path)
                try:
                    con.begin()
                    migrate(con, self.path, version)
                    yield con
                    con.commit()
                except BaseException:
                    with suppress(duckdb.Error, OSError):
                        con.rollback()
                        if is_new and not format_of(con, self.path):
                            if not OPEN_FILES_CAN_GO:
                                con.close()
                            self.path.unlink()
                    raise


def _held_by_web_app(error: duckdb.Error) -> bool:
    """Tell whether the process that DuckDB names is `yeti-db serve`, which lets go once it has answered."""
    import psutil

    with suppress(psutil.Error):
        if named := re.search(r"\(PID (\d+)\)", str(error)):
            words = psutil.Process(int(named[1])).cmdline()
            return "serve" in words and any(Path(word).stem == "yeti-db" for word in words)
    return False


def first_line(error: Exception) -> str:
    """Return the first line of an error's message."""
    return str(error).partition("\n")[0]


def literal(text: str) -> str:
    """Quote `text` as a SQL string, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"
