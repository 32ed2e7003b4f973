"""The build against Sleipnir's own outputs, from its DAB files and from the PCL files behind them."""

import numpy as np
import pandas as pd
import pytest
from support import SLEIPNIR, by_pair, read_dab

from yeti_db import Warehouse
from yeti_db.storage import tables

CONTEXTS = ["ctxA", "ctxB", "ctxC"]


def load(path, expression, interactions, standard):
    warehouse = Warehouse(path)
    warehouse.ingest("standard", standard, contexts=SLEIPNIR / "contexts")
    warehouse.ingest(*expression)
    warehouse.ingest("interactions", *interactions)
    return warehouse


@pytest.fixture(scope="module", params=["dab", "pcl"])
def oracle(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("oracle") / "oracle.duckdb"
    if request.param == "dab":
        warehouse = load(
            path,
            ("interactions", SLEIPNIR / "data" / "expr*.dab"),
            [SLEIPNIR / "data" / "ppi.dab"],
            SLEIPNIR / "answers.dab",
        )
    else:  # expr5 has gaps, which we impute and Sleipnir skips
        others = [SLEIPNIR / "ppi.dat", SLEIPNIR / "data" / "expr5.dab"]
        warehouse = load(path, ("expression", SLEIPNIR / "pcl" / "expr[12346].pcl"), others, SLEIPNIR / "answers.dat")
    warehouse.build("paper", regularize=False)
    return warehouse


def test_bins(oracle):
    standard = by_pair(oracle.sql("FROM standard"), "label")
    assert standard == read_dab(SLEIPNIR / "answers.dab")
    for name in [f"expr{i}" for i in range(1, 7)]:
        z = read_dab(SLEIPNIR / "data" / f"{name}.dab")
        expected = {
            pair: sum(value > edge for edge in np.arange(-1.5, 4)) for pair, value in z.items() if pair in standard
        }
        assert by_pair(oracle.sql("FROM evidence WHERE dataset = ?", [name]), "bin") == expected


@pytest.mark.parametrize("context", [*CONTEXTS, "global"])
def test_counts_and_priors(oracle, context):
    lines = (SLEIPNIR / "counts" / f"{context}.txt").read_text().splitlines()
    found = oracle.sql("FROM bin_count WHERE context = ? ORDER BY bin", [context])
    if context == "global":
        found = oracle.sql(
            "FROM state_count JOIN dataset USING (dataset_id) SELECT name AS dataset, label, "
            "n WHERE context_id = 0 AND state > 0 ORDER BY state"
        )
    for name, *by_label in zip(lines[2::3], lines[3::3], lines[4::3], strict=True):
        for label, counts in enumerate(by_label):
            assert found.n[(found.dataset == name) & (found.label == label)].tolist() == list(map(int, counts.split()))
    negatives, positives = map(int, lines[1].split())
    prior = oracle.sql(
        "SELECT log_odds FROM prior LEFT JOIN context USING (context_id) WHERE coalesce(name, 'global') = ?", [context]
    )
    assert prior.log_odds.item() == pytest.approx(np.log((positives + 2) / (negatives + 2)))


def assert_network(warehouse, network, path):
    expected = read_dab(path)
    found = warehouse.score(network, [tuple(pair) for pair in expected])
    np.testing.assert_allclose(found.weight, list(expected.values()), rtol=0, atol=2e-6)
    return expected


@pytest.mark.parametrize("context", CONTEXTS)
def test_posteriors_in_the_kernel_and_in_sql(oracle, context):
    expected = assert_network(oracle, f"source:{context}", SLEIPNIR / "posterior_plain" / f"{context}.dab")
    stored = by_pair(oracle.sql("FROM source_edge WHERE context = ?", [context]))
    assert stored.keys() == by_pair(oracle.sql("FROM standard WHERE label = 1"), "label").keys()
    assert max(abs(weight - expected[pair]) for pair, weight in stored.items()) < 2e-6
    for pair in list(expected)[::150]:
        weight = oracle.sql(
            "SELECT weight FROM pair_posteriors(?, ?) WHERE context = ?", [*pair, context]
        ).weight.item()
        assert weight == pytest.approx(expected[pair], abs=2e-6)


def test_regularized_posteriors_with_sleipnirs_alphas(tmp_path, monkeypatch):
    alphas = pd.read_csv(SLEIPNIR / "alphas.txt", sep="\t", names=["name", "alpha"])
    run = tables.run

    def with_given_alphas(con, query, *arguments, **parameters):
        if query != "redundancy":
            return run(con, query, *arguments, **parameters)
        con.register("alphas", alphas)
        return con.execute(
            "INSERT INTO redundancy SELECT dataset_id, 0, alpha * bins FROM dataset JOIN alphas USING (name)"
        )

    monkeypatch.setattr(tables, "run", with_given_alphas)
    warehouse = load(
        tmp_path / "w.duckdb",
        ("interactions", SLEIPNIR / "data" / "expr*"),
        [SLEIPNIR / "ppi.dat"],
        SLEIPNIR / "answers.dat",
    )
    warehouse.build("paper")
    for context in CONTEXTS:
        assert_network(warehouse, f"source:{context}", SLEIPNIR / "posterior_reg" / f"{context}.dab")
    assert_network(warehouse, "generic", SLEIPNIR / "posterior_reg" / "average.dab")


def test_mutual_information_and_alphas(tmp_path):
    """MIer counts all pairs and gives missing ones a bin of their own, so the files here spell that out."""
    data = {file.stem: read_dab(file) for file in sorted((SLEIPNIR / "data").glob("*.dab"))}
    genes = sorted({gene for values in data.values() for pair in values for gene in pair})
    pairs = [(a, b) for i, a in enumerate(genes) for b in genes[i + 1 :]]
    warehouse = Warehouse(tmp_path / "w.duckdb")
    (tmp_path / "contexts.gmt").write_text("all\t\tX\tY\n")
    warehouse.ingest(
        "standard", pd.DataFrame([*((*pair, 0) for pair in pairs), ("X", "Y", 1)]), contexts=tmp_path / "contexts.gmt"
    )
    for name, values in data.items():
        edges = [0.5, 1.5] if name == "ppi" else [*np.arange(-1.5, 4), 90, 100]
        (tmp_path / "edges.quant").write_text(" ".join(map(str, edges)))
        filled = [(*pair, values.get(frozenset(pair), 0 if name == "ppi" else 99)) for pair in pairs]
        warehouse.ingest("interactions", pd.DataFrame(filled), name=name, quant=tmp_path / "edges.quant")
    warehouse.build("paper")
    found = warehouse.sql(
        "SELECT a.name AS gene_a, b.name AS gene_b, bits FROM mutual_information m "
        "JOIN dataset a USING (dataset_id) JOIN dataset b ON b.dataset_id = other_dataset_id"
    )
    expected = pd.read_csv(SLEIPNIR / "mi.tsv", sep="\t", names=["gene_a", "gene_b", "bits"])
    assert by_pair(found, "bits") == pytest.approx(by_pair(expected, "bits"), abs=6e-6)
    alphas = dict(warehouse.sql("SELECT name, alpha FROM redundancy JOIN dataset USING (dataset_id)").to_numpy())
    assert alphas == pytest.approx(
        dict(pd.read_csv(SLEIPNIR / "alphas.txt", sep="\t", header=None).to_numpy()), abs=1e-5
    )


@pytest.mark.parametrize("name", ["expr6", "ppi"])
def test_qdab_and_dat_give_the_bins_of_the_dab(tmp_path, name):
    warehouse = Warehouse(tmp_path / "w.duckdb")
    warehouse.ingest("standard", SLEIPNIR / "answers.dat", contexts=SLEIPNIR / "contexts")
    warehouse.ingest("interactions", SLEIPNIR / "data" / f"{name}.dab", name="dab")
    warehouse.ingest("interactions", SLEIPNIR / "z" / f"{name}.qdab", name="qdab")
    text = SLEIPNIR / ("ppi.dat" if name == "ppi" else "z/expr6.dat")
    warehouse.ingest("interactions", text, name="dat", quant=SLEIPNIR / "data" / f"{name}.quant")
    warehouse.build("paper")
    dab, qdab, dat = (
        by_pair(warehouse.sql("FROM evidence WHERE dataset = ?", [d]), "bin") for d in ("dab", "qdab", "dat")
    )
    assert len(dab) > 500
    assert dab == qdab == dat


def test_values_on_an_edge_of_a_quant_file_go_to_the_lower_bin(tmp_path):
    warehouse = Warehouse(tmp_path / "w.duckdb")
    warehouse.ingest("interactions", SLEIPNIR / "z" / "edges.dat", name="dat", quant=SLEIPNIR / "expression.quant")
    warehouse.ingest("interactions", SLEIPNIR / "z" / "edges.qdab", name="qdab")
    for a, b, expected in pd.read_csv(SLEIPNIR / "z" / "edges_bins.dat", sep="\t", header=None).to_numpy():
        assert warehouse.sql("FROM pair_bins(?, ?)", [a, b]).bin.tolist() == [expected, expected]
