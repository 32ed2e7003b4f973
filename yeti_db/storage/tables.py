"""Rows and arrays in and out of tables."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa

from yeti_db import queries
from yeti_db.arrays import Array
from yeti_db.storage.database import Connection

ROW_GROUP = 122_880
"""The rows that DuckDB stores and scans together."""


def scalar(con: Connection, sql: str, *parameters: Any) -> Any:
    """Return the first value of the first row, or None."""
    rows = con.execute(sql, parameters).fetchall()
    return rows[0][0] if rows else None


def column(con: Connection, sql: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in con.execute(sql, parameters).fetchall()]


def arrays(con: Connection, sql: str, *parameters: Any) -> list[Array]:
    """Return each column of a result, which must hold no NULL."""
    return [np.asarray(values) for values in con.execute(sql, parameters).fetchnumpy().values()]


def arrow(con: Connection, sql: str, *parameters: Any) -> pa.Table:
    return con.sql(sql, params=parameters).to_arrow_table()


def matrix(lists: pa.ChunkedArray) -> Array:
    """Return a column of equally long lists, with at least one row, as a new two-dimensional array."""
    return np.concatenate([chunk.flatten().to_numpy() for chunk in lists.chunks]).reshape(len(lists), -1)


def list_column(values: Array) -> pa.Array:
    """Return the rows of a two-dimensional array as a column of lists."""
    return pa.LargeListArray.from_arrays(np.arange(len(values) + 1) * values.shape[1], values.ravel())


class _ReleasableTable:
    """DuckDB holds on to what was registered until its transaction ends. This lets go of the arrays sooner."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.table.to_reader(ROW_GROUP).__arrow_c_stream__(requested_schema)


@contextmanager
def visible_as_table(con: Connection, name: str, columns: Mapping[str, Any]) -> Iterator[str]:
    """Let SQL read `columns` as the table `name` for a while."""
    releasable = _ReleasableTable(pa.table(dict(columns)))
    con.register(name, releasable)
    yield name
    con.unregister(name)
    del releasable.table


def insert(con: Connection, table: str, columns: Mapping[str, Any], **constants: Any) -> None:
    """Append `columns` by name, with the same `constants` in every row."""
    extra = "".join(f", ${name} AS {name}" for name in constants)
    with visible_as_table(con, "incoming", columns):
        con.execute(f"INSERT INTO {table} BY NAME SELECT *{extra} FROM incoming", constants)


def insert_row(con: Connection, table: str, **values: Any) -> None:
    """Append one row. Dictionaries are stored as JSON."""
    row = [json.dumps(value) if isinstance(value, dict) else value for value in values.values()]
    con.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(row))})", row)


def run(con: Connection, query: str, prefix: str = "", **parameters: Any) -> Connection:
    """Run a named query, after a `prefix` such as `INSERT INTO prior`."""
    sql = queries.read(f"{query}.sql").rstrip().removesuffix(";")
    return con.execute(f"{prefix} (\n{sql}\n)" if prefix else sql, parameters)


def next_id(con: Connection) -> int:
    used = "SELECT input_id AS id FROM input UNION ALL SELECT network_id FROM stored_network"
    return int(scalar(con, f"SELECT coalesce(max(id), 0) + 1 FROM ({used})"))


def all_contexts(con: Connection) -> list[int]:
    """List the IDs of the contexts, which count from 1."""
    return column(con, "SELECT context_id FROM context ORDER BY ALL")


def digest(value: Any) -> str:
    """Return a fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)
