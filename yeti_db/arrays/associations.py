"""Tests of whether eigengenes go with a trait of the samples."""

import numpy as np
from scipy import linalg, special, stats

from yeti_db.arrays import Array


def rank_scores(values: Array) -> Array:
    """Replace the values of each column by the normal quantiles of their ranks. Ties share their mean rank."""
    return np.asarray(special.ndtri(stats.rankdata(values, axis=0) / (len(values) + 1)))


def _residuals(values: Array, basis: Array) -> Array:
    return np.asarray(values - basis @ (basis.T @ values))


def _partial_correlation(values: Array, trait: Array, nuisance: Array) -> tuple[Array, Array] | None:
    """Return the correlation of each column with the trait, both less the `nuisance`, and the P of its F test."""
    own, rest = _residuals(trait, nuisance), _residuals(values, nuisance)
    directions, strengths, _ = np.linalg.svd(own, full_matrices=False)
    basis = directions[:, strengths > 1e-8 * np.linalg.norm(trait)]
    freedom = len(values) - nuisance.shape[1] - basis.shape[1]
    if not basis.shape[1] or freedom < 1:
        return None
    explained = (((basis.T @ rest) ** 2).sum(axis=0) / (rest**2).sum(axis=0).clip(1e-16)).clip(0, 1)
    sign = np.sign(own[:, 0] @ rest) if trait.shape[1] == 1 else 1
    return sign * np.sqrt(explained), special.betainc(freedom / 2, basis.shape[1] / 2, 1 - explained)


def associate(eigengenes: Array, trait: Array, covariates: Array) -> tuple[Array, Array] | None:
    """Return each eigengene's correlation with a trait, beyond the covariates, and its two-sided P.

    All three arrays have a row for each sample. A trait of several columns, such as the indicators of a factor,
    gives the multiple correlation, which has no sign. The result is None if the covariates leave nothing to test.

    P is the larger of those from the values and from their ranks. From the values alone, one outlying sample in a
    small group would be a finding.
    """
    nuisance = linalg.orth(np.column_stack([np.ones(len(trait)), covariates]))
    of_values = _partial_correlation(eigengenes, trait, nuisance)
    ranked = rank_scores(_residuals(eigengenes, nuisance).round(12))
    of_ranks = _partial_correlation(ranked, rank_scores(trait.round(12)), nuisance)
    return (of_values[0], np.maximum(of_values[1], of_ranks[1])) if of_values and of_ranks else None
