"""Edge log-odds for a screen with too few wells for each knockdown to stand alone. This is our own form.

Every other well is a knockdown's reference. A response counts as an edge so far as no path through another
regulator explains it (the aim of Pinna et al. 2010), and more if the two genes also vary together elsewhere.
The constants were chosen on `simulation.knockdowns.knockout_screen`, seeds 0 to 23.
"""

import numpy as np
from scipy.special import expit, gammaln, logit, polygamma

from yeti_db.arrays import Array

_NOISE_DF, _EFFECT_DF, _EFFECT_SCALE = 20, 3, 3.0
_PASSED_ON, _PATH_DOUBT = 0.5, 0.6
"""The share of a linear prediction that arrives along a path, and the SD of that share."""
MANY_KNOCKDOWNS = 10


def _log_t(z: Array, scale: Array | float, df: float) -> Array:
    constant = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(df * np.pi) / 2
    return np.asarray(constant - (df + 1) / 2 * np.log1p((z / scale) ** 2 / df) - np.log(scale))


def _medians(values: Array, used: Array) -> Array:
    return np.asarray(np.nanmedian(np.where(used, values, np.where(used.any(axis=0), np.nan, 0)), axis=0))


def _moderated(variance: Array, df: Array) -> Array:
    """Log variances shrunk toward their mean, by the share of their spread that sampling alone explains."""
    logs, noise = np.log(variance) + 1 / df, polygamma(1, df / 2)
    real = max(logs.var() - noise.mean(), 0.05)
    own = real / (real + noise)
    return np.asarray(np.exp(own * logs + (1 - own) * logs.mean()) * (1 + 2 * own / df))


def standardize(values: Array, groups: Array, rows: Array) -> Array:
    """Z-scores of each knockdown's mean, then of each control well, against the wells that did not respond.

    `values` is wells x genes, centred by plate. `groups` numbers the knockdowns from 0, with -1 for controls;
    `rows` is the column of each knocked-down gene, or -1.
    """
    count = len(rows)
    unit = np.where(groups < 0, count + np.cumsum(groups < 0) - 1, groups)
    order, wells = np.argsort(unit, kind="stable"), np.bincount(unit)
    values, starts = values[order], np.cumsum(wells) - wells
    n = np.add.reduceat(~np.isnan(values), starts, dtype=float)
    means = np.add.reduceat(np.nan_to_num(values), starts) / np.maximum(n, 1)
    within, within_df = np.nansum((values - means[unit[order]]) ** 2, axis=0), np.maximum(n - 1, 0).sum(axis=0)
    usable = n > 0
    usable[np.flatnonzero(rows >= 0), rows[rows >= 0]] = False
    reference = usable.copy()
    if count < MANY_KNOCKDOWNS and len(means) > count:
        reference[:count] = False
    centre = _medians(means, reference)
    spread = _medians((means[:count] - centre) ** 2, usable[:count]) / 0.455  # the median of a squared normal

    shared = 0.0  # the variance that a knockdown's wells have in common, over that of one well
    if count >= MANY_KNOCKDOWNS and (within > 0).any():
        ratio = np.median((spread * within_df)[within > 0] / within[within > 0])
        shared, within, within_df = max(ratio - 1 / np.median(wells[:count]), 0), within * 0, within_df * 0
    precision = 1 / (shared + 1 / np.maximum(n, 1))
    quiet = reference * 1.0
    if count >= MANY_KNOCKDOWNS:
        quiet *= (means - centre) ** 2 * precision <= 9 * spread * np.median(precision[:count], axis=0)
    share = np.full((len(means), 1), 0.05)
    for _ in range(8):
        weight = quiet * precision
        total = np.maximum(weight.sum(axis=0), 1e-9)
        centre = (weight * means).sum(axis=0) / total
        df = np.maximum(quiet.sum(axis=0) - 1 + within_df, 1)
        variance = ((weight * (means - centre) ** 2).sum(axis=0) + within) / df
        variance = _moderated(np.maximum(variance, 1e-6 * variance.mean() + 1e-300), df)
        error = np.maximum(1 / precision + (1 - 2 * quiet) / total, 0.2 / precision)  # the centre's own error too
        z = np.where(n > 0, (means - centre) / np.sqrt(variance * error), 0)
        responds = expit(logit(share) + _log_t(z, 5, _EFFECT_DF) - _log_t(z, 1, _NOISE_DF)) * usable
        responds[count:] = 0
        quiet, share = usable * (1 - responds), (responds.sum(axis=1, keepdims=True) + 0.5) / (z.shape[1] + 10)
    return z


def screen_log_odds(z: Array, rows: Array) -> Array:
    """Regulators x genes, from the result of `standardize`. Each regulator's share of targets is learned."""
    count, genes = len(rows), z.shape[1]
    (measured,) = np.nonzero(rows >= 0)
    itself = measured, rows[measured]
    others, own = z.clip(-4, 4), z[itself]
    others[itself] = 0
    response = z[:count].copy()
    response[itself] = 0
    slope = response[measured] / np.where(abs(own) > 2, own, np.inf)[:, None]

    others /= np.maximum(np.linalg.norm(others, axis=0), 1e-9)
    agreement = others[:, rows[measured]].T @ others * np.sqrt(len(z)) * np.where(response[measured] > 0, -1, 1)
    together = np.zeros(response.shape)
    if count >= MANY_KNOCKDOWNS:
        together[measured] = np.logaddexp(0, _log_t(agreement - 2, 2, 5) - _log_t(agreement, 1.2, 5)) - np.log(2)

    share = np.full((count, 1), 0.05)
    posterior = expit(logit(share) + _log_t(response, 5, _EFFECT_DF) - _log_t(response, 1, _NOISE_DF))
    moved = (response * posterior)[:, rows[measured]]
    for _ in range(12):
        indirect = moved @ (posterior[measured] * slope)
        null = _log_t(response - _PASSED_ON * indirect, np.hypot(1, _PATH_DOUBT * indirect), _NOISE_DF)
        direct = _log_t(response, np.hypot(_EFFECT_SCALE, indirect), _EFFECT_DF)
        log_odds = logit(share) + np.logaddexp(np.log(0.75) + direct - null, np.log(0.25)) + together
        posterior = (posterior + expit(log_odds)) / 2
        posterior[itself] = 0
        share = (posterior.sum(axis=1, keepdims=True) + 0.5) / (genes + 1)
    return np.asarray(log_odds)
