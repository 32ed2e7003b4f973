"""Choosing the source networks that fit a user's dataset."""

from collections.abc import Iterator

import numpy as np

from yeti_db.errors import InputError
from yeti_db.methods.arrays import Array
from yeti_db.methods.distance import distance_correlation
from yeti_db.methods.selection import Selection, centred_products, select_from_products
from yeti_db.parallel import spans
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, matrix, scalar

DCOR_CLIP = 1e-4
"""dCor is kept this far from 0 and 1, which it reaches in small datasets, so that its logit is finite."""
_PAIRS_AT_ONCE = 61_440


def covered_pairs(con: Connection, method: str, keys: Array) -> tuple[Array, Array]:
    """The known interactions between genes of `keys`: their pair numbers, and their positions in `keys`."""
    row = np.full(scalar(con, "SELECT count(*) FROM gene"), -1)
    row[keys] = np.arange(len(keys))
    pair, a, b = arrays(
        con, "SELECT pair, gene_a, gene_b FROM source_weight WHERE method = ? AND part = 0 ORDER BY pair", method
    )
    rows = np.column_stack([row[a], row[b]])
    covered = (rows >= 0).all(axis=1)
    if covered.sum() < 10:
        raise InputError(
            f"Only {covered.sum()} of the {len(pair):,} known interactions have both genes in this dataset. "
            "Give the whole expression matrix, not a list of selected genes."
        )
    return pair[covered], rows[covered]


def source_blocks(con: Connection, method: str, pairs: Array) -> Iterator[tuple[slice, Array]]:
    """Source weights of the known interactions numbered `pairs`, a run of them at a time."""
    chunks = spans(pairs[-1] + 1, _PAIRS_AT_ONCE)
    for chunk in track(chunks, "Reading source networks", len(chunks)):
        first, last = np.searchsorted(pairs, [chunk.start, chunk.stop])
        if first < last:
            stored = arrow(
                con,
                "SELECT pair, log_ratios FROM source_weight WHERE method = ? AND part = 0 AND pair >= ? AND pair < ?",
                method,
                chunk.start,
                int(chunk.stop),
            )
            weights, order = matrix(stored["log_ratios"]), np.argsort(stored["pair"].to_numpy())
            for rows in spans(last, 4096, first):
                yield rows, weights[order[pairs[rows] - chunk.start]]


def logit_dcor(values: Array, rows: Array) -> Array:
    dcor = distance_correlation(values, rows).clip(DCOR_CLIP, 1 - DCOR_CLIP)
    return np.asarray(np.log(dcor / (1 - dcor)))


def select(con: Connection, keys: Array, values: Array) -> tuple[Selection, int]:
    """Regress logit dCor on the source networks' log-odds over the known interactions, and count those."""
    pairs, rows = covered_pairs(con, "paper", keys)
    y = logit_dcor(values, rows)
    n, products = centred_products((x, y[span]) for span, x in source_blocks(con, "paper", pairs))
    return select_from_products(n, products), n
