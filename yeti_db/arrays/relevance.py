"""From a study to a score for each gene, and from such scores to weights for the contexts and terms for the genes."""

import numpy as np
from scipy.special import ndtri

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured, ranks
from yeti_db.arrays.correlation import dot_products
from yeti_db.arrays.expressed import LEAST_AGREEMENT, agreement
from yeti_db.arrays.learned import LEAST_MEMBERSHIP
from yeti_db.arrays.likeness import rounded, unit_rows
from yeti_db.parallel import serial_blas

OWN_SCORE, OWN_PROCESSES = 0.85, 2.75
"""A gene's term is these multiples of its relevance, and of the logarithm of its processes' mean weight."""
_VARIABILITY, _ABSOLUTE_LEVEL = 0.8, 0.4
_CHANCE, _CERTAIN, _LARGEST = 4.0, 6.0, 5.0
_HALF_RELIABLE, _UNDECIDED = 0.03, 0.05


def normal_scores(values: Array) -> Array:
    """Replace values by the normal quantiles of their ranks."""
    return np.asarray(ndtri(ranks(values)))


def _unusual(values: Array, usual: Array) -> Array:
    """Give normal scores to what a line through the `usual` values leaves unexplained."""
    x, y = np.nan_to_num(usual, nan=0.5), values - values.mean()
    x = x - x.mean()
    return normal_scores(y - x * (x * y).sum() / (x * x).sum() if np.ptp(x) else y)


def prominence(level: Array, variability: Array, usual_level: Array, usual_variability: Array) -> Array:
    """Give each gene a normal score for how much more it is expressed, and varies, here than it usually does.

    Levels count only as far as they follow the usual ones. A profile without samples has equal `variability`.
    """
    level = level.astype(float)
    informative = np.clip(agreement(level, usual_level) / LEAST_AGREEMENT, 0, 1) ** 2
    by_level = _unusual(level, usual_level) + _ABSOLUTE_LEVEL * normal_scores(level)
    return normal_scores(informative * by_level + _VARIABILITY * _unusual(ranks(variability), usual_variability))


def unmeasured_relevance(usual_level: Array) -> Array:
    """Give each gene its relevance in case a study lacks it: near the middle, or lower if it is usually silent."""
    scores, known = np.zeros(len(usual_level)), np.isfinite(usual_level)
    scores[known] = normal_scores(usual_level[known])
    return np.asarray(scores.clip(-2, 0) - 0.1)


def context_activity(membership: Array, relevance: Array) -> Array:
    """Correlate the genes' relevance with each column of their predicted `membership`, as z-scores.

    If relevance were dealt to the genes at random, each would have mean 0 and SD 1.
    """
    columns = unit_rows(membership - np.float32(LEAST_MEMBERSHIP))
    columns -= columns.mean(axis=0)
    with serial_blas():
        products = (relevance / max(relevance.std(), 1e-9)).astype(np.float32) @ columns
    return np.asarray(products / np.linalg.norm(columns, axis=0).clip(1e-3), float)


def signal_strength(activity: Array) -> float:
    """Say from 0 to 1 how surely the genes' relevance has to do with function. Random scores give 0."""
    return float(np.clip((np.abs(activity).max() - _CHANCE) / (_CERTAIN - _CHANCE), 0, 1))


def context_weights(activity: Array, strength: float, bonus: Array) -> Array:
    """Weigh each context by exp(strength x its activity in SDs over contexts + bonus), with a mean of 1."""
    standardized = (activity - activity.mean()) / max(activity.std(), 1)
    weights = np.exp(strength * standardized.clip(-_LARGEST, _LARGEST) + bonus)
    return rounded(weights / weights.mean()).clip(2.0**-12).astype(float)


def process_terms(membership: Array, weights: Array) -> Array:
    """Give each gene a term for how heavy its predicted contexts are. It is 0 if all weights are 1."""
    predicted = membership - np.float32(LEAST_MEMBERSHIP)
    weighted, plain = np.einsum("gc,c->g", predicted, weights), predicted.sum(axis=1, dtype=float)
    return np.asarray(OWN_PROCESSES * np.log((weighted + _UNDECIDED) / (plain + _UNDECIDED)))


def reliability(data: Measured, a: Array, b: Array, related: Array) -> float:
    """Say from 0 to 1 by how much the study's correlations favour the `related` ones of some pairs.

    Negative correlations count too. Samples of unequal depth spread correlations both ways, which is no evidence.
    """
    i, j = data.rows(a), data.rows(b)
    covered = (i >= 0) & (j >= 0)
    r, related = dot_products(data.profiles, i[covered], j[covered]), related[covered]
    if min(related.sum(), (~related).sum()) < 2 or not r.std():
        return 0.0
    noise = np.sqrt(1 / related.sum() + 1 / (~related).sum())
    gap = max((r[related].mean() - r[~related].mean()) / r.std() - 2 * noise, 0)
    return float(gap**2 / (gap**2 + _HALF_RELIABLE**2))
