"""Adding a dataset to the compendium."""

from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.ingest.entries import Entry
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import insert, insert_row, list_column


def add_dataset(
    con: Connection, input_id: int, entry: Entry, storage: str, keys: Array, bins: int, **more: Any
) -> None:
    """Record a dataset of the compendium.

    `keys` are the genes that it covers; for a triangle, in the order of its positions.
    """
    insert_row(
        con, "dataset", dataset_id=input_id, name=entry.name, storage=storage, genes=len(keys), bins=bins, **more
    )
    if storage != "profiles":
        insert(con, "dataset_gene", {"gene_key": keys, "position": np.arange(len(keys))}, dataset_id=input_id)


def add_profiles(con: Connection, input_id: int, entry: Entry, data: Measured, edges: list[float]) -> None:
    order = np.argsort(data.keys)
    add_dataset(con, input_id, entry, "profiles", data.keys, len(edges) + 1, edges=edges)
    rows = {"gene_key": data.keys[order], "profile": list_column(data.profiles[order])}
    if entry.KIND == "expression":
        rows |= {"level": data.level[order], "variability": data.variability[order]}
    insert(con, "profile", rows, dataset_id=input_id)


def add_pairs(
    con: Connection, input_id: int, entry: Entry, pairs: tuple[Array, Array, Array], bins: int, default_bin: int | None
) -> None:
    """Store a dataset of listed pairs.

    `pairs` holds the keys a < b and the bin. Other pairs of those genes get `default_bin`, or are missing.
    """
    a, b, found = pairs
    default_state = 0 if default_bin is None else default_bin + 1
    add_dataset(con, input_id, entry, "pairs", np.union1d(a, b), bins, default_state=default_state)
    insert(con, "listed_pair", {"gene_a": a, "gene_b": b, "state": found + 1}, dataset_id=input_id)
