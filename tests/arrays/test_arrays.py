"""Distance correlation, imputation, Fisher z and the other array maths against references."""

from itertools import combinations

import dcor
import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.impute import KNNImputer
from support import ORACLES, SLEIPNIR, read_dab

from yeti_db import InputError
from yeti_db.arrays.binning import Correlations
from yeti_db.arrays.cooccurrence import cooccurrence_moments, membership, set_weights
from yeti_db.arrays.correlation import fisher_moments, unit_profiles
from yeti_db.arrays.impute import impute_knn
from yeti_db.arrays.shares import context_shares
from yeti_db.methods import distance_correlation


def matrix(name):
    return pd.read_csv(ORACLES / "selection" / f"{name}.csv", header=None).to_numpy()


@pytest.mark.parametrize("n", [4, 8, 30, 100, 500, 1100])
def test_dcor_matches_r_energy(n):
    expected = pd.read_csv(ORACLES / "selection" / "dcor_expected.csv").query("n == @n")
    found = distance_correlation(matrix(f"dcor_n{n}"), expected[["gene_i", "gene_j"]].to_numpy() - 1)
    np.testing.assert_allclose(found, expected.dcor, rtol=0, atol=1e-9)


@pytest.mark.parametrize("n", [2, 3, 5, 31, 299, 301])
def test_dcor_matches_the_dcor_package_with_ties(n):
    random = np.random.default_rng(n)
    x, pairs = random.poisson(3, (12, n)) + 1e6, random.integers(12, size=(70, 2))
    expected = [dcor.distance_correlation(x[a], x[b], method="naive") for a, b in pairs]
    np.testing.assert_allclose(distance_correlation(x, pairs), expected, atol=1e-7)


@pytest.mark.parametrize("pairs", [[[0, 3]], [[-1, 0]], [0, 1], [[0.5, 1]]])
def test_dcor_refuses_rows_that_do_not_exist(pairs):
    with pytest.raises(InputError, match="row numbers"):
        distance_correlation(np.eye(3), pairs)


@pytest.mark.parametrize("case", ["disjoint", "general"])
def test_imputation_matches_r(case):
    np.testing.assert_allclose(
        impute_knn(matrix(f"knn_{case}_input")), matrix(f"knn_{case}_expected"), rtol=0, atol=1e-12
    )


def test_imputation_across_tiles_matches_a_loop_and_scikit_learn():
    random = np.random.default_rng(0)
    x = random.normal(size=(2500, 12))
    single = x.copy()
    single[np.arange(12) * 200, np.arange(12)] = np.nan
    np.testing.assert_allclose(impute_knn(single), KNNImputer(n_neighbors=10).fit_transform(single))
    x[random.random(x.shape) < 0.06] = np.nan
    found = impute_knn(x)
    for gene in np.flatnonzero(np.isnan(x).any(axis=1))[::25]:
        nearest = np.argsort(np.nanmean((x - x[gene]) ** 2, axis=1))[1:11]
        np.testing.assert_allclose(found[gene], np.where(np.isnan(x[gene]), np.nanmean(x[nearest], axis=0), x[gene]))


@pytest.mark.parametrize("name", ["expr1", "expr2", "expr3", "expr4", "expr6"])
def test_z_scores_match_sleipnir(name):
    table = pd.read_csv(SLEIPNIR / "pcl" / f"{name}.pcl", sep="\t", index_col=0).iloc[1:, 2:]
    table = table[table.std(axis=1) > 1e-9]
    profiles = unit_profiles(table.to_numpy())
    mean, sd = fisher_moments(profiles)
    r = pd.DataFrame(profiles.astype(float) @ profiles.astype(float).T, table.index, table.index)
    expected = read_dab(SLEIPNIR / "data" / f"{name}.dab")
    assert len(expected) == len(table) * (len(table) - 1) // 2
    # Sleipnir rounds its input to float32, and arctanh magnifies that near r = 1.
    assert max(abs((np.arctanh(r.loc[tuple(pair)]) - mean) / sd - z) for pair, z in expected.items()) < 5e-6


def test_fisher_moments_across_tiles_and_exact_dot_products():
    values = np.random.default_rng(1).normal(size=(1500, 5))
    values[7] = values[3]
    profiles = unit_profiles(values)
    z = np.arctanh(np.corrcoef(values)[np.triu_indices(1500, 1)].clip(-0.9999, 0.9999))
    assert fisher_moments(profiles) == pytest.approx((z.mean(), z.std(ddof=1)), abs=1e-6)
    exact = profiles.astype(float)
    assert (exact @ exact.T == exact[:, ::-1] @ exact[:, ::-1].T.copy()).all()


def test_cooccurrence_moments_match_listing_the_pairs():
    random = np.random.default_rng(2)
    sets = [set(random.choice(60, random.integers(1, 25), replace=False)) for _ in range(20)]
    scores = np.array([sum(1 / len(s) for s in sets if {a, b} <= s) for a, b in combinations(set.union(*sets), 2)])
    members = membership(*np.array([(i, gene) for i, s in enumerate(sets) for gene in s]).T)
    sd = np.sqrt((scores**2).sum() / (len(scores) - 1) - scores.mean() ** 2)
    assert cooccurrence_moments(members, set_weights(np.array(list(map(len, sets))))) == pytest.approx(
        (scores.mean(), sd)
    )


@pytest.mark.parametrize("count", [1, 2, 5, 22, 300])
@pytest.mark.parametrize("mean", [True, False])
def test_shares_give_the_logit_of_the_combined_weight(count, mean):
    for spread in (0, 1, 8):
        log_odds = np.random.default_rng(count).normal(-3, spread, count)
        posteriors = special.expit(log_odds)
        shares = context_shares(log_odds, mean=mean)
        assert shares.min() >= 0
        assert special.expit(shares @ log_odds) == pytest.approx(
            posteriors.mean() if mean else np.quantile(posteriors, 0.75)
        )


@pytest.mark.parametrize("samples", [4, 23, 700])
def test_a_tile_bins_scores_on_and_just_below_an_edge_exactly(samples):
    random = np.random.default_rng(samples)
    profiles = unit_profiles(random.normal(size=(150, samples)) + random.normal(size=samples))
    position = np.where(np.arange(150) % 7, np.arange(150), -1)
    r = profiles.astype(float) @ profiles.astype(float).T
    for _ in range(20):
        edges = np.sort(random.choice(r[position >= 0][:, position >= 0].ravel(), 6) + random.choice([0, 1e-15], 6))
        found = np.ones((150, 150), np.uint8)
        Correlations(7, position, profiles, edges).add_tile(np.arange(150), slice(0, 150), 8, found)
        states = (1 + np.searchsorted(edges, r, side="right")) * np.outer(position >= 0, position >= 0)
        np.testing.assert_array_equal(found, 1 + 8 * states)
