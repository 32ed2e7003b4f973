"""Running users' own SQL, which may only read unless they say otherwise."""

import json
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from typing import Any

import duckdb
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.progress import log
from yeti_db.session import Session
from yeti_db.spool import spooled
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column, scalar

_NEEDS_WRITE = "This is not a plain query, and `sql` is read-only unless you add --write."
_BATCH_BYTES, _MOST_VECTORS = 1 << 23, 32  # DuckDB gives rows in vectors of 2,048
_QUERY_NODES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_ACTING_FUNCTIONS = (
    "enable_logging",
    "enable_profiling",
    "checkpoint",
    "force_checkpoint",
    "query",
    "json_execute_serialized_sql",
)
"""Table functions that write log files or the database, or that run SQL which the parser sees only as text."""


def _branches(tree: Any) -> Iterator[dict[str, Any]]:
    """Yield every object in a parsed JSON document."""
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _branches(child)


def _acts(branch: dict[str, Any]) -> bool:
    """Tell whether one part of a parsed query does more than read, as a COPY inside a WITH clause does."""
    kind, function = str(branch.get("type")), str(branch.get("function_name")).lower()
    if kind.endswith("_NODE"):
        return kind not in _QUERY_NODES
    return function in _ACTING_FUNCTIONS or "external_resource" in function


def _words(sql: str) -> list[tuple[int, str]]:
    """Split SQL into DuckDB's tokens, without comments: each one's byte offset and its text in upper case."""
    tokens, text = duckdb.tokenize(sql), sql.encode()
    ends = [start for start, _ in tokens[1:]] + [len(text)]
    return [
        (start, text[start:end].decode().strip().upper())
        for (start, kind), end in zip(tokens, ends, strict=True)
        if kind.name != "comment"
    ]


def _is_query(con: Connection, sql: str) -> bool:
    """Tell whether DuckDB's parser finds one statement to be a query that only reads, or the EXPLAIN of one."""
    (statement,) = con.extract_statements(sql)
    words = _words(sql)
    if statement.type.name == "EXPLAIN":
        rest = words[2:] if words[1][1] in ("ANALYZE", "ANALYSE") else words[1:]
        if not _parses(con, inner := sql.encode()[rest[0][0] :].decode()):  # options in brackets come first
            start = next(start for (_, word), (start, _) in pairwise(rest) if word == ")")
            inner = sql.encode()[start:].decode()
        return _is_query(con, inner)
    if statement.type.name == "MULTI":  # a PIVOT that first looks up its columns, which the parser cannot show
        named = {word.strip('"').lower() for _, word in words}
        acting = named & {"copy", "create", "insert", "update", "delete", "merge", "alter", "drop", "explain"}
        return (
            bool(named & {"pivot", "pivot_wider"})
            and not acting
            and not any(_acts({"function_name": n}) for n in named)
        )
    tree = json.loads(scalar(con, "SELECT json_serialize_sql(?)", sql))
    return not tree["error"] and not any(map(_acts, _branches(tree)))


def _parses(con: Connection, sql: str) -> bool:
    try:
        return bool(con.extract_statements(sql))
    except duckdb.Error:
        return False


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise InputError(_NEEDS_WRITE if "read-only mode" in str(error) else str(error)) from None


def _start(con: Connection, sql: str, parameters: Any, *, write: bool) -> None:
    """Check and run one or more statements. The last one's rows are then ready to be fetched."""
    statements = con.extract_statements(sql)
    if not statements:
        raise InputError("The query is empty.")
    if not write and not all(_is_query(con, statement.query) for statement in statements):
        raise InputError(_NEEDS_WRITE)
    if write and any(statement.type.name == "TRANSACTION" for statement in statements):
        raise InputError("The whole query runs as one transaction: leave out BEGIN and COMMIT.")
    stale = column(
        con, "SELECT 'the build' FROM build WHERE stale UNION SELECT name FROM network WHERE stale ORDER BY 1"
    )
    con.execute(sql, parameters)
    if stale:
        log.warning("Stale, as inputs changed afterwards: %s.", ", ".join(stale))


def query(con: Connection, sql: str, parameters: Any, *, write: bool) -> pd.DataFrame:
    """Run one or more statements, and return the last one's rows."""
    with _explained():
        _start(con, sql, parameters, write=write)
        return con.df()


def _fetched(con: Connection, sql: str, parameters: Any, *, write: bool) -> Iterator[pd.DataFrame]:
    """Yield the rows in frames of a few megabytes. The first one comes even if it is empty."""
    with _explained():
        _start(con, sql, parameters, write=write)
        frame = con.fetch_df_chunk(vectors := 1)
        while True:
            nested = any(dtype == "object" for dtype in frame.dtypes)  # whose size pandas does not know
            vectors = 1 if nested else min(vectors * _BATCH_BYTES // int(frame.memory_usage().sum()) + 1, _MOST_VECTORS)
            yield frame
            if not len(frame) or not len(frame := con.fetch_df_chunk(vectors)):
                return


def batches(session: Session, sql: str, parameters: Any, *, write: bool) -> Generator[pd.DataFrame]:
    """Yield what `query` returns, in batches. A change is saved first, so that a reader who stops does not undo it."""
    if write:
        with session.writing() as con:
            frames = spooled(_fetched(con, sql, parameters, write=True))
        yield from frames
        return
    with ExitStack() as stack:
        with session.working() as db:  # DuckDB takes the budget now; it must not bind the caller between batches
            con = stack.enter_context(db.reading())
        yield from _fetched(con, sql, parameters, write=False)
