import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import CategoricalNB
from support import SMALL, by_pair, cli, contents, rows

from yeti_db import Warehouse, YetiError
from yeti_db.compendium import discretize
from yeti_db.errors import StaleError
from yeti_db.training import counts, posteriors


def test_gold_standard_follows_both_exclusion_rules(simulated, tmp_path):
    contexts = [set(SMALL.symbols[members]) for members in SMALL.members()]
    genes = sorted(set.union(*contexts))
    pathway = set(genes[5:40])
    (tmp_path / "pathways.gmt").write_text("\t".join(["pathway", "", *pathway]))
    (tmp_path / "negative.txt").write_text("SIM:0000030\n")
    (tmp_path / "contexts.txt").write_text("".join(f"SIM:{i:07d}\n" for i in range(1, 30)))
    broad = contexts.pop()
    genes = sorted(set.union(*contexts))
    cli("ingest", "genes", simulated / "gene_info.tsv")
    cli(
        "ingest",
        "ontology",
        simulated / "annotations.gaf",
        simulated / "processes.obo",
        "--contexts",
        "contexts.txt",
        "--negative-terms",
        "negative.txt",
    )
    cli("ingest", "gene-sets", "pathways.gmt", "--role", "pathway")
    cli("ingest", "interactions", simulated / "interactions.tsv")
    cli("build", "--method", "paper")
    near = [
        (s, t) for s, t in combinations(contexts, 2) if hypergeom.sf(len(s & t) - 1, len(genes), len(s), len(t)) < 0.05
    ]
    assert near
    expected = {}
    for a, b in combinations(genes, 2):
        if any({a, b} <= s for s in contexts):
            expected[frozenset((a, b))] = 1
        elif not any({a, b} <= s for s in [pathway, broad, *(s | t for s, t in near)]):
            expected[frozenset((a, b))] = 0
    assert by_pair(rows("sql", "FROM standard"), "label") == expected


def test_expression_bins_are_those_of_numpy(built, simulated):
    table = pd.read_csv(simulated / "compendium" / "simulated_0003.tsv", sep="\t", index_col=0)
    fisher = np.arctanh(table.T.corr().clip(-0.9999, 0.9999))
    upper = fisher.to_numpy()[np.triu_indices(len(table), 1)]
    found = built.sql("FROM evidence WHERE dataset = 'simulated_0003'")
    z = (
        fisher.to_numpy()[table.index.get_indexer(found.gene_a), table.index.get_indexer(found.gene_b)] - upper.mean()
    ) / upper.std(ddof=1)
    assert (np.digitize(z, np.arange(-1.5, 4)) != found.bin).sum() <= 1  # within rounding of an edge
    standard = built.sql("FROM standard")
    assert len(found) == (standard.gene_a.isin(table.index) & standard.gene_b.isin(table.index)).sum()


def test_gene_set_and_interaction_bins(built, simulated):
    sets = [set(line.split("\t")[2:]) for line in (simulated / "perturbations.gmt").read_text().splitlines()]
    scores = pd.Series(
        {frozenset(p): sum(1 / len(s) for s in sets if set(p) <= s) for p in combinations(set.union(*sets), 2)}
    )
    bins = dict(
        zip(scores.index, np.digitize((scores - scores.mean()) / scores.std(), np.arange(-1.5, 5)), strict=True)
    )
    found = by_pair(built.sql("FROM evidence WHERE dataset = 'perturbations'"), "bin")
    assert found == {pair: bins[pair] for pair in by_pair(built.sql("FROM standard"), "label") if pair in bins}
    support = pd.read_csv(simulated / "interactions.tsv", sep="\t").apply(frozenset, axis=1).value_counts().to_dict()
    found = by_pair(built.sql("FROM evidence WHERE dataset = 'interactions'"), "bin")
    assert found == {pair: min(support.get(pair, 0), 4) for pair in found}
    assert set(found.values()) >= {0, 1, 2}


def test_unregularized_likelihoods_are_those_of_scikit_learn(warehouse):
    warehouse.build("paper", regularize=False, generic=False)
    members = set(SMALL.symbols[SMALL.members()[0]])
    pairs = warehouse.sql("FROM evidence JOIN standard USING (gene_a, gene_b) WHERE dataset = 'simulated_0001'")
    inside = pairs.gene_a.isin(members).astype(int) + pairs.gene_b.isin(members)
    pairs = pairs[inside > pairs.label]
    model = CategoricalNB(min_categories=7).fit(pairs[["bin"]], pairs.label)
    found = warehouse.sql(
        "FROM likelihood WHERE context = 'simulated process 1' AND dataset = 'simulated_0001' ORDER BY label, bin"
    )
    np.testing.assert_allclose(found.probability, np.exp(model.feature_log_prob_[0]).ravel())


def test_redundancy_is_among_the_negatives_that_both_datasets_cover(built):
    bins = built.sql("FROM evidence JOIN standard USING (gene_a, gene_b) WHERE label = 0")
    bins = bins.pivot(index=["gene_a", "gene_b"], columns="dataset", values="bin")
    sizes = dict(built.sql("SELECT name, bins FROM dataset").to_numpy())

    def bits(a, b):
        both = bins[a].notna() & bins[b].notna()
        return max(
            0, mutual_info_score(bins[a][both], bins[b][both]) - (sizes[a] - 1) * (sizes[b] - 1) / (4 * both.sum())
        )

    for name, u in built.sql("SELECT name, u FROM redundancy JOIN dataset USING (dataset_id)").to_numpy()[:5]:
        assert u == pytest.approx(sum(bits(name, other) for other in sizes if other != name) / bits(name, name))


def test_a_hugely_redundant_dataset_counts_for_nothing_and_does_not_overflow(warehouse):
    warehouse.sql(
        "UPDATE mutual_information SET bits = 1e4 WHERE dataset_id <> other_dataset_id; UPDATE build SET stale = true",
        write=True,
    )
    warehouse.build("paper", generic=False)
    assert warehouse.sql("SELECT max(abs(log_ratio)) AS most FROM log_ratio").most.item() == 0


def results(warehouse):
    views = ("standard", "evidence", "bin_count", "likelihood", "source_edge", "edge")
    return {
        view: warehouse.sql(f"SELECT sum(hash(v))::VARCHAR AS h, count(*) FROM {view} v").to_numpy().tolist()
        for view in views
    }


@pytest.mark.parametrize("threads", [1, 5])
def test_results_depend_on_neither_threads_nor_chunks(built, simulated, tmp_path, monkeypatch, threads):
    if threads == 5:
        for module, name, value in [
            (discretize, "_COLUMNS", 5),
            (discretize, "_ROWS", 7000),
            (counts, "ROW_GROUP", 5000),
            (posteriors, "_JOINS_PER_STAGE", 2),
            (posteriors, "ROW_GROUP", 200),
        ]:
            monkeypatch.setattr(module, name, value)
    other = Warehouse(tmp_path / "other.duckdb", threads=threads)
    other.ingest("manifest", simulated / "manifest.toml")
    other.build("paper")
    pd.testing.assert_frame_equal(
        other.analyze(simulated / "my_dataset.tsv", "mine"), built.sources("mine"), check_exact=True
    )
    assert results(other) == results(built)


def test_loading_and_building_again_change_nothing(warehouse, simulated):
    before = warehouse.path.read_bytes()
    assert set(warehouse.ingest("manifest", simulated / "manifest.toml").status) == {"unchanged"}
    warehouse.build("paper")
    assert warehouse.path.read_bytes() == before


def test_adding_and_removing_a_dataset_recomputes_only_what_depends_on_it(warehouse, built, simulated, monkeypatch):
    binned, load = [], discretize.load_evidence
    monkeypatch.setattr(discretize, "load_evidence", lambda con, ids, keys: binned.extend(ids) or load(con, ids, keys))
    warehouse.ingest("expression", simulated / "my_dataset.tsv", name="extra")
    warehouse.build("paper")
    assert len(binned) == 1
    scratch = Warehouse("scratch.duckdb")
    scratch.ingest("manifest", simulated / "manifest.toml")
    scratch.ingest("expression", simulated / "my_dataset.tsv", name="extra")
    scratch.build("paper")
    for each in (warehouse, scratch):
        each.analyze(simulated / "my_dataset.tsv", "mine")
    assert results(warehouse) == results(scratch) != results(built)
    binned.clear()
    warehouse.remove("extra")
    warehouse.build("paper")
    warehouse.analyze(simulated / "my_dataset.tsv", "mine")
    assert not binned
    assert results(warehouse) == results(built)


def test_stale_results_are_marked_and_never_mixed_with_new_ones(warehouse, simulated):
    pair = ("SIM00001", "SIM00002")
    old = warehouse.neighbors("mine", pair[0])
    assert "stale" in cli("ingest", "expression", simulated / "my_dataset.tsv").stderr
    assert set(rows("status").query("state != 'loaded' and name != 'kd'").state) == {"stale"}
    with pytest.raises(StaleError):
        warehouse.score("generic", [pair])
    with pytest.raises(YetiError, match="stale"):
        warehouse.sql("FROM pair_posteriors(?, ?)", pair)
    warehouse.build("paper")
    for ask in (
        lambda: warehouse.score("mine", [pair]),
        lambda: warehouse.explain("mine", *pair),
        lambda: warehouse.neighbors("mine", pair[0], 0),
    ):
        with pytest.raises(StaleError):
            ask()
    pd.testing.assert_frame_equal(warehouse.neighbors("mine", pair[0]), old)
    assert "stale" in cli("neighbors", "mine", pair[0]).stderr
    warehouse.remove("my_dataset")
    warehouse.build("paper")
    assert "stale" not in set(warehouse.status().state)


def test_disease_sets_do_not_touch_the_build(warehouse, simulated):
    warehouse.ingest("gene-sets", shutil.copy(simulated / "perturbations.gmt", "diseases.gmt"), role="disease")
    assert "stale" not in set(warehouse.status().state)


def test_materialize_adds_each_pair_once_and_survives_a_rebuild(warehouse, simulated, tmp_path):
    before = contents(warehouse)
    lists = [SMALL.symbols[300:360].tolist(), SMALL.symbols[320:400].tolist()]
    (tmp_path / "genes.txt").write_text("gene\n" + "\n".join(lists[0]).lower())
    assert "1,770 pairs" in cli("materialize", "--genes", "genes.txt", "--dry-run").stderr
    assert contents(warehouse) == before
    for genes in lists:
        warehouse.materialize(genes)
    wanted = {frozenset(pair) for genes in lists for pair in combinations(genes, 2)}
    covered = set(pd.read_csv(simulated / "interactions.tsv", sep="\t").to_numpy().ravel())
    for regularize in (True, False):
        warehouse.build("paper", regularize=regularize, generic=False)
        stored = warehouse.sql("FROM source_edge WHERE context = 'simulated process 3'")
        assert (
            by_pair(stored).keys() == wanted | by_pair(warehouse.sql("FROM standard WHERE label = 1"), "label").keys()
        )
        np.testing.assert_allclose(
            warehouse.score("source:SIM:0000003", stored[["gene_a", "gene_b"]]).weight, stored.weight, atol=1e-5
        )
        assert by_pair(warehouse.sql("FROM evidence WHERE dataset = 'interactions'"), "bin").keys() >= {
            p for p in wanted if p <= covered
        }
    warehouse.materialize(clear=True)
    assert warehouse.sql("SELECT max(part) AS part FROM source_weight").part.item() == 0


def test_build_says_what_is_missing(simulated):
    cli("ingest", "genes", simulated / "gene_info.tsv")
    assert "compendium is empty" in cli("build", ok=False).stderr
    cli("ingest", "interactions", simulated / "interactions.tsv")
    assert "No contexts" in cli("build", ok=False).stderr
    assert "yeti-db build" in cli("analyze", simulated / "my_dataset.tsv", ok=False).stderr
