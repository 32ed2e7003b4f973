"""Whether values are counts, linear or logged, and whether a whole table is on one scale."""

import warnings

import numpy as np

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report, listing

_LARGEST_LOG = 30
"""Logged values, log ratios and z-scores rarely pass this."""


def _thinned(values: Array) -> Array:
    return values[:: values.size // 2_000_000 + 1]


def infer_scale(values: Array) -> str:
    """Tell from the values whether they are `counts`, `linear` or `log`."""
    some = _thinned(values)
    some = some[np.isfinite(some)]
    if not some.size:
        return "log"
    median, high, top = np.quantile(some, [0.5, 0.99, 1])
    positive, zeros = some.min() >= 0, np.mean(some == 0)
    if positive and np.all(some == np.rint(some)) and (top > _LARGEST_LOG or zeros > 0.3):
        return "counts"
    if positive and zeros > 0.05 and np.median(np.nansum(values, axis=0)) > 2e6 and high > _LARGEST_LOG:
        return "counts"  # estimated ones, as from Salmon; TPM and FPKM sum to about a million or less
    return "linear" if high > _LARGEST_LOG or (positive and top > 50 and high > 5 * median) else "log"


def _mixed_samples(matrix: Matrix) -> str | None:
    """Say which samples are on another scale than most, if some are logged and others not."""
    values = _thinned(matrix.values)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        top = np.nanmax(values, axis=0)
        if not ((top <= _LARGEST_LOG).any() and (top > 2 * _LARGEST_LOG).any()):
            return None
        upper, high = np.nanquantile(np.where(values > 0, values, np.nan), [0.75, 0.95], axis=0)
    # A shallow library has small values too, but they are whole numbers or have a long tail.
    logged = (top <= _LARGEST_LOG) & (high < 2.5 * upper) & (np.nan_to_num(values) % 1 != 0).any(axis=0)
    unlogged = high > max(_LARGEST_LOG, 4 * np.median(high[logged])) if logged.any() else logged
    if not unlogged.any():
        return None
    few, they, others = (unlogged, "not logged", "are") if unlogged.sum() <= logged.sum() else (logged, "logged", "not")
    names = listing([matrix.columns[i] for i in np.flatnonzero(few)])
    return (
        f"its samples are on different scales: the values of {names} are {they} (up to {top[few].max():,.4g}), and "
        f"most others {others} (up to {np.nanmedian(top[~few]):,.4g}). Put them on one scale, or leave those out with "
        "--ignore"
    )


def _stray_value(matrix: Matrix, ids: list[str], measured: Array) -> str | None:
    """Name a lone value that does not fit the rest: a negative one among counts, or a huge one among logs."""
    values = matrix.values
    negative, huge = (values < 0) & measured[:, None], (np.abs(values) > 100) & measured[:, None]
    for stray, scale, rest in ((negative, "counts", "counts"), (huge, "log", "logged")):
        if not 0 < stray.sum() < values.size / 4 or len(np.unique(values[stray])) > 1:
            continue
        others = np.where(stray, np.nan, values)[measured]
        largest = np.nanmax(np.abs(others), initial=0)
        if infer_scale(others) == scale and (largest > _LARGEST_LOG) == (scale == "counts"):
            row, column = np.argwhere(stray)[0]
            return (
                f"{ids[row]} in {matrix.columns[column]} is {values[row, column]:g}, though all other values are "
                f"{rest}. Correct it, or if it marks a gap give --missing={values[row, column]:g}"
            )
    return None


def decide_scale(label: str, matrix: Matrix, ids: list[str], keys: Array, stated: str | None, report: Report) -> str:
    """Return the scale of a matrix.

    Values that contradict each other are an error, or a warning if the scale is `stated`.
    """
    measured = keys >= 0
    if doubt := _stray_value(matrix, ids, measured) or _mixed_samples(matrix):
        if not stated:
            raise InputError(f"{label}: {doubt}. To take the values as they are, give --scale.")
        report.note(f"{doubt}.")
    scale = stated or matrix.scale or infer_scale(matrix.values)
    if not (stated or matrix.scale) and scale == "linear" and 0.5 < measured.mean() < 1:
        scale = infer_scale(matrix.values[measured])  # rows that are no genes must not decide
    report.decisions |= {"scale": scale, "scale_from": "stated" if stated else "inferred"}
    if scale == "counts" and np.nanmin(matrix.values[measured], initial=0) < 0:
        raise InputError(f"{label}: it has negative values, so they are not counts. Give --scale linear or log.")
    return scale
