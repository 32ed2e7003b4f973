"""Describing each gene by all kinds of evidence. No annotation enters a description."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured, ranks
from yeti_db.arrays.likeness import GeneFeatures, rounded, unit_rows, unit_sparse_rows
from yeti_db.parallel import ordered_map, serial_blas

_PER_DATASET, _EXPRESSION, _LEVELS, _INTERACTIONS, _SETS = 32, 192, 96, 256, 192
"""The most columns that describe one dataset, and each kind of evidence."""
_SHARES = (0.5, 0.37, 0.6, 0.5)
"""The lengths of the blocks for co-expression, levels, interactions and gene sets."""
_SMALL_SET, _COLUMNS_AT_ONCE = 100, 1024


def leading_components(values: Array, most: int) -> tuple[Array, Array]:
    """Return the rows in the coordinates of their leading singular vectors, and the singular values."""
    with serial_blas():
        squares, axes = np.linalg.eigh((values.T @ values).astype(float))
        kept = np.flatnonzero(squares > 1e-6 * squares.max(initial=0))[::-1][:most]
        return values @ axes[:, kept].astype(values.dtype), np.sqrt(squares[kept]).astype(values.dtype)


def sparse_components(values: sparse.csr_array, most: int) -> tuple[Array, Array]:
    """Do as `leading_components` for a sparse matrix, by a seeded randomized SVD."""
    from sklearn.utils.extmath import randomized_svd

    if values.shape[1] <= 2 * most or not values.nnz:
        return leading_components(values[:, : 2 * most].toarray().astype(np.float32), most)
    with serial_blas():
        _, _, axes = randomized_svd(values.astype(np.float32), most + 16, n_oversamples=0, n_iter=2, random_state=0)
    return leading_components(np.asarray(values @ axes.T, np.float32), most)


class _RunningComponents:
    """The leading components of blocks of columns that arrive one by one, in memory that does not grow."""

    def __init__(self, genes: int, most: int) -> None:
        self.most, self.blocks = most, [np.zeros((genes, 0), np.float32)]

    def add(self, rows: Array, values: Array) -> None:
        self.blocks.append(np.zeros((len(self.blocks[0]), values.shape[1]), np.float32))
        self.blocks[-1][rows] = values
        if sum(block.shape[1] for block in self.blocks) > _COLUMNS_AT_ONCE:
            self.blocks = [leading_components(np.hstack(self.blocks), 2 * self.most)[0]]

    def result(self) -> tuple[Array, Array]:
        return leading_components(np.hstack(self.blocks), self.most)


def _flattened(components: Array, sizes: Array) -> Array:
    """Keep the square root of each singular value, so that the first few components do not decide every cosine."""
    return unit_rows(components / np.sqrt(sizes))


def _dataset_columns(data: Measured) -> tuple[Measured, Array]:
    columns = _flattened(*leading_components(data.profiles, _PER_DATASET))
    return data, columns * np.float32(np.sqrt(columns.shape[1] / _PER_DATASET))


def _expression_blocks(genes: int, datasets: Iterable[Measured]) -> tuple[Array, Array]:
    shapes, levels = _RunningComponents(genes, _EXPRESSION), _RunningComponents(genes, _LEVELS)
    for data, columns in ordered_map(_dataset_columns, datasets):
        shapes.add(data.keys, columns)
        levels.add(data.keys, np.column_stack([data.level, ranks(data.variability)]) - 0.5)
    return _flattened(*shapes.result()), unit_rows(levels.result()[0])


def _damped(matrix: sparse.csr_array, totals: Array, power: float) -> sparse.csr_array:
    """Divide each column by a power of its total, so that hubs and large sets say less, and scale rows to length 1."""
    return unit_sparse_rows(sparse.csr_array(matrix @ sparse.diags_array(totals.clip(1) ** -power)))


def _set_features(genes: int, collections: Sequence[sparse.csr_array], largest: int, power: float) -> sparse.csr_array:
    """Put the collections side by side, each with the same say about a gene that it lists."""
    kept = (sets[:, sets.sum(axis=0) <= largest] for sets in collections)
    parts = [_damped(sets, sets.sum(axis=0), power) for sets in kept]
    return unit_sparse_rows(sparse.hstack([sparse.csr_array((genes, 0)), *parts], format="csr"))


def describe_genes(
    datasets: Iterable[Measured], interactions: sparse.csr_array, collections: Sequence[sparse.csr_array]
) -> GeneFeatures:
    """Describe genes that are numbered from 0. Any kind of evidence may be empty.

    The `keys` of the `datasets` are gene numbers. `interactions` is symmetric and holds the support of each
    interaction. Each of the `collections` is genes x sets.
    """
    genes, support = interactions.shape[0], interactions.sum(axis=1)
    scale = sparse.diags_array((support + 5) ** -0.5)
    blocks = (
        *_expression_blocks(genes, datasets),
        unit_rows(sparse_components(sparse.csr_array(scale @ interactions @ scale), _INTERACTIONS)[0]),
        _flattened(*sparse_components(_set_features(genes, collections, genes, 0.25), _SETS)),
    )
    overall = unit_rows(np.hstack([block * np.float32(share) for block, share in zip(blocks, _SHARES, strict=True)]))
    with_itself = sparse.csr_array(interactions + sparse.diags_array(3.0 * (support > 0)))
    partners, sets = _damped(with_itself, support + 1, 0.45), _set_features(genes, collections, _SMALL_SET, 0.5)
    for matrix in (partners, sets):
        matrix.data = rounded(matrix.data)
        matrix.eliminate_zeros()
    return GeneFeatures(rounded(overall), partners, sets)
