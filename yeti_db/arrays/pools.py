"""Pools of similar cells that all have the same number of counts, so that depth cannot pass for co-expression."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from yeti_db.arrays import Array
from yeti_db.parallel import serial_blas

MOST_POOLS = 128
_CELLS_PER_POOL, _FEWEST_POOLS = 20, 16
_GENES, _FEWEST_CELLS_OF_A_GENE, _COMPONENTS = 1500, 10, 30
_LARGEST_RESIDUAL, _ABOVE_NOISE = 6, 1.1


def depths(counts: sparse.csr_array[Any]) -> Array:
    """Return each cell's total count."""
    return np.asarray(counts.sum(axis=1), float)


def _residuals(counts: sparse.csr_array[Any], genes: Array, shares: Array) -> Array:
    """Return the clipped Pearson residuals of some genes, against each gene's usual share of a cell's depth."""
    root = np.outer(np.sqrt(depths(counts).clip(1e-6)).astype(np.float32), np.sqrt(shares).astype(np.float32))
    return np.asarray((counts[:, genes].toarray() / root - root).clip(-_LARGEST_RESIDUAL, _LARGEST_RESIDUAL))


@dataclass
class CellSpace:
    """The directions in which cells differ by more than the noise of counting. There may be none."""

    genes: Array
    shares: Array
    directions: Array

    def places(self, counts: sparse.csr_array[Any]) -> Array:
        """Return each cell's coordinates. A residual grows as the root of the depth, which is divided out."""
        with serial_blas():
            found = _residuals(counts, self.genes, self.shares) @ self.directions
        return np.asarray(found / np.sqrt(depths(counts).clip(1e-6))[:, None], np.float32)


def cell_space(counts: sparse.csr_array[Any]) -> CellSpace:
    """Find the principal components of the most variable genes' residuals, in a few thousand cells with counts.

    A component is kept if its singular value clearly passes sqrt(cells) + sqrt(genes), the largest that noise of
    unit variance gives. Sorting cells by noise would make its genes seem to vary together.
    """
    shares = np.asarray(counts.sum(axis=0), float) / depths(counts).sum()
    (usable,) = np.nonzero(np.bincount(counts.indices, minlength=len(shares)) >= _FEWEST_CELLS_OF_A_GENE)
    if (components := min(_COMPONENTS, len(usable) - 2, counts.shape[0] - 2)) < 1:
        return CellSpace(usable, shares[usable], np.zeros((len(usable), 0)))
    parts = np.array_split(usable, len(usable) // _GENES + 1)
    variances = np.concatenate([_residuals(counts, part, shares[part]).var(axis=0) for part in parts])
    genes = np.sort(usable[np.argsort(-variances, kind="stable")[:_GENES]])
    residuals = _residuals(counts, genes, shares[genes])
    sds = residuals.std(axis=0).clip(1e-3)
    residuals = (residuals - residuals.mean(axis=0)) / sds
    residuals /= residuals.std(axis=1, keepdims=True).clip(1e-3)
    with serial_blas():
        _, sizes, directions = svds(residuals, components, rng=np.random.default_rng(0))
    kept = sizes > _ABOVE_NOISE * np.sqrt(residuals.shape).sum()
    return CellSpace(genes, shares[genes], (directions[kept] / sds).T)


def pool_count(cells: int) -> int:
    """Choose the number of pools: one for each 20 cells, but at least 16 if that leaves each five cells."""
    return min(MOST_POOLS, max(cells // _CELLS_PER_POOL, min(_FEWEST_POOLS, cells // 5)))


def assign_pools(places: Array, depth: Array, pools: int) -> Array:
    """Number each cell's pool, by halving the cells again and again along the axis in which they differ most.

    Each cut divides the counts evenly, not the cells. Cells without coordinates are dealt at random.
    """
    found = np.empty(len(depth), np.int32)

    def divide(cells: Array, first: int, count: int) -> None:
        if count == 1:
            found[cells] = first
            return
        if places.shape[1]:
            centred = places[cells] - np.average(places[cells], axis=0, weights=depth[cells])
            axis = np.linalg.eigh((centred.T * depth[cells]) @ centred)[1][:, -1]
            cells = cells[np.argsort(centred @ axis, kind="stable")]
        totals, half = np.cumsum(depth[cells]), count // 2
        cut = np.clip(np.abs(totals - totals[-1] * half / count).argmin() + 1, half, len(cells) - count + half)
        divide(cells[:cut], first, half)
        divide(cells[cut:], first + half, count - half)

    with serial_blas():
        divide(np.random.default_rng(0).permutation(len(depth)), 0, pools)
    return found


def group_sums(counts: sparse.csr_array[Any], groups: Array, count: int) -> Array:
    """Add up the cells of each of `count` groups, into a dense array of groups x genes."""
    places = groups.astype(np.int32), np.arange(len(groups), dtype=np.int32)
    members = sparse.csr_array((np.ones(len(groups)), places), shape=(count, len(groups)))
    return np.asarray((members @ counts).toarray())


def thinned(sums: Array) -> Array:
    """Drop counts at random from pools x genes, until each pool has about as many as the smallest."""
    totals = sums.sum(axis=1, keepdims=True)
    return np.random.default_rng(0).binomial(np.rint(sums).astype(np.int64), totals.min() / totals).astype(float)
