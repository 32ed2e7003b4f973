"""Tests of whether eigengenes go with a trait of the samples."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, special, stats

from yeti_db.arrays import Array

_NOTHING = 1e-8


def _residuals(values: Array, basis: Array) -> Array:
    return np.asarray(values - basis @ (basis.T @ values))


def _nuisance(covariates: Array) -> Array:
    return np.asarray(linalg.orth(np.column_stack([np.ones(len(covariates)), covariates])))


def _directions(trait: Array, nuisance: Array) -> Array:
    """Return an orthonormal basis of what a trait holds beyond the `nuisance`."""
    directions, strengths, _ = np.linalg.svd(_residuals(trait, nuisance), full_matrices=False)
    return np.asarray(directions[:, strengths > _NOTHING * np.linalg.norm(trait)])


def adds_to(trait: Array, covariates: Array) -> bool:
    """Tell whether a trait holds anything that the covariates and a constant do not."""
    return bool(_directions(trait, _nuisance(covariates)).shape[1])


def _without_each(values: Array, basis: Array) -> tuple[Array, Array]:
    """Fit a model without each sample in turn, in closed form (Cook and Weisberg 1982).

    Return the residuals, each over the root of 1 less its leverage, so that leaving its sample out takes its square
    from the sum of squares. Also mark the samples whose loss costs the model a coefficient.
    """
    room = 1 - (basis**2).sum(axis=1, keepdims=True)
    return _residuals(values, basis) / np.sqrt(room.clip(_NOTHING)), room < _NOTHING


def _pvalues(before: Array, after: Array, tested: Array | int, freedom: Array | int) -> Array:
    """Return the P of the F test from two sums of squares; 1 where there is nothing to test."""
    testable = (before > _NOTHING**1.5) & (tested > 0) & (freedom > 0)
    unexplained = (after / before.clip(_NOTHING**2)).clip(0, 1)
    return np.where(testable, special.betainc(np.maximum(freedom, 1) / 2, np.maximum(tested, 1) / 2, unexplained), 1)


def associate(eigengenes: Array, trait: Array, covariates: Array) -> tuple[Array, Array] | None:
    """Return each eigengene's correlation with a trait, beyond the covariates, and its two-sided P.

    All three arrays have a row for each sample. A trait of several columns, such as the indicators of a factor,
    gives the multiple correlation, which has no sign. The result is None if the covariates leave nothing to test.

    P is the largest of the F test's on all samples and without each one in turn, so no finding rests on one sample.
    Ranks would guard against that too, but their P has a floor, which is about 0.01 for eight pairs.
    """
    nuisance = _nuisance(covariates)
    model = np.hstack([nuisance, own := _directions(trait, nuisance)])
    tested, freedom = own.shape[1], len(trait) - model.shape[1]
    if not tested or freedom < 1:
        return None
    rest = _residuals(eigengenes, nuisance)
    before, after = (rest**2).sum(axis=0), (_residuals(eigengenes, model) ** 2).sum(axis=0)
    (in_null, needed_by_null), (in_model, needed) = (_without_each(eigengenes, basis) for basis in (nuisance, model))
    without = _pvalues(before - in_null**2, after - in_model**2, tested - (needed & ~needed_by_null), freedom - ~needed)
    correlation = np.sqrt(((own.T @ rest) ** 2).sum(axis=0) / before.clip(_NOTHING**2)).clip(0, 1)
    if trait.shape[1] == 1:
        product = trait[:, 0] @ rest
        correlation *= np.sign(product)
        without[(product - _without_each(trait, nuisance)[0] * in_null) * product < 0] = 1  # the slope turns round
    return correlation, np.maximum(_pvalues(before, after, tested, freedom), without.max(axis=0))


def fdr_by_family(families: Sequence[Array]) -> list[Array]:
    """Adjust families of P values so that many true findings in one do not let false ones pass in another.

    At a level q, Benjamini-Hochberg selects R of the m families by their Simes P, and is then applied within each
    at q R / m (Benjamini and Bogomolov 2014). The result is the lowest q at which each test passes. A family with no
    effect has a finding with a chance of at most q, and so have all together if none has an effect.
    """
    within = [stats.false_discovery_control(pvalues) for pvalues in families]
    selecting = np.sort(stats.false_discovery_control([own.min(initial=1) for own in within]))
    factors = len(within) / np.arange(1, len(within) + 1)
    return [np.maximum(selecting, own[:, None] * factors).min(axis=1, initial=1) for own in within]
