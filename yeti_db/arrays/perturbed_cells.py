"""Z-scores for groups of single cells against control cells, given each cell's depth and batch.

As in sceptre (Barry et al. 2024), each gene's model is fitted once, a group is tested by the sum of its residuals, and
the null distribution of that sum is skewed. Its skew comes from the cells' moments here, not from resampling.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.summaries import sums_by

type Sparse = sparse.csr_array[Any]

_DEPTH_KNOTS, _DEPTH_BINS, _CELLS_IN_A_BIN = 5, 8, 200
_SIGNATURE_GENES, _GENES_FOR_A_MEDIAN = 50, 100


def _without_skew(z: Array, skew: Array) -> Array:
    """Shrink scores in the long tail to normal ones, as for a gamma variable (Wilson and Hilferty 1931).

    Those in the short tail are left as they are, which errs toward no edge.
    """
    skew = np.maximum(skew * np.sign(z), 1e-6)
    return np.asarray(np.sign(z) * np.minimum(6 / skew * (np.cbrt(1 + skew * abs(z) / 2) - 1) + skew / 6, abs(z)))


def _without_dilution(z: Array, sensitivity: Array) -> Array:
    """Take out the shift that all genes get when a few abundant ones change a cell's total.

    It is each group's median shift, with the genes weighted by how plainly they would show it.
    """
    if z.shape[1] < _GENES_FOR_A_MEDIAN:
        return z
    shifts, weights = np.nan_to_num(z / sensitivity), np.nan_to_num(sensitivity) + 1e-300
    return np.asarray(z - sensitivity * np.quantile(shifts, 0.5, 1, method="inverted_cdf", weights=weights)[:, None])


def _with_values(block: Sparse, values: Array) -> Sparse:
    """Return other values in the same places. The indices are shared, so neither matrix may be sorted afterwards."""
    return sparse.csr_array((values, block.indices, block.indptr), shape=block.shape)


class CellModel:
    """Each gene's log(1 + count at the median depth) among the control cells, by depth and batch.

    `blocks` hold consecutive cells' counts. `depth` is each cell's total, and must be above 0. `batches` number the
    batches from 0, and each must have a cell that is marked in `control`.
    """

    def __init__(self, blocks: list[Sparse], depth: Array, batches: Array, control: Array) -> None:
        self._blocks, self._control, self._scale = blocks, control, (np.median(depth) / depth).astype(np.float32)
        logs = np.log(depth)
        knots = np.unique(np.quantile(logs[control], np.linspace(0, 1, _DEPTH_KNOTS)))
        by_depth = np.column_stack([np.interp(logs, knots, peak) for peak in np.eye(len(knots))])
        by_batch = sparse.csr_array((np.ones(len(depth)), (np.arange(len(depth)), batches)))
        self._design = sparse.hstack([sparse.csr_array(by_depth), by_batch], format="csr")
        of_controls = sparse.csr_array(self._design.multiply(control[:, None]))
        self._inverse = np.linalg.pinv((of_controls.T @ of_controls).toarray(), rcond=1e-10, hermitian=True)

        bins = int(np.clip(len(depth) // (batches.max() + 1) // _CELLS_IN_A_BIN, 1, _DEPTH_BINS))
        rank = np.argsort(np.argsort(depth, kind="stable")) * bins // len(depth)
        _, self._strata = np.unique(batches * bins + rank, return_inverse=True)
        sizes = np.bincount(self._strata)[:, None]
        products = np.zeros((len(self._inverse), blocks[0].shape[1]))
        moments = np.zeros((3, len(sizes), blocks[0].shape[1]))
        for rows, values in self._logged():
            products += (sparse.csr_array(of_controls[rows].T) @ values).toarray()
            for power in range(3):
                raised = _with_values(values, values.data ** (power + 1))
                moments[power] += sums_by(self._strata[rows], raised, len(sizes)) / sizes
        self._coefficients = self._inverse @ products
        mean, square, cube = moments
        self._sensitivity = -np.expm1(-np.average(mean, axis=0, weights=sizes[:, 0]))  # to a change of scale
        self._variance = np.maximum(square - mean**2, 0) * sizes / np.maximum(sizes - 1, 1)
        self._third = cube - 3 * mean * square + 2 * mean**3

    def _logged(self) -> Iterator[tuple[slice, Sparse]]:
        start = 0
        for block in self._blocks:
            rows = slice(start, start := start + block.shape[0])
            values = np.log1p(block.data * np.repeat(self._scale[rows], np.diff(block.indptr)), dtype=float)
            yield rows, _with_values(block, values)

    def z_scores(self, groups: Array) -> tuple[Array, Array]:
        """Return groups x genes of z-scores with the skew taken out, and of plain ones.

        `groups` numbers the cells' groups from 0, with -1 for none. A group that is made of control cells is tested
        against the other controls.
        """
        count, (cells,) = groups.max() + 1, np.nonzero(groups >= 0)
        design = sums_by(groups, self._design, count)
        total = -design @ self._coefficients
        for rows, values in self._logged():
            total += sums_by(groups[rows], values, count)
        members = np.zeros((count, len(self._variance)))
        np.add.at(members, (groups[cells], self._strata[cells]), 1)
        sham = np.bincount(groups[cells], self._control[cells], count) > 0
        # The fit's own error adds to the variance, except that it follows the control cells themselves.
        leverage = ((design @ self._inverse) * design).sum(axis=1) / np.maximum(members.sum(axis=1), 1)
        leverage = np.where(sham, -np.minimum(leverage, 0.9), leverage)[:, None]
        variance = members @ self._variance * (1 + leverage)
        sd = np.sqrt(np.where(variance > 1e-12, variance, np.nan))
        skew = members @ self._third * (1 - leverage**2 * np.where(leverage > 0, 1, -2) + 3 * leverage.clip(max=0))
        z = _without_dilution(total / sd, self._sensitivity / sd)
        return _without_skew(z, skew / sd**3), total / sd

    def escaped(self, groups: Array, z: Array) -> Array:
        """Estimate the share of each group's cells that look like controls, or NaN if its effect is too slight to tell.

        As in Mixscape (Papalexi et al. 2021), each cell is scored along the genes with the strongest `z`. Half of
        the cells that escaped lie below the median control, where hardly any other does.
        """
        z = np.nan_to_num(z)
        strongest = np.argsort(-abs(z), axis=1)[:, :_SIGNATURE_GENES]
        signature = np.zeros(z.shape)
        np.put_along_axis(signature, strongest, np.take_along_axis(z, strongest, axis=1), axis=1)
        signature = signature * (abs(signature) > 4) / np.sqrt(self._variance.mean(axis=0) + 1e-12)
        weights, fitted = sparse.csr_array(signature.T), self._coefficients @ signature.T
        scores, of_controls = np.zeros(len(groups)), []
        for rows, values in self._logged():
            every = (values @ weights).toarray() - self._design[rows] @ fitted
            scores[rows] = every[np.arange(len(every)), groups[rows]]
            of_controls.append(every[self._control[rows]].astype(np.float32))
        low, middle, high = np.quantile(np.concatenate(of_controls), [0.16, 0.5, 0.84], axis=0)
        own, scores = groups[groups >= 0], scores[groups >= 0]
        sizes = np.bincount(own)
        share = np.minimum(2 * np.bincount(own, scores <= middle[own]) / sizes, 1)
        shift = np.bincount(own, scores) / sizes - middle
        clear = (np.count_nonzero(signature, axis=1) >= 3) & (shift > (high - low) * np.maximum(1 - share, 0.2))
        return np.where(clear, share, np.nan)
