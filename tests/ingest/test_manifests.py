"""Manifests, and downloads from a local HTTP server."""

import gzip
import hashlib
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from mirror import ok
from support import SYMBOLS, cli, contents, profiles, refused, write

from yeti_db import InputError, Warehouse
from yeti_db.ingest.downloads.sources import addresses, is_remote
from yeti_db.ingest.kinds import profiles as preparation
from yeti_db.ingest.loading.manifest import read_manifest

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


def test_analyze_takes_a_url(warehouse, server, simulated):
    server.answers["/again.tsv"] = [ok((simulated / "my_dataset.tsv").read_bytes())]
    assert warehouse.analyze(f"{server.url}/again.tsv", edges=False).equals(warehouse.sources("mine"))


def test_the_starter_manifest_holds_only_public_names(monkeypatch):
    monkeypatch.delenv("YETI_MIRROR")
    problems = []
    entries = read_manifest("starter", problems)
    assert not problems
    assert all(is_remote(getattr(entry, entry.FILES[0])) for entry in entries)
    assert [entry.KIND for entry in entries if not entry.optional] == ["genes", "ontology"]
    assert {urlsplit(url).hostname for url in addresses("GPL5175")} == {"ftp.ncbi.nlm.nih.gov"}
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


def test_what_a_failed_load_keeps_is_private_and_goes_with_the_next_success(wh, frame):
    folder = Path("yeti.duckdb.resume")
    folder.mkdir(mode=0o755)
    refused(wh, "expression", write("good.csv", frame.to_csv()), write("bad.csv", "nonsense"))
    (kept,) = folder.iterdir()
    assert (folder.stat().st_mode & 0o777, kept.stat().st_mode & 0o777) == (0o700, 0o600)
    write(folder / "load-notes.txt", "mine")
    wh.ingest("expression", write("other.csv", (frame**2).to_csv()))
    assert [file.name for file in folder.iterdir()] == ["load-notes.txt"]


OPTIONAL = '[[expression]]\npath = "a.csv"\noptional = true\n[[expression]]\npath = "b.csv"\n'


def test_an_optional_entry_that_fails_keeps_its_earlier_load(wh, frame):
    write("a.csv", frame.to_csv())
    write("b.csv", (frame**1.1).to_csv())
    wh.ingest("manifest", write("m.toml", OPTIONAL))
    before = profiles(wh, "a")
    write("a.csv", "nonsense")
    write("b.csv", (frame**1.2).to_csv())
    assert wh.ingest("manifest", "m.toml").set_index("name").status.to_dict() == {"a": "left out", "b": "replaced"}
    assert profiles(wh, "a").equals(before)


def test_an_entry_that_is_left_out_leaves_no_genes_behind(frame):
    write("a.csv", frame.rename(index="OTHER{}".format).iloc[:, :3].to_csv())
    write("b.csv", frame.to_csv())
    warehouse = Warehouse("bare.duckdb")
    assert list(warehouse.ingest("manifest", write("m.toml", OPTIONAL)).status) == ["loaded", "left out"]
    assert sorted(warehouse.sql("SELECT symbol FROM gene").symbol) == SYMBOLS


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (OPTIONAL, "b.csv"),
        ('[[expression]]\npath = "a.csv"\noptional = true', "a.csv"),
        ('[genes]\npath = "gene_info"\noptional = true', "cannot be optional"),
        ('[genes]\npath = "gene_info"\nname = "mine"', "takes no name"),
    ],
)
def test_a_manifest_is_refused_unless_what_fails_can_be_left_out(wh, manifest, cause):
    assert cause in refused(wh, "manifest", write("m.toml", manifest))


@pytest.mark.parametrize("option", [{"optional": True}, {"path": "b.csv"}])
def test_an_option_without_effect_is_refused(wh, frame, option):
    assert next(iter(option)) in refused(wh, "expression", write("a.csv", frame.to_csv()), **option)


def test_a_load_is_replaced_unasked_only_from_the_same_resolved_path(wh, frame):
    link = Path("counts.csv")
    link.symlink_to(write("first.csv", frame.to_csv()))
    wh.ingest("expression", link)
    write("first.csv", (frame**1.1).to_csv())
    assert wh.ingest("expression", "first.csv", name="counts").status[0] == "replaced"
    link.unlink()
    link.symlink_to(write("second.csv", (frame**1.2).to_csv()))
    assert "--replace" in refused(wh, "expression", link)
