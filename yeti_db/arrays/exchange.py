"""The null of `compare`: how much two studies differ when their samples are dealt between them at random.

Whole samples move, so the null keeps the correlation between genes.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from yeti_db.arrays import Array
from yeti_db.parallel import ordered_map, spans

DEALS = 999
_VARIANCE_FLOOR, _TIED = 0.1, 1 - 1e-5


@dataclass
class Differences:
    """The z-score and FDR of each gene or set, in two columns: for its level, and for its variance.

    A z-score is positive if the second study has more.
    """

    z: Array
    fdr: Array


def _standardized(statistics: Array) -> Array:
    """Give each row mean 0 and SD 1 over all deals. The real one is treated like the others, so tests stay exact."""
    centred = statistics - statistics.mean(axis=1, keepdims=True)
    return np.asarray(centred / centred.std(axis=1, keepdims=True).clip(1e-6), np.float32)


def _scores(centred: Array, in_second: Array) -> Array:
    """Score how much higher, and how much more variable, each row is in the second study: rows x 2 x deals."""
    second, first = in_second[:, 0].sum(), (1 - in_second[:, 0]).sum()
    floor = _VARIANCE_FLOOR * float(np.median(centred.var(axis=1))) + 1e-9
    scores = np.empty((len(centred), 2, in_second.shape[1]), np.float32)

    def fill(rows: slice) -> None:
        sums, squares = centred[rows] @ in_second, centred[rows] ** 2 @ in_second
        scatter_second = squares - sums**2 / second
        scatter_first = (centred[rows] ** 2).sum(axis=1, keepdims=True) - squares - sums**2 / first
        scores[rows, 0] = _standardized(sums / np.sqrt((scatter_first + scatter_second) / (first + second - 2) + floor))
        ratio = (scatter_second / (second - 1) + floor) / (scatter_first / (first - 1) + floor)
        scores[rows, 1] = _standardized(np.log(ratio))

    list(ordered_map(fill, spans(len(centred), 64)))
    return scores


def _share_reaching(null: Array, values: Array) -> Array:
    """Return the share of `null`, which this sorts, that reaches each of `values`."""
    null.sort()
    return np.asarray(1 - np.searchsorted(null, values * np.float32(_TIED)) / len(null))


def _deal_pvalues(z: Array) -> Array:
    """Give each deal the share of deals whose scores, taken together, are as extreme."""
    extremity = sum(np.square(np.square(z[rows])).sum(axis=(0, 1), dtype=float) for rows in spans(len(z), 1024))
    return _share_reaching(np.array(extremity), np.array(extremity))


def _differences(z: Array, overall: float) -> Differences:
    """Take P from the scores of all rows in all deals, and adjust by Benjamini-Hochberg, but not below `overall`."""
    real = z[:, :, 0].copy()
    pvalues = _share_reaching(np.abs(z).ravel(), np.abs(real))
    return Differences(real, np.maximum(stats.false_discovery_control(pvalues, axis=None), overall).reshape(real.shape))


def exchange_test(first: Array, second: Array, sets: sparse.csr_array) -> tuple[Differences, Differences, float]:
    """Test the genes, the gene sets, and whether the two studies differ at all.

    `first` and `second` are genes x samples on one scale, and `sets` is sets x genes. A set is tested as the sum of
    its genes, whose variance also grows as they vary together. The last test is exact, and no FDR is lower than its
    P. So two random halves of one study give any finding at an FDR of 0.05 in at most 5% of runs.
    """
    values = np.hstack([first, second])
    # One fixed set of deals would favour or disfavour the real one in all studies of a size, so the data seed them.
    random = np.random.default_rng(zlib.crc32(values.astype(np.float32).tobytes()))
    values -= values.mean(axis=1, keepdims=True)
    real = (np.arange(values.shape[1]) >= first.shape[1]).astype(float)
    in_second = np.vstack([real, random.permuted(np.tile(real, (DEALS, 1)), axis=1)]).T
    sums = sets @ values / np.sqrt(sets.sum(axis=1)).clip(1)[:, None]
    of_genes, of_sets = _scores(values, in_second), _scores(sums, in_second)
    lowest = np.minimum(_deal_pvalues(of_genes), _deal_pvalues(of_sets))
    overall = float((lowest <= lowest[0]).mean())
    return _differences(of_genes, overall), _differences(of_sets, overall), overall
