"""The maths of ranking genes, against slow and obvious versions. All data is simulated."""

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from yeti_db.arrays.gene_ranking import Labels, Ranker, Traits
from yeti_db.arrays.ranking_accuracy import judge_list, judge_scores

GENES = 1500
RANDOM = np.random.default_rng(0)
DEGREE = RANDOM.normal(size=(GENES, 1))
DENSE = (np.hstack([RANDOM.normal(size=(GENES, 40)), 3 * DEGREE]) / 7).astype(np.float32)
SPARSE = sparse.random_array((GENES, 300), density=0.01, rng=RANDOM, dtype=np.float32).tocsr()
RANKER = Ranker([Traits(DENSE, 0.02, 0), Traits(SPARSE, 0.05, 0)], for_list=True)
SIDE_BY_SIDE = np.hstack([DENSE * 0.02**0.5, SPARSE.toarray() * 0.05**0.5])


def judged(labels):
    spread = RANKER.spread(labels.by_fold(GENES))
    return (
        judge_list(labels, spread, DEGREE) if labels.is_list else judge_scores(labels, labels.held_out(spread), DEGREE)
    )


def test_each_gene_is_scored_by_a_ridge_regression_without_its_fold():
    labels = Labels.of_list(np.arange(0, 200, 10))
    columns = labels.by_fold(GENES)
    found = labels.held_out(RANKER.spread(columns))
    for gene, fold, scale in ((1, None, 1), (30, labels.folds[3], 20 / 18)):
        y = columns[:, np.arange(10) != fold].sum(axis=1)
        expected = Ridge(alpha=1).fit(SIDE_BY_SIDE, y).predict(SIDE_BY_SIDE)[gene] - y.mean()
        assert found[gene] == pytest.approx(scale * expected, abs=1e-5)


def test_likeness_is_the_centred_kernel():
    centred, genes, others = SIDE_BY_SIDE - SIDE_BY_SIDE.mean(axis=0), np.arange(50), np.array([7, 3, 900])
    np.testing.assert_allclose(RANKER.likeness(genes, others), centred[genes] @ centred[others].T, atol=1e-6)


def test_no_score_depends_on_its_own_chromosome():
    scores, chromosomes = np.random.default_rng(1).normal(size=GENES), np.arange(GENES) // 300
    both = [
        Labels.of_scores(np.arange(GENES), s, chromosomes) for s in (scores, np.where(chromosomes, scores, -scores))
    ]
    first, second = (labels.held_out(RANKER.spread(labels.by_fold(GENES))) for labels in both)
    np.testing.assert_allclose(first[:300], second[:300], atol=1e-6)
    assert not np.allclose(first[300:], second[300:], atol=1e-3)


def test_the_measures_are_those_of_the_hidden_labels():
    signal = DENSE[:, 0] * 7 + np.random.default_rng(2).normal(size=GENES)
    listed, scored = Labels.of_list(np.argsort(-signal)[:80]), Labels.of_scores(np.arange(GENES), signal)
    by_list, by_scores = (labels.held_out(RANKER.spread(labels.by_fold(GENES))) for labels in (listed, scored))
    auroc = roc_auc_score(np.isin(np.arange(GENES), listed.genes), by_list)
    assert judged(listed).measures["AUROC"][0] == pytest.approx(auroc, abs=0.03)
    correlation = stats.spearmanr(by_scores, scored.values).statistic
    assert judged(scored).measures["rank correlation"][0] == pytest.approx(correlation)
    assert judged(listed).informative
    assert judged(scored).informative


@pytest.mark.parametrize("preference", [0, 1.5])
def test_labels_that_follow_nothing_or_only_degree_are_seldom_informative(preference):
    random, called = np.random.default_rng(3), 0
    for size in range(10, 110, 4):
        scores = preference * DEGREE[:, 0] + random.gumbel(size=GENES)
        called += judged(Labels.of_list(np.argsort(-scores)[:size])).informative
        called += judged(Labels.of_scores(np.arange(GENES), scores)).informative
    assert called <= 3
