"""Sums, means and robust spreads of arrays that may have gaps."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from yeti_db.arrays import Array

_MEDIAN_OF_SQUARED_NORMAL = 0.455


def sums_by(codes: Array, values: Array | sparse.csr_array, count: int) -> Array:
    """Add up the rows of `values` that have each code below `count`. Rows with a negative code are left out."""
    (rows,) = np.nonzero(codes >= 0)
    total: Any = sparse.csr_array((np.ones(len(rows)), (codes[rows], rows)), (count, len(codes))) @ values
    return np.asarray(total if isinstance(total, np.ndarray) else total.toarray())


def means_by(codes: Array, values: Array, count: int) -> tuple[Array, Array]:
    """Return the mean of the rows that have each code, or 0 where they hold no value, and the number of values."""
    n = sums_by(codes, ~np.isnan(values), count)
    return sums_by(codes, np.nan_to_num(values), count) / np.maximum(n, 1), n


def median(values: Array, axis: int | None = None) -> Array:
    """Return the median of the values that are not missing, or 0 where all are."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nan_to_num(np.nanmedian(values, axis=axis))


def robust_sd(values: Array, axis: int | None = None) -> Array:
    """Estimate the standard deviation about zero from the median square, which a minority of responses cannot move."""
    return np.asarray(np.sqrt(median(values**2, axis) / _MEDIAN_OF_SQUARED_NORMAL))
