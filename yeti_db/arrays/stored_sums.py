"""Reading the sums of `pair_sums` once they are stored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled

STEPS, LARGEST = 512, 32_000
"""The steps in a score of 1, and the most steps that a sum may have either way."""
WIDTH = 256
"""The genes in one block of columns."""
FEW_GENES = 64
"""Up to this many genes are looked up one by one, and without a kernel."""


@compiled
def _upper_tile(sums: Array, row_of: Array, positions: Array, rows: Array, out: Array) -> None:
    """Fill a tile whose rows all come before its columns, which are at `positions`."""
    start = 0
    while start < len(positions):
        block, stop = positions[start] // WIDTH, start + 1
        while stop < len(positions) and positions[stop] // WIDTH == block:
            stop += 1
        places = (positions[start:stop] % WIDTH).astype(np.uint8)  # unsigned indices are not checked
        for i in range(len(rows)):
            stored, target = sums[row_of[block, rows[i]]], out[i, start:stop]
            for j in range(len(places)):
                target[j] = stored[places[j]]
        start = stop


@dataclass
class StoredSums:
    """Rows of the strips that `PairEvidence.strip` made, for some genes that are numbered from 0.

    `positions` gives each gene's place among all network genes, ascending, or -1 if no dataset has it.
    `row_of[block, gene]` is the row of `sums` that holds that gene against that block of columns.
    """

    sums: Array
    row_of: Array
    positions: Array

    @classmethod
    def none(cls) -> StoredSums:
        """Stand in for the sums of a scorer whose caller has them."""
        return cls(np.empty((0, WIDTH), np.int16), np.empty((0, 0), np.int32), np.empty(0, np.int32))

    @cached_property
    def _all_known(self) -> bool:
        return bool((self.positions >= 0).all())

    def pairs(self, a: Array, b: Array) -> Array:
        """Return the sum of each pair (a[k], b[k]), in steps. The two arrays may broadcast."""
        low, high = np.minimum(a, b), self.positions[np.maximum(a, b)]
        if not len(self.sums):
            return np.zeros(low.shape, np.int16)
        found = self.sums[self.row_of[high // WIDTH, low], high % WIDTH]
        return np.asarray(found if self._all_known else found * (np.minimum(self.positions[low], high) >= 0))

    def tile(self, rows: Array, columns: slice) -> Array:
        """Return the sums of `rows` against a range of genes, in steps."""
        others = np.arange(columns.start, columns.stop)
        if len(rows) <= FEW_GENES or rows.max() >= columns.start or not self._all_known:
            return self.pairs(rows[:, None], others)
        out = np.empty((len(rows), len(others)), np.int16)
        _upper_tile(self.sums, self.row_of, self.positions[columns], rows.astype(np.int32), out)
        return out
