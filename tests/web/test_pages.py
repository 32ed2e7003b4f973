"""The app in Chromium. The numbers on screen are held to the command line's."""

import json
from pathlib import Path
from xml.etree import ElementTree

import duckdb
import networkx as nx
import pandas as pd
import psutil
import pytest
from matplotlib.image import imread
from pages import HOSTILE, assert_shows, card, click_edge, downloaded, drawn_genes, on_screen, served, settled, visit
from support import SMALL, by_pair, cli, rows

from yeti_db import Warehouse

pytestmark = pytest.mark.xdist_group("web")


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()
    return settled(page)


@pytest.fixture
def command(site):
    return lambda *arguments: rows(*arguments, "--db", site.db)


@pytest.fixture
def given(both):
    """Two genes that the study expresses."""
    return both.network("ours").genes[:2]


def test_a_study_leads_to_its_processes_genes_and_modules(page, site, command):
    sources = command("sources", "ours")
    press(visit(page, site.address), "ours", "link")
    assert f"{float(page.get_attribute('meter', 'value')):.2f} of 1" in page.inner_text("#description")
    sheets = pd.read_excel(downloaded(page, "Save all for Excel"), None, engine="openpyxl")
    assert any(sheet.eq(sources.name[0]).any(axis=None) for sheet in sheets.values())
    press(page, sources.name[0], "link")
    assert_shows(on_screen(card(page, "Processes")), sources)
    joined = "FROM context JOIN context_gene USING (context_id) JOIN gene USING (gene_key)"
    members = command("sql", f"{joined} WHERE identifier = '{sources.context[0]}'")
    assert set(pd.read_csv(downloaded(page, "Save as CSV")).gene) == set(members.symbol)

    press(page, gene := on_screen(card(page, "Genes of")).gene[0], "link")
    assert page.inner_text("aside h2") == gene
    assert sources.name[0] in page.locator("aside a").all_inner_texts()

    own = command("modules", "ours", "--table", "genes").set_index("gene").module
    expected = f"module {own[gene]}" if gene in own else "no module"
    assert f"{gene} is in {expected}." in press(page, "Find its module", "link").inner_text("main")
    shown = on_screen(card(page, "Modules"))
    assert_shows(shown.drop(columns="module"), command("modules", "ours"))
    press(
        press(page, "Module 1", "link"),
        "Draw these genes" if int(shown.genes[0]) <= 60 else "Draw the first 60",
        "link",
    )
    assert drawn_genes(page) <= set(own.index[own == 1])


def test_a_view_grows_shrinks_explains_and_reopens(page, site, command, given):
    visit(page, site.at("explore", network="ours", genes=given[0].lower(), top=5))
    edges = command("neighbors", "ours", given[0], "--top", 5, "--among")
    assert drawn_genes(page) == {*edges.gene_a, *edges.gene_b}
    assert page.locator(".edges path").count() == len(edges)

    a, _, b = click_edge(page)
    explained = command("explain", "ours", a, b)
    assert float(page.inner_text("aside dd")) == pytest.approx(explained.weight.iloc[-1], rel=6e-4)
    assert_shows(on_screen(page.locator("aside"))[["log_odds"]], explained.query("log_odds != 0"))

    partner, unwanted = edges[edges.gene_a == given[0]].gene_b[:2]
    press(press(page, partner), "Add its partners")
    grown = command("neighbors", "ours", given[0], partner, "--top", 5, "--among")
    assert drawn_genes(page) == {*grown.gene_a, *grown.gene_b}
    press(press(page, unwanted), "Remove")
    cut = round(grown.weight.median(), 3)
    page.locator("[type=range]").fill(f"{cut:g}")
    kept = grown.query("weight >= @cut and @unwanted != gene_a and @unwanted != gene_b")
    address = page.url
    page.goto("about:blank")
    assert 0 < visit(page, address).locator(".edges path").count() == len(kept) < len(grown)

    assert by_pair(pd.read_csv(downloaded(page, "CSV"))) == pytest.approx(by_pair(kept))
    graph = nx.read_graphml(downloaded(page, "GraphML"))
    assert {frozenset(ends): w for *ends, w in graph.edges(data="weight")} == pytest.approx(by_pair(kept))
    aspects = json.loads(downloaded(page, "Cytoscape").read_text())
    assert [len(aspect["edges"]) for aspect in aspects if "edges" in aspect] == [len(kept)]
    texts = {text.text for text in ElementTree.parse(downloaded(page, "SVG")).iterfind(".//{*}text")}
    assert {*drawn_genes(page), "given gene", f"weight {kept.weight.max():.3f}", page.inner_text("#caption")} <= texts
    pixels = imread(downloaded(page, "PNG"))
    assert (pixels.shape[1], pixels[..., :3].std() > 0.02) == (3000, True)
    assert partner in downloaded(page, "Offline report").read_text()


def test_genes_can_be_dragged_and_the_picture_zoomed(page, site, given):
    gene = visit(page, site.at("explore", network="ours", genes=given[0], top=5)).get_by_role("button", name=given[0])
    gene.hover()
    before = gene.bounding_box()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 60, before["y"] + before["height"] / 2, steps=3)
    page.mouse.up()
    assert gene.bounding_box()["x"] == pytest.approx(before["x"] + 60, abs=2)
    press(page, "Zoom in").wait_for_selector(".canvas > svg:not([style*=matrix])")
    assert gene.bounding_box()["width"] == pytest.approx(1.4 * before["width"], rel=0.02)


def test_a_knockdown_network_has_directions(page, site, command):
    visit(page, site.at("explore", network="kd", genes="SIM00001", top=4))
    regulator, verb, target = click_edge(page)
    edges = command("neighbors", "kd", "SIM00001", "--top", 4, "--among").set_index(["gene_a", "gene_b"])
    assert verb == edges.direction[regulator, target]
    assert float(page.inner_text("aside dd")) == pytest.approx(edges.weight[regulator, target], rel=6e-4)
    assert "represses" in page.inner_text(".legend")


def test_compare_prioritize_and_search(page, site, command):
    visit(page, site.at("compare", network="ours")).select_option("select", "generic")
    shown = on_screen(card(press(page, "Compare"), "Edges that differ"))
    assert_shows(shown, command("compare", "ours", "generic").query("kind == 'edge'"))

    Warehouse(site.db).analyze(SMALL.user_dataset(9).iloc[::-1].set_axis(SMALL.user_dataset(9).index), "other")
    visit(page, site.at("compare", network="ours", second="other"))
    assert page.inner_text("#conclusion") in cli("compare", "ours", "other", "--db", site.db).stderr

    press(page, "Prioritize", "link").fill("textarea", "\n".join(hits := SMALL.symbols[SMALL.members()[0]]))
    assert_shows(on_screen(press(page, "Rank")), command("prioritize", "ours", "--genes", ",".join(hits)))

    assert_shows(on_screen(press(page, "Catalog", "link")), command("search"))
    page.select_option("select", "ours")
    assert_shows(on_screen(settled(page)), command("search", "--like", "ours"))
    page.fill("[placeholder^=Words]", "nothing of the kind")
    assert "No dataset matches" in press(page, "Search").inner_text("main")


def test_errors_are_the_command_lines_and_leave_the_form_usable(page, site, given):
    visit(page, site.at("explore", network="ours", genes="SIM0001x"))
    said = cli("neighbors", "ours", "SIM0001x", "--db", site.db, ok=False).stderr
    assert said == f"Error: {page.inner_text('[role=alert]')}\n"
    page.get_by_label("Genes").fill(given[0][:-1].lower())
    page.wait_for_selector(f"datalist option[value={given[0]}]", state="attached")
    assert "ours" in visit(page, site.at("summary", network="our")).inner_text("[role=alert]")


def test_by_keyboard_alone_at_a_phones_width(page, site, given):
    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        raise AssertionError(f"The keyboard does not reach {selector}")

    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, site.at("explore", network="ours"))
    tab_to("form input")
    page.keyboard.type(f"{given[0]}\n")
    for target in (f"[data-gene={given[0]}]", "aside td button"):
        settled(page)
        tab_to(target)
        page.keyboard.press("Enter")
    assert "Why this edge is there" in settled(page).inner_text("aside")
    for name in ("explore", "", "upload", "search", "summary", "processes", "genes", "prioritize", "inputs"):
        assert visit(page, site.at(name, network="ours")).evaluate("document.documentElement.scrollWidth") == 360


def test_a_bookmark_with_an_old_token_opens_once_the_browser_has_the_new_one(page, site):
    visit(page, site.address)
    page.goto(f"{site.origin}/?token=old#/summary?network=mine")
    page.wait_for_url(f"{site.address}#/summary?network=mine")
    assert settled(page).inner_text("h1") == "mine"


def test_with_no_warehouse_the_demo_is_offered(page):
    with served("new.duckdb") as site:
        visit(page, site.address).get_by_role("button", name="Make the demo").click()
        page.get_by_role("button", name="Cancel").click()
        page.get_by_text("Cancelled.").wait_for()
        assert site.uploads() == []
        page.get_by_role("button", name="Make the demo").click()
        assert "simulated process" in card(page, "What the study is about").inner_text(timeout=400_000)
        page.get_by_role("button", name="Leave the demo").click()
        page.get_by_role("button", name="Make the starter").wait_for()
    assert not Path("new.duckdb").exists()


def test_the_heat_map_of_modules_can_be_saved(page, site):
    study = SMALL.user_dataset(20)
    study.iloc[max(SMALL.members(), key=len), 10:] += 6
    sheet = pd.DataFrame({"sample": study.columns, "group": ["a"] * 10 + ["b"] * 10})
    Warehouse(site.db).analyze(study, "raised", samples=sheet, contrast="group:b,a")
    assert "(contrast)" in on_screen(visit(page, site.at("modules", network="raised"))).trait.tolist()
    assert "(contrast)" in downloaded(page, "SVG").read_text()


def finish(page, label):
    """Press the button of a job, and wait until the page has loaded again."""
    with page.expect_event("load", timeout=600_000):
        page.get_by_role("button", name=label, exact=True).click()
    return settled(page)


def test_each_outdated_warehouse_offers_the_way_forward(page, simulated):
    warehouse = Warehouse("own.duckdb")
    warehouse.ingest("manifest", simulated / "manifest.toml")
    with served(warehouse.path) as site:
        assert "not built yet" in visit(page, site.at("upload")).inner_text("main")
        assert finish(page, "Build the networks").get_by_label("Expression data").is_visible()

        warehouse.analyze(simulated / "my_dataset.tsv", "mine")
        for step, label in ((1, "Build and refresh"), (2, "Refresh")):
            warehouse.ingest("expression", SMALL.user_dataset(12 + step), name=f"more{step}")
            if label == "Refresh":
                warehouse.build()
            assert "simulated process" in visit(page, site.at("summary", network="mine", step=step)).inner_text("main")
            assert finish(page, label).get_by_role("button", name=label).count() == 0
            assert "stale" not in set(warehouse.status().state)


def test_a_job_that_holds_the_warehouse_can_still_be_watched_and_cancelled(page, warehouse):
    with served(warehouse.path) as site:
        assert site.start("build").ok
        (worker,) = [
            one for one in psutil.Process(site.process.pid).children() if "yeti_db.web.worker" in one.cmdline()
        ]
        worker.suspend()
        with duckdb.connect(warehouse.path):
            assert visit(page, site.address).inner_text("h1") == "The warehouse is busy"
        page.get_by_role("button", name="Cancel").click()
        page.get_by_text("Cancelled.").wait_for()


def test_from_a_table_and_a_sheet_to_a_contrast(page, site, command):
    study = SMALL.user_dataset(12)
    study.iloc[:15, 6:] += 3
    study.to_csv("counts.csv")
    groups = {"sample": study.columns, HOSTILE: ["mock"] * 6 + ["infected"] * 6, "batch": list("xy") * 6}
    pd.DataFrame(groups).to_csv("sheet.csv", index=False)
    Path("empty.csv").write_text("")
    visit(page, site.at("upload")).get_by_label("Expression data").set_input_files("empty.csv")
    page.get_by_role("button", name="Read the files").click()
    assert page.inner_text("[role=alert]") in cli("analyze", "empty.csv", "--db", site.db, ok=False).stderr

    page.get_by_label("Expression data").set_input_files("counts.csv")
    page.get_by_label("Sample sheet").set_input_files("sheet.csv")
    page.get_by_role("button", name="Read the files").click()
    assert page.inner_text("#read").startswith(f"{len(study)} genes in 12 samples")
    page.get_by_label("Compare groups by").select_option(HOSTILE)
    page.get_by_role("checkbox", name="batch").check()
    page.get_by_role("textbox", name="Name", exact=True).fill("uploaded")
    page.get_by_role("button", name="Analyze").click()
    about = card(page, "What the study is about").inner_text()

    contrast = "--contrast", f"{HOSTILE}:infected,mock", "--covariates", "batch"
    said = cli("analyze", "counts.csv", "--name", "typed", "--samples", "sheet.csv", *contrast, "--db", site.db).stderr
    findings, verdict = about.split("\n\n")[1:3]
    assert ("infected against mock" in findings, findings in said, verdict in said) == (True, True, True)
    genes = command("genes", "typed", "--top", 0)
    assert_shows(on_screen(press(page, "Genes", "link")), genes)
    assert_shows(on_screen(press(page, "log fold change"))[["log_fold_change"]], genes.sort_values("log_fold_change"))
    assert "log2 fold change" in press(page, "Explore", "link").inner_text(".legend")
    assert (site.uploads(), page.evaluate("window.hacked")) == ([], None)
