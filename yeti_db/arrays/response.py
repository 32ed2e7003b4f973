"""From z-scores of knockdowns x genes to the probability that a gene responds, and that it responds directly."""

import numpy as np
from scipy.special import expit, gammaln, logsumexp

from yeti_db.arrays import Array
from yeti_db.arrays.summaries import robust_sd

_EFFECT_SCALE, _EFFECT_DF = 3.0, 3
"""The z-score of a visible response follows Student's t with this scale and these degrees of freedom."""
_LARGEST_SHARE, _LARGEST_ODDS = 0.25, 0.6
"""However many genes a knockdown moves, each one must still show a response of its own."""
_UNSEEN = 0.5
"""For each visible response, this many are too slight to see."""
_PSEUDO_RESPONSES = 3
"""Added to a gene's seen and expected responses, so that a small screen says little about how responsive it is."""
_PASSED_ON, _PATH_DOUBT = 0.5, 0.6
"""The share of a linear prediction that arrives along a path, and the SD of that share."""
_KNOWN_PATHS = 10
"""The weight of the paths that the screen shows, against paths through genes that it did not knock down."""
_MANY_RESPONSES, _KNOCKDOWNS_TO_CORRELATE = 100, 10


def _log_t(z: Array, scale: Array | float, df: float) -> Array:
    constant = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(df * np.pi) / 2
    return np.asarray(constant - (df + 1) / 2 * np.log1p((z / scale) ** 2 / df) - np.log(scale))


def _log_visible_factor(z: Array) -> Array:
    return np.asarray(_log_t(z, _EFFECT_SCALE, _EFFECT_DF) + z**2 / 2 + np.log(2 * np.pi) / 2)


def visible_responses(z: Array) -> tuple[Array, Array]:
    """Return the probability that each z-score is a visible response, and each knockdown's share of those.

    The shares are learned by EM, starting from a belief in half a response.
    """
    factor = np.exp(np.minimum(_log_visible_factor(z), 50))
    posterior, share = np.empty_like(factor), np.empty((len(z), 1))
    for k, row in enumerate(factor):
        seen, odds = row[~np.isnan(row)], 0.01
        for _ in range(30):
            expected = len(seen) - (1 / (1 + odds * seen)).sum()
            earlier, share[k] = odds, min((expected + 0.5) / (len(seen) + 10), _LARGEST_SHARE)
            odds = share[k, 0] / (1 - share[k, 0])
            if abs(odds / earlier - 1) < 1e-3:
                break
        posterior[k] = 1 - 1 / (1 + odds * row)
    return posterior, share


def response_log_odds(z: Array, real: int) -> tuple[Array, Array]:
    """Return each pair's prior log-odds of a response, and its log Bayes factor, which is NaN where z is.

    The prior rises with the knockdown's share of responses, and with how often the gene stands out in the other
    knockdowns. Only the first `real` rows teach the latter, as the rest are shams.
    """
    share = visible_responses(z)[1]
    standing_out = np.nan_to_num(visible_responses(z / robust_sd(z, axis=1).clip(0.3)[:, None])[0])
    standing_out[real:] = 0
    expected = np.where(np.isnan(z), 0, standing_out.mean(axis=1, keepdims=True))
    seen_elsewhere, expected_elsewhere = (x.sum(axis=0) - x for x in (standing_out, expected))
    odds = share / (1 - share) * (seen_elsewhere + _PSEUDO_RESPONSES) / (expected_elsewhere + _PSEUDO_RESPONSES)
    with np.errstate(invalid="ignore"):
        return -np.log(1 / odds + 1 / _LARGEST_ODDS), np.logaddexp(_log_visible_factor(z), np.log(_UNSEEN))


def _varying_together(z: Array, own: Array) -> Array:
    """Return the log Bayes factor that a regulator and its target also vary together in the other knockdowns."""
    factor, measured = np.zeros(z.shape), own >= 0
    if len(z) >= _KNOCKDOWNS_TO_CORRELATE:
        profiles = z.clip(-4, 4)
        profiles /= np.maximum(np.linalg.norm(profiles, axis=0), 1e-9)
        agreement = profiles[:, own[measured]].T @ profiles * np.sqrt(len(z)) * np.where(z[measured] > 0, -1, 1)
        factor[measured] = np.logaddexp(0, _log_t(agreement - 2, 2, 5) - _log_t(agreement, 1.2, 5)) - np.log(2)
    return factor


def direct_probability(z: Array, posterior: Array, own: Array, learned: Array | None = None) -> Array:
    """Return the probability that each target responds to its regulator directly, which is at most `posterior`.

    A response is less likely direct if a path through another knocked-down gene predicts it (the aim of Pinna et al.
    2010), or if the regulator has hundreds of them. `own` is the column of each knocked-down gene, or -1. `learned`
    holds the log-odds of a learned prior, which say which of a regulator's responses are the direct ones.
    """
    (measured,) = np.nonzero(own >= 0)
    scored = ~np.isnan(posterior)
    lowered = np.nan_to_num(z[measured, own[measured]])
    z, posterior = np.where(scored, z, 0), np.nan_to_num(posterior)
    moved = z * posterior
    predicted = moved[:, own[measured]] @ (moved[measured] / np.where(abs(lowered) > 2, lowered, np.inf)[:, None])
    by_path = _log_t(z - _PASSED_ON * predicted, np.hypot(1, _PATH_DOUBT * predicted), 20)
    by_path -= _log_t(z, np.hypot(_EFFECT_SCALE, predicted), _EFFECT_DF)
    responses = posterior.sum(axis=1, keepdims=True) + 1
    log_odds = np.log(2 * np.sqrt(responses / 10) / (1 + (responses / _MANY_RESPONSES) ** 1.5))
    log_odds = log_odds + _varying_together(z, own) - np.logaddexp(0, by_path + np.log(_KNOWN_PATHS))
    if learned is not None:
        learned = np.where(scored, learned, -np.inf)
        with np.errstate(invalid="ignore", divide="ignore"):
            log_odds += learned - logsumexp(learned, axis=1, keepdims=True) + np.log(scored.sum(axis=1, keepdims=True))
    return np.where(scored, posterior * expit(log_odds), np.nan)
