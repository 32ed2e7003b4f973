"""Joint bin counts of pairs of datasets, as a product of bit matrices."""

import numpy as np

from yeti_db.methods.arrays import Array
from yeti_db.methods.compiled import compiled, popcount
from yeti_db.parallel import ordered_map, spans

_WORDS = 512  # at once, so that a block of rows stays in cache


def bit_rows(states: Array, bins: int) -> Array:
    """One row of bits for each bin of a dataset: which gene pairs fall in it."""
    rows = np.zeros((bins, -(-len(states) // 512) * 64), np.uint8)
    for row, state in zip(rows, range(1, bins + 1), strict=True):
        row[: -(-len(states) // 8)] = np.packbits(states == state)
    return rows.view(np.uint64)


@compiled
def _count(bits: Array, start: int, stop: int) -> Array:
    out = np.zeros((stop - start, stop), np.int64)
    for first in range(0, bits.shape[1], _WORDS):
        for j in range(stop):
            other = bits[j, first : first + _WORDS]
            for i in range(start, stop):
                own = bits[i, first : first + _WORDS]
                total = 0
                for word in range(len(own)):
                    total += popcount(own[word] & other[word])
                out[i - start, j] += total
    return out


def add_joint_counts(bits: Array, counts: Array) -> None:
    """Add to `counts`, which is for the last rows of `bits`, their overlaps with each row up to themselves.

    Entries past a row's own column are not meaningful.
    """
    first = len(bits) - len(counts)
    blocks = spans(len(bits), 8, first)
    for block, found in zip(blocks, ordered_map(lambda s: _count(bits, s.start, s.stop), blocks), strict=True):
        counts[block.start - first : block.stop - first, : block.stop] += found
