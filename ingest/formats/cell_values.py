"""What a matrix of single cells holds, and the way back from normalized values to counts."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

type Sparse = sparse.csr_array[Any]

_LARGEST_LOG = 20


class Holding(NamedTuple):
    """What a matrix holds, and how its values turn into counts. A lower `rank` is nearer to the counts."""

    rank: int
    description: str
    log_base: float = 0
    """The base of log(x + 1), or 0 if the values are not logged."""
    divided: bool = False
    """Whether each cell's counts were divided by a number of its own, which its smallest value reveals."""


COUNTS = Holding(0, "counts")
SCALED = Holding(3, "scaled values, some of them negative")


def as_counts(block: Sparse, holding: Holding) -> Sparse:
    """Undo the logarithm and the normalization of some cells' values, as far as that can be done."""
    if not (holding.log_base or holding.divided):
        return block
    values = np.expm1(block.data * np.log(holding.log_base)) if holding.log_base else block.data.astype(float)
    if holding.divided and block.nnz:
        lengths = np.diff(block.indptr)
        smallest = np.minimum.reduceat(values, block.indptr[:-1][lengths > 0])
        values /= np.repeat(smallest, lengths[lengths > 0])
    return sparse.csr_array((values.astype(np.float32), block.indices, block.indptr), shape=block.shape)


def holding_of(some: Sparse) -> Holding:
    """Tell from some cells what a matrix holds.

    Counts that were normalized, and perhaps logged, are whole multiples of each cell's smallest value.
    """
    values = some.data[np.isfinite(some.data)]
    if (values < 0).any():
        return SCALED
    if (values == np.rint(values)).all():
        return COUNTS
    logged = values.max() < _LARGEST_LOG
    for base in (0, np.e, 2, 10) if logged else (0,):
        holding = Holding(1, "logged, normalized counts" if base else "normalized counts", base, divided=True)
        counts = as_counts(some, holding).data
        above_one = counts[(counts > 1.001) & (counts < 100)]
        if len(above_one) and np.mean(np.abs(above_one - np.rint(above_one)) < 0.01) > 0.95:
            return holding
    return Holding(2, "logged values", np.e) if logged else Holding(2, "values that are not whole numbers")
