"""Tests of counts: the filter of Chen et al. 2016, TMM (Robinson and Oshlack 2010) and voom (Law et al. 2014)."""

import numpy as np
from scipy.stats import rankdata
from statsmodels.nonparametric.smoothers_lowess import lowess

from yeti_db.arrays import Array
from yeti_db.arrays.moderated import GeneTests, fit_genes, moderated_tests

_LEAST_COUNT, _LEAST_TOTAL, _LARGE_GROUP, _LARGE_SHARE = 10, 15, 10, 0.7
_RATIO_TRIM, _LEVEL_TRIM = 0.3, 0.05


def worth_testing(counts: Array, design: Array) -> Array:
    """Mark the genes with 10 counts, at the median depth, in as many samples as the smallest group has.

    That size is one over the design's largest leverage. Of the samples beyond ten, 70% suffice. A gene also needs
    15 counts in all.
    """
    group_size = 1 / (design * np.linalg.pinv(design).T).sum(axis=1).max()
    sizes = counts.sum(axis=0)
    needed = min(group_size, _LARGE_GROUP + (group_size - _LARGE_GROUP) * _LARGE_SHARE)
    enough = counts * (np.median(sizes) / sizes) >= _LEAST_COUNT - 1e-9
    return np.asarray((enough.sum(axis=1) >= needed - 1e-9) & (counts.sum(axis=1) >= _LEAST_TOTAL))


def _untrimmed(values: Array, trim: float) -> Array:
    cut, ranks = np.floor(len(values) * trim), rankdata(values)
    return np.asarray((ranks >= cut + 1) & (ranks <= len(values) - cut))


def _log_factor(sample: Array, reference: Array) -> float:
    """Return the precision-weighted mean of two samples' log ratios, without the extreme ratios and levels."""
    both = (sample > 0) & (reference > 0)
    a, b = sample[both] / sample.sum(), reference[both] / reference.sum()
    ratios, variances = np.log2(a / b), (1 - a) / sample[both] + (1 - b) / reference[both]
    kept = _untrimmed(ratios, _RATIO_TRIM) & _untrimmed(np.log2(a) + np.log2(b), _LEVEL_TRIM) & (variances > 0)
    return float(np.average(ratios[kept], weights=1 / variances[kept])) if kept.any() else 0.0


def tmm_factors(counts: Array) -> Array:
    """Return the factors by which to multiply the samples' totals, so that most genes do not differ."""
    quartiles = np.quantile(counts, 0.75, axis=0) / counts.sum(axis=0)
    typical = np.abs(quartiles - quartiles.mean()).argmin()
    reference = counts[:, typical if np.median(quartiles) else np.sqrt(counts).sum(axis=0).argmax()]
    logs = np.array([_log_factor(sample, reference) for sample in counts.T])
    return np.asarray(np.exp2(logs - logs.mean()))


def voom_tests(counts: Array, design: Array) -> GeneTests:
    """Test the design's last coefficient on log counts per million, each weighted by the precision of its count."""
    log_millions = np.log2((counts.sum(axis=0) * tmm_factors(counts) + 1) / 1e6)
    values = np.log2(counts + 0.5) - log_millions
    plain = fit_genes(values, design)
    levels = values.mean(axis=1) + log_millions.mean()
    curve = lowess(plain.variance**0.25, levels, frac=0.5, delta=0.01 * np.ptp(levels))
    root_sd = np.interp(values - plain.residuals + log_millions, curve[:, 0], curve[:, 1])
    return moderated_tests(fit_genes(values, design, root_sd.clip(1e-3) ** -4))
