"""Edge posteriors from knockdowns (Young et al. 2016, Liang et al. 2019), in log space throughout."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled
from yeti_db.errors import InputError


def wells_by(codes: Array) -> list[Array]:
    """Return the wells that have each code, by ascending code."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def plate_zscores(values: Array, plates: Array, control: Array) -> Array:
    """Standardize wells x genes by the mean and SD of each plate's `control` wells, giving NaN
    where those give no SD.
    """
    z = np.empty_like(values)
    for wells in wells_by(plates):
        controls = np.ma.masked_invalid(values[wells[control[wells]]])
        mean, sd = controls.mean(axis=0), controls.std(axis=0, ddof=1)
        z[wells] = np.ma.filled((values[wells] - mean) / np.ma.masked_where(sd <= 1e-12 * abs(mean), sd), np.nan)
    return z


@compiled
def _moments(x: Array, y: Array, out: Array) -> None:
    """Fill the zeroed rows of `out` with each target's finite wells, both means, and the centred sums of products."""
    targets, n, mean_x, mean_y, xx, xy, yy = y.shape[1], out[0], out[1], out[2], out[3], out[4], out[5]
    for well in range(len(x)):
        row, u = y[well], x[well]
        for t in range(targets):
            seen = abs(row[t]) < np.inf
            n[t] += 1.0 if seen else 0.0
            mean_x[t] += u if seen else 0.0
            mean_y[t] += row[t] if seen else 0.0
    for t in range(targets):
        mean_x[t], mean_y[t] = mean_x[t] / n[t], mean_y[t] / n[t]
    for well in range(len(x)):
        row, u = y[well], x[well]
        for t in range(targets):
            seen = abs(row[t]) < np.inf
            dx, dy = u - mean_x[t] if seen else 0.0, row[t] - mean_y[t] if seen else 0.0
            xx[t] += dx * dx
            xy[t] += dx * dy
            yy[t] += dy * dy


def regress(x: Array, y: Array) -> tuple[Array, Array, Array]:
    """Regress each column of y (wells x targets) on x. Return its finite wells, R squared and slope; NaN if flat."""
    _moments(x, y, moments := np.zeros((6, y.shape[1])))
    n, mean_x, mean_y, xx, xy, yy = moments
    with np.errstate(all="ignore"):
        varies = (xx > 1e-26 * n * mean_x**2) & (yy > 1e-26 * n * mean_y**2)
        return n, np.where(varies, np.minimum(xy**2 / (xx * yy), 1), np.nan), np.where(varies, xy / xx, np.nan)


def log_bayes_factor(n: Array | float, r2: Array | float, g: float) -> Array:
    """Return the log Bayes factor of one predictor against none, under Zellner's g-prior."""
    return np.asarray((n - 2) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * (1 - r2)))


def best_g(n: Array, r2: Array, weights: Array) -> float:
    """Return the g from 1 to n that maximizes the weighted sum of log Bayes factors."""
    found = minimize_scalar(
        lambda g: float(-weights @ log_bayes_factor(n, r2, g)),
        bounds=(1, n.max()),
        method="bounded",
        options={"xatol": 1e-8},
    )
    return float(found.x)


def estimate_g(n: Array, r2: Array, prior: float) -> float:
    """Estimate one g for a regulator's targets, by the EM of Young et al. 2014."""
    g = float(np.sqrt(n.max()))
    n, r2 = n[~np.isnan(r2)], r2[~np.isnan(r2)]
    for _ in range(100 if len(n) else 0):
        weights = expit(logit(prior) + log_bayes_factor(n, r2, g))
        earlier, g = g, best_g(n, r2, weights / weights.sum())
        if abs(g - earlier) <= 0.1:
            break
    return g


def knockdown_posterior(x: ArrayLike, targets: ArrayLike, prior: ArrayLike = 0.5, g: float | None = None) -> Array:
    """Return the probability that the knocked-down gene regulates each target, as BayesKnockdown has it but without
    overflow.

    `x` is that gene's value in each well, or a 0/1 class for the two-class form; `targets` is targets x wells.
    `prior` is one number or one for each target; `g` defaults to sqrt(wells). A constant gene gives NaN.
    """
    predictor, y, q = np.asarray(x, dtype=float), np.asarray(targets, dtype=float), np.asarray(prior, dtype=float)
    if predictor.ndim != 1 or y.ndim != 2 or y.shape[1] != len(predictor):
        raise InputError("x must have one value for each well, and targets must be targets x wells.")
    if q.shape not in ((), (1,), (len(y),)) or not ((q >= 0) & (q < 1)).all():
        raise InputError("prior must be one number, or one for each target, from 0 up to but not including 1.")
    if g is not None and not 0 < g < np.inf:
        raise InputError("g must be a positive number.")
    n, r2, _ = regress(np.ascontiguousarray(predictor), np.ascontiguousarray(y.T))
    return np.asarray(expit(logit(q) + log_bayes_factor(n, r2, g or np.sqrt(len(predictor)))))


def sampling_offset(positives: int, negatives: int, genes: int, regulators_per_gene: float) -> float:
    """Return what a case-control sample adds to the log-odds: the log ratio of its two sampling rates."""
    edges = genes * regulators_per_gene
    return float(np.log(positives / edges) - np.log(negatives / (genes * genes - edges)))
