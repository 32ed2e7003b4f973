"""The array maths of `modules` and `compare`, on simulated numbers."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse, stats
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from statsmodels.regression.linear_model import OLS

from yeti_db.arrays.associations import associate, fdr_by_family
from yeti_db.arrays.correlation import unit_profiles
from yeti_db.arrays.eigengenes import beyond_chance, eigengene, merged, with_followers
from yeti_db.arrays.exchange import exchange_test
from yeti_db.explore.traits import trait_table
from yeti_db.studies.design import make_design
from yeti_db.studies.question import Question


@pytest.mark.parametrize("seed", range(4))
def test_an_eigengene_is_the_first_component_and_rises_with_its_genes(seed):
    random = np.random.default_rng(seed)
    profiles = unit_profiles(random.normal(size=(30, 12)) + random.normal(size=12))
    found, explained = eigengene(profiles)
    peer = PCA(1).fit(profiles.T.astype(float))
    assert abs(np.corrcoef(found, peer.transform(profiles.T)[:, 0])[0, 1]) == pytest.approx(1)
    assert explained == pytest.approx(peer.explained_variance_ratio_[0])
    assert (profiles @ found).mean() > 0.3


@pytest.mark.parametrize("samples", [4, 8, 40])
@pytest.mark.parametrize(("tails", "unevenness"), [(2, 0), (100, 0), (100, 0.5)])
def test_clusters_of_noise_are_no_modules_even_if_they_look_tight(samples, tails, unevenness):
    random = np.random.default_rng(samples)
    profiles = unit_profiles(random.standard_t(tails, (2000, samples)) * random.lognormal(0, unevenness, samples))
    assert (beyond_chance(profiles, KMeans(25, n_init=1, random_state=0).fit_predict(profiles)) == -1).all()


def test_a_module_sheds_strangers_joins_its_twin_and_adopts_followers():
    random = np.random.default_rng(0)
    values = random.normal(size=(600, 30))
    values[:100] += 2 * random.normal(size=30)
    values[100:130] += 2 * random.normal(size=30)
    module = np.full(600, -1)
    module[:40], module[40:80], module[100:130], module[200:210], module[300:350] = 0, 1, 2, 0, 3
    profiles = unit_profiles(values)
    kept = beyond_chance(profiles, module)
    assert (merged(profiles, kept, 0.9, 79) == kept).all()
    found = with_followers(profiles, merged(profiles, kept, 0.9, 80))
    assert len(set(found[:80])) == len(set(found[100:130])) == 1
    assert 0 <= found[0] != found[100] >= 0
    assert (found[80:100] == found[0]).mean() > 0.5
    assert (found[130:] >= 0).sum() <= 1


def slow_pvalue(values, trait, covariates):
    """The largest P of statsmodels's F tests on all samples and without each one."""
    found, slopes = [], []
    for kept in (np.arange(len(values)) != left_out for left_out in range(-1, len(values))):
        null = np.column_stack([np.ones(len(values)), covariates])[kept]
        fits = [OLS(values[kept], linalg.orth(matrix)).fit() for matrix in (np.hstack([null, trait[kept]]), null)]
        found.append(fits[0].compare_f_test(fits[1])[1])
        slopes.append(trait[kept, 0] @ fits[1].resid)
    return 1 if trait.shape[1] == 1 and min(slopes) < 0 < max(slopes) else max(found)


@pytest.mark.parametrize("kind", ["amount", "paired", "factor with a lone sample"])
def test_an_association_has_the_largest_p_without_any_one_sample(kind):
    random = np.random.default_rng(1)
    trait, covariates = random.normal(size=(2, 14, 1))
    if kind == "paired":
        trait, covariates = np.arange(14.0)[:, None] % 2, np.eye(8)[[0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7]]
    elif kind != "amount":
        trait = np.eye(4)[[0] * 5 + [1] * 4 + [2] * 4 + [3]]
    eigengenes = random.normal(size=(14, 12)) + trait[:, :1] + covariates[:, :1]
    expected = [slow_pvalue(values, trait, covariates) for values in eigengenes.T]
    np.testing.assert_allclose(associate(eigengenes, trait, covariates)[1], expected)


def test_an_association_is_a_partial_correlation():
    eigengene, trait, covariate = np.random.default_rng(1).normal(size=(3, 20, 1))
    precision = np.linalg.inv(np.corrcoef(np.hstack([eigengene, trait, covariate]).T))
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    assert associate(eigengene, trait, covariate)[0][0] == pytest.approx(partial)
    assert associate(eigengene, trait, 2 * trait) is None


def paired_study(random, pairs):
    """A sheet, its paired design, and 30 eigengenes that differ much between donors."""
    sheet = pd.DataFrame({"group": ["a", "b"] * pairs, "pair": np.repeat([f"p{i}" for i in range(pairs)], 2)})
    sheet = sheet.rename(index=str)
    design, _ = make_design(Question(None, "group:b,a", ("pair",)), sheet)
    return sheet, design, random.normal(size=(2 * pairs, 30)) + 5 * random.normal(size=(pairs, 30)).repeat(2, axis=0)


@pytest.mark.parametrize("with_contrast", [True, False])
def test_one_strong_effect_in_six_pairs_is_found_once_and_one_outlier_is_not(with_contrast):
    sheet, design, eigengenes = paired_study(np.random.default_rng(0), 6)
    eigengenes[1::2, 0] += 15
    eigengenes[1, 1] += 1000
    traits = trait_table(sheet, design if with_contrast else None, eigengenes)
    assert set(traits.trait) == {"(contrast)" if with_contrast else "group: a", "pair"}
    assert traits.query("trait != 'pair' and fdr <= 0.05").module.tolist() == [1]


def test_a_column_is_still_tested_within_donors_if_the_contrast_ignores_them():
    sheet, _, eigengenes = paired_study(np.random.default_rng(0), 6)
    design, _ = make_design(Question(None, "group:b,a"), sheet)
    assert set(trait_table(sheet, design, eigengenes).trait) == {"(contrast)", "group: a", "pair"}


def test_true_findings_in_one_family_let_no_false_ones_pass_in_another():
    nulls = np.random.default_rng(0).random((1000, 3, 30))
    beside_true = [fdr_by_family([np.full(300, 1e-9), null[0]])[1].min() <= 0.05 for null in nulls]
    all_null = [np.min(fdr_by_family(list(null))) <= 0.05 for null in nulls]
    assert [np.mean(beside_true), np.mean(all_null)] == pytest.approx([0.05, 0.05], abs=0.02)


def test_an_outlier_in_a_small_group_is_no_association():
    eigengenes, group = np.random.default_rng(2).standard_cauchy((30, 200_000)), (np.arange(30) < 2)[:, None] * 1.0
    assert (stats.pearsonr(eigengenes, group).pvalue < 0.001).mean() > 0.02
    assert (associate(eigengenes, group, np.empty((30, 0)))[1] < 0.001).mean() <= 0.001


def correlated_genes(random, samples):
    return random.standard_t(4, (120, samples)) + random.normal(size=(120, 2)) @ random.normal(size=(2, samples))


SETS = sparse.csr_array(np.repeat(np.eye(12, dtype=np.float32), 10, axis=1))


@pytest.mark.parametrize("first", [4, 12])
def test_random_splits_of_correlated_genes_seldom_give_a_finding(first, monkeypatch):
    monkeypatch.setattr("yeti_db.arrays.exchange.DEALS", 99)
    random = np.random.default_rng(first)
    tests = [exchange_test(*np.hsplit(correlated_genes(random, 24), [first]), SETS) for _ in range(300)]
    assert np.mean([min(genes.fdr.min(), sets.fdr.min()) <= 0.05 for genes, sets, _ in tests]) <= 0.08
    assert stats.kstest([overall for *_, overall in tests], "uniform").pvalue > 0.01


def test_genes_that_are_higher_or_more_variable_or_correlated_are_found_on_their_side():
    first, second = np.random.default_rng(3).normal(size=(2, 120, 100))
    first[:10] += 1
    second[10:20] *= 3
    second[20:30] = (second[20:30] + second[20]) / np.sqrt(2)
    genes, sets, overall = exchange_test(first, second, SETS)
    assert overall == 0.001
    found = np.sign(genes.z) * (genes.fdr <= 0.05)
    assert (found[:10, 0].tolist(), found[10:20, 1].tolist()) == ([-1] * 10, [1] * 10)
    assert np.count_nonzero(found[30:]) <= 3
    found = np.sign(sets.z) * (sets.fdr <= 0.05)
    assert (found[:3].tolist(), np.count_nonzero(found[3:]) <= 1) == ([[-1, 0], [0, 1], [0, 1]], True)
