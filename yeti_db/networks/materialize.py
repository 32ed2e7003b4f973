"""Storing the bins and source weights of every pair of a gene list, for use in SQL."""

import shutil
from pathlib import Path

import numpy as np

from yeti_db.arrays import Array
from yeti_db.compendium.discretize import discretize
from yeti_db.errors import InputError
from yeti_db.methods.freshness import fresh_methods
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.states import drop_parts
from yeti_db.storage.tables import column, insert, run, scalar

MAX_PAIRS = 50_000_000


def disk_needed(con: Connection, genes: int) -> dict[str, int]:
    """Estimate the disk from above: 4 bytes for each weight and 1 for each bin, with the pair's own columns."""
    pairs = genes * (genes - 1) // 2
    weights = scalar(con, "SELECT count(*) FROM context")
    needed = pairs * (4 * weights + scalar(con, "SELECT count(*) FROM dataset") + 24)
    log.info("%s genes have %s pairs, which need up to %s MB.", f"{genes:,}", f"{pairs:,}", f"{needed / 1e6:,.1f}")
    return {"genes": genes, "pairs": pairs, "bytes": needed}


def materialize(con: Connection, keys: Array, folder: Path, *, dry_run: bool) -> dict[str, int]:
    """Store every pair of `keys` for each built method, and return the size. `folder` is where the disk is measured."""
    methods = fresh_methods(con, None)
    keys = np.unique(keys)
    if len(keys) < 2:
        raise InputError("Give at least two genes to materialize.")
    size = disk_needed(con, len(keys))
    if dry_run:
        return size
    free = shutil.disk_usage(folder).free
    if size["pairs"] > MAX_PAIRS or size["bytes"] > free:
        raise InputError(
            f"Too large: the limit is {MAX_PAIRS:,} pairs, and {free / 1e6:,.0f} MB of disk are free. "
            "Give fewer genes, or use `yeti-db score`, which stores nothing."
        )
    held = "SELECT part FROM materialized_gene WHERE gene_key IN (SELECT unnest(?)) GROUP BY part HAVING count(*) = ?"
    if column(con, held, keys.tolist(), len(keys)):
        log.info("These genes are materialized already.")
        return size
    part = scalar(con, "SELECT coalesce(max(part), 0) + 1 FROM materialized_gene")
    insert(con, "materialized_gene", {"gene_key": keys}, part=part)
    run(con, "list_pairs", "INSERT INTO stored_pair", part=part)
    for each in (0, part):  # the list's gold-standard pairs are in part 0, which a build may have left unbinned
        discretize(con, each)
    for method in methods:
        method.store_pairs(con, part)
    return size


def clear(con: Connection) -> None:
    """Drop all materialized lists."""
    con.execute("DELETE FROM materialized_gene")
    drop_parts(con, 1)
