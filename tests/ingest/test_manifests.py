"""Manifests, and downloads from a local HTTP server."""

import gzip
import hashlib
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import SYMBOLS, cli, contents, profiles, refused, write

from yeti_db import InputError
from yeti_db.ingest.downloads.sources import addresses, is_remote
from yeti_db.ingest.kinds import profiles as preparation
from yeti_db.ingest.loading.manifest import read_manifest


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked[self.path] += 1
        answers = self.server.answers.get(self.path, [404])
        answer = answers[min(self.server.asked[self.path], len(answers)) - 1]
        status, headers, body = (answer, {}, b"") if isinstance(answer, int) else answer
        self.send_response(status)
        for key, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def ok(body):
    return 200, {}, body.encode() if isinstance(body, str) else body


@pytest.fixture
def server(monkeypatch):
    """`answers[path]` lists the answers to successive requests; the last one repeats."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.asked, server.url = {}, Counter(), f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("YETI_MIRROR", server.url)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


BODY = b"ACTB\tFOS\nJUN\tMYC\n"
CUT = (200, {"Content-Length": 999}, BODY)


@pytest.mark.parametrize("first", [CUT, (429, {"Retry-After": 0}, b""), 503, (302, {"Location": "/moved"}, b"")])
def test_a_download_survives_a_fault_and_is_cached(wh, server, first):
    server.answers = {"/pairs.tsv": [first, ok(BODY)], "/moved": [ok(BODY)]}
    (path,) = wh.fetch(f"{server.url}/pairs.tsv").path
    assert Path(path).read_bytes() == BODY
    wh.ingest("interactions", f"{server.url}/pairs.tsv")
    assert server.asked.total() == 2
    Path(path).write_text("damaged")
    assert wh.fetch(f"{server.url}/pairs.tsv").sha256[0] == hashlib.sha256(BODY).hexdigest()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (404, "404"),
        (CUT, "cut off"),
        (ok("<html>Sign in</html>"), "web page"),
        (ok(gzip.compress(BODY)[:-9]), "cut off"),
    ],
)
def test_a_bad_download_is_named_and_never_cached(server, answer, cause):
    server.answers["/pairs.tsv"] = [answer]
    message = cli("fetch", f"{server.url}/pairs.tsv", ok=False).stderr
    assert cause in message
    assert f"Error: {server.url}/pairs.tsv" in message
    assert not [file for file in Path("cache").rglob("*") if file.is_file()]


def test_a_checksum_in_a_manifest_is_enforced(wh, server):
    server.answers["/pairs.tsv"] = [ok(BODY)]
    assert "SHA-256" in refused(wh, "interactions", f"{server.url}/pairs.tsv", sha256="0" * 64)


def test_a_series_on_two_platforms_becomes_two_datasets(wh, server, frame):
    folder = "/geo/series/GSE27nnn/GSE27112/matrix/"
    names = [f"GSE27112-GPL{n}_series_matrix.txt.gz" for n in (96, 6102)]
    server.answers[folder] = [ok("<html>" + "".join(f'<a href="{name}">{name}</a>' for name in names))]
    table = frame.rename(index="p{}".format).to_csv(sep="\t", index_label="ID_REF")
    for name, n in zip(names, (96, 6102), strict=True):
        text = f'!Series_title\t"x"\n!Series_platform_id\t"GPL{n}"\n!series_matrix_table_begin\n{table}'
        server.answers[folder + name] = [ok(gzip.compress(f"{text}!series_matrix_table_end\n".encode()))]
    probes = "".join(f"p{gene}\t{gene}\n" for gene in SYMBOLS)
    platform = f"^PLATFORM = GPL{{}}\n!platform_table_begin\nID\tGene symbol\n{probes}!platform_table_end\n"
    server.answers["/geo/platforms/GPLnnn/GPL96/annot/GPL96.annot.gz"] = [ok(platform.format(96))]
    server.answers["/geo/query/acc.cgi?targ=self&acc=GPL6102&form=text&view=data"] = [ok(platform.format(6102))]
    assert len(wh.fetch("GSE27112")) == 4
    asked = server.asked.total()
    loaded = wh.ingest("manifest", write("m.toml", '[[expression]]\npath = "GSE27112"'))
    assert sorted(loaded.name) == ["GSE27112-GPL6102", "GSE27112-GPL96"]
    assert list(profiles(wh, "GSE27112-GPL96").index) == SYMBOLS
    assert server.asked.total() == asked


def test_analyze_takes_a_url(warehouse, server, simulated):
    server.answers["/again.tsv"] = [ok((simulated / "my_dataset.tsv").read_bytes())]
    assert warehouse.analyze(f"{server.url}/again.tsv", edges=False).equals(warehouse.sources("mine"))


def test_the_starter_manifest_holds_only_public_names(monkeypatch):
    monkeypatch.delenv("YETI_MIRROR")
    problems = []
    entries = read_manifest("starter", problems)
    assert not problems
    assert all(is_remote(getattr(entry, entry.FILES[0])) for entry in entries)
    assert addresses("GDS858") == ["https://ftp.ncbi.nlm.nih.gov/geo/datasets/GDSnnn/GDS858/soft/GDS858.soft.gz"]
    assert addresses("SRP009615")[0].endswith("/sra/gene_sums/15/SRP009615/sra.gene_sums.SRP009615.G026.gz")


def test_a_manifest_reports_all_problems_and_a_rerun_carries_on(wh, frame, monkeypatch):
    for i in range(4):
        write(f"d{i}.csv", (frame ** (1 + i / 10)).to_csv())
    write("d1.csv", "nonsense")
    listed = '[[expression]]\npath = "d*.csv"\n'
    message = refused(wh, "manifest", write("m.toml", listed + '[[gene_sets]]\npath = "no.gmt"\n[[motifs]]\npth = "x"'))
    assert all(part in message for part in ("3 problems", "d1.csv", "no.gmt", "pth"))
    write("d1.csv", (frame**1.1).to_csv())
    prepared, prepare = [], preparation.prepare
    monkeypatch.setattr(
        preparation, "prepare", lambda entry, genes: prepared.append(entry.name) or prepare(entry, genes)
    )
    assert len(wh.ingest("manifest", write("m.toml", listed))) == 4
    assert prepared == ["d1"]
    assert not Path("yeti.duckdb.resume").exists()
    before = contents(wh)
    assert set(wh.ingest("manifest", "m.toml").status) == {"unchanged"}
    assert contents(wh) == before


def test_a_failed_first_load_leaves_no_warehouse(wh):
    wh.path.unlink()
    with pytest.raises(InputError):
        wh.ingest("expression", write("bad.csv", "nonsense"))
    assert not wh.path.exists()
