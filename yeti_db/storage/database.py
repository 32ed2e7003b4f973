"""Connections. One lasts for one step of a command, so that other processes are kept out no longer than needed."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from yeti_db import parallel, schema
from yeti_db.errors import YetiError
from yeti_db.progress import log

Connection = duckdb.DuckDBPyConnection

_LOCK_WAIT_SECONDS = 3.0


@dataclass(frozen=True)
class Database:
    path: Path

    @property
    def resume_folder(self) -> Path:
        """Where work that was interrupted waits for the next try."""
        return Path(f"{self.path}.resume")

    def _connect(self, *, read_only: bool, patience: float) -> Connection:
        config: dict[str, str | bool | int | float | list[str]] = {
            "storage_compatibility_version": "v1.4.0",
            "autoinstall_known_extensions": False,
        }
        deadline = time.monotonic() + patience
        waiting = False
        while True:
            try:
                con = duckdb.connect(self.path.absolute(), read_only=read_only, config=config)
                break
            except duckdb.ConnectionException:
                raise YetiError(f"{self.path} is open elsewhere in this process. Close that connection.") from None
            except duckdb.Error as error:
                if "lock" not in str(error).replace(str(self.path.absolute()), "").lower():
                    raise YetiError(f"Cannot open {self.path} as a warehouse: {first_line(error)}") from None
                if time.monotonic() > deadline:
                    raise YetiError(
                        f"{self.path} is in use by another command or DuckDB client. "
                        "Close it or let it finish, then try again."
                    ) from None
                if patience > _LOCK_WAIT_SECONDS and not waiting:
                    log.info("Waiting for another command or DuckDB client to close %s.", self.path)
                waiting = True
                time.sleep(0.1)
        con.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
        con.execute(f"SET threads = {parallel.thread_count()}; SET perfect_ht_threshold = 20")
        con.execute(f"SET memory_limit = '{parallel.memory_share(0.45)}B'")  # arrays need the rest
        return con

    def _version(self, con: Connection) -> int:
        tables = {name for (name,) in con.execute("SELECT table_name FROM duckdb_tables()").fetchall()}
        if not tables:
            return 0
        if "format_version" not in tables:
            raise YetiError(f"{self.path} is a DuckDB file but not a yeti-db warehouse. Choose another --db.")
        version = int(con.execute("SELECT max(version) FROM format_version").fetchall()[0][0])
        if version > len(schema.migrations()):
            raise YetiError(f"{self.path} has format {version}, from a newer yeti-db. Upgrade yeti-db.")
        return version

    def _migrate(self, con: Connection) -> None:
        version = self._version(con)
        pending = schema.migrations()[version:]
        for number, name in enumerate(pending, version + 1):
            con.execute(schema.read(name))
            con.execute("INSERT INTO format_version VALUES (?)", [number])
        if pending:
            con.execute(schema.read("views.sql"))
            con.execute(schema.read("macros.sql"))

    def _require(self) -> None:
        if not self.path.exists():
            raise YetiError(f"There is no warehouse at {self.path}. Give --db, or start with `yeti-db ingest`.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except duckdb.OutOfMemoryException as error:
            raise YetiError(f"Out of memory or temporary disk; raise --memory. {first_line(error)}") from None
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise YetiError(f"Cannot use {self.path}; is the disk full? {first_line(error)}") from None
        except (RuntimeError, duckdb.Error) as error:
            if "interrupted" in first_line(error).lower() or "KeyboardInterrupt" in str(error):
                raise KeyboardInterrupt from None  # DuckDB turns Ctrl-C into errors of its own
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A read-only connection. A file of an older format is migrated first."""
        self._require()
        with self._explained(), self._connect(read_only=True, patience=_LOCK_WAIT_SECONDS) as con:
            if self._version(con) == len(schema.migrations()):
                yield con
                return
        with self.writing():
            pass
        with self.reading() as con:
            yield con

    @contextmanager
    def blank(self) -> Iterator[Connection]:
        """A connection to a new file, with no schema and no transaction."""
        with self._explained(), self._connect(read_only=False, patience=0) as con:
            yield con

    @contextmanager
    def writing(self, *, create: bool = False, patience: float = _LOCK_WAIT_SECONDS) -> Iterator[Connection]:
        """One transaction. If it fails the file is as it was, and a file that it created is gone."""
        if not create:
            self._require()
        with self._explained():
            con = self._connect(read_only=False, patience=patience)
            try:
                con.begin()
                self._migrate(con)
                yield con
                con.commit()
            except BaseException:
                with suppress(duckdb.Error):
                    con.rollback()
                    if create and not con.execute("FROM duckdb_tables()").fetchall():
                        self.path.unlink()
                raise
            finally:
                con.close()


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def literal(text: str) -> str:
    """`text` as a SQL string, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"
