"""How much each source network counts toward a combined weight, on the log-odds scale."""

import numpy as np

from yeti_db.arrays import Array


def _log_cosh(x: Array) -> Array:
    return np.asarray(np.logaddexp(x, -x))


def context_shares(log_odds: Array, *, mean: bool) -> Array:
    """Return non-negative shares that sum to 1, such that `shares @ log_odds` is the logit of the combined weight.

    The weight is a mixture p = sum m_c p_c: even for the mean, of two order statistics for the quartile.
    With s_c the slope of the logistic curve's chord from L_c to L = logit p, sum m_c s_c (L_c - L) = 0.
    So the shares are m_c s_c, normalized.
    """
    count = len(log_odds)
    rank = np.argsort(np.argsort(log_odds, kind="stable"))
    mixture = np.full(count, 1 / count) if mean else np.maximum(1 - np.abs(rank - 0.75 * (count - 1)), 0)
    with np.errstate(divide="ignore"):
        logs = np.log(mixture)
    combined = np.logaddexp.reduce(logs - np.logaddexp(0, -log_odds))
    combined -= np.logaddexp.reduce(logs - np.logaddexp(0, log_odds))
    half = np.maximum(np.abs(log_odds - combined) / 2, 1e-12)
    logs += half + np.log(-np.expm1(-2 * half) / half) - _log_cosh(log_odds / 2)
    shares = np.exp(logs - logs.max())
    return np.asarray(shares / shares.sum())
