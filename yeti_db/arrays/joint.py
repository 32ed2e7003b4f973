"""Joint bin counts of pairs of datasets, as a product of bit matrices."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled
from yeti_db.arrays.lanes import popcount
from yeti_db.parallel import ordered_map, spans

_WORDS = 512  # at once, so that a block of rows stays in cache


def bit_rows(states: Array, bins: int) -> Array:
    """Return one row of bits for each bin of a dataset: which gene pairs fall in it."""
    rows = np.zeros((bins, -(-len(states) // 512) * 64), np.uint8)
    for row, state in zip(rows, range(1, bins + 1), strict=True):
        row[: -(-len(states) // 8)] = np.packbits(states == state)
    return rows.view(np.uint64)


@compiled
def _count(bits: Array, start: int, stop: int) -> Array:
    """Count shared bits, four rows against two at a time, so that each word loaded serves several counts."""
    out, last = np.zeros((stop - start + 3, stop + 1), np.int64), stop - 1
    for first in range(0, bits.shape[1], _WORDS):
        words = slice(first, first + _WORDS)
        for j in range(0, stop, 2):
            u, v = bits[j, words], bits[min(j + 1, last), words]
            for i in range(start, stop, 4):
                a, b = bits[i, words], bits[min(i + 1, last), words]
                c, d = bits[min(i + 2, last), words], bits[min(i + 3, last), words]
                au = bu = cu = du = av = bv = cv = dv = 0
                for k in range(len(u)):
                    au, av = au + popcount(a[k] & u[k]), av + popcount(a[k] & v[k])
                    bu, bv = bu + popcount(b[k] & u[k]), bv + popcount(b[k] & v[k])
                    cu, cv = cu + popcount(c[k] & u[k]), cv + popcount(c[k] & v[k])
                    du, dv = du + popcount(d[k] & u[k]), dv + popcount(d[k] & v[k])
                for row, (with_u, with_v) in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
                    out[i - start + row, j] += with_u
                    out[i - start + row, j + 1] += with_v
    return out[: stop - start, :stop]


def add_joint_counts(bits: Array, counts: Array) -> None:
    """Add to `counts`, which is for the last rows of `bits`, their overlaps with each row up to themselves.

    Entries past a row's own column are not meaningful.
    """
    first = len(bits) - len(counts)
    blocks = spans(len(bits), 64, first)
    for block, found in zip(blocks, ordered_map(lambda s: _count(bits, s.start, s.stop), blocks), strict=True):
        counts[block.start - first : block.stop - first, : block.stop] += found
