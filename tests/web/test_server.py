"""The server through HTTP: whom it answers, what it refuses, and what it leaves behind."""

import http.client
import os
import signal
import socket
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import requests
from mirror import serving
from pages import frame, served, until
from support import cli, contents

from yeti_db import Warehouse
from yeti_db.web.guard import UPLOAD_BYTES

pytestmark = pytest.mark.xdist_group("web")


def test_only_the_holder_of_the_token_is_answered(site):
    assert requests.get(site.address).ok
    for address in (site.origin, f"{site.origin}/?token=old", f"{site.origin}/?ticket=", f"{site.origin}/?token=é"):
        assert requests.get(address).status_code == 403
    for path in ("ask/home", "jobs/build"):
        for headers in ({"X-Token": ""}, {"Host": "example.org"}, {"Origin": "http://example.org"}, {"Origin": "null"}):
            assert site.post(path, headers).status_code == 403
    assert site.post("ask/home", {"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert site.post("ask/home", {"Origin": site.origin}).ok
    listening = psutil.Process(site.process.pid).net_connections()
    assert {one.laddr.ip for one in listening if one.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(("path", "size"), [("jobs/preview", UPLOAD_BYTES + 1), ("ask/view", 10**8)])
def test_too_much_is_refused_before_it_is_sent(site, path, size):
    with closing(http.client.HTTPConnection(site.origin.removeprefix("http://"), timeout=30)) as connection:
        connection.request("POST", f"/{path}?{site.address.partition('?')[2]}", headers={"Content-Length": str(size)})
        response = connection.getresponse()
        assert (response.status, b"over the limit" in response.read()) == (413, True)


def test_no_request_names_a_path_or_runs_sql(site, simulated):
    before, path = contents(Warehouse(site.db)), str(simulated / "my_dataset.tsv")
    upload = {"data": ("a.tsv", b"x")}
    refused = [
        site.post("jobs/preview", data={"data": path}),
        site.start("preview", upload, samples=path),
        site.start("preview", upload, platform=path),
        site.start("ingest", upload),
        site.post("ask/view", json={"choice": {"network": "mine", "genes": path}}),
        site.post("ask/view_file", json={"choice": {"network": "mine"}, "cut": 0, "suffix": "/../x"}),
        site.post("ask/home", json={"site": 1}),
        site.post("ask/home", data="[1"),
    ]
    assert [response.status_code for response in refused] == [400] * len(refused)
    assert site.post("ask/sql", json={"query": "DELETE FROM gene"}).status_code == 404
    assert not site.ask("suggest", text="'; DELETE FROM gene; --")["rows"]
    assert (contents(Warehouse(site.db)), site.uploads()) == (before, [])


def test_a_bad_upload_gets_the_command_lines_error_and_is_not_kept(site):
    Path("bad.tsv").write_text("gene\ta\tb\nSIM00001\t1\t2\nSIM00002\t2\t1\n")
    assert site.start("analyze", {"data": ("../../bad.tsv", Path("bad.tsv").read_bytes())}, name="bad").ok
    assert f"Error: {site.ended_job()['error']}\n" in cli("analyze", "bad.tsv", "--db", site.db, ok=False).stderr
    assert site.uploads() == []


def paused_analysis(site, simulated):
    """Start an analysis and hold its process still, so that it lasts as long as the test needs."""
    assert site.start("analyze", {"data": ("long.tsv", (simulated / "my_dataset.tsv").read_bytes())}, name="long").ok
    (worker,) = [one for one in psutil.Process(site.process.pid).children() if "yeti_db.web.worker" in one.cmdline()]
    worker.suspend()
    assert [file.name for file in site.uploads()] == ["long.tsv"]
    return worker


def test_pages_and_commands_work_during_a_job_and_cancelling_leaves_nothing(site, simulated):
    paused_analysis(site, simulated)
    assert site.ask("view", choice={"network": "mine"})["edges"]["rows"]
    assert "Another job" in site.start("build").json()["error"]
    cli("analyze", simulated / "my_dataset.tsv", "--name", "meanwhile", "--no-edges", "--db", site.db)
    site.ask("cancel")
    assert site.ask("job")["state"] == "cancelled"
    names = set(frame(site.ask("home")["status"]).name)
    assert ("meanwhile" in names, "long" in names, site.uploads()) == (True, False, [])


def test_a_killed_server_leaves_no_job_and_no_upload(warehouse, simulated):
    before = contents(warehouse)
    with served(warehouse.path) as site:
        worker = paused_analysis(site, simulated)
        os.killpg(site.process.pid, signal.SIGKILL)
        worker.resume()
        until(lambda: not any(site.temporary.iterdir()), 60)
        until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 60)
    assert contents(warehouse) == before


def test_a_failed_starter_leaves_no_warehouse_and_the_browsers_address_works_once():
    browser = Path("browser").absolute()
    browser.write_text(f"#!{sys.executable}\nimport sys, pathlib\npathlib.Path('opened').write_text(sys.argv[1])")
    browser.chmod(0o700)
    with serving({}) as mirror, served("new.duckdb", "--browser", BROWSER=str(browser), YETI_MIRROR=mirror.url) as site:
        until(lambda: Path("opened").exists() and Path("opened").read_text())
        assert requests.get(Path("opened").read_text()).url == site.address
        assert requests.get(Path("opened").read_text()).status_code == 403

        assert site.start("starter").ok
        assert "gene_info" in site.ended_job()["error"]
        assert (site.ask("home")["status"], list(Path().glob(".yeti*"))) == (None, [])
        site.process.send_signal(signal.SIGINT)
        assert (site.process.wait(60), list(site.temporary.iterdir())) == (0, [])


def test_a_port_in_use_and_a_wrong_file_are_errors():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in cli("serve", "--no-browser", "--port", taken.getsockname()[1], ok=False).stderr
    Path("notes.txt").write_text("no warehouse")
    assert "Cannot open" in cli("serve", "--no-browser", "--db", "notes.txt", ok=False).stderr
