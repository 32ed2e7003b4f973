"""Distance correlation (Székely et al. 2007), in its biased, square-rooted form.

With row sums a_k = sum_l |x_k - x_l| and their total a (b likewise for y), the double-centred product is
<A,B> = 2W - (2/n) sum a_k b_k + ab/n^2, where W = sum over k < l of |x_k - x_l| |y_k - y_l|.
"""

import numpy as np
from numpy.typing import ArrayLike

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled, vectorized
from yeti_db.errors import InputError
from yeti_db.parallel import ordered_map, spans

_BATCH = 32
_DIRECT_UP_TO = 300
"""Samples up to which the O(n^2) loop beats the O(n log n) tree."""


@vectorized
def _direct(x: Array, a: Array, b: Array) -> Array:
    """Compute W, the sum of products of distances, by its definition, with the pairs of a batch side by side in SIMD
    lanes.
    """
    n = x.shape[1]
    out = np.empty(len(a))
    u, v = np.zeros((n, _BATCH)), np.zeros((n, _BATCH))
    rest = np.empty(_BATCH)
    for start in range(0, len(a), _BATCH):
        count = min(_BATCH, len(a) - start)
        for p in range(count):
            for k in range(n):
                u[k, p], v[k, p] = x[a[start + p], k], x[b[start + p], k]
        rest[:] = 0
        for k in range(0, n - 1, 2):  # two samples against two, to halve the loads
            for p in range(_BATCH):
                rest[p] += abs((u[k, p] - u[k + 1, p]) * (v[k, p] - v[k + 1, p]))
                if n % 2:
                    rest[p] += abs((u[k, p] - u[n - 1, p]) * (v[k, p] - v[n - 1, p]))
                    rest[p] += abs((u[k + 1, p] - u[n - 1, p]) * (v[k + 1, p] - v[n - 1, p]))
            for m in range(0, k, 2):
                for p in range(_BATCH):
                    rest[p] += (
                        abs((u[k, p] - u[m, p]) * (v[k, p] - v[m, p]))
                        + abs((u[k, p] - u[m + 1, p]) * (v[k, p] - v[m + 1, p]))
                        + abs((u[k + 1, p] - u[m, p]) * (v[k + 1, p] - v[m, p]))
                        + abs((u[k + 1, p] - u[m + 1, p]) * (v[k + 1, p] - v[m + 1, p]))
                    )
        for p in range(count):
            out[start + p] = rest[p]
    return out


@compiled
def _fenwick(x: Array, order: Array, rank: Array, a: Array, b: Array) -> Array:
    """Compute W, the sum of products of distances, as 2Z - n sum xy for centred rows, where Z sums (x_l - x_k)(y_l -
    y_k) over concordant samples.
    """
    n = x.shape[1]
    out = np.empty(len(a))
    tree = np.empty((n + 1, 4))  # sums of 1, x, y and xy, indexed by the rank of y
    for p in range(len(a)):
        tree[:] = 0
        xs, ys, ranks = x[a[p]], x[b[p]], rank[b[p]]
        concordant = product = 0.0
        for k in order[a[p]]:
            u, v = xs[k], ys[k]
            count = sum_u = sum_v = sum_uv = 0.0
            at = np.uintp(ranks[k])
            while at:
                count += tree[at, 0]
                sum_u += tree[at, 1]
                sum_v += tree[at, 2]
                sum_uv += tree[at, 3]
                at &= at - np.uintp(1)
            concordant += count * u * v - u * sum_v - v * sum_u + sum_uv
            product += u * v
            at = np.uintp(ranks[k] + 1)
            while at <= np.uintp(n):
                tree[at, 0] += 1
                tree[at, 1] += u
                tree[at, 2] += v
                tree[at, 3] += u * v
                at += at & (~at + np.uintp(1))
        out[p] = 2 * concordant - n * product
    return out


@compiled
def _ranks_and_row_sums(x: Array, order: Array, rank: Array, row_sums: Array) -> None:
    n = x.shape[1]
    for gene in range(len(x)):
        total, running = x[gene].sum(), 0.0
        for place, k in enumerate(order[gene]):
            running += x[gene, k]
            rank[gene, k], row_sums[gene, k] = place, (2 * place + 2 - n) * x[gene, k] + total - 2 * running


@vectorized
def _centred(w: Array, row_sums: Array, totals: Array, a: Array, b: Array) -> Array:
    n = row_sums.shape[1]
    out = np.empty(len(a))
    for p in range(len(a)):
        u, v = row_sums[a[p]], row_sums[b[p]]
        cross = 0.0
        for k in range(n):
            cross += u[k] * v[k]
        out[p] = 2 * w[p] - 2 * cross / n + totals[a[p]] * totals[b[p]] / n**2
    return out


def distance_correlation(expression: ArrayLike, pairs: ArrayLike) -> Array:
    """Return the distance correlation of each pair of rows: `expression` is genes x samples, `pairs` is M x 2 row
    numbers.

    A pair with a constant gene gets 0, as in R's `energy`.
    """
    x, rows = np.array(expression, dtype=float, order="C"), np.asarray(pairs)
    if x.ndim != 2 or x.shape[1] < 2 or not np.isfinite(x).all():
        raise InputError("expression must be genes x samples, with 2 or more samples and no gaps: impute first.")
    if not rows.size:
        return np.empty(0)
    if rows.shape[1:] != (2,) or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(x):
        raise InputError(f"pairs must be an M x 2 array of row numbers from 0 to {len(x) - 1}.")
    n = x.shape[1]
    order, rank, row_sums = np.empty(x.shape, np.int32), np.empty(x.shape, np.int32), np.empty(x.shape)

    def prepare(some: slice) -> None:
        block = x[some]
        spread = np.ptp(block, axis=1, keepdims=True)
        block[...] = (block - block[:, :1]) / np.where(spread > 0, spread, 1)
        block -= block.mean(axis=1, keepdims=True)
        order[some] = np.argsort(block, axis=1)
        _ranks_and_row_sums(block, order[some], rank[some], row_sums[some])

    list(ordered_map(prepare, spans(len(x), 100_000 // n + 1)))
    totals, every = row_sums.sum(axis=1), np.arange(len(x))
    norms = np.sqrt(_centred(n * np.einsum("ij,ij->i", x, x), row_sums, totals, every, every).clip(0))
    norms[norms == 0] = np.inf

    def chunk(span: slice) -> Array:
        a, b = np.ascontiguousarray(rows[span].T, dtype=np.intp)
        w = _direct(x, a, b) if n <= _DIRECT_UP_TO else _fenwick(x, order, rank, a, b)
        return np.asarray(np.sqrt((_centred(w, row_sums, totals, a, b) / (norms[a] * norms[b])).clip(0, 1)))

    return np.concatenate(list(ordered_map(chunk, spans(len(rows), max(256, 400_000 // n)))))
