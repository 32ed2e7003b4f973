"""Gene sets as evidence: a pair scores 1 / size for each set that holds both genes."""

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.correlation import Z_EDGES, standardize
from yeti_db.parallel import spans

SET_Z_EDGES = np.append(Z_EDGES, 4.5)


def set_weights(sizes: Array) -> Array:
    """Weigh each set by 1 / size, on a grid of 2^-32 so that sums are exact in any order."""
    return np.asarray(np.rint(2.0**32 / sizes) / 2.0**32)


def membership(sets: Array, genes: Array, shape: tuple[int, int] | None = None) -> sparse.csr_array:
    """Return the sets x genes matrix of ones, from one row per distinct member."""
    return sparse.csr_array((np.ones(len(sets), np.float32), (sets, genes)), shape=shape)


def cooccurrence_moments(members: sparse.csr_array, weights: Array) -> tuple[float, float]:
    """Return the mean and SD of the score over all pairs of genes that are in any set, without listing the pairs.

    The sum of squared scores is the sum, over sets S and T, of w_S w_T times the pairs within both.
    """
    sizes = np.diff(members.indptr).astype(float)
    by_gene = members.T.tocsr()
    squares = 0.0
    for block in spans(len(sizes), 512):
        shared = (members[block] @ by_gene).astype(float)
        shared.data *= (shared.data - 1) / 2
        squares += float(np.sum(weights[block] * (shared @ weights)))
    genes = len(np.unique(members.indices))
    return standardize(float(np.sum(weights * sizes * (sizes - 1) / 2)), squares, genes * (genes - 1) / 2)
