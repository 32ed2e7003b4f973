"""The paper's choice of the source networks that fit a user's dataset."""

from collections.abc import Iterator

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.arrays.distance import distance_correlation
from yeti_db.arrays.selection import Selection, centred_products, select_from_products
from yeti_db.errors import InputError
from yeti_db.parallel import memory_share, spans
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, matrix

DCOR_CLIP = 1e-4
"""dCor is kept this far from 0 and 1, which it reaches in small datasets, so that its logit is finite."""
_PAIRS_AT_ONCE = 61_440


def logit_dcor(values: Array, rows: Array) -> Array:
    dcor = distance_correlation(values, rows).clip(DCOR_CLIP, 1 - DCOR_CLIP)
    return np.asarray(np.log(dcor / (1 - dcor)))


class KnownPairs:
    """The known interactions with their source weights. With `keep`, those stay in memory as far as it allows."""

    def __init__(self, con: Connection, *, keep: bool = False) -> None:
        self.con, self.room = con, memory_share(0.25) * keep
        self.a, self.b = arrays(con, "SELECT gene_a, gene_b FROM source_weight WHERE part = 0 ORDER BY pair")
        self.kept: dict[int, tuple[Array, Array]] = {}

    def _weights(self, chunk: slice) -> tuple[Array, Array]:
        """The weights of a run of pairs, and the row of each pair among them."""
        if chunk.start in self.kept:
            return self.kept[chunk.start]
        query = "SELECT pair, log_ratios FROM source_weight WHERE part = 0 AND pair >= ? AND pair < ?"
        stored = arrow(self.con, query, chunk.start, chunk.stop)
        found = matrix(stored["log_ratios"]), np.argsort(stored["pair"].to_numpy())
        if found[0].nbytes <= self.room:
            self.kept[chunk.start], self.room = found, self.room - found[0].nbytes
        return found

    def _blocks(self, pairs: Array, y: Array) -> Iterator[tuple[Array, Array]]:
        chunks = spans(len(self.a), _PAIRS_AT_ONCE)
        for chunk in track(chunks, "Reading source networks", len(chunks)):
            first, last = np.searchsorted(pairs, [chunk.start, chunk.stop])
            if first < last:
                weights, order = self._weights(chunk)
                for rows in spans(last, 4096, first):
                    yield weights[order[pairs[rows] - chunk.start]], y[rows]

    def select(self, data: Measured, values: Array) -> tuple[Selection, int]:
        """Regress logit dCor on the source networks' log-odds over the pairs that `data` covers, and count those."""
        rows = np.column_stack([data.rows(self.a), data.rows(self.b)])
        pairs = np.flatnonzero((rows >= 0).all(axis=1))
        if len(pairs) < 10:
            raise InputError(
                f"Only {len(pairs)} of the {len(rows):,} known interactions have both genes in this dataset. "
                "Give the whole expression matrix, not a list of selected genes."
            )
        n, products = centred_products(self._blocks(pairs, logit_dcor(values, rows[pairs])))
        return select_from_products(n, products), n
