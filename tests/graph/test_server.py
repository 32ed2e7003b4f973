"""The server of `graph up`, its Browser, and the Compose file."""

import stat
from pathlib import Path

import pytest
import yaml
from support import ROOT, browser_page, rows

from yeti_db.graph import server


@pytest.fixture
def address(local, monkeypatch):
    for name, value in local.items():
        monkeypatch.setenv(name, value)
    return rows("graph", "up").iloc[0]


def test_it_listens_on_loopback_with_a_private_password_and_no_reporting(address, warehouse):
    process = server.running().process()
    assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    assert stat.S_IMODE(Path(address.password_file).stat().st_mode) == 0o600
    names = ["dbms.usage_report.enabled", "client.allow_telemetry"]
    assert warehouse.graph.cypher("SHOW SETTINGS $names YIELD value", {"names": names}).value.tolist() == ["false"] * 2


def test_browser_opens_the_guide_and_draws_a_neighborhood(address, warehouse):
    warehouse.graph.push("mine")
    with browser_page(address.browser.removesuffix("browser/")) as page:
        page.goto(address.browser)
        page.get_by_test_id("username").fill(address.user)
        page.get_by_test_id("password").fill(Path(address.password_file).read_text())
        page.get_by_test_id("connect").click()
        page.get_by_text("First put your own network").wait_for()
        editor = page.locator("#monaco-main-editor textarea")
        editor.fill(":params {network: 'mine', genes: ['SIM00001'], min_weight: 0, top: 4, among: false}")
        page.get_by_test_id("editor-Run").click()
        page.get_by_text("SIM00001").first.wait_for()
        page.get_by_test_id("nextSlide").first.click()
        page.locator("pre.runnable", has_text="strongest edges").click()
        page.locator("#monaco-main-editor", has_text="YetiGene").wait_for()
        page.get_by_test_id("editor-Run").click()
        page.locator("g.node").first.wait_for()
        drawn = page.locator("g.node").all_text_contents()
    assert sorted(name.strip() for name in drawn) == sorted(
        ["SIM00001", *warehouse.neighbors("mine", "SIM00001", top=4).gene_b]
    )
    warehouse.graph.drop("mine")


def test_compose_is_on_loopback_with_a_password_and_no_reporting():
    neo4j = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["neo4j"]
    assert [port.partition(":")[0] for port in neo4j["ports"]] == ["127.0.0.1"] * 2
    assert "${NEO4J_PASSWORD:?" in neo4j["environment"]["NEO4J_AUTH"]
    assert neo4j["environment"]["NEO4J_dbms_usage__report_enabled"] == "false"
