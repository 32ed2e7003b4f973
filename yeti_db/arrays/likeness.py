"""How alike genes are, from their descriptions.

Descriptions have length 1 or 0 and lie on a grid of 2^-12. Every partial sum of a dot product is then exact in
float32, so a cosine is the same in any order of summation, on any number of threads, and in SQL.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled
from yeti_db.arrays.learned import LEAST_MEMBERSHIP

GRID = 2.0**12
_SHARPNESS, _SET_SHARE = 2.5, 0.35


def unit_rows(values: Array) -> Array:
    """Scale each row to length 1, as float32. Rows of zeros stay so."""
    return np.asarray(values / np.linalg.norm(values, axis=1, keepdims=True).clip(1e-12), np.float32)


def unit_sparse_rows(values: sparse.csr_array) -> sparse.csr_array:
    """Scale each row of a sparse matrix to length 1, as float32."""
    lengths = np.sqrt((values * values).sum(axis=1)).clip(1e-12)
    return sparse.csr_array(sparse.diags_array(1 / lengths) @ values, dtype=np.float32)


def rounded(values: Array) -> Array:
    """Put values on the grid, as float32."""
    return np.asarray(np.rint(values * GRID) / GRID, np.float32)


def as_membership(predicted: Array) -> Array:
    """Turn predictions of membership into P: cut to the range 0 to 1, raised a little, and on the grid."""
    return rounded(predicted.clip(0, 1) + LEAST_MEMBERSHIP)


@compiled
def _sparse_products(left: tuple[Array, Array, Array], right: tuple[Array, Array, Array], out: Array) -> None:
    (starts, items, values), (item_starts, genes, others) = left, right
    for row in range(len(out)):
        for at in range(starts[row], starts[row + 1]):
            for k in range(item_starts[items[at]], item_starts[items[at] + 1]):
                out[row, genes[k]] += values[at] * others[k]


def _parts(matrix: sparse.csr_array) -> tuple[Array, Array, Array]:
    return matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int32, copy=False), matrix.data


def sparse_products(left: sparse.csr_array, right: sparse.csr_array) -> Array:
    """Return `left @ right.T` as a dense array, which is several times as fast as by way of a sparse one."""
    out = np.zeros((left.shape[0], right.shape[0]), np.float32)
    _sparse_products(_parts(left), _parts(right.T.tocsr()), out)
    return out


@compiled
def _sparse_pair_products(matrix: tuple[Array, Array, Array], width: int, a: Array, b: Array) -> Array:
    starts, items, values = matrix
    held, out, current = np.zeros(width, np.float32), np.zeros(len(a)), 0
    for k in range(len(a)):
        if k == 0 or a[k] != current:
            held[items[starts[current] : starts[current + 1]]] = 0
            current = a[k]
            for at in range(starts[current], starts[current + 1]):
                held[items[at]] = values[at]
        for at in range(starts[b[k]], starts[b[k] + 1]):
            out[k] += held[items[at]] * values[at]
    return out


def sparse_pair_products(matrix: sparse.csr_array, a: Array, b: Array) -> Array:
    """Return the dot product of rows a[k] and b[k]. It is fastest if equal values of `a` are adjacent."""
    return _sparse_pair_products(_parts(matrix), matrix.shape[1], a.astype(np.int32), b.astype(np.int32))


@dataclass
class GeneFeatures:
    """What the evidence says of each gene, with a row for each gene in all three matrices.

    `overall` sums up all evidence in a few hundred columns. `partners` has a column for each interaction partner,
    and `sets` one for each small gene set.
    """

    overall: Array
    partners: sparse.csr_array
    sets: sparse.csr_array

    def likeness(self, rows: Array, columns: Array) -> Array:
        """Return the kernel exp(2.5 (cosine - 1)) + the partners' cosine + 0.35 times the sets' cosine."""
        found = np.exp(np.float32(_SHARPNESS) * (self.overall[rows] @ self.overall[columns].T - 1))
        found += sparse_products(self.partners[rows], self.partners[columns])
        found += np.float32(_SET_SHARE) * sparse_products(self.sets[rows], self.sets[columns])
        return np.asarray(found)
