"""The maths of the method plus, against slow obvious versions. All data is simulated."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from yeti_db.arrays import expressed, features, relevance, sweep
from yeti_db.arrays.activity import measure, ranks
from yeti_db.arrays.binning import Correlations
from yeti_db.arrays.calibration import Calibration, calibrate
from yeti_db.arrays.correlation import unit_profiles
from yeti_db.arrays.learned import Emphasis, LearnedScorer
from yeti_db.arrays.likeness import as_membership
from yeti_db.arrays.pair_sums import Likeness, PairEvidence
from yeti_db.arrays.ridge import PENALTY, KernelRidge
from yeti_db.arrays.stored_sums import WIDTH, StoredSums
from yeti_db.parallel import Resources, spans, using

GENES = 300
EVERY = np.arange(GENES)


def described(expression=True, interactions=True, sets=True):
    random = np.random.default_rng(0)
    datasets = [measure(EVERY[d:], random.normal(size=(GENES - d, 12))) for d in range(3 * expression)]
    links = sparse.random_array((GENES, GENES), density=0.01 * interactions, rng=1, format="csr")
    members = (sparse.random_array((GENES, 500), density=0.02, rng=2, format="csr") > 0).astype(np.float32)
    return features.describe_genes(datasets, (links + links.T > 0).astype(np.float32), [members] * sets)


@pytest.fixture(scope="module")
def genes():
    return described()


def refitted(genes, known, values):
    overall, partners, sets = genes.overall.astype(float), genes.partners.toarray(), genes.sets.toarray()
    likeness = np.exp(2.5 * (overall @ overall.T - 1)) + partners @ partners.T + 0.35 * sets @ sets.T
    return likeness[:, known] @ np.linalg.solve(likeness[np.ix_(known, known)] + PENALTY * np.eye(len(known)), values)


def test_leaving_genes_out_in_closed_form_equals_refitting(genes):
    known, values = EVERY[::2], np.random.default_rng(1).random((150, 4)) < 0.2
    folds = np.arange(150) % 3
    alone, by_fold = KernelRidge(genes, known).predict(values, folds)
    assert alone[1::2] == pytest.approx(refitted(genes, known, values)[1::2], abs=1e-5)
    for k in (0, 77, 149):
        for found, kept in ((alone, np.arange(150) != k), (by_fold, folds != folds[k])):
            assert found[known[k]] == pytest.approx(refitted(genes, known[kept], values[kept])[known[k]], abs=1e-5)


def test_a_genes_own_labels_do_not_reach_its_row(genes):
    ridge, values = KernelRidge(genes, EVERY), np.random.default_rng(2).random((GENES, 4)) < 0.2
    before = ridge.predict(values)[0]
    values[7] = ~values[7]
    change = np.abs(ridge.predict(values)[0] - before).max(axis=1)
    assert change[7] < 1e-6
    assert change.max() > 0.01


@pytest.mark.parametrize("kind", ["expression", "interactions", "sets"])
def test_any_one_kind_of_evidence_describes_genes(kind):
    found = described(**{name: name == kind for name in ("expression", "interactions", "sets")})
    assert np.median(np.linalg.norm(found.overall, axis=1)) == pytest.approx(1, abs=1e-3)
    assert np.linalg.eigvalsh(found.likeness(EVERY, EVERY)).min() > -1e-3


def test_components_of_many_datasets_are_those_of_all_side_by_side(monkeypatch):
    monkeypatch.setattr(features, "_COLUMNS_AT_ONCE", 20)
    random = np.random.default_rng(3)
    values = (random.normal(size=(GENES, 5)) @ random.normal(size=(5, 90))).astype(np.float32)
    running = features._RunningComponents(GENES, 5)
    for columns in spans(90, 9):
        running.add(EVERY, values[:, columns])
    found = running.result()[0]
    assert found @ found.T == pytest.approx(values @ values.T, abs=0.01)


def test_results_do_not_depend_on_the_number_of_threads():
    found = []
    for threads in (1, 3):
        with using(Resources(threads)):
            found.append(KernelRidge(described(), EVERY[::2]).predict(np.eye(150)[:, :9])[0])
    assert np.array_equal(*found)


def test_tiles_of_stored_sums_equal_the_formula(genes):
    random = np.random.default_rng(4)
    profiles, edges = unit_profiles(random.normal(size=(GENES, 9))), np.linspace(-0.5, 0.6, 6)
    table = random.integers(-300, 300, 8, dtype=np.int32)
    likenesses = [Likeness("a", genes.partners, 0.9, 0.01), Likeness("b", genes.overall, 3, 0)]
    evidence = PairEvidence([Correlations(7, EVERY.astype(np.int32), profiles, edges)], [table], likenesses)
    strips = [evidence.strip(columns) for columns in spans(GENES, WIDTH)]
    stored = StoredSums(np.vstack(strips), np.array([EVERY, WIDTH + EVERY]), EVERY)
    membership, line = as_membership(random.normal(0, 0.2, (GENES, 6))), Calibration(-1, 0.5, np.ones(1), np.ones(1))
    weights = relevance.context_weights(random.normal(size=6), 1, np.zeros(6))
    emphasis = Emphasis(weights, random.normal(size=GENES), profiles, 1.5, line)
    r, overall = profiles.astype(float) @ profiles.T, genes.overall.astype(float)
    score = table[1 + np.searchsorted(edges, r, side="right")] / 512 + 3 * overall @ overall.T + 1.5 * r
    score += 0.9 * np.log1p((genes.partners @ genes.partners.T).toarray() / 0.01)
    score += 1.4 * np.log(membership * weights @ membership.T) + np.add.outer(*[emphasis.gene_terms] * 2)
    scorer = LearnedScorer(stored, membership, 1.4, emphasis)
    tile = scorer.tile(EVERY, slice(0, GENES))
    assert tile == pytest.approx(expit(-1 + 0.5 * score + (score - 1).clip(0)), abs=1e-3)
    assert np.array_equal(tile, tile.T)
    assert np.array_equal(tile, replace(scorer, sums=evidence).tile(EVERY, slice(0, GENES)))
    floors = random.random((2, GENES))
    skipping = scorer.tile(EVERY, slice(0, GENES), tuple(floors))
    assert (skipping < 0).mean() > 0.2
    assert np.array_equal(skipping[wanted := tile >= np.minimum.outer(*floors)], tile[wanted])


def test_calibration_finds_a_bent_line_from_a_biased_sample_and_always_rises():
    random = np.random.default_rng(5)
    scores = random.normal(size=400_000)
    truth = expit(-3 + 0.3 * scores + 2.5 * (scores - 1.28).clip(0))
    labels = random.random(len(scores)) < truth
    kept = labels | (random.random(len(scores)) < 0.2)
    line = calibrate(scores[kept], labels[kept] * 1.0, np.where(labels, 1, 5.0)[kept])
    assert np.abs(expit(line.log_odds(scores)) - truth)[truth > 0.5].mean() < 0.03
    assert line.scores(line.weights(scores[:9])) == pytest.approx(scores[:9], abs=1e-4)
    backwards = calibrate(-scores, labels * 1.0, np.ones(len(scores)))
    assert (np.diff(backwards.log_odds(np.linspace(-9, 9, 50))) > 0).all()


def test_genes_are_called_off_in_counts_and_arrays_but_never_in_log_ratios():
    random = np.random.default_rng(6)
    on = np.arange(2000) >= 600
    usual = ranks(on + random.normal(0, 0.2, 2000))
    array = np.where(on, random.uniform(6, 12, 2000), 4)[:, None] + random.normal(0, 0.3, (2000, 12))

    def called(values, scale="log", usual=usual, rows=slice(None)):
        level, controls = measure(np.arange(len(values)), values).level, expressed.usually_silent(usual)
        return expressed.expressed_genes(values[rows], scale, level[rows], usual[rows], controls[rows])

    for levels in (usual, np.full(2000, np.nan), random.permutation(usual)):
        assert (called(array, usual=levels) == on).mean() > 0.95
    assert called(array, rows=slice(600, None)).all()
    assert called(array - array.mean(axis=1, keepdims=True)).all()
    assert called(random.normal(0, 0.6, (2000, 1)) + random.normal(size=(2000, 12))).all()
    counts = random.poisson(np.where(on, 200, 0.5)[:, None], (2000, 12))
    counts[0, :2] = 5000  # induced in two samples
    assert np.flatnonzero(called(np.log2(counts / 20 + 1), "counts") != on).tolist() == [0]


def test_random_scores_of_genes_leave_the_contexts_equal_and_real_ones_do_not():
    random = np.random.default_rng(7)
    membership = as_membership(random.exponential(0.01, (3000, 50)) + 0.5 * (random.random((3000, 50)) < 0.02))
    activities = [relevance.context_activity(membership, random.normal(size=3000)) for _ in range(40)]
    assert np.std(activities) == pytest.approx(1, abs=0.1)
    assert np.mean([relevance.signal_strength(activity) for activity in activities]) < 0.01
    assert relevance.process_terms(membership, relevance.context_weights(activities[0], 0, 0)) == pytest.approx(0)
    activity = relevance.context_activity(membership, random.normal(size=3000) + 3 * membership[:, 4])
    assert relevance.signal_strength(activity) == 1
    assert relevance.context_weights(activity, 1, 0).argmax() == 4


@pytest.mark.parametrize("guess", [0.5, 0.9, 0.9999])
def test_a_sweep_keeps_the_same_edges_whatever_cut_it_starts_from(monkeypatch, guess):
    weights = np.random.default_rng(7).random((200, 200))

    class Scorer:
        def tile(self, rows, columns, floors):
            return weights[rows, columns]

    plain = sweep.sweep(Scorer(), 200, 0.1, 2, 1000)
    monkeypatch.setattr(sweep, "_likely_cut", lambda *_: guess)
    np.testing.assert_equal(vars(sweep.sweep(Scorer(), 200, 0.1, 2, 1000)), vars(plain))
    assert (plain.weight >= plain.complete_from).sum() == 1000
