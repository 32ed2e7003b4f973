import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from support import SMALL, cli, contents

from yeti_db import Warehouse
from yeti_db.arrays.activity import Activity, measure
from yeti_db.arrays.logistic import fit_tables, table_sums
from yeti_db.arrays.pair_sums import PairEvidence
from yeti_db.arrays.relevance import reliability
from yeti_db.methods.learned import stored_sums
from yeti_db.methods.learned.sums import load_pair_evidence
from yeti_db.methods.registry import METHODS
from yeti_db.simulation.compendium import process_id
from yeti_db.storage.database import Database
from yeti_db.storage.tables import arrays

PAIRS = [("SIM00001", "SIM00002"), ("SIM00007", "SIM00300"), ("SIM00420", "SIM00015")]


@pytest.fixture
def copy(both):
    """A copy of `both` to change, at the CLI's default path."""
    return Warehouse(shutil.copy(both.path, "yeti.duckdb"))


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
    assert both.sources("ours").attrs["reliability"] > 0.75


def test_samples_of_unequal_depth_are_no_reliable_evidence():
    """One shallow sample makes the dim genes, here the related ones, correlate strongly, but in both directions."""
    random, genes, dim = np.random.default_rng(0), 2000, 500
    values = random.normal(size=(genes, 12))
    values[:dim, 0] = np.resize([-5, 5], dim)
    related = np.arange(200_000) % 2 == 0
    a, b = random.integers(np.where(related, dim, genes), size=(2, len(related)))
    assert reliability(measure(np.arange(genes), values), a[a != b], b[a != b], related[a != b]) < 0.1


def agree(warehouse, name, macro):
    stored = warehouse.sql("FROM edge WHERE network = ? ORDER BY hash(gene_a, gene_b) LIMIT 3", [name])
    pairs = [*PAIRS, *zip(stored.gene_a, stored.gene_b, strict=True)]
    weights = warehouse.score(name, pairs).weight
    assert weights[len(PAIRS) :].tolist() == stored.weight.tolist()
    for pair, weight in zip(pairs, weights, strict=True):
        assert warehouse.sql(f"SELECT {macro}", pair).iloc[0, 0] == pytest.approx(weight, abs=1e-9)
        assert warehouse.explain(name, *pair).weight.iloc[-1] == pytest.approx(weight, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "macro"),
    [
        ("ours", "yeti_weight('ours', ?, ?)"),
        ("generic@plus", "generic_weight(?, ?, of_method := 'plus')"),
        (
            "source:SIM:0000002@plus",
            "weight FROM pair_posteriors(?, ?, of_method := 'plus') WHERE identifier = 'SIM:0000002'",
        ),
    ],
)
def test_sweep_score_explain_and_sql_agree(both, name, macro):
    agree(both, name, macro)


def test_the_view_of_source_networks_equals_their_weights(both):
    listed = both.sql("FROM plus_source_edge WHERE context = 'simulated process 2'")
    assert len(listed) == both.sql("FROM standard").label.sum()
    weights = both.score("source:simulated process 2", listed[["gene_a", "gene_b"]]).weight
    np.testing.assert_allclose(weights, listed.weight, atol=1e-12)


def test_the_gain_is_over_the_generic_network_and_greatest_in_the_planted_processes(both):
    stored, computed = both.neighbors("ours", "SIM00001", top=5), both.neighbors("ours", "SIM00001", top=400)
    assert stored.equals(computed.head(5))
    generic = both.score("generic", computed[["gene_a", "gene_b"]])
    assert "gain" not in generic
    assert "gain" not in both.neighbors("mine", "SIM00001")
    np.testing.assert_allclose(computed.gain, computed.weight - generic.weight, atol=1e-6)
    gains = [both.score("ours", list(combinations(SMALL.symbols[genes], 2))).gain.mean() for genes in SMALL.members()]
    assert sorted(np.argsort(gains)[-2:]) == SMALL.planted_processes()


def test_an_explanation_leads_with_sentences(both):
    process = SMALL.planted_processes()[0]
    a, b = SMALL.symbols[SMALL.members()[process][:2]]
    printed = cli("explain", "ours", a, b, "--db", both.path).stdout
    lead = printed.partition("(prior)")[0]
    assert f"Shared process: simulated process {process + 1} " in lead
    assert f"r = {SMALL.user_dataset().T[[a, b]].corr().iloc[0, 1]:.2f}" in lead
    assert cli("explain", "ours", a, b, "--db", both.path, "--format", "tsv").stdout.startswith("dataset\t")


@pytest.mark.parametrize("kind", ["noise", "samples", "genes"])
def test_nothing_stands_out_in_noise_by_either_method(copy, kind):
    random, frame = np.random.default_rng(0), SMALL.user_dataset()
    if kind == "genes":
        frame = frame.set_axis(random.permutation(frame.index))
    else:
        frame[:] = random.normal(8, 1, frame.shape) if kind == "noise" else random.permuted(frame.to_numpy(), axis=1)
    found = copy.analyze(frame, "noise")
    assert (len(found), found.attrs["reliability"] < 0.1) == (0, True)
    assert "Nothing stands out" in cli("sources", "noise").stderr
    cli("report", "noise", "--out", "noise.html")
    copy.analyze(frame, "published", "paper", edges=False)
    assert "no better than one to shuffled data" in cli("sources", "published").stderr
    assert "shuffled" not in cli("sources", "mine").stderr


@pytest.mark.parametrize("scale", ["counts", "log"])
def test_genes_that_are_off_have_weights_but_no_edges_unlike_those_not_measured(copy, scale):
    random, frame = np.random.default_rng(0), SMALL.user_dataset()
    off, unmeasured = SMALL.symbols[340:410], SMALL.symbols[410:]
    if scale == "counts":
        frame = (100 * 2**frame).round()
        frame.loc[off] = random.poisson(np.arange(70)[:, None] / 20, (70, 40))
    else:
        frame.loc[off] = random.normal(1, 0.3, (70, 40))
    copy.analyze(frame.drop(unmeasured), "tissue")
    called = copy.sql("FROM gene_relevance WHERE network = 'tissue'").set_index("gene").expressed
    assert (sorted(called.index[called.eq(False).fillna(False)]), called.isna().sum()) == (off.tolist(), 10)
    ends = set(copy.sql("SELECT gene_a, gene_b FROM edge WHERE network = 'tissue'").to_numpy().ravel())
    assert ends == set(SMALL.symbols) - set(off) == {"SIM00001", *copy.neighbors("tissue", "SIM00001", 0).gene_b}
    assert not set(copy.modules("tissue", table="genes").gene) & set(off)
    assert f"does not express {off[0]}" in cli("neighbors", "tissue", off[0], ok=False).stderr
    assert "was not measured" in cli("explain", "tissue", "SIM00001", unmeasured[0]).stdout
    agree(copy, "tissue", "yeti_weight('tissue', ?, ?)")


def test_a_genes_own_annotations_do_not_reach_its_predicted_function(both):
    gene = SMALL.symbols[SMALL.members()[0][0]]
    query = "SELECT membership FROM gene_function WHERE gene = ? ORDER BY context"
    with Database(both.path).reading() as con:
        (before,) = arrays(con, query, gene)
        con.execute(
            "CREATE TEMP TABLE context_gene AS FROM context_gene UNION SELECT context_id, key_of(?) FROM context",
            [gene],
        )
        for table in ("log_ratio", *METHODS["plus"].tables):
            con.execute(f"CREATE TEMP TABLE {table} AS FROM {table} LIMIT 0")
        METHODS["plus"].fit(con, {"sample": 2000})
        after, every = (
            arrays(con, "SELECT unnest(membership) FROM temp.gene_model WHERE gene_key = key_of(?)", gene)[0],
            arrays(con, "SELECT sum(list_sum(membership)) FROM temp.gene_model")[0],
        )
    np.testing.assert_allclose(np.sort(after), np.sort(before), atol=2**-12)
    assert every[0] > both.sql("SELECT sum(membership) FROM gene_function").iloc[0, 0] + 5


@pytest.mark.parametrize("lacking", ["interactions", "expression", "ontology", "standard"])
def test_it_works_with_whatever_evidence_and_knowledge_there_is(simulated, lacking):
    warehouse, members = Warehouse(), [SMALL.symbols[genes] for genes in SMALL.members()]
    warehouse.ingest("genes", simulated / "gene_info.tsv")
    Path("own.gmt").write_text("".join("\t".join([f"set {k}", "", *genes]) + "\n" for k, genes in enumerate(members)))
    if lacking == "ontology":
        warehouse.ingest("gene_sets", "own.gmt", role="context")
    else:
        warehouse.ingest("ontology", simulated / "processes.obo", simulated / "annotations.gaf")
    if lacking != "interactions":
        warehouse.ingest("interactions", simulated / "interactions.tsv")
    if lacking != "expression":
        warehouse.ingest("expression", simulated / "compendium/*.tsv")
    related = [pair for genes in members for pair in combinations(genes, 2)]
    others = sorted(set(combinations(SMALL.symbols[:336:3], 2)) - set(related))
    if lacking == "standard":
        pairs = {*((*pair, 1) for pair in related[::2]), *((*pair, 0) for pair in others[::2])}
        warehouse.ingest("standard", pd.DataFrame(sorted(pairs), columns=["gene_a", "gene_b", "label"]))
    warehouse.build("plus", generic=False)
    weights = warehouse.score("generic", related[1::2] + others[1::2]).weight
    assert roc_auc_score(np.arange(len(weights)) < len(related[1::2]), weights) > 0.8
    assert len(warehouse.analyze(simulated / "my_dataset.tsv", "mine", edges=False)) == 2
    assert len(warehouse.explain("mine", *related[0]).attrs["summary"]) > 2


def test_a_stopped_sum_of_all_pairs_carries_on(warehouse, both, monkeypatch):
    monkeypatch.setattr("yeti_db.arrays.checkpoints.SECONDS", 0)
    whole, made = PairEvidence.strip, []

    def strip(evidence, columns):
        made.append(columns.start)
        if len(made) == 2:
            raise KeyboardInterrupt
        return whole(evidence, columns)

    monkeypatch.setattr(PairEvidence, "strip", strip)
    with pytest.raises(KeyboardInterrupt):
        Warehouse(threads=1).build("plus")
    warehouse.build("plus")
    assert made == [0, 256, 256]
    assert contents(warehouse)["pair_sum"] == contents(both)["pair_sum"]
    assert [file.name for file in Path().iterdir()] == ["yeti.duckdb"]


def test_centred_and_scaled_genes_get_no_level_or_variability():
    values = SMALL.user_dataset().to_numpy()
    data = measure(np.arange(420), ((values - values.mean(1, keepdims=True)) / values.std(1, keepdims=True)).round(3))
    assert (np.ptp(data.level), np.ptp(data.variability)) == (0, 0)


def test_options_of_the_other_method_are_refused(warehouse):
    before = contents(warehouse)
    assert "--sample" in cli("build", "--method", "paper", "--sample", 5000, ok=False).stderr
    assert "--no-regularize" in cli("build", "--method", "plus", "--no-regularize", ok=False).stderr
    assert "yeti-db build" in cli("neighbors", "generic@plus", "SIM00001", ok=False).stderr
    assert contents(warehouse) == before


@pytest.mark.parametrize("sample", [0, 2000])
def test_sampling_leaves_the_weights_calibrated(warehouse, sample):
    warehouse.build("plus", sample=sample, generic=False)
    standard = warehouse.sql("FROM standard")
    weights = warehouse.score("generic@plus", standard[["gene_a", "gene_b"]]).weight
    assert weights.mean() == pytest.approx(standard.label.mean(), rel=0.25)


def test_a_large_build_leaves_out_the_bins_that_it_does_not_read_until_they_are_needed(both, simulated, monkeypatch):
    monkeypatch.setattr("yeti_db.networks.build._QUICK_BINS", 0)
    Path("stranger.gmt").write_text("set\t-\tSIM00419\tSIM00420\n")  # no process has these genes
    warehouse = Warehouse()
    warehouse.ingest("manifest", simulated / "manifest.toml")
    assert "does not need the views evidence" in cli("build", "--method", "plus").stderr
    assert warehouse.sql("FROM evidence").empty
    assert contents(warehouse)["pair_sum"] == contents(both)["pair_sum"]
    assert len(warehouse.evaluate.genes())
    warehouse.build()
    for view in ("evidence", "bin_count"):
        pd.testing.assert_frame_equal(*(w.sql(f"FROM {view} ORDER BY ALL") for w in (warehouse, both)))
    warehouse.ingest("gene_sets", "stranger.gmt", role="evidence")
    assert "add nothing: stranger" in cli("build", "--method", "plus").stderr


@pytest.mark.parametrize("few_rows", [0, 100])
def test_the_sums_of_some_genes_are_those_of_all(both, monkeypatch, few_rows):
    monkeypatch.setattr(stored_sums, "_FEW_ROWS", few_rows)
    random = np.random.default_rng(3)
    with both._session.reading() as con:
        for count in (2, 90, 400):
            keys = np.sort(np.append(random.choice(420, count, replace=False), 9999))  # the last is in no dataset
            rows = random.choice(count, 2, replace=False)
            a, b = np.repeat(rows, count), np.tile(np.arange(count), 2)
            expected = np.pad(load_pair_evidence(con, "plus", keys[:-1]).pairs(a, b).reshape(2, -1), ((0, 0), (0, 1)))
            for around in (None, rows):
                found = stored_sums.load_sums(con, keys, around).tile(rows, slice(0, count + 1))
                np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    "question", ["explain('ours', 'SIM00001', 'SIM00002')", "neighbors('ours', 'SIM00001', top=99)"]
)
def test_a_small_question_loads_neither_numba_nor_scipy(both, question):
    script = f"import sys, yeti_db; assert len(yeti_db.Warehouse(sys.argv[1]).{question}) > 9; print(*sys.modules)"
    assert not {"numba", "scipy"} & set(
        subprocess.check_output([sys.executable, "-c", script, both.path], text=True).split()
    )


def test_weights_are_the_same_with_and_without_numba(both):
    script = "import sys, yeti_db; print(yeti_db.Warehouse(sys.argv[1]).neighbors('ours', 'SIM00001', top=99).to_csv())"
    by_numpy = subprocess.check_output([sys.executable, "-c", script, both.path], text=True)
    assert by_numpy == subprocess.check_output([sys.executable, "-c", f"import numba; {script}", both.path], text=True)
    assert "gain" in by_numpy
