"""The paper's choice of the source networks that fit a user's dataset."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.arrays.distance import distance_correlation
from yeti_db.arrays.selection import Selection, centred_products, select_from_products
from yeti_db.errors import InputError
from yeti_db.parallel import memory_share, serial_blas, spans
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, matrix

DCOR_CLIP = 1e-4
"""dCor is kept this far from 0 and 1, which it reaches in small datasets, so that its logit is finite."""
_PAIRS_AT_ONCE, _SHUFFLED_PAIRS, _SHUFFLES, _MARGIN = 61_440, 20_000, 2, 4


def logit_dcor(values: Array, rows: Array) -> Array:
    dcor = distance_correlation(values, rows).clip(DCOR_CLIP, 1 - DCOR_CLIP)
    return np.asarray(np.log(dcor / (1 - dcor)))


def beats_shuffles(weights: Array, y: Array, values: Array, rows: Array) -> bool:
    """Tell whether the source `weights` of some pairs explain their logit dCor `y` better than after shuffling.

    Gene names are shuffled, and then each gene's samples. The R squared of all sources together must pass the mean
    of either kind by four SDs, which are those of a chi-squared variable with that mean.
    """
    random, used = np.random.default_rng(0), np.unique(rows)
    renamed = [logit_dcor(values, random.permutation(len(values))[rows]) for _ in range(_SHUFFLES)]
    mixed = [logit_dcor(random.permuted(values[used], axis=1), np.searchsorted(used, rows)) for _ in range(_SHUFFLES)]
    targets = np.column_stack([y, *renamed, *mixed])
    targets -= targets.mean(axis=0)
    centred = weights - weights.mean(axis=0, dtype=float)
    with serial_blas():
        squares, axes = np.linalg.eigh(centred.T @ centred)
        kept = squares > 1e-9 * squares.max()
        fitted = (axes[:, kept].T @ (centred.T @ targets)) ** 2 / squares[kept, None]
    real, *shuffled = fitted.sum(axis=0) / (targets**2).sum(axis=0).clip(1e-300)
    chance = np.reshape(shuffled, (2, _SHUFFLES)).mean(axis=1).max()
    return bool(real > chance * (1 + _MARGIN * np.sqrt(2 / max(kept.sum(), 1))))


class KnownPairs:
    """The known interactions with their source weights. With `keep`, those stay in memory as far as it allows."""

    def __init__(self, con: Connection, *, keep: bool = False) -> None:
        self.con, self.room = con, memory_share(0.25) * keep
        self.a, self.b = arrays(con, "SELECT gene_a, gene_b FROM source_weight WHERE part = 0 ORDER BY pair")
        self.kept: dict[int, tuple[Array, Array]] = {}

    def _weights(self, chunk: slice) -> tuple[Array, Array]:
        """Return the weights of a run of pairs, and the row of each pair among them."""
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

    def select(self, data: Measured, values: Array) -> tuple[Selection, dict[str, Any]]:
        """Regress logit dCor on the source networks' log-odds over the pairs that `data` covers.

        The figures that come with the selection count those pairs, and compare the fit with that of shuffled data.
        """
        rows = np.column_stack([data.rows(self.a), data.rows(self.b)])
        pairs = np.flatnonzero((rows >= 0).all(axis=1))
        if len(pairs) < 10:
            raise InputError(
                f"Only {len(pairs)} of the {len(rows):,} known interactions have both genes in this dataset. "
                "Give the whole expression matrix, not a list of selected genes."
            )
        y, step, sample = logit_dcor(values, rows[pairs]), len(pairs) // _SHUFFLED_PAIRS + 1, []

        def blocks() -> Iterator[tuple[Array, Array]]:
            for weights, numbers in self._blocks(pairs, np.arange(len(pairs))):
                sample.append(weights[numbers % step == 0])
                yield weights, y[numbers]

        n, products = centred_products(blocks())
        better = beats_shuffles(np.concatenate(sample), y[::step], values, rows[pairs[::step]])
        return select_from_products(n, products), {"known_pairs": n, "better_than_shuffled": better}
