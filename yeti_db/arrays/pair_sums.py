"""The part of a pair's score that no study changes.

It is a whole number of steps of 1/512, so it is exact in any order of summation and fits in two bytes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.binning import Evidence, pack
from yeti_db.arrays.compiled import compiled
from yeti_db.arrays.correlation import dot_products
from yeti_db.arrays.likeness import sparse_pair_products, sparse_products
from yeti_db.arrays.stored_sums import LARGEST, STEPS, WIDTH
from yeti_db.parallel import spans

_ROWS_AT_ONCE = 1024


@compiled
def _add_entries(codes: Array, tables: Array, out: Array) -> None:
    """Add the entries of four tables, and clear their codes. One table at a time takes twice as long."""
    one, two, three, four = codes[0], codes[1], codes[2], codes[3]
    for k in range(len(out)):
        out[k] += tables[0, one[k]] + tables[1, two[k]] + tables[2, three[k]] + tables[3, four[k]]
    codes[:] = 0


@compiled
def _add_likeness(cosines: Array, coefficient: float, scale: float, out: Array) -> None:
    for k in range(len(out)):
        if cosines[k] != 0:
            value = np.log(1 + np.float64(cosines[k]) / scale) if scale else np.float64(cosines[k])
            out[k] += int(np.floor(STEPS * coefficient * value + 0.5))


@dataclass
class Likeness:
    """A term from the cosine of two genes' `rows`: coefficient x ln(1 + cosine / scale), or linear if `scale` is 0."""

    name: str
    rows: Array | sparse.csr_array
    coefficient: float
    scale: float

    def cosines(self, a: Array, b: Array) -> Array:
        """Return the cosine of each pair."""
        if isinstance(self.rows, np.ndarray):
            return dot_products(self.rows, a, b)
        return sparse_pair_products(self.rows, a, b)

    def tile(self, rows: slice, columns: slice) -> Array:
        """Return the cosines of one range of genes with another."""
        if isinstance(self.rows, np.ndarray):
            return np.asarray(self.rows[rows] @ self.rows[columns].T)
        return sparse_products(self.rows[rows], self.rows[columns])

    def steps(self, cosines: Array) -> Array:
        """Turn a vector of cosines into the term, in steps."""
        out = np.zeros(len(cosines), np.int32)
        _add_likeness(cosines, self.coefficient, self.scale, out)
        return out


@dataclass
class PairEvidence:
    """All that the compendium says of pairs: an entry of each dataset's table, in steps, and the likeness terms."""

    datasets: Sequence[Evidence]
    tables: Sequence[Array]
    likenesses: Sequence[Likeness]

    def pairs(self, a: Array, b: Array) -> Array:
        """Return the sum of each pair (a[k], b[k]), in steps."""
        out = np.zeros(len(a), np.int32)
        for dataset, table in zip(self.datasets, self.tables, strict=True):
            states = np.zeros(len(a), np.uint8)
            dataset.add_pairs(a, b, 1, states)
            out += table[states]
        for likeness in self.likenesses:
            out += likeness.steps(likeness.cosines(a, b))
        return out.clip(-LARGEST, LARGEST)

    @cached_property
    def _packed(self) -> tuple[list[list[tuple[int, int]]], Array]:
        """The groups of datasets that share a byte, and the table of each group, followed by some of zeros."""
        groups = pack([dataset.bins for dataset in self.datasets], 256)
        tables = np.zeros((len(groups) + 3, 256), np.int32)
        for table, group in zip(tables, groups, strict=False):
            sums = np.zeros(1, np.int32)
            for number, _ in group:
                sums = (self.tables[number][:, None] + sums).ravel()
            table[: len(sums)] = sums
        return groups, tables

    def strip(self, columns: slice) -> Array:
        """Return the sums of a block of columns with all genes up to its end, as int16 rows of `WIDTH`."""
        width, (groups, tables) = columns.stop - columns.start, self._packed
        found = np.zeros((columns.stop, WIDTH), "<i2")
        for rows in spans(columns.stop, _ROWS_AT_ONCE):
            numbers = np.arange(rows.start, rows.stop)
            out, codes = np.zeros(len(numbers) * width, np.int32), np.zeros((4, len(numbers), width), np.uint8)
            for first in range(0, len(groups), 4):
                for code, group in zip(codes, groups[first : first + 4], strict=False):
                    for number, radix in group:
                        self.datasets[number].add_tile(numbers, columns, radix, code)
                _add_entries(codes.reshape(4, -1), tables[first : first + 4], out)
            for likeness in self.likenesses:
                out += likeness.steps(likeness.tile(rows, columns).ravel())
            found[rows, :width] = out.clip(-LARGEST, LARGEST).reshape(-1, width)
        return found
