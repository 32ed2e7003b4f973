import json
from pathlib import Path

import duckdb
import networkx as nx
import pandas as pd
import pytest
from ndex2.cx2 import CX2NetworkXFactory, RawCX2NetworkFactory
from support import by_pair, cli, read_dab

ODD = "A&<b>\"é'"


def cx2(path):
    graph = CX2NetworkXFactory().get_graph(RawCX2NetworkFactory().get_cx2network(json.loads(Path(path).read_text())))
    return nx.relabel_nodes(graph, dict(graph.nodes(data="name")))


def of_graph(graph):
    return {frozenset((a, b)): weight for a, b, weight in graph.edges(data="weight")}


READERS = {
    "tsv": lambda path: by_pair(duckdb.read_csv(path, sep="\t", quotechar='"').df()),
    "csv.gz": lambda path: by_pair(duckdb.read_csv(path, quotechar='"').df()),
    "parquet": lambda path: by_pair(duckdb.read_parquet(path).df()),
    "graphml": lambda path: of_graph(nx.read_graphml(path)),
    "cx2": lambda path: of_graph(cx2(path)),
    "dat": lambda path: by_pair(pd.read_csv(path, sep="\t", names=["gene_a", "gene_b", "weight"])),
    "dab": read_dab,
}


@pytest.mark.parametrize("suffix", READERS)
def test_an_independent_reader_finds_the_same_edges(warehouse, suffix):
    warehouse.sql("UPDATE gene SET symbol = $1, description = $1 WHERE symbol = 'SIM00003'", [ODD], write=True)
    cli("export", "mine", "--out", f"mine.{suffix}")
    assert READERS[suffix](f"mine.{suffix}") == pytest.approx(
        by_pair(warehouse.sql("FROM edge WHERE network = 'mine'"))
    )


def test_bounds_and_genes_choose_as_neighbors_does(built):
    expected = by_pair(built.neighbors("mine", ["SIM00001", "SIM00009"], 0.01, among=True))
    built.export("mine", "some.graphml", ["SIM00001", "SIM00009"], 0.01)
    assert READERS["graphml"]("some.graphml") == expected
    assert of_graph(built.to_networkx("mine", ["SIM00001", "SIM00009"], 0.01)) == expected
    matrix, genes = built.to_sparse("mine", ["SIM00001", "SIM00009"], 0.01)
    assert (matrix != matrix.T).nnz == 0
    assert {frozenset(genes[[i, j]]): weight for (i, j), weight in matrix.todok().items()} == expected


def test_a_whole_dab_holds_every_pair_and_loads_again(warehouse):
    warehouse.export("mine", "all.dab", min_weight=0, ids=True)
    found = read_dab("all.dab")
    assert len(found) == 420 * 419 // 2
    assert list(found.values()) == pytest.approx(warehouse.score("mine", list(map(tuple, found))).weight.tolist())
    Path("all.quant").write_text("0.1\t0.5\t1\n")
    assert warehouse.ingest("interactions", "all.dab").mapped[0] == 420


def test_direction_survives(built):
    expected = set(built.sql("SELECT regulator, target FROM regulation WHERE posterior >= 0.5").itertuples(False, None))
    for suffix, read in (("graphml", nx.read_graphml), ("cx2", cx2)):
        built.export("kd", f"kd.{suffix}")
        assert set(read(f"kd.{suffix}").edges()) == expected
    assert set(built.to_networkx("kd").edges) == expected
    assert "direction" in cli("export", "kd", "--out", "kd.dab", "--db", built.path, ok=False).stderr


@pytest.mark.parametrize("suffix", [s for s in READERS if s != "dat"])
def test_no_edges_is_still_a_valid_file(warehouse, suffix):
    warehouse.sql("DELETE FROM network_edge", write=True)
    cli("export", "mine", "--min-weight", 0.5, "--out", f"none.{suffix}")
    assert READERS[suffix](f"none.{suffix}") == {}


def test_bad_targets_leave_nothing_behind(warehouse, tmp_path):
    for out, cause in (("x.xyz", ".graphml"), ("no/x.tsv", "folder"), ("yeti.duckdb", "must end")):
        assert cause in cli("export", "mine", "--out", out, ok=False).stderr
    assert "NOPE" in cli("export", "mine", "NOPE", "--out", "x.tsv", ok=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["yeti.duckdb"]
