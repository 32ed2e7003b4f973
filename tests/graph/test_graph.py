"""Pushes and queries against a real Neo4j."""

import itertools
import socket

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from support import by_pair, cli, rows, stopped_at_random

from yeti_db import InputError, Warehouse, YetiError
from yeti_db.graph import push
from yeti_db.graph.cypher import named_query
from yeti_db.graph.guide import SLIDES, guide_files

GENES = ["SIM00008", "SIM00001", "SIM00013", "SIM00042"]
SHOWCASE = ["BIRC2", "BIRC3", "XIAP", "RIPK1", "RIPK3"]


def stored(warehouse, network):
    return warehouse.sql("SELECT * EXCLUDE network FROM edge WHERE network = ?", [network])


def held(graph, network):
    query = "MATCH (a:Gene)-[r:FUNCTIONAL {network: $n}]->(b:Gene) "
    query += "RETURN a.symbol AS gene_a, b.symbol AS gene_b, r.weight AS weight"
    return by_pair(graph.cypher(query, {"n": network}))


def census(graph):
    query = "RETURN COUNT { (n) } AS nodes, COUNT { ()-[r]->() } AS relationships"
    return graph.cypher(query).iloc[0].tolist()


@pytest.mark.parametrize(("network", "pushed"), [("mine", None), ("kd", 0)])
def test_neighbors_are_those_of_the_warehouse(warehouse, graph, network, pushed, caplog):
    graph.push("generic", top=3)
    graph.push(network, pushed)
    for (min_weight, top), among in itertools.product([(0.1, None), (None, 5), (0.15, 3)], (False, True)):
        if among and not min_weight and network == "mine":
            continue  # below what is pushed
        expected = warehouse.neighbors(network, GENES, min_weight, top, among=among)
        assert len(expected)
        found = graph.neighbors(network, [gene.lower() for gene in GENES], min_weight, top, among=among)
        if network == "kd" or not among:
            pd.testing.assert_frame_equal(found, expected)
        else:
            assert (by_pair(found), by_pair(found, "known")) == (by_pair(expected), by_pair(expected, "known"))
    assert "missing" not in caplog.text
    graph.neighbors("generic", GENES, 0.1)
    assert "missing" in caplog.text


def test_a_push_replaces_only_itself_and_leaves_other_data(warehouse, graph):
    theirs = "CREATE (:Gene {symbol: 'SIM00001'})-[:FUNCTIONAL {network: 'mine', weight: 2}]->(:Network {name: 'mine'})"
    graph.cypher(theirs, write=True)
    graph.push("generic")
    graph.push("mine")
    assert held(graph, "mine") == by_pair(stored(warehouse, "mine"))
    before = census(graph)
    graph.push("mine")
    assert census(graph) == before
    cli("graph", "push", "mine", "--min-weight", 0.3)
    assert held(graph, "mine") == by_pair(stored(warehouse, "mine").query("weight >= 0.3"))
    cli("graph", "push", "mine", *GENES, "--min-weight", 0.05)
    assert held(graph, "mine") == by_pair(warehouse.neighbors("mine", GENES, 0.05, among=True))
    assert held(graph, "generic") == by_pair(stored(warehouse, "generic"))
    processes = graph.processes("mine")[["process", "coefficient", "group"]]
    assert (
        processes.to_numpy().tolist() == warehouse.sources("mine")[["name", "coefficient", "group"]].to_numpy().tolist()
    )
    graph.cypher("MATCH (g:YetiGene {symbol: 'SIM00003'}) CREATE (g)-[:NOTED]->(:Note)", write=True)
    cli("graph", "drop", "mine")
    assert rows("graph", "list").name.tolist() == ["generic"]
    graph.drop("generic")
    assert census(graph) == [4, 2]


def test_a_push_that_is_cut_off_does_not_pass_for_complete(warehouse, graph, monkeypatch):
    def cut_off(batches, *_):
        yield from batches[:3]
        raise KeyboardInterrupt

    graph.push("mine")
    with monkeypatch.context() as patch:
        patch.setattr(push, "_BATCH", 300)
        patch.setattr(push, "track", cut_off)
        with pytest.raises(KeyboardInterrupt):
            graph.push("mine", top=9)
        assert held(graph, "mine") == by_pair(stored(warehouse, "mine")), "a small push is one transaction"
        patch.setattr(push, "_TRANSACTION", 500)
        with pytest.raises(KeyboardInterrupt):
            graph.push("mine")
    assert graph.list().complete.tolist() == [False]
    with pytest.raises(YetiError, match="incomplete"):
        graph.hubs("mine")
    graph.push("mine")
    assert held(graph, "mine") == by_pair(stored(warehouse, "mine"))


def test_awkward_names_survive(graph, simulated):
    name, genes = 'it\'s "a" `net` {x: 1}) //$y\\', ["O'Neil", 'say "x"', "`tick`", "{b}})-[", "$g\\"]
    values = np.random.default_rng(0).normal(size=(5, 20))
    wells = pd.DataFrame({"well": [f"w{i}" for i in range(20)], "knockdown": ["control"] * 10 + genes * 2})
    other = Warehouse("other.duckdb")
    other.knockdown.infer(pd.DataFrame(values, genes, wells.well), wells, name)
    other.graph.push(name, 0)
    found = Warehouse("absent.duckdb").graph.neighbors(name, genes, 0)
    pd.testing.assert_frame_equal(found, other.neighbors(name, genes, 0))
    assert set(found.gene_a) == set(genes)


def test_named_queries_agree_with_networkx_and_pandas(warehouse, graph):
    for name in ("mine", "generic", "kd"):
        graph.push(name)
    edges = stored(warehouse, "mine").query("weight >= 0.1")  # from where the push is complete
    network = nx.from_pandas_edgelist(edges, "gene_a", "gene_b", "weight")
    weights = nx.to_pandas_adjacency(network)
    reach = weights["SIM00001"]
    for _ in range(3):
        reach = np.maximum(reach, weights.mul(reach, axis=0).max())
    for target in reach.drop("SIM00001").loc[lambda product: product > 0].sort_values().index[[0, -5]]:
        steps = graph.path("mine", "SIM00001", target)
        assert nx.is_path(network, ["SIM00001", *steps.gene_b])
        assert [steps.gene_b.iloc[-1], steps.weight.prod()] == [target, pytest.approx(reach[target])]
    strength = pd.Series(dict(network.degree(weight="weight"))).nlargest(5)
    assert dict(rows("graph", "hubs", "mine", "--top", 5)[["gene", "strength"]].to_numpy()) == pytest.approx(
        dict(strength)
    )

    before, after = (set(by_pair(stored(warehouse, name).query("weight >= 0.2"))) for name in ("generic", "mine"))
    expected = dict.fromkeys(after - before, "gained") | dict.fromkeys(before - after, "lost")
    assert by_pair(rows("graph", "changes", "generic", "mine", "--min-weight", 0.2), "change") == expected != {}

    near = {*GENES, *warehouse.neighbors("mine", GENES, 0.1).gene_b}
    regulation = warehouse.sql("FROM regulation WHERE posterior >= 0.5")
    found = graph.regulators("mine", GENES, "kd", 0.1, top=99).set_index("regulator").targets
    assert dict(found) == dict(regulation[regulation.target.isin(near)].regulator.value_counts()) != {}
    edge = regulation.iloc[0]
    assert len(graph.path("kd", edge.regulator, edge.target)) == 1
    assert len(graph.path("kd", edge.target, edge.regulator)) == 0

    example = graph.cypher(named_query("examples", picture=False)).to_dict("records")[0]
    assert (example["network"], example["other"], example["knockdowns"]) == ("mine", "generic", "kd")
    for name in SLIDES:
        chosen = example | ({"genes": GENES} if name == "regulators" else {})
        assert set(graph.cypher(guide_files()[f"{name}.cypher"], chosen).note) == {""}, name
    for wrong, reason in (({"other": None}, "second pushed network"), ({"network": "flu"}, "not in Neo4j")):
        assert reason in graph.cypher(guide_files()["changes.cypher"], example | wrong).note.item()


@pytest.mark.parametrize(
    "bounds", [{"top": 5}, {"min_weight": 0.3}, {"genes": GENES, "top": 4}, {"min_weight": 0.15, "top": 3}]
)
def test_after_a_partial_push_no_query_lists_a_wrong_result(warehouse, graph, bounds, caplog):
    graph.push("generic", 0.1)
    graph.push("kd")
    graph.push("mine", **bounds)
    before, after = (set(by_pair(warehouse.network(name).edges(min_weight=0.2))) for name in ("generic", "mine"))
    exact = dict.fromkeys(after - before, "gained") | dict.fromkeys(before - after, "lost")
    found = by_pair(graph.changes("generic", "mine", 0.2), "change")
    assert found.items() <= exact.items()
    assert found or "genes" in bounds
    undecided = before - set(held(graph, "mine")) - set(found)
    assert f"{len(undecided):,} edges are left out" in caplog.text

    genes = [*GENES[:2], *graph.neighbors("mine", GENES, 0).gene_b[-2:]]
    for least, top in ((None, 3), (None, 12), (0.2, None), (0.6, None)):
        caplog.clear()
        found, exact = (
            by_pair(graph.neighbors("mine", genes, least, top)),
            by_pair(warehouse.neighbors("mine", genes, least, top)),
        )
        assert found.items() <= exact.items()
        assert found == exact or "may be missing" in caplog.text

    caplog.clear()
    assert graph.hubs("mine", 0.1).empty
    assert graph.path("mine", genes[0], "SIM00400", 0.01).empty
    assert graph.regulators("mine", genes, "kd", 0.05).empty
    assert caplog.text.count("cannot be decided") == 3
    members = (
        "SELECT symbol FROM context JOIN context_gene USING (context_id) JOIN gene USING (gene_key) WHERE name = ?"
    )
    process = graph.processes("mine").process[0]
    inside = warehouse.sql(members, [process]).symbol.tolist()
    assert graph.processes("mine", inside).genes[0] == inside


@pytest.mark.parametrize(
    "query",
    [
        "CREATE (:X)",
        "CREATE INDEX x FOR (n:X) ON (n.x)",
        "CREATE USER x SET PASSWORD 'abcdefghi'",
        "CALL () { CREATE (:X) } IN TRANSACTIONS",
    ],
)
def test_cypher_is_read_only_unless_asked(graph, query):
    with pytest.raises(InputError, match="--write"):
        graph.cypher(query)
    assert census(graph) == [0, 0]


def test_cypher_takes_parameters_and_names_its_faults(graph):
    assert rows("graph", "cypher", "RETURN $a + 1 AS a, $b AS b", "--param", "a=1", "--param", "b=x'").iloc[
        0
    ].tolist() == [2, "x'"]
    assert "Invalid input" in cli("graph", "cypher", "RETRUN 1", ok=False).stderr


def one_line(*arguments):
    (line,) = cli("graph", *arguments, ok=False).stderr.splitlines()
    return line


def test_a_wrong_password_is_one_line(graph, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not the password")
    assert "refused the password" in one_line("list")
    monkeypatch.delenv("NEO4J_PASSWORD")


def test_no_server_and_no_java_are_one_line_each(monkeypatch):
    assert "graph up" in one_line("list")
    with socket.socket() as reserved:  # bound, but not listening
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{reserved.getsockname()[1]}")
        assert "NEO4J_PASSWORD" in one_line("list")
        monkeypatch.setenv("NEO4J_PASSWORD", "anything")
        assert "does not answer" in one_line("list")
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert "Java 25" in one_line("up")


@pytest.mark.real
def test_the_flu_showcase(human, graph):
    human.graph.push("flu", 0.3)
    found = human.graph.neighbors("flu", SHOWCASE, 0.3)
    pd.testing.assert_frame_equal(found, human.neighbors("flu", SHOWCASE, 0.3))


def test_a_killed_push_is_whole_or_marked_and_a_rerun_completes_it(warehouse, graph):
    graph.push("generic", top=1)
    edges = (
        "MATCH (a)-[e:FUNCTIONAL {network: $n}]->(b) RETURN a.symbol, b.symbol, e.weight ORDER BY a.symbol, b.symbol"
    )
    earlier = graph.cypher(edges, {"n": "generic"})
    graph.push("mine", top=3)
    expected = graph.cypher(edges, {"n": "mine"})
    for _ in stopped_at_random(["graph", "push", "mine", "--top", 3], lambda: None):
        assert graph.cypher(edges, {"n": "generic"}).equals(earlier)
        complete = graph.cypher("MATCH (n:Network {name: 'mine'}) RETURN n.complete").iloc[0, 0]
        assert not complete or graph.cypher(edges, {"n": "mine"}).equals(expected)
        graph.push("mine", top=3)
        assert graph.cypher(edges, {"n": "mine"}).equals(expected)
