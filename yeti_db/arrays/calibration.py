"""Turning scores into log-odds that match the share of related pairs."""

from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.parallel import serial_blas

_KNOTS = np.array([0.5, 0.9, 0.98, 0.996])
"""The quantiles of the score at which the slope may change."""
_LEAST_SLOPE, _SMOOTHING, _SHRINKAGE, _GROUPS = 0.02, 3.0, 0.1, 2048


@dataclass
class Calibration:
    """A rising broken line: log-odds = intercept + slope x score + the sum of bends x max(score - knots, 0)."""

    intercept: float
    slope: float
    knots: Array
    bends: Array

    def log_odds(self, scores: Array) -> Array:
        """Calibrate a vector of scores."""
        found = self.intercept + self.slope * scores
        for knot, bend in zip(self.knots, self.bends, strict=True):
            found += bend * np.maximum(scores - knot, 0)
        return found

    def weights(self, scores: Array) -> Array:
        """Turn scores into probabilities."""
        return np.asarray(1 / (1 + np.exp(np.minimum(-self.log_odds(scores), 700))))

    def scores(self, weights: Array) -> Array:
        """Invert `weights`, erring low."""
        corners, share = np.concatenate([[-1e4], self.knots, [1e4]]), np.clip(weights, 0, 1 - 1e-9)
        with np.errstate(divide="ignore"):
            return np.asarray(np.interp(np.log(share / (1 - share)) - 1e-6, self.log_odds(corners), corners))


def fit_logistic(columns: Array, share: Array, counts: Array, penalty: Array, least: float) -> tuple[float, Array]:
    """Fit an intercept, and coefficients b of at least `least`, with the loss b' `penalty` b / 2 added.

    Each row stands for `counts` pairs, of which `share` are related.
    """
    # SciPy is slow to load, and queries only apply a line that was fitted before.
    from scipy.optimize import minimize
    from scipy.special import expit, logit

    centre = np.average(columns, axis=0, weights=counts)
    scale = np.sqrt(np.average((columns - centre) ** 2, axis=0, weights=counts)).clip(1e-3)
    design, total = (columns - centre) / scale, counts.sum()

    def loss(x: Array) -> tuple[float, Array]:
        log_odds, coefficients = x[0] + design @ x[1:], x[1:] / scale
        errors = counts * (expit(log_odds) - share)
        value = counts @ (np.logaddexp(0, log_odds) - share * log_odds) + coefficients @ penalty @ coefficients / 2
        return value / total, np.append(errors.sum(), errors @ design + penalty @ coefficients / scale) / total

    start = np.append(logit((counts @ share + 0.5) / (total + 1)), least * scale)
    bounds = [(None, None), *((low, None) for low in start[1:])]
    with serial_blas():
        x = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-10).x
    return float(x[0] - centre @ (x[1:] / scale)), x[1:] / scale


def calibrate(scores: Array, labels: Array, represented: Array) -> Calibration:
    """Fit the line to a sample of labelled pairs, each of which stands for `represented` pairs.

    Neighboring slopes are drawn together, so that few pairs give a straight line. No slope is 0, so the order of
    the pairs is kept even if the scores say nothing.
    """
    group = ((scores - scores.min()) / max(np.ptp(scores), 1e-9) * _GROUPS).astype(int)
    counts = np.bincount(group, represented * len(scores) / represented.sum())
    share, level = (
        np.bincount(group, represented * values)[counts > 0] / np.bincount(group, represented)[counts > 0]
        for values in (labels, scores)
    )
    counts = counts[counts > 0]
    knots = np.quantile(level, _KNOTS, weights=counts, method="inverted_cdf")
    stretches = np.clip(level[:, None], np.append(-np.inf, knots), np.append(knots, np.inf))
    steps = np.diff(np.eye(len(knots) + 1), axis=0)
    penalty = _SMOOTHING * steps.T @ steps + _SHRINKAGE * np.eye(len(knots) + 1)
    intercept, slopes = fit_logistic(stretches, share, counts, penalty, _LEAST_SLOPE)
    return Calibration(intercept + float(slopes[1:] @ knots), float(slopes[0]), knots, np.diff(slopes))
