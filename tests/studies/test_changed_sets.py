"""The test of gene sets, on simulated genes that are correlated within their sets."""

import numpy as np
import pandas as pd
import pytest

from yeti_db.studies.changed_sets import changed_sets
from yeti_db.studies.contrast import compute_contrast
from yeti_db.studies.design import make_design
from yeti_db.studies.question import Question

GENES = np.arange(2000)
SETS = list(GENES[:1200].reshape(40, 30))


def simulated(seed, group, correlation, effects=0):
    random = np.random.default_rng(seed)
    values = random.normal(size=(len(GENES), 2 * group))
    shared = np.repeat(random.normal(size=(len(SETS), 2 * group)), 30, axis=0)
    values[:1200] = np.sqrt(1 - correlation) * values[:1200] + np.sqrt(correlation) * shared
    values[:, :group] += np.reshape(effects, (-1, 1))
    sheet = pd.DataFrame({"group": np.repeat(["a", "b"], group)})
    design = make_design(Question(None, "group:a,b"), sheet)[0]
    return compute_contrast(design, GENES, values + random.uniform(4, 12, (len(GENES), 1)))


@pytest.mark.parametrize(("group", "correlation", "most"), [(3, 0.05, 2), (3, 0.3, 7), (8, 0.3, 4)])
def test_correlated_sets_without_a_difference_are_rarely_found(group, correlation, most):
    runs = [changed_sets(simulated(seed, group, correlation), SETS) for seed in range(40)]
    assert sum((run.fdr <= 0.05).any() for run in runs) <= most
    assert 0.01 < np.mean([run.pvalue <= 0.05 for run in runs]) < 0.075


def test_sets_that_hold_their_share_of_many_changed_genes_are_not_found():
    effects = [np.random.default_rng(seed).normal(0, 2, len(GENES)) * (GENES % 3 == 0) for seed in range(20)]
    runs = [changed_sets(simulated(100 + seed, 8, 0.05, own), SETS) for seed, own in enumerate(effects)]
    assert sum((run.fdr <= 0.05).any() for run in runs) <= 2


def test_three_against_three_show_sets_that_go_up_down_or_both_ways():
    effects = np.zeros(len(GENES))
    effects[SETS[0]], effects[SETS[1]], effects[SETS[2]] = 2.5, -2.5, np.tile([2.5, -2.5], 15)
    found = changed_sets(simulated(0, 3, 0.05, effects), [*SETS, GENES[:4], GENES, np.array([5000])])
    assert set(found.index[found.fdr <= 0.05]) == {0, 1, 2}
    assert list(found.direction[[0, 1]]) == ["up", "down"]
    assert sorted(found.index) == list(range(len(SETS)))


def test_a_set_s_p_value_does_not_depend_on_how_the_sets_are_stored_or_ordered():
    contrast = simulated(0, 5, 0.2)
    together = changed_sets(contrast, SETS).pvalue
    assert changed_sets(contrast, SETS[::-1]).pvalue[36] == pytest.approx(together[3])
    dense = changed_sets(contrast, SETS, np.zeros((len(SETS), len(GENES)))).pvalue
    pd.testing.assert_series_equal(dense, together)
