import shutil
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


def test_sets_that_never_train_measure_methods_and_peers_as_scikit_learn_does(both, study):
    everything = list(combinations(sorted({gene for genes in MEMBERS for gene in genes}), 2))
    related = {frozenset(pair) for genes in MEMBERS for pair in combinations(genes, 2)}
    labels = np.array([frozenset(pair) in related for pair in everything])
    random = np.random.default_rng(0)
    scores = np.where(random.random(len(labels)) < 0.2, 1 + labels + random.random(len(labels)) * 2, 0)
    listed = pd.DataFrame(everything, columns=["gene_b", "gene_a"]).assign(score=scores, distance=-scores)[scores > 0]
    listed.to_csv("peer.csv", index=False, sep=";", decimal=",")
    listed.iloc[:, :2].to_csv("plain.tsv", index=False, sep="\t")
    arguments = ["evaluate", "sets", study[0] / "d.gmt", "--db", both.path]
    assert "FILE:COLUMN" in cli(*arguments, "--peer", "peer.csv", ok=False).stderr
    found = rows(*arguments, "--peer", "peer.csv:score", "--peer", "peer.csv:distance", "--peer", "plain.tsv")
    found = found[found.measure == "auprc_above_chance"].set_index("method")
    weights = {"peer:score": scores, "peer:distance": scores, "plain": scores > 0}
    weights |= {method: both.score("generic", everything, method).weight for method in ("paper", "plus")}
    for name, values in weights.items():
        assert found.value[name] == pytest.approx(average_precision_score(labels, values) - labels.mean(), abs=1e-6)
    assert found.low["plain"] < 0 < found.high["plain"] < found.low["peer:score"]
    assert found.value["plus / paper"] == pytest.approx(found.value["plus"] / found.value["paper"])


def test_a_file_that_trained_the_networks_cannot_judge_them(both, simulated):
    assert "trained on" in cli("evaluate", "sets", simulated / "perturbations.gmt", "--db", both.path, ok=False).stderr


def test_later_annotations_are_foreseen_and_random_ones_are_not(simulated):
    lines = (simulated / "annotations.gaf").read_text().splitlines(keepends=True)
    write("earlier.gaf", "".join(line for k, line in enumerate(lines) if k % 5 or line.startswith("!")))
    warehouse = Warehouse()
    warehouse.ingest("manifest", simulated / "manifest.toml")
    warehouse.ingest("ontology", simulated / "processes.obo", "earlier.gaf", min_genes=5)
    warehouse.build("plus", generic=False)
    cells = [line.split("\t") for line in lines if not line.startswith("!")]
    terms = np.random.default_rng(0).permutation([row[4] for row in cells])
    write("random.gaf", "".join("\t".join([*row[:4], term, *row[5:]]) for row, term in zip(cells, terms, strict=True)))
    before = contents(warehouse)
    true, random = (
        rows("evaluate", "later", simulated / "processes.obo", file).set_index("measure").loc["auroc"]
        for file in (simulated / "annotations.gaf", "random.gaf")
    )
    assert true.low > 0.7
    assert random.value == pytest.approx(0.5, abs=0.05)
    assert "too few" in cli("evaluate", "later", simulated / "processes.obo", "earlier.gaf", ok=False).stderr
    assert contents(warehouse) == before


def test_specificity_gain_follows_its_definition(study, both):
    folder, warehouse = study[0], Warehouse(shutil.copy(both.path, "yeti.duckdb"))
    files = [folder / "*.csv", "--metadata", folder / "labels.txt", "--sets", folder / "d.gmt"]
    found = rows("evaluate", "studies", *files, "--edges").set_index(["method", "measure"]).value
    diseases = [SMALL.planted_processes(user)[0] for user in range(4)]
    pairs = [(a, b, disease) for disease in set(diseases) for a, b in combinations(MEMBERS[disease], 2)]
    auroc, ends = [], []
    for user in range(4):
        warehouse.analyze(folder / f"user{user}.csv", method="plus")
        weights = warehouse.score(f"user{user}", [pair[:2] for pair in pairs]).weight
        auroc.append([roc_auc_score([pair[2] == disease for pair in pairs], weights) for disease in diseases])
        levels = SMALL.user_dataset(20 + 5 * user, user).mean(axis=1)
        edges = warehouse.sql("SELECT gene_a, gene_b FROM edge WHERE network = ?", [f"user{user}"])
        ends.append(edges.isin(levels.nsmallest(len(levels) // 4).index.tolist()).to_numpy().mean())
    gains = [auroc[k][k] - np.mean([auroc[j][k] for j in range(4) if diseases[j] != diseases[k]]) for k in range(4)]
    assert found["plus", "specificity_gain"] == pytest.approx(
        pd.Series(gains).groupby(diseases).mean().mean(), abs=1e-4
    )
    assert found["plus", "unexpressed_ends"] == pytest.approx(np.mean(ends))
    assert found["plus", "share_related_from_0.5"] > found["plus", "share_related"]
