"""Communities of a weighted graph, by the Leiden algorithm (Traag, Waltman and van Eck 2019)."""

import graspologic_native
import numpy as np
from scipy import sparse

from yeti_db.arrays import Array

_ITERATIONS = 5


def adjacency(ends: Array, weights: Array, nodes: int) -> sparse.csr_array:
    """Make the symmetric matrix of edges x 2 node numbers. Repeated edges add up, and loops are left out."""
    kept = (ends[:, 0] != ends[:, 1]) & (weights > 0)
    one_way = sparse.csr_array((weights[kept].astype(float), tuple(ends[kept].T)), shape=(nodes, nodes))
    return sparse.csr_array(one_way + one_way.T)


def numbered_by_size(groups: Array) -> Array:
    """Number the groups anew, from 0 for the largest."""
    return np.asarray(np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups])


def communities(graph: sparse.csr_array, resolution: float, seed: int = 1) -> Array:
    """Number each node's community, from 0 for the largest, so that modularity at `resolution` is high.

    `graph` is an `adjacency` matrix. A higher resolution gives smaller communities. Each is connected.
    """
    nodes = graph.shape[0]
    if not graph.nnz:
        return np.arange(nodes)
    _, found = graspologic_native.leiden_csr(
        graph.indptr.astype(np.int64),
        graph.indices.astype(np.int32),
        graph.data,
        nodes,
        resolution=resolution,
        iterations=_ITERATIONS,
        seed=seed,
    )
    return numbered_by_size(np.array([found[node] for node in range(nodes)]))
