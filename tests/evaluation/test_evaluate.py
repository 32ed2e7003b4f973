from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score
from support import SMALL, cli, contents, rows, write

from yeti_db import Warehouse
from yeti_db.arrays.accuracy import Ranking, matching_weights
from yeti_db.evaluation.genes import held_out
from yeti_db.genes.index import symbols
from yeti_db.methods import distance_correlation
from yeti_db.storage.database import Database

MEMBERS = [SMALL.symbols[members] for members in SMALL.members()]


@pytest.mark.parametrize("seed", range(5))
def test_measures_are_those_of_scikit_learn_with_ties_and_weights(seed):
    random = np.random.default_rng(seed)
    scores, weights = random.random(500).round(1), random.integers(3, size=500).astype(float)
    labels = random.random(500) < scores**2
    ranking = Ranking(scores, labels)
    auroc, auprc, _, recall, _ = ranking.measures(weights[ranking.order])
    precisions, recalls, _ = precision_recall_curve(labels, scores, sample_weight=weights)
    assert auroc == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))
    assert auprc == pytest.approx(average_precision_score(labels, scores, sample_weight=weights))
    assert recall == pytest.approx(recalls[precisions >= 0.5].max())


def test_after_matching_a_score_of_the_cell_alone_is_worthless():
    random = np.random.default_rng(0)
    cells = random.integers(6, size=5000)
    labels = (random.random(5000) < 0.05 + cells / 10).astype(float)
    assert roc_auc_score(labels, cells) > 0.65
    assert roc_auc_score(labels, cells, sample_weight=matching_weights(cells, labels)) == pytest.approx(0.5)


def test_held_out_genes_equal_a_real_build_without_their_pairs(both, warehouse, tmp_path):
    before = contents(both)
    summary = both.evaluate.genes(out="out").set_index(["pairs", "measure", "method"])
    assert contents(both) == before
    assert len(list((tmp_path / "out").iterdir())) == 5
    assert ((summary.low <= summary.high) | summary.low.isna()).all()
    with Database(both.path).reading() as con:
        held = symbols(con)[held_out(con, 1)]
    standard = both.sql("FROM standard")
    inside = standard[["gene_a", "gene_b"]].isin(held.tolist()).sum(axis=1)
    warehouse.ingest("standard", standard[inside == 0])
    test = standard[inside == 2]
    for table in ("gene_set_member", "term_gene"):
        theirs = "gene_key IN (SELECT gene_key FROM gene WHERE symbol IN ?)"
        annotations = "input_id IN (SELECT input_id FROM input WHERE kind = 'ontology')"
        warehouse.sql(f"DELETE FROM {table} WHERE {theirs} AND {annotations}", [held.tolist()], write=True)
    # With a standard of the user's own, plus fits its tables to that and not to the pairs of small terms.
    for method, tolerance in (("paper", 1e-4), ("plus", 0.01)):
        warehouse.build(method, generic=False)
        weights = warehouse.score("generic", test[["gene_a", "gene_b"]], method).weight
        expected = average_precision_score(test.label, weights)
        assert summary.value["all", "auprc", method] == pytest.approx(expected, abs=tolerance)


@pytest.fixture(scope="module")
def study(both, tmp_path_factory):
    """Four simulated datasets, each labelled with a process planted in it, and their evaluation."""
    folder = tmp_path_factory.mktemp("study")
    write(folder / "d.gmt", "".join("\t".join([f"disease {k}", "-", *m]) + "\n" for k, m in enumerate(MEMBERS)))
    for user in range(4):
        SMALL.user_dataset(20 + 5 * user, user).to_csv(folder / f"user{user}.csv")
    labels = "".join(f"user{user},DISEASE {SMALL.planted_processes(user)[0]}\n" for user in range(4))
    write(folder / "labels.txt", f"name,disease\n{labels}")
    both.evaluate.diseases(folder / "*.csv", metadata=folder / "labels.txt", sets=folder / "d.gmt", out=folder)
    return folder, pd.read_csv(folder / "diseases_scores.tsv", sep="\t").fillna({"method": ""})


def slow_scores(weigh, disease):
    means = [weigh(list(combinations(genes, 2))).mean() for genes in MEMBERS]
    return means[disease] / weigh(list(combinations(SMALL.symbols, 2))).mean(), means[disease] / np.median(means)


def test_fas_and_dss_follow_their_definitions(study, warehouse):
    (folder, scores), disease, frame = study, SMALL.planted_processes(0)[0], SMALL.user_dataset(20)
    found = scores[scores.dataset == "user0"].set_index(["network", "method"])[["fas", "dss"]]
    everything = list(combinations(SMALL.symbols, 2))

    def check(network, method, weights):
        lookup = dict(zip(everything, weights, strict=True))
        expected = slow_scores(lambda pairs: np.array([lookup[pair] for pair in pairs]), disease)
        np.testing.assert_allclose(found.loc[network, method], expected, rtol=1e-4)

    check("coexpression", "", distance_correlation(frame, np.column_stack(np.triu_indices(420, 1))))
    for method in ("paper", "plus"):
        warehouse.build(method, generic=False)
        warehouse.analyze(folder / "user0.csv", "user", method, edges=False)
        check("yeti", method, warehouse.score("user", everything).weight)
        check("generic", method, warehouse.score("generic", everything, method).weight)
    check("generic without dataset", "paper", warehouse.score("generic", everything, "paper").weight)
    warehouse.ingest("expression", folder / "user0.csv")
    warehouse.build("paper", generic=False)
    check("generic with dataset", "paper", warehouse.score("generic", everything, "paper").weight)
    again = warehouse.evaluate.diseases(
        folder / "user0.csv", disease=f"disease {disease}", sets=folder / "d.gmt", table="scores"
    )
    for network in ("generic with dataset", "generic without dataset"):
        assert again.set_index("network").dss[network] == pytest.approx(found.dss[network, "paper"], rel=1e-5)


def test_the_swap_test_sees_tailoring_and_only_that(study):
    folder, scores = study
    by = dict(list(scores.groupby(["network", "method"])))
    np.testing.assert_allclose(by["generic", "paper"].swap, 1)
    assert stats.gmean(by["coexpression", ""].swap) > 1.1
    assert stats.gmean(by["yeti", "plus"].swap) > 1.1
    test = pd.read_csv(folder / "diseases_tests.tsv", sep="\t").iloc[0]
    expected = stats.ttest_rel(
        by["yeti", "paper"].dss.to_numpy(), by["generic", "paper"].dss.to_numpy(), alternative="greater"
    )
    assert (test.network, test.over, test.pvalue) == ("yeti paper", "generic paper", pytest.approx(expected.pvalue))
    assert (folder / "diseases.png").read_bytes().startswith(b"\x89PNG")


def test_missing_labels_and_training_sets_are_named(study, warehouse):
    file, sets = study[0] / "user0.csv", ["--sets", study[0] / "d.gmt"]
    assert "--sets" in cli("evaluate", "diseases", file, "--disease", "x", ok=False).stderr
    assert "trained on" in cli("evaluate", "diseases", file, "--sets", "perturbations", ok=False).stderr
    assert "--disease" in cli("evaluate", "diseases", file, *sets, ok=False).stderr
    assert "Did you mean" in cli("evaluate", "diseases", file, *sets, "--disease", "diseas 1", ok=False).stderr
    Warehouse().ingest("gene_sets", sets[1], role="disease")
    assert len(rows("evaluate", "diseases", file, "--disease", "disease 1", "--out", "one")) == 6
    assert Path("one/diseases.png").exists()
