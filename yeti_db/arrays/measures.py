"""The measures by which networks are judged, as functions of arrays.

Each measure gives an array of *draws*: the measured value first, then its value in each resample. `interval` turns
draws into a value with 95% limits. Networks measured with one seed share their resamples, so the draws of two
networks can be divided or subtracted to compare them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from yeti_db.arrays import Array
from yeti_db.arrays.accuracy import MEASURES, Ranking
from yeti_db.arrays.cooccurrence import membership
from yeti_db.parallel import ordered_map

RESAMPLES = 200


class Interval(NamedTuple):
    """A measured value and its 95% limits."""

    value: float
    low: float
    high: float


@dataclass
class LabelledPairs:
    """Pairs of gene numbers, with the label 1 for a related pair and 0 for an unrelated one."""

    a: Array
    b: Array
    labels: Array


def interval(draws: Array) -> Interval:
    """Summarize a value and its resamples. Resamples in which the measure is undefined are left out."""
    defined = draws[1:][~np.isnan(draws[1:])]
    low, high = np.quantile(defined, [0.025, 0.975], method="nearest") if len(defined) else (np.nan, np.nan)
    return Interval(float(draws[0]), float(low), float(high))


def _resampled_counts(items: int, seed: int) -> Array:
    """Say how often each item is drawn: once in the first row, and at random in the others."""
    drawn = np.random.default_rng(seed).multinomial(items, np.full(items, 1 / items), RESAMPLES)
    return np.vstack([np.ones(items), drawn])


def mean_draws(values: Array, seed: int = 0) -> Array:
    """Average independent values, such as one for each gene set, and resample them."""
    return np.asarray(_resampled_counts(len(values), seed) @ values / len(values))


def _gene_resamples(pairs: LabelledPairs, seed: int) -> tuple[Array, Array, Array]:
    """Draw genes, as the pairs of one gene are not independent. Returns the counts and each pair's two columns."""
    genes, columns = np.unique(np.append(pairs.a, pairs.b), return_inverse=True)
    return _resampled_counts(len(genes), seed), columns[: len(pairs.a)], columns[len(pairs.a) :]


def _by_gene(sets: Sequence[Array], genes: int) -> sparse.csr_array:
    numbers = np.repeat(np.arange(len(sets)), [len(members) for members in sets])
    return membership(numbers, np.concatenate(sets), (len(sets), genes)).T.tocsr()


def set_pairs(sets: Sequence[Array], seed: int = 0, genes: int = 1200, largest: int = 60) -> LabelledPairs:
    """Label all pairs of `genes` seeded members of the sets: related if they share a set of at most `largest`."""
    small = [members for members in sets if 2 <= len(members) <= largest]
    if not small:
        return LabelledPairs(*np.empty((3, 0), int))
    candidates = np.unique(np.concatenate(small))
    chosen = np.sort(np.random.default_rng(seed).permutation(candidates)[:genes])
    rows = _by_gene(small, candidates[-1] + 1)[chosen]
    i, j = np.triu_indices(len(chosen), 1)
    return LabelledPairs(chosen[i], chosen[j], ((rows @ rows.T).toarray()[i, j] > 0).astype(float))


def later_pairs(old: Sequence[Array], new: Sequence[Array], seed: int = 0, partners: int = 20) -> LabelledPairs:
    """Label pairs by what a later release of the annotations adds. `old` and `new` list the same contexts.

    A gene (`a`) that joins a context is paired with up to `partners` of its old members with which it shared no
    context before, and with four times as many annotated genes with which it shares none in either release.
    """
    count = 1 + max(int(members.max(initial=0)) for members in (*old, *new))
    before = _by_gene(old, count).toarray() > 0
    ever = before | (_by_gene(new, count).toarray() > 0)
    random, annotated, found = np.random.default_rng(seed), before.any(axis=1), [np.empty((3, 0), int)]
    for gene, context in zip(*np.nonzero(ever & ~before), strict=True):
        related = np.flatnonzero(before[:, context] & ~before[:, before[gene]].any(axis=1))
        unrelated = np.flatnonzero(annotated & ~ever[:, ever[gene]].any(axis=1))
        size = min(partners, len(related), len(unrelated) // 4)
        others = np.append(random.permutation(related)[:size], random.permutation(unrelated)[: 4 * size])
        found.append(np.array([np.full(5 * size, gene), others, np.arange(5 * size) < size]))
    a, b, labels = np.hstack(found)
    return LabelledPairs(a, b, labels.astype(float))


def accuracy_draws(
    pairs: LabelledPairs, weights: Array, seed: int = 0, importance: Array | None = None
) -> dict[str, Array]:
    """Measure how well a network's `weights` rank the pairs, by each of `accuracy.MEASURES`.

    `importance` says how much each pair counts, as `accuracy.matching_weights` does for degree matching.
    """
    ranking = Ranking(weights, pairs.labels)
    counts, first, second = _gene_resamples(pairs, seed)
    first, second = first[ranking.order], second[ranking.order]
    base = 1.0 if importance is None else importance[ranking.order]
    found = np.array(list(ordered_map(lambda drawn: ranking.measures(base * drawn[first] * drawn[second]), counts)))
    return dict(zip(MEASURES, found.T, strict=True))


def calibration_draws(pairs: LabelledPairs, weights: Array, least: float = 0, seed: int = 0) -> tuple[Array, Array]:
    """Give the mean weight and the share related among the pairs of weight `least` or more; NaN if there are none."""
    counts, first, second = _gene_resamples(pairs, seed)
    kept = weights >= least
    first, second, values = first[kept], second[kept], np.array([weights[kept], pairs.labels[kept]])
    with np.errstate(invalid="ignore"):
        means = np.array([values @ (times := drawn[first] * drawn[second]) / times.sum() for drawn in counts])
    return means[:, 0], means[:, 1]


def pairs_within(genes: Array, most: int, random: np.random.Generator) -> Array:
    """List the pairs of `genes` as rows: all of them, or a sample if there are over `most`."""
    n = len(genes)
    if n * (n - 1) // 2 <= most:
        return np.asarray(genes[np.column_stack(np.triu_indices(n, 1))])
    first = random.integers(n, size=most)
    return np.asarray(genes[np.column_stack([first, (first + random.integers(1, n, size=most)) % n])])


def disease_pairs(diseases: Sequence[Array], seed: int = 0, most: int = 5000) -> tuple[Array, Array, Array]:
    """Sample up to `most` pairs within each disease's genes. Returns both genes and the disease's number."""
    parts = [pairs_within(genes, most, np.random.default_rng([seed, k])) for k, genes in enumerate(diseases)]
    a, b = np.ascontiguousarray(np.concatenate(parts).T)
    return a, b, np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def specificity_gains(weights: Array, disease_of_pair: Array, disease_of_study: Array) -> Array:
    """Give each study's specificity gain, from the studies x pairs `weights` of their networks.

    That is the AUROC of its disease's pairs against the other diseases' pairs in its own network, less the mean
    of the same AUROC in the networks of other diseases. Stretching the weights does not change it.
    """
    sizes = np.bincount(disease_of_pair)
    rank_sums = np.array([np.bincount(disease_of_pair, stats.rankdata(row)) for row in weights])
    auroc = ((rank_sums / sizes - (sizes + 1) / 2) / (sizes.sum() - sizes))[:, disease_of_study]
    elsewhere = disease_of_study[:, None] != disease_of_study
    return np.asarray(auroc.diagonal() - (auroc * elsewhere).sum(axis=0) / elsewhere.sum(axis=0))


def disease_draws(values: Array, disease_of_study: Array, seed: int = 0) -> Array:
    """Average a value of each study within each disease, then over diseases, and resample the diseases."""
    number = np.unique(disease_of_study, return_inverse=True)[1]
    return mean_draws(np.bincount(number, values) / np.bincount(number), seed)


def list_recovery(rank: Callable[[Array], Array], members: Array, candidates: Array, seed: int = 0) -> float:
    """Give half of a gene set to `rank`, and return the average precision of the hidden half.

    `rank` returns a score for every gene number. Only `candidates` that were not given are ranked.
    """
    given, hidden = np.array_split(np.random.default_rng(seed).permutation(members), 2)
    ranked = np.setdiff1d(candidates, given)
    ranking = Ranking(rank(given)[ranked], np.isin(ranked, hidden))
    return float(ranking.measures(np.ones(len(ranked)))[MEASURES.index("auprc")])


def score_recovery(predict: Callable[[Array], Array], scores: Array, folds: Array) -> float:
    """Hide each fold in turn, such as whole chromosomes, and correlate the ranks of predicted and hidden scores.

    `predict` takes a mask of the genes whose scores it may use, and returns a score for every gene.
    """
    predicted = np.empty(len(scores))
    for fold in np.unique(folds):
        hidden = folds == fold
        predicted[hidden] = stats.rankdata(predict(~hidden)[hidden]) / (hidden.sum() + 1)
    return float(stats.spearmanr(predicted, scores).statistic)
