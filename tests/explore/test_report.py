from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.special import expit
from support import SMALL, browser_page, cli

from yeti_db.explore.layout import LETTER, LINE, place

HOSTILE = "<script>window.hacked = 1</script>"


def click_edge(page):
    """Click on the canvas in the middle of an edge, and return the edge that this selects."""
    spot = page.evaluate(
        """() => {
        const box = byId("network").getBoundingClientRect();
        for (const edge of graph.edges) {
            const [a, b] = [edge.a, edge.b].map((id) => network.canvasToDOM(network.getPosition(id)));
            const at = {x: (a.x + b.x) / 2, y: (a.y + b.y) / 2};
            if (network.getNodeAt(at) === undefined && network.getEdgeAt(at) !== undefined)
                return [box.x + at.x, box.y + at.y];
        }}"""
    )
    page.mouse.click(*spot)
    (edge,) = page.evaluate("network.getSelectedEdges().map((id) => graph.edges[id])")
    return edge | {end: page.evaluate("(id) => graph.nodes[id].label", edge[end]) for end in "ab"}


def test_the_report_works_offline_and_names_stay_text(warehouse):
    warehouse.ingest("expression", SMALL.user_dataset(60, 1), name=f"{HOSTILE} data")
    warehouse.sql("UPDATE gene SET description = ?", [HOSTILE], write=True)
    warehouse.build("paper", generic=False)
    warehouse.sql("UPDATE context SET name = ? || name", [HOSTILE], write=True)
    selected = warehouse.analyze(SMALL.user_dataset(), HOSTILE, edges=False)
    cli("report", HOSTILE, "--out", "report.html", "--genes", "SIM00001,SIM00002")
    with browser_page() as page:
        page.goto(Path("report.html").absolute().as_uri())
        assert page.inner_text("h1") == HOSTILE
        assert sorted(page.locator("#processes td:first-child").all_inner_texts()) == sorted(selected.name)
        assert HOSTILE in page.text_content("#lasso svg")
        assert f"{HOSTILE} data" in page.text_content("details")

        page.locator("#slider").fill("0")
        edge = click_edge(page)
        explained = warehouse.explain(HOSTILE, edge["a"], edge["b"])
        assert page.locator("#detail h3").inner_text().split()[::2] == [edge["a"], edge["b"]]
        assert explained.dataset[1] in page.inner_text("#detail")
        shown = np.array(page.locator("#detail .number").all_inner_texts(), float)
        assert expit(shown.sum()) == pytest.approx(explained.weight.iloc[-1], abs=0.02)

        page.locator("#slider").fill("0.5")
        weights = page.evaluate("graph.edges.map((edge) => edge.weight)")
        visible = page.evaluate("edges.get().filter((edge) => !edge.hidden).length")
        assert 0 < visible == sum(weight >= 0.5 for weight in weights) < len(weights)

        page.fill("#search", "sim00002")
        assert (page.inner_text("#detail h3"), page.inner_text("#detail p")) == ("SIM00002", HOSTILE)
        page.fill("#search", "absent")
        page.press("#search", "Enter")
        assert "not in the view" in page.inner_text("#detail")
        assert (page.faults, page.evaluate("window.hacked")) == ([], None)


def test_a_knockdown_report_has_arrows_and_its_assessment(warehouse, simulated):
    warehouse.knockdown.assess("kd", simulated / "knockdowns/reference.tsv")
    warehouse.report("kd", "kd.html")
    with browser_page() as page:
        page.goto(Path("kd.html").absolute().as_uri())
        assert page.evaluate("edges.get().every((edge) => edge.arrows.to.enabled)")
        assert "reference" in page.inner_text("#assessment")
        edge = click_edge(page)
        assert page.inner_text("#detail h3") == f"{edge['a']} {edge['direction']} {edge['b']}"
        assert not page.faults


@pytest.mark.parametrize("name", ["ours", "generic", "source:simulated process 2"])
def test_every_kind_of_network_has_a_report(both, name):
    assert both.report(name, "report.html").edges[0] > 10


@pytest.mark.parametrize("name", ["mine", "kd"])
def test_figures_hold_every_gene(warehouse, name):
    edges = warehouse.neighbors(name, ["SIM00001", "SIM00002"], top=6, among=True, plot="f.svg")
    texts = {text.text for text in ElementTree.parse("f.svg").iterfind(".//{*}text")}
    assert {*edges.gene_a, *edges.gene_b} <= texts
    for suffix, start in (("pdf", b"%PDF"), ("png", b"\x89PNG")):
        cli("neighbors", name, "SIM00001", "--plot", f"f.{suffix}")
        assert Path(f"f.{suffix}").read_bytes().startswith(start)
    assert ".svg" in cli("neighbors", name, "SIM00001", "--plot", "f.doc", ok=False).stderr


def test_a_crowded_figure_says_what_it_leaves_out(warehouse):
    assert "shows the closest" in cli("neighbors", "mine", "SIM00001", "--min-weight", 0, "--plot", "f.svg").stderr
    assert "110 of 419 edges" in Path("f.svg").read_text()


@pytest.mark.parametrize("genes", [2, 3, 40, 150])
def test_labels_never_overlap(built, genes):
    edges = built.sql("SELECT gene_a, gene_b, weight FROM network_edge WHERE gene_b < ? LIMIT 400", [genes])
    places = place(edges, np.arange(genes), SMALL.symbols[:genes], np.ones(genes))
    touching = (np.abs(places[:, None] - places) < [8 * LETTER, LINE]).all(axis=2)
    assert touching.sum() == genes
