import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from support import SMALL, cli, contents

from yeti_db import Warehouse
from yeti_db.arrays.activity import Activity, measure
from yeti_db.arrays.logistic import fit_tables, table_sums
from yeti_db.simulation.compendium import process_id

PAIRS = [("SIM00001", "SIM00002"), ("SIM00007", "SIM00300"), ("SIM00420", "SIM00015")]


@pytest.mark.parametrize("seed", range(3))
def test_the_joint_fit_is_ridge_logistic_regression(seed):
    random = np.random.default_rng(seed)
    states = random.integers(4, size=(3000, 5)).astype(np.uint8)
    labels = (random.random(3000) < expit(table_sums(states, random.normal(size=(5, 4))) - 1)).astype(float)
    table, intercept = fit_tables(states, labels, np.zeros((5, 4)), 7.0, 500)
    peer = LogisticRegression(alpha=7, tol=1e-9).fit(np.eye(4)[states].reshape(3000, -1), labels)
    np.testing.assert_allclose([*table.ravel(), intercept], [*peer.coef_[0], *peer.intercept_], atol=0.01)
    np.testing.assert_allclose(fit_tables(states, labels, table + 1, 1e9, 50)[0], table + 1, atol=1e-4)


def test_scores_of_random_sets_are_standardized():
    random, values = np.random.default_rng(0), SMALL.user_dataset(300).to_numpy()
    activity = Activity(measure(np.arange(420), values), np.arange(420))
    scores = [activity.scores(random.choice(420, 30, replace=False))[0] for _ in range(2000)]
    assert (np.mean(scores), np.std(scores)) == pytest.approx((0, 1), abs=0.15)


def test_the_paper_method_is_unchanged_beside_plus(built, both, simulated):
    Warehouse().ingest("manifest", simulated / "manifest.toml")
    Warehouse().build("plus", generic=False)
    Warehouse().build()
    for view in (
        "evidence",
        "bin_count",
        "likelihood",
        "source_edge",
        "edge WHERE network = 'generic'",
        f"pair_bins{PAIRS[0]}",
    ):
        for other in (both, Warehouse()):
            pd.testing.assert_frame_equal(*(w.sql(f"FROM {view} ORDER BY ALL") for w in (built, other)))
    pd.testing.assert_frame_equal(*(w.score("generic", PAIRS, "plus") for w in (both, Warehouse())))


def test_the_planted_processes_are_the_stable_ones(both):
    found = both.sources("ours")
    assert sorted(found.context) == [process_id(p) for p in SMALL.planted_processes()]
    assert found.stability.min() >= 0.9
    assert both.sources("ours").attrs["reliability"] > 0.8


def agree(warehouse, name):
    stored = warehouse.sql("FROM edge WHERE network = ? ORDER BY hash(gene_a, gene_b) LIMIT 6", [name])
    pairs = [*PAIRS, *zip(stored.gene_a, stored.gene_b, strict=True)]
    weights = warehouse.score(name, pairs).weight
    np.testing.assert_allclose(weights[len(PAIRS) :], stored.weight, atol=1e-7)
    macro = "generic_weight(?, ?, of_method := 'plus')" if "@" in name else f"yeti_weight('{name}', ?, ?)"
    for pair, weight in zip(pairs, weights, strict=True):
        assert warehouse.sql(f"SELECT {macro}", pair).iloc[0, 0] == pytest.approx(weight, abs=1e-5)
        assert warehouse.explain(name, *pair).weight.iloc[-1] == pytest.approx(weight, abs=1e-5)


@pytest.mark.parametrize("name", ["ours", "generic@plus"])
def test_sweep_score_explain_and_sql_agree(both, name):
    agree(both, name)


@pytest.mark.parametrize("shuffled", ["samples", "genes"])
def test_nothing_stands_out_in_noise_and_it_counts_for_little(warehouse, shuffled):
    random, frame = np.random.default_rng(0), SMALL.user_dataset()
    if shuffled == "genes":
        frame = frame.set_axis(random.permutation(frame.index))
    else:
        frame[:] = random.permuted(frame.to_numpy(), axis=1)
    warehouse.build("plus", generic=False)
    found = warehouse.analyze(frame, "noise", "plus")
    assert (len(found), found.attrs["reliability"] < 0.1) == (0, True)
    assert "Nothing stands out" in cli("sources", "noise").stderr
    agree(warehouse, "noise")
    cli("report", "noise", "--out", "noise.html")


def test_centred_and_scaled_genes_get_no_level_or_variability():
    values = SMALL.user_dataset().to_numpy()
    data = measure(np.arange(420), ((values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)).round(3))
    assert (np.ptp(data.level), np.ptp(data.variability)) == (0, 0)


def test_shared_partners_follow_the_interactions(warehouse, simulated):
    warehouse.build("plus", generic=False)
    listed = pd.read_csv(simulated / "interactions.tsv", sep="\t")
    partners = pd.concat([listed, listed.set_axis(["gene_b", "gene_a"], axis=1)]).groupby("gene_a").gene_b.agg(set)
    a, b = sorted(partners["SIM00001"])[:2]
    found = warehouse.explain("generic@plus", a, b).set_index("dataset").score["(shared partners)"]
    assert found == pytest.approx(sum(1 / len(partners[gene]) for gene in partners[a] & partners[b]))
    warehouse.remove("interactions")
    assert not len(warehouse.sql("FROM gene_set_member WHERE input_id = 0"))
    warehouse.build("plus", generic=False)
    assert "(shared partners)" not in warehouse.explain("generic@plus", a, b).dataset.tolist()


def test_options_of_the_other_method_are_refused(warehouse):
    before = contents(warehouse)
    assert "--sample" in cli("build", "--sample", 5000, ok=False).stderr
    assert "--no-regularize" in cli("build", "--method", "plus", "--no-regularize", ok=False).stderr
    assert "build --method plus" in cli("neighbors", "generic@plus", "SIM00001", ok=False).stderr
    assert contents(warehouse) == before


@pytest.mark.parametrize("sample", [0, 2000])
def test_sampling_leaves_the_weights_calibrated(warehouse, sample):
    warehouse.build("plus", sample=sample, generic=False)
    standard = warehouse.sql("FROM standard")
    weights = warehouse.score("generic@plus", standard[["gene_a", "gene_b"]]).weight
    assert weights.mean() == pytest.approx(standard.label.mean(), rel=0.25)
