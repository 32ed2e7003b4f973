from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from pages import HOSTILE, assert_shows, card, click_edge, downloaded, drawn_genes, on_screen, settled, visit
from scipy.special import expit
from support import SMALL, browser_page, cli

from yeti_db.explore.layout import LETTER, LINE, place


def test_the_report_works_offline_and_names_stay_text(warehouse):
    warehouse.ingest("expression", SMALL.user_dataset(60, 1), name=f"{HOSTILE} data")
    warehouse.sql("UPDATE gene SET description = ?", [HOSTILE], write=True)
    former = "INSERT INTO gene_name SELECT 'OLD2', 'Old2', gene_key, 4 FROM gene WHERE symbol = 'SIM00002'"
    warehouse.sql(former, write=True)
    warehouse.build("paper", generic=False)
    warehouse.sql("UPDATE context SET name = ? || name", [HOSTILE], write=True)
    selected = warehouse.analyze(SMALL.user_dataset(), HOSTILE, "paper", edges=False)
    cli("report", HOSTILE, "--out", "report.html", "--genes", "SIM00001,SIM00002", "--top", 6)
    edges = warehouse.neighbors(HOSTILE, ["SIM00001", "SIM00002"], top=6, among=True)
    with browser_page() as page:
        visit(page, Path("report.html").absolute().as_uri())
        assert page.inner_text("h1") == HOSTILE
        assert "R squared" in card(page, "How far to trust it").inner_text()
        page.get_by_role("link", name=selected.name[0], exact=True).click()
        assert_shows(on_screen(card(settled(page), "Processes")), selected)
        assert on_screen(card(page, "Genes of")).gene.str.startswith("SIM").all()
        assert card(page, "Lasso path").locator("img").evaluate("(image) => image.decode().then(() => image.width)")
        page.get_by_role("link", name="Inputs").click()
        assert f"{HOSTILE} data" in card(settled(page), "What was loaded").inner_text()

        page.get_by_role("link", name="Explore", exact=True).click()
        assert drawn_genes(settled(page)) == {*edges.gene_a, *edges.gene_b}
        assert page.locator(".edges path").count() == len(edges)
        a, _, b = click_edge(page)
        explained = warehouse.explain(HOSTILE, a, b)
        assert explained.dataset[1] in page.inner_text("aside")
        shown = on_screen(page.locator("aside")).log_odds.astype(float)
        assert expit(shown.sum()) == pytest.approx(explained.weight.iloc[-1], abs=0.01)

        page.get_by_label("Gene", exact=True).fill("old2")
        page.keyboard.press("Enter")
        assert (settled(page).inner_text("aside h2"), page.inner_text("aside p")) == ("SIM00002", HOSTILE)
        page.get_by_label("Gene", exact=True).fill("absent")
        page.keyboard.press("Enter")
        assert "not in this picture" in page.inner_text("[role=alert]")
        assert HOSTILE in {text.text for text in ElementTree.parse(downloaded(page, "SVG")).iterfind(".//{*}text")}
        assert (page.faults, page.evaluate("window.hacked")) == ([], None)


def test_a_knockdown_report_has_directions_and_its_assessment(warehouse, simulated):
    warehouse.knockdown.assess("kd", simulated / "knockdowns/reference.tsv")
    warehouse.report("kd", "kd.html")
    with browser_page() as page:
        visit(page, Path("kd.html").absolute().as_uri())
        assert_shows(on_screen(card(page, "Assessment")), warehouse.sql("FROM assessment"))
        page.get_by_role("link", name="Explore", exact=True).click()
        regulator, verb, target = click_edge(settled(page))
        assert warehouse.explain("kd", regulator, target).dataset.iloc[-1].startswith(f"{regulator} {verb} {target}")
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
