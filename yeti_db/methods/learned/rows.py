"""Lining up stored rows with a chosen list of genes."""

from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.numbering import places
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, matrix

_FEW_GENES = 500


def network_keys(con: Connection) -> Array:
    """Return the keys of the genes that the model knows, ascending."""
    return arrays(con, "SELECT gene_key FROM network_gene ORDER BY ALL")[0]


def gene_rows(con: Connection, query: str, keys: Array, *parameters: Any, fill: float = 0, width: int = 1) -> Array:
    """Turn a query's gene_key and list into a float32 row for each of `keys`. A gene without a list gets `fill`."""
    if len(keys) == 2:  # DuckDB skips the other genes' lists only for a filter on one value
        query, parameters = " UNION ALL ".join(f"FROM ({query}) WHERE gene_key = {key}" for key in keys), parameters * 2
    elif len(keys) <= _FEW_GENES:
        query = f"FROM ({query}) WHERE gene_key IN ({', '.join(map(str, [-1, *keys.tolist()]))})"
    rows = arrow(con, query, *parameters)
    if not len(rows):
        return np.full((len(keys), width), fill, np.float32)
    found = places(rows["gene_key"].to_numpy(), keys)
    values = matrix(rows.column(1))[found]
    values[found < 0] = fill
    return np.asarray(values)
