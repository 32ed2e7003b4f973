"""The gold standard of Lee et al. 2018, from gene sets."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.parallel import spans

OVERLAP_P = 0.05


def overlap_pvalues(sets: sparse.csr_array) -> sparse.coo_array:
    """Return the hypergeometric P of each overlap between rows of a sets x genes matrix, where it is not empty."""
    from scipy import stats  # slow to load, and queries import this module without calling it

    sizes = np.diff(sets.indptr)
    shared = (sets @ sets.T).tocoo()
    one, other = sizes[shared.row], sizes[shared.col]
    cases = np.column_stack([shared.data.astype(int), np.minimum(one, other), np.maximum(one, other)])
    distinct, case = np.unique(cases, axis=0, return_inverse=True)
    overlap, small, large = distinct.T
    pvalues = stats.hypergeom.sf(overlap - 1, sets.shape[1], small, large)[case.ravel()]
    return sparse.coo_array((pvalues, (shared.row, shared.col)), shape=shared.shape)


def labelled_pairs(contexts: sparse.csr_array, related: sparse.csr_array) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the gold standard in blocks: the genes a < b and their label.

    Both arguments are sets x genes, over the contexts' genes.

    A positive shares a context. A negative shares no context and no `related` set (curated terms, pathways
    and negative terms), and its genes are not in two contexts that overlap significantly.
    """
    overlaps = overlap_pvalues(contexts)
    overlaps.data = (overlaps.data < OVERLAP_P).astype(np.float32)
    near = sparse.vstack([overlaps.tocsr() @ contexts, related]).tocsr()
    by_gene, in_context = sparse.vstack([contexts, related]).T.tocsr(), contexts.T.tocsr()
    for rows in spans(contexts.shape[1], 512):
        positive = (in_context[rows] @ contexts).toarray() > 0
        excluded = (by_gene[rows] @ near).toarray() > 0
        a, b = np.nonzero(np.triu(positive | ~excluded, rows.start + 1))
        yield a + rows.start, b, positive[a, b].astype(np.uint8)
