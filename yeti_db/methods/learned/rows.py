"""Lining up stored rows with a chosen list of genes."""

from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, matrix

_FEW_GENES = 500


def network_keys(con: Connection) -> Array:
    """Return the keys of the genes that the model knows, ascending."""
    return arrays(con, "SELECT gene_key FROM network_gene ORDER BY ALL")[0]


def places(keys: Array, wanted: Array) -> Array:
    """Find each of `wanted` among `keys`, or give -1."""
    place = np.full(max(keys.max(initial=0), wanted.max(initial=0)) + 1, -1, np.int32)
    place[keys] = np.arange(len(keys))
    return np.asarray(place[wanted])


def gene_rows(con: Connection, query: str, keys: Array, *parameters: Any, fill: float = 0, width: int = 1) -> Array:
    """Turn a query's gene_key and list into a float32 row for each of `keys`. A gene without a list gets `fill`."""
    if len(keys) <= _FEW_GENES:
        query = f"FROM ({query}) WHERE gene_key IN ({', '.join(map(str, [-1, *keys.tolist()]))})"
    rows = arrow(con, query, *parameters)
    if not len(rows):
        return np.full((len(keys), width), fill, np.float32)
    found = places(rows["gene_key"].to_numpy(), keys)
    values = matrix(rows.column(1))[found]
    values[found < 0] = fill
    return np.asarray(values)
