from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from support import SMALL, by_pair, cli, contents, rows

from yeti_db import InputError
from yeti_db.arrays import sweep
from yeti_db.methods import distance_correlation, select_sources
from yeti_db.simulation.compendium import process_id

NETWORKS = ["mine", "generic", "source:simulated process 2"]
PAIRS = list(combinations(SMALL.symbols.tolist(), 2))


@pytest.fixture(scope="module")
def everything(built):
    return {network: built.score(network, PAIRS) for network in NETWORKS}


def test_kernel_agrees_with_the_sql_macros(built, everything):
    strongest = everything["mine"].weight.nlargest(8).index
    for i in [*strongest, *np.random.default_rng(0).integers(len(PAIRS), size=25)]:
        found = built.sql(
            "SELECT yeti_weight('mine', $1, $2), generic_weight($1, $2), "
            "(SELECT weight FROM pair_posteriors($1, $2) WHERE context = 'simulated process 2')",
            PAIRS[i],
        )
        assert found.iloc[0].tolist() == pytest.approx([everything[n].weight[i] for n in NETWORKS], abs=1e-6)


def test_analysis_is_the_papers_regression_and_third_quartile(built):
    weights = built.sql("FROM source_edge JOIN context ON name = context").pivot(
        index=["gene_a", "gene_b"], columns="identifier", values="weight"
    )
    data = SMALL.user_dataset()
    pairs = np.column_stack([data.index.get_indexer(weights.index.get_level_values(i)) for i in (0, 1)])
    expected = select_sources(logit(weights), logit(distance_correlation(data, pairs)))
    found = built.sources("mine").set_index("context").sort_index()
    assert found.index.tolist() == weights.columns[expected.selected].tolist()
    np.testing.assert_allclose(found.coefficient, expected.coefficients[expected.selected], atol=1e-5)
    assert (found.r_squared.iloc[0], found.branch.iloc[0]) == (
        pytest.approx(expected.r_squared, abs=1e-6),
        expected.branch,
    )
    assert found.coefficient.idxmax() in map(process_id, SMALL.planted_processes())
    quartile = weights[found.index].quantile(0.75, axis=1)
    np.testing.assert_allclose(built.score("mine", list(weights.index)).weight, quartile, atol=1e-5)


def best_of(edges, genes, top):
    both = pd.concat([edges, edges.rename(columns={"gene_a": "gene_b", "gene_b": "gene_a"})])
    return (
        both[both.gene_a.isin(genes)]
        .sort_values(["weight", "gene_b"], ascending=[False, True])
        .groupby("gene_a")
        .head(top)
    )


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("most", [10**6, 300])
def test_sweep_keeps_exactly_the_strong_edges_and_each_genes_best(warehouse, everything, monkeypatch, network, most):
    monkeypatch.setattr(sweep, "_TILE", 96)
    name = warehouse.store(network, min_weight=0.05, per_gene=3, max_edges=most).name.item()
    cut = warehouse.sql("SELECT complete_from FROM network WHERE name = ?", [name]).iloc[0, 0]
    edges = everything[network]
    assert (edges.weight >= cut).sum() == min(most, (edges.weight >= 0.05).sum())
    expected = pd.concat([edges[edges.weight >= cut], best_of(edges, SMALL.symbols, 3)])
    stored = by_pair(warehouse.sql("FROM edge WHERE network = ?", [name]))
    assert stored == {frozenset((a, b)): weight for a, b, weight in expected.to_numpy()}


@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize(
    ("least", "top"), [(0.3, None), (0.001, None), (0, None), (None, 5), (None, 100), (0.01, 40), (None, None)]
)
def test_neighbors_are_never_cut_short(built, everything, network, least, top):
    genes = SMALL.symbols[SMALL.members()[1][:3]].tolist()
    edges = everything[network]
    expected = best_of(edges[edges.weight >= (least or 0)], genes, top or (20 if least is None else 10**6))
    found = built.neighbors(network, genes, least, top)
    assert by_pair(found) == {frozenset((a, b)): weight for a, b, weight in expected.to_numpy()}
    assert found.weight.is_monotonic_decreasing
    assert found.gene_a.isin(genes).all()
    known = by_pair(built.sql("FROM standard WHERE label = 1"), "label")
    assert by_pair(found, "known") == {pair: pair in known for pair in by_pair(found)}


@pytest.mark.parametrize("least", [0.2, 0.02])
def test_edges_among_the_neighbors(built, everything, least):
    gene = SMALL.symbols[SMALL.members()[1][0]]
    genes = {gene, *built.neighbors("mine", gene, least).gene_b}
    expected = everything["mine"].query("weight >= @least and gene_a in @genes and gene_b in @genes")
    assert len(expected) > len(genes)
    assert by_pair(built.neighbors("mine", gene, least, among=True)) == by_pair(expected)


@pytest.mark.parametrize("network", NETWORKS)
def test_explain_adds_up_to_the_weight(built, everything, network):
    edges = everything[network]
    for a, b, weight in edges.loc[[edges.weight.idxmax(), edges.weight.idxmin(), 999]].to_numpy():
        shares = built.explain(network, b, a)
        assert 1 / (1 + np.exp(-shares.log_odds.sum())) == pytest.approx(weight, abs=1e-6)
        assert shares.weight.iloc[-1] == pytest.approx(weight, abs=1e-6)
        assert len(shares) == 1 + SMALL.datasets + 2
        assert (shares.log_odds[1:][shares.bin[1:].isna()] == 0).all()


def test_score_keeps_the_files_order_and_names_bad_lines(warehouse, tmp_path):
    (tmp_path / "pairs.csv").write_text("Gene 1,Gene 2\nsim00009,900000002\n\nSIM00002,SIM00009\nSIM00009,SIM00002\n")
    found = rows("score", "mine", "--pairs", "pairs.csv")
    assert found.gene_a.tolist() == ["SIM00009", "SIM00002", "SIM00009"]
    assert found.weight.nunique() == 1
    (tmp_path / "pairs.csv").write_text("SIM00001,SIM00002\nSIM0003,SIM00004\n")
    assert (
        "line 2: No gene is called 'SIM0003'. Did you mean"
        in cli("score", "mine", "--pairs", "pairs.csv", ok=False).stderr
    )
    assert rows("score", "mine", "--pairs", "pairs.csv", "--lenient").weight.isna().tolist() == [False, True]


def test_fewer_than_four_samples_is_a_clear_error(warehouse):
    before = contents(warehouse)
    with pytest.raises(InputError, match=r"3 usable samples.*at least 4"):
        warehouse.analyze(SMALL.user_dataset(3), "tiny")
    assert contents(warehouse) == before
    assert np.isfinite(warehouse.analyze(SMALL.user_dataset(4), "tiny").coefficient).all()


def test_an_analysis_without_edges_computes_them_on_demand_and_leaves_nothing_when_removed(warehouse):
    before = contents(warehouse)
    name = 'it\'s "mine"; DROP TABLE gene; --'
    warehouse.analyze(SMALL.user_dataset(), name, edges=False)
    pd.testing.assert_frame_equal(warehouse.neighbors(name, "SIM00005"), warehouse.neighbors("mine", "SIM00005"))
    warehouse.remove(name)
    assert contents(warehouse) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["neighbors", "mien", "SIM00001"], "Did you mean 'mine'"),
        (["neighbors", "source:process 12", "SIM00001"], "'simulated process 12'"),
        (["neighbors", "mine", "SIN00001"], "Did you mean SIM00001"),
        (["neighbors", "mine", "SIM00001", "--min-weight", "nan"], "from 0 to 1"),
        (["neighbors", "mine"], "at least one gene"),
        (["explain", "mine", "SIM00001", "sim00001"], "itself"),
        (["sources", "generic"], "not an analysis"),
        (["build", "--method", "best"], "no method"),
        (["analyze", "absent.tsv"], "No such file"),
        (["remove", "nothing"], "No load or network"),
    ],
)
def test_mistakes_get_one_line(warehouse, arguments, cause):
    error = cli(*arguments, ok=False).stderr
    assert cause in error
    assert error.removeprefix("Using the method paper, as plus has no fresh build.\n").count("\n") == 1
