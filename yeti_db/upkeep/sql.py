"""Users' own SQL."""

from typing import Any

import duckdb
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column

_OUTSIDE_EFFECTS = ("COPY", "COPY_DATABASE", "EXPORT", "ATTACH", "LOAD", "EXTENSION")
_NEEDS_WRITE = "This statement writes, and `sql` is read-only unless you add --write."


def query(con: Connection, sql: str, parameters: Any, *, write: bool) -> pd.DataFrame:
    try:
        statements = con.extract_statements(sql)
        if not statements:
            raise InputError("The query is empty.")
        if not write and any(statement.type.name in _OUTSIDE_EFFECTS for statement in statements):
            raise InputError(_NEEDS_WRITE)
        if write and any(statement.type.name == "TRANSACTION" for statement in statements):
            raise InputError("The whole query runs as one transaction: leave out BEGIN and COMMIT.")
        stale = column(
            con, "SELECT 'the build' FROM build WHERE stale UNION SELECT name FROM network WHERE stale ORDER BY 1"
        )
        result = con.execute(sql, parameters).df()
    except duckdb.Error as error:
        raise InputError(_NEEDS_WRITE if "read-only mode" in str(error) else str(error)) from None
    if stale:
        log.warning("Stale, as inputs changed afterwards: %s.", ", ".join(stale))
    return result
