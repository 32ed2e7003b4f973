"""Every kind of evidence gives the states that a slow, obvious calculation does."""

import numpy as np
import pytest
from scipy import sparse

from yeti_db.arrays.binning import Cooccurrence, Correlations, ListedPairs
from yeti_db.arrays.correlation import MAX_R, fisher_moments, standardize, unit_profiles

GENES = 40


def disordered(dense, rng):
    """Each row shuffled and with some cells twice, in a matrix that claims to be in order."""
    rows = [np.flatnonzero(row) for row in dense]
    rows = [rng.permutation(np.append(row, row[::3])) for row in rows]
    values = np.concatenate([whole[row] for whole, row in zip(dense, rows, strict=True)])
    matrix = sparse.csr_array((values, np.concatenate(rows), np.cumsum([0, *map(len, rows)])), shape=dense.shape)
    matrix.has_canonical_format = True
    return matrix


def assert_states(evidence, expected):
    a, b = np.indices((GENES, GENES)).reshape(2, -1)
    pairs = np.zeros(len(a), np.uint8)
    evidence.add_pairs(a, b, 3, pairs)
    np.testing.assert_array_equal(pairs, 3 * expected.ravel())
    for columns in (slice(0, GENES), slice(17, 29), slice(GENES - 1, GENES)):
        tile = np.zeros((GENES, columns.stop - columns.start), np.uint8)
        evidence.add_tile(np.arange(GENES), columns, 3, tile)
        np.testing.assert_array_equal(tile, 3 * expected[:, columns])


@pytest.mark.parametrize("density", [0, 0.05, 0.6])
def test_listed_pairs(density):
    rng = np.random.default_rng(1)
    upper = np.triu(rng.integers(2, 5, (GENES, GENES)) * (rng.random((GENES, GENES)) < density), 1)
    states, default = (upper + upper.T).astype(np.uint8), rng.integers(0, 2, GENES).astype(np.uint8)
    expected = np.where(states, states, np.minimum.outer(default, default))
    assert_states(ListedPairs(4, disordered(states, rng), default), expected)


@pytest.mark.parametrize("density", [0, 0.05, 0.6])
def test_gene_sets(density):
    rng = np.random.default_rng(2)
    members = (rng.random((12, GENES)) < density).astype(np.float32)
    weights, edges, covered = rng.integers(1, 4, 12) / 4, np.array([0.2, 1, 2, 3]), members.any(axis=0)
    expected = (1 + np.digitize(members.T * weights @ members, edges)) * np.outer(covered, covered)
    assert_states(Cooccurrence(disordered(members, rng), weights, edges), expected)


@pytest.mark.parametrize("samples", [3, 22, 301])
@pytest.mark.parametrize("outer", [0.9999, 2])
def test_correlations_on_an_edge_at_the_extremes_and_of_absent_genes(samples, outer):
    rng = np.random.default_rng(samples)
    profiles = unit_profiles(rng.normal(size=(GENES, samples)))
    profiles[1], profiles[2] = profiles[0], -profiles[0]
    position = np.where(rng.random(GENES) < 0.2, -1, np.arange(GENES)).astype(np.int32)
    position[:8] = range(8)
    r = profiles.astype(float) @ profiles.astype(float).T
    edges = np.sort([-outer, r[3, 4], np.nextafter(r[3, 5], 2), np.nextafter(r[6, 7], -2), 0, outer])
    expected = (1 + np.digitize(r, edges)) * np.outer(position >= 0, position >= 0)
    assert_states(Correlations(7, position, profiles, edges), expected)


@pytest.mark.parametrize("genes", [3, 31, 32, 33, 64, 65, 200])
def test_fisher_moments_count_each_pair_once(genes):
    profiles = unit_profiles(np.random.default_rng(genes).normal(size=(genes, 9)))
    r = (profiles.astype(float) @ profiles.astype(float).T)[np.triu_indices(genes, 1)]
    z = np.arctanh(r.clip(-MAX_R, MAX_R))
    assert fisher_moments(profiles) == pytest.approx(standardize(z.sum(), (z**2).sum(), len(z)), abs=1e-6)
