"""The measures, against scikit-learn and slow obvious versions."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from yeti_db.arrays import measures


def test_set_pairs_are_related_if_they_share_a_small_set():
    random = np.random.default_rng(0)
    sets = [random.choice(200, size, replace=False) for size in (5, 9, 12, 30, 61)]
    pairs = measures.set_pairs(sets, genes=30)
    assert len(pairs.a) == 30 * 29 / 2
    expected = [any(a in s and b in s for s in sets[:4]) for a, b in zip(pairs.a, pairs.b, strict=True)]
    assert pairs.labels.tolist() == expected
    assert not len(measures.set_pairs(sets[4:]).a)


def test_later_pairs_hold_only_what_the_old_release_did_not_know():
    old = [np.arange(5), np.array([4, 9]), np.arange(10, 40)]
    pairs = measures.later_pairs(old, [np.array([0, 1, 9]), old[1], old[2]])
    assert set(pairs.a) == {9}
    assert sorted(pairs.b[pairs.labels == 1]) == [0, 1, 2, 3]
    assert (pairs.labels == 0).sum() == 16
    assert pairs.b[pairs.labels == 0].min() >= 10


def test_accuracy_and_calibration_match_their_definitions():
    random = np.random.default_rng(1)
    a, b = np.array(list(combinations(range(60), 2))).T
    weights = random.random(len(a))
    pairs = measures.LabelledPairs(a, b, (random.random(len(a)) < weights) * 1.0)
    draws = measures.accuracy_draws(pairs, weights)
    value, low, high = measures.interval(draws["auprc_above_chance"])
    assert value == pytest.approx(average_precision_score(pairs.labels, weights) - pairs.labels.mean())
    assert low < value < high < low + 0.2
    said, true = measures.calibration_draws(pairs, weights, 0.5)
    assert (said[0], true[0]) == pytest.approx((weights[weights >= 0.5].mean(), pairs.labels[weights >= 0.5].mean()))
    assert np.isnan(measures.interval(measures.calibration_draws(pairs, weights, 2)[0])).all()


def test_specificity_gain_matches_its_definition_and_ignores_stretching():
    random = np.random.default_rng(2)
    _, _, group = measures.disease_pairs([np.arange(8), np.arange(5, 30), np.arange(20, 32)], most=100)
    studied = np.array([0, 1, 1, 2])
    weights = (random.normal(size=(4, len(group))) + (group == studied[:, None])).round(1)
    expected = [
        roc_auc_score(group == d, weights[k]) - np.mean([roc_auc_score(group == d, w) for w in weights[studied != d]])
        for k, d in enumerate(studied)
    ]
    assert measures.specificity_gains(np.exp(3 * weights), group, studied) == pytest.approx(expected)
    assert measures.disease_draws(np.array([1, 2, 4, 8]), studied)[0] == pytest.approx(4)


def test_recovery_is_perfect_with_the_answer_and_hides_what_it_measures():
    members, genes = np.arange(10), np.arange(100)
    assert measures.list_recovery(lambda given: np.isin(genes, members) * 1.0, members, genes) == 1
    assert measures.list_recovery(lambda given: np.isin(genes, given) * 1.0, members, genes) == pytest.approx(5 / 95)
    scores, noise = np.random.default_rng(3).normal(size=(2, 1000))
    folds = np.arange(1000) % 5
    assert measures.score_recovery(lambda known: scores, scores, folds) > 0.99
    assert abs(measures.score_recovery(lambda known: np.where(known, scores, noise), scores, folds)) < 0.1
