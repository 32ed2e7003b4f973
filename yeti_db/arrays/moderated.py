"""A linear model for each gene, with variances moderated by empirical Bayes (Smyth 2004)."""

from dataclasses import dataclass

import numpy as np
from scipy import interpolate, optimize, special, stats

from yeti_db.arrays import Array

_CHUNK_CELLS = 4_000_000


@dataclass
class Fit:
    """Each gene's least-squares estimate of the last coefficient of a design.

    `unscaled_sd` is the estimate's standard error if the residual SD were 1. `residuals` is genes x samples, and is
    multiplied by the square roots of the weights. `df` is their degrees of freedom.
    """

    estimate: Array
    unscaled_sd: Array
    residuals: Array
    df: int

    @property
    def variance(self) -> Array:
        """Each gene's residual variance."""
        return np.asarray((self.residuals**2).sum(axis=1) / self.df)


@dataclass
class GeneTests:
    """Each gene's log fold change, moderated t, two-sided P and Benjamini-Hochberg FDR.

    `residuals` are in units of each gene's moderated SD. They have `residual_df` degrees of freedom, and t has `df`.
    """

    log_fold_change: Array
    t: Array
    pvalue: Array
    fdr: Array
    residuals: Array
    residual_df: int
    df: float

    @property
    def z(self) -> Array:
        """The normal scores that have the same P values and signs as t."""
        return np.asarray(-np.sign(self.t) * special.ndtri((self.pvalue / 2).clip(1e-300)))


def fit_genes(values: Array, design: Array, weights: Array | None = None) -> Fit:
    """Fit genes x samples `values` to a samples x coefficients `design` of full rank, with a weight for each value."""
    df = design.shape[0] - design.shape[1]
    if weights is None:
        inverse = np.linalg.pinv(design)
        coefficients = values @ inverse.T
        unscaled_sd = np.full(len(values), np.linalg.norm(inverse[-1]))
        return Fit(coefficients[:, -1], unscaled_sd, values - coefficients @ design.T, df)
    fit = Fit(np.empty(len(values)), np.empty(len(values)), np.empty(values.shape), df)
    step = max(1, _CHUNK_CELLS // design.size)
    for rows in (slice(start, start + step) for start in range(0, len(values), step)):
        inverse = np.linalg.inv((weights[rows, None, :] * design.T) @ design)
        coefficients = np.matvec(inverse, (weights[rows] * values[rows]) @ design)
        fit.estimate[rows], fit.unscaled_sd[rows] = coefficients[:, -1], np.sqrt(inverse[:, -1, -1])
        fit.residuals[rows] = np.sqrt(weights[rows]) * (values[rows] - coefficients @ design.T)
    return fit


def _trend_basis(levels: Array) -> Array:
    """Return a natural cubic spline basis of up to four columns, with knots at quantiles of the genes' levels."""
    columns = 1 + sum(len(levels) >= enough for enough in (3, 6, 30))
    knots = np.unique(np.quantile(levels, np.linspace(0, 1, columns)).round(12))
    if len(knots) < 2:
        return np.ones((len(levels), 1))
    return np.asarray(interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(levels))


def variance_prior(variances: Array, df: float, levels: Array | None = None) -> tuple[Array, float]:
    """Estimate the prior variances and their degrees of freedom, from the moments of the logged `variances`.

    With `levels`, the prior variance is a smooth function of them (the trend of Law et al. 2014).
    """
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1))
    logged = np.log(variances) - special.digamma(df / 2) + np.log(df / 2)
    basis = np.ones((len(logged), 1)) if levels is None else _trend_basis(levels)
    if len(logged) <= basis.shape[1]:
        return variances, 0.0
    centre = basis @ np.linalg.lstsq(basis, logged)[0]
    excess = ((logged - centre) ** 2).sum() / (len(logged) - basis.shape[1]) - special.polygamma(1, df / 2)
    if excess <= 1e-9:
        return np.full(len(logged), variances.mean()) if levels is None else np.exp(centre), np.inf
    half = optimize.brentq(lambda x: float(special.polygamma(1, x) - excess), 1e-6, 1e10, maxiter=500)
    return np.exp(centre + special.digamma(half) - np.log(half)), 2 * half


def moderate(variances: Array, df: float, levels: Array | None = None) -> tuple[Array, float]:
    """Shrink variances towards their prior. Return them with their degrees of freedom, which gain the prior's."""
    prior, prior_df = variance_prior(variances, df, levels)
    shrunk = prior if np.isinf(prior_df) else (df * variances + prior_df * prior) / (df + prior_df)
    return shrunk, min(df + prior_df, df * len(variances))


def moderated_tests(fit: Fit, levels: Array | None = None) -> GeneTests:
    """Test each gene's coefficient against zero, as limma's eBayes does. `levels` adds the trend."""
    variances, df = moderate(fit.variance, fit.df, levels)
    sd = np.sqrt(variances)
    t = fit.estimate / (fit.unscaled_sd * sd)
    pvalue = 2 * special.stdtr(df, -np.abs(t))
    fdr = stats.false_discovery_control(pvalue)
    return GeneTests(fit.estimate, t, pvalue, fdr, fit.residuals / sd[:, None], fit.df, df)
