"""How well a ranking finds the labels that it was not given, beside a baseline that knows only connectedness."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from yeti_db.arrays import Array
from yeti_db.arrays.gene_ranking import Labels, Ranker, Traits, normal_ranks, standardized

SIGNIFICANT = 0.01
_PEERS = 200
"""A listed gene is compared with this many others that the baseline ranks next to it."""


@dataclass
class Accuracy:
    """Cross-validated measures by name, each for the ranking, the baseline and chance.

    `pvalue` is for the hypothesis that the ranking knows nothing of the labels beyond what the baseline does.
    """

    measures: dict[str, tuple[float, float, float]]
    pvalue: float

    @property
    def informative(self) -> bool:
        """Whether the ranking knows more than connectedness explains."""
        return self.pvalue < SIGNIFICANT


def _share_above(values: Array, others: Array) -> Array:
    """Return for each value the share of `others` that pass it. Ties count half."""
    ordered = np.sort(others)
    below = np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")
    return np.asarray(1 - below / (2 * len(others)))


def _passed_by(labels: Labels, spread: Array, unlisted: Array) -> Array:
    """Return the share of unlisted genes that outrank each listed one, when its fold is hidden."""
    shares, total = np.empty(len(labels.genes)), spread.sum(axis=1)
    for fold in range(spread.shape[1]):
        scores, hidden = total - spread[:, fold], labels.folds == fold
        shares[hidden] = _share_above(scores[labels.genes[hidden]], scores[unlisted])
    return shares


def _average_precision(shares: Array, unlisted: int) -> float:
    found = np.arange(1, len(shares) + 1)
    return float(np.mean(found / (found + np.sort(shares) * unlisted)))


def _unexplained(values: Array, covariates: Array) -> Array:
    centred = covariates - covariates.mean(axis=0)
    return np.asarray(values - values.mean() - centred @ np.linalg.lstsq(centred, values, rcond=None)[0])


def _baseline(labels: Labels, connectedness: Array) -> tuple[Array, Array]:
    """Spread each fold of the labels by the columns of `connectedness` alone. Also returns them with their squares."""
    degrees = standardized(connectedness)
    covariates, strength = np.hstack([degrees, standardized(degrees**2)]), 5 / len(degrees)
    ranker = Ranker([Traits(degrees, strength, strength)], for_list=True)
    return ranker.spread(labels.by_fold(len(degrees))), covariates.astype(float)


def judge_list(labels: Labels, spread: Array, connectedness: Array) -> Accuracy:
    """Judge the genes x folds `spread` of a list. `connectedness` has a column for each measure of that."""
    baseline, covariates = _baseline(labels, connectedness)
    unlisted = np.setdiff1d(np.arange(len(spread)), labels.genes)
    shares = [_passed_by(labels, columns, unlisted) for columns in (spread, baseline)]
    ours, theirs = (_average_precision(share, len(unlisted)) for share in shares)
    measures = {
        "average precision": (ours, theirs, len(labels.genes) / len(spread)),
        "AUROC": (1 - float(shares[0].mean()), 1 - float(shares[1].mean()), 0.5),
    }
    scores = normal_ranks(spread.sum(axis=1))
    scores[unlisted] = normal_ranks(scores[unlisted])
    scores[labels.genes] = -ndtri((shares[0] * len(unlisted) + 1) / (len(unlisted) + 2))
    scores, connected = _unexplained(scores, covariates), baseline.sum(axis=1)
    unlisted = unlisted[np.argsort(connected[unlisted], kind="stable")]
    count = min(_PEERS, len(unlisted) // 4 + 1)
    first = (np.searchsorted(connected[unlisted], connected[labels.genes]) - count // 2).clip(0, len(unlisted) - count)
    peers, own = scores[unlisted[first[:, None] + np.arange(count)]], scores[labels.genes, None]
    beaten = ((own > peers).sum(axis=1) + (own == peers).sum(axis=1) / 2 + 1) / (count + 2)
    # Each two genes lift each other's scores, which doubles the variance of the sum.
    return Accuracy(measures, float(ndtr(-ndtri(beaten).sum() / np.sqrt(2 * len(beaten)))))


def judge_scores(labels: Labels, held_out: Array, connectedness: Array) -> Accuracy:
    """Judge a prediction of every gene's score that was made without its fold."""
    baseline, covariates = _baseline(labels, connectedness)
    ours, theirs = held_out[labels.genes], labels.held_out(baseline)[labels.genes]
    truth, *predicted = (standardized(ndtr(normal_ranks(values))) for values in (labels.values, ours, theirs))
    measures = {"rank correlation": (float(np.mean(predicted[0] * truth)), float(np.mean(predicted[1] * truth)), 0.0)}
    known = covariates[labels.genes]
    products = _unexplained(normal_ranks(ours), known) * _unexplained(labels.trend().values, known)
    # Neighbors on a chromosome are not independent, which the scatter between the folds shows.
    between_folds = np.bincount(labels.folds, products - products.mean())
    variance = 2 * max(np.sum(products**2), np.sum(between_folds**2), 1e-12)
    return Accuracy(measures, float(ndtr(-products.sum() / np.sqrt(variance))))
