"""Bringing a warehouse of an older format up to the current one."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from yeti_db import schema
from yeti_db.errors import YetiError
from yeti_db.progress import log


def format_of(con: DuckDBPyConnection, path: Path) -> int:
    """Return the file's format, or 0 if it is empty. A newer format, or another program's file, is refused."""
    listed = "SELECT table_name FROM duckdb_tables() WHERE database_name = current_database()"
    tables = {name for (name,) in con.execute(listed).fetchall()}
    if not tables:
        return 0
    if "format_version" not in tables:
        raise YetiError(f"{path} is a DuckDB file but not a yeti-db warehouse. Choose another --db.")
    version = int(con.execute("SELECT max(version) FROM format_version").fetchall()[0][0])
    if version > schema.FORMAT:
        raise YetiError(
            f"{path} has format {version}, from a newer yeti-db; this one reads up to format {schema.FORMAT}. "
            "Upgrade yeti-db."
        )
    return version


def migrate(con: DuckDBPyConnection, path: Path, version: int) -> None:
    """Run the migrations after `version` in the caller's transaction, so that a kill leaves the old format whole."""
    if version == schema.FORMAT:
        return
    if version:
        log.info("Upgrading %s from format %d to %d.", path, version, schema.FORMAT)
    for number in range(version + 1, schema.FORMAT + 1):
        for name in schema.migration_files(number):
            con.execute(schema.read(name))
        con.execute("INSERT INTO format_version VALUES (?)", [number])
    con.execute(schema.read("views.sql"))
    con.execute(schema.read("macros.sql"))
