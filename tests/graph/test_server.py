"""The server of `graph up`, its Browser, and the Compose file."""

import ipaddress
import json
import os
import shutil
import socket
import stat
from pathlib import Path
from xml.etree import ElementTree

import pytest
import requests
from support import ROOT, browser_page, rows

from yeti_db import InputError, Warehouse, YetiError
from yeti_db.graph import jars, server

OFF = [
    "dbms.usage_report.enabled",
    "client.allow_telemetry",
    "server.bolt.telemetry.enabled",
    "server.fleet_discovery.enabled",
    "dbms.fleet_manager.enabled",
    "server.http.x_forward.enabled",
]
POM = ElementTree.parse(ROOT / "yeti_db/graph/jars.xml")


@pytest.fixture
def address(local, monkeypatch):
    for name, value in local.items():
        monkeypatch.setenv(name, value)
    return rows("graph", "up").iloc[0]


def settings(names):
    return dict(Warehouse().graph.cypher("SHOW SETTINGS $names YIELD name, value", {"names": names}).to_numpy())


def assert_private():
    """The running server has no socket but TCP on loopback, and says itself that it reports to nobody."""
    assert settings(OFF) == dict.fromkeys(OFF, "false")
    local = server.running()
    sockets = local.process().net_connections("inet")
    assert {one.type for one in sockets} == {socket.SOCK_STREAM}
    assert all(ipaddress.ip_address(end.ip).is_loopback for one in sockets for end in (one.laddr, one.raddr) if end)
    assert {one.laddr.port for one in sockets if one.status == "LISTEN"} == {local.bolt, local.http}


def test_it_listens_on_loopback_with_a_private_password_and_no_reporting(address):
    assert_private()
    assert stat.S_IMODE(Path(address.password_file).stat().st_mode) == 0o600


def test_it_gives_out_its_own_address_whatever_a_proxy_header_says(address):
    root = address.browser.removesuffix("browser/")
    plain = requests.get(root, headers={"Accept": "application/json"}, timeout=30).json()
    headers = {"Accept": "application/json", "X-Forwarded-Host": "localhost:1", "X-Forwarded-Proto": "https"}
    assert requests.get(root, headers=headers, timeout=30).json() == plain
    assert plain["neo4j_version"] == POM.findtext(".//{*}dependency/{*}version")


def test_a_graph_that_neo4j_5_stored_opens_with_its_password(local, monkeypatch):
    """The archive is what `graph up` of release 0.1.0 left, after a push from the demo and one node of the user's."""
    monkeypatch.setenv("YETI_CACHE", local["YETI_CACHE"])
    home, graph = server.home_folder(), Warehouse().graph
    shutil.unpack_archive(Path(__file__).with_name("stored_by_5.26.tar.xz"), home)
    (home / "browser.jar").touch()
    (home / "conf").mkdir()
    (home / "conf/neo4j.conf").write_text("db.transaction.timeout=7m\nserver.fleet_discovery.enabled = true\n")
    password = server.saved_password()
    server._write_settings(home / "conf/neo4j.conf", 1, 2)
    assert "= true" not in (home / "conf/neo4j.conf").read_text()  # known before any server reads it
    try:
        graph.up(0, 0)
        assert_private()
        assert settings(["db.transaction.timeout"]) == {"db.transaction.timeout": "7m"}
        assert server.saved_password() == password
        assert graph.cypher("MATCH (n:Note) RETURN n.text AS text").text.tolist() == ["IFN-β"]
        (network,) = graph.list().itertuples()
        assert network.complete
        assert len(graph.neighbors(network.name, "SIM00001", top=4)) == 4
        graph.drop(network.name)
        assert graph.cypher("MATCH (n) RETURN count(n) AS nodes").nodes[0] == 1
    finally:
        graph.down()


def test_a_folder_of_other_files_or_of_another_machine_is_left_alone():
    home = server.home_folder()
    home.mkdir()
    record = {"pid": 1, "started": 0, "machine": "node-7", "bolt": 1, "http": 2}
    (home / "server.json").write_text(json.dumps(record))
    with pytest.raises(InputError, match="holds other files"):
        server.start(0, 0)
    (home / "browser.jar").write_text("in use")
    with pytest.raises(InputError, match="A server on node-7"):
        server.start(0, 0)
    assert not server.stop()
    assert {file.name: file.read_text() for file in home.iterdir()} == {
        "server.json": json.dumps(record),
        "browser.jar": "in use",
    }


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Java is a shell script")
@pytest.mark.parametrize(("version", "release"), [("21.0.4", 21), ("1.8.0_402", 8)])
def test_an_old_java_is_named(version, release, tmp_path, monkeypatch):
    java = tmp_path / "bin/java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho 'openjdk version \"{version}\"' >&2")
    java.chmod(0o700)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(YetiError, match=f"needs Java 25 or later, and .*java is Java {release}\\."):
        jars.find_java()


def test_maven_refuses_to_run_below_the_release_that_the_project_asks_for(local, tmp_path):
    asked = [POM.findtext(f".//{{*}}require{tool}Version/{{*}}version") for tool in ("Java", "Maven")]
    assert asked == [str(jars.JAVA), jars.MAVEN]
    project = (ROOT / "yeti_db/graph/jars.xml").read_text().replace(f">{jars.MAVEN}<", ">99<")
    with pytest.raises(YetiError, match="Install a newer Maven"):
        jars._fetch(project, tmp_path / "jars/neo4j")
    assert not any((tmp_path / "jars").iterdir())


def test_browser_opens_the_guide_and_draws_a_neighborhood(address, warehouse):
    for name in ("mine", "generic"):
        warehouse.graph.push(name)
    with browser_page(address.browser.removesuffix("browser/")) as page:
        page.goto(address.browser)
        page.get_by_test_id("username").fill(address.user)
        page.get_by_test_id("password").fill(Path(address.password_file).read_text())
        page.get_by_test_id("connect").click()
        page.locator("pre.runnable", has_text=":param [").click()
        page.locator("#monaco-main-editor", has_text="YetiNetwork").wait_for()
        page.get_by_test_id("editor-Run").click()
        page.get_by_text("min_posterior").nth(2).wait_for()
        page.get_by_test_id("nextSlide").first.click()
        page.locator("pre.runnable", has_text="strongest edges").click()
        page.locator("#monaco-main-editor", has_text="YetiGene").wait_for()
        page.get_by_test_id("editor-Run").click()
        page.locator("g.node").first.wait_for()
        page.wait_for_timeout(1500)  # Browser would fetch other networks' edges after its first drawing
        drawn = page.locator("g.node").all_text_contents()
        colours = [edge.get_attribute("fill").lower() for edge in page.locator("g.relationship path.b-outline").all()]
    assert not [fault for fault in page.faults if fault.startswith("http") and "//127.0.0.1:" not in fault]
    genes = warehouse.graph.cypher("MATCH (n:Network {name: 'mine'}) RETURN n.examples").iloc[0, 0]
    expected = warehouse.neighbors("mine", genes, 0.1, 6)
    assert {name.strip() for name in drawn} == {*expected.gene_a, *expected.gene_b}
    assert (len(colours), colours.count("#e0a400")) == (len(expected), expected.known.sum())
    for name in ("mine", "generic"):
        warehouse.graph.drop(name)


def test_compose_runs_the_same_release_on_loopback_with_a_password_and_no_reporting(compose_service):
    environment = compose_service["environment"]
    assert compose_service["image"] == f"neo4j:{POM.findtext('.//{*}dependency/{*}version')}-community"
    assert [port.partition(":")[0] for port in compose_service["ports"]] == ["127.0.0.1"] * 2
    assert "${NEO4J_PASSWORD:?" in environment["NEO4J_AUTH"]
    assert {environment["NEO4J_" + name.replace("_", "__").replace(".", "_")] for name in OFF} == {"false"}
    assert environment["NEO4J_dbms_security_http__static__content__security__policy__header"] == server.BROWSER_POLICY
