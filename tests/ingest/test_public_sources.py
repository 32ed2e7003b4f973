"""GEO's series and platforms, IntAct's archive and `fetch --to`, against a server on loopback."""

import gzip
from pathlib import Path

import pandas as pd
import pytest
from mirror import WEB_PAGE, annotation_path, family, family_path, gzipped, matrix_path, ok, platform_section, zipped
from mirror import series as series_answers
from support import SYMBOLS, cli, profiles, refused, write

from yeti_db import InputError, YetiError

GENES = pd.DataFrame({"Gene symbol": SYMBOLS}, [f"p{gene}" for gene in SYMBOLS])
MIRNAS = GENES.assign(**{"Gene symbol": [f"hsa-miR-{number}" for number in range(len(GENES))]})


@pytest.fixture
def values(frame):
    return frame.set_axis(GENES.index)


@pytest.fixture
def geo(server):
    """A server that has the annotation of GPL96."""
    server.answers[annotation_path("GPL96")] = [ok(gzipped(platform_section("GPL96", GENES)))]
    return server


def test_a_series_on_two_platforms_becomes_two_datasets(wh, geo, values):
    geo.answers |= series_answers("GSE27112", {"GPL96": values, "GPL6102": values})
    geo.answers[family_path("GPL6102")] = [family(platform_section("GPL6102", GENES))]
    assert len(wh.fetch("GSE27112")) == 4
    asked = geo.asked.total()
    loaded = wh.ingest("manifest", write("m.toml", '[[expression]]\npath = "GSE27112"'))
    assert sorted(loaded.name) == ["GSE27112-GPL6102", "GSE27112-GPL96"]
    assert list(profiles(wh, "GSE27112-GPL6102").index) == SYMBOLS
    assert geo.asked.total() == asked


def test_a_family_file_is_read_only_to_the_end_of_its_table(wh, server):
    section = platform_section("GPL5175", GENES)
    assert family_path("GPL5175") == "/geo/platforms/GPL5nnn/GPL5175/soft/GPL5175_family.soft.gz"
    server.answers[family_path("GPL5175")] = [WEB_PAGE, ok(gzipped(section)[:-30]), family(section)]
    with pytest.raises(InputError, match="web page"):
        wh.fetch("GPL5175")
    (path,) = wh.fetch("GPL5175").path
    assert gzip.decompress(Path(path).read_bytes()).decode() == f"^DATABASE = GeoMiame\n{section}"


@pytest.mark.parametrize(
    "section",
    [
        platform_section("GPL8757", MIRNAS),
        platform_section("GPL8757", MIRNAS.set_axis(["miRNA_ID"], axis=1).assign(SPOT_ID="")),
        "^PLATFORM = GPL8757\n!Platform_title = A sequencer, with no table\n",
    ],
    ids=["no known gene", "no column of genes", "no table"],
)
def test_a_platform_without_genes_is_left_out_of_its_series(wh, geo, values, section, caplog):
    geo.answers |= series_answers("GSE16759", {"GPL96": values, "GPL8757": values})
    geo.answers[family_path("GPL8757")] = [family(section)]
    assert "GPL8757" in refused(wh, "expression", "GSE16759-GPL8757")
    status = wh.ingest("expression", "GSE16759").set_index("name").status
    assert status.to_dict() == {"GSE16759-GPL96": "loaded", "GSE16759-GPL8757": "left out"}
    assert "GSE16759-GPL8757 was left out" in caplog.text


def test_a_platform_that_cannot_be_reached_stops_its_series(wh, geo, values):
    geo.answers |= series_answers("GSE1", {"GPL96": values, "GPL97": values})
    assert "404" in refused(wh, "expression", "GSE1")


def test_the_platform_of_a_matrix_without_values_is_never_asked_for(wh, server, values):
    server.answers |= series_answers("GSE2", {"GPL11154": values.head(0)})
    assert "RNA-seq" in refused(wh, "expression", "GSE2")
    wh.fetch("GSE2")
    assert list(server.asked) == [matrix_path("GSE2")]


@pytest.mark.parametrize("fault", [404, WEB_PAGE, ok("Service unavailable")], ids=["404", "web page", "other text"])
def test_a_rerun_adds_an_optional_series_that_was_left_out(wh, geo, values, fault):
    geo.answers |= series_answers("GSE1", {"GPL96": values}) | series_answers("GSE2", {"GPL96": values**2})
    geo.answers[matrix_path("GSE1")].insert(0, fault)
    write("m.toml", "".join(f'[[expression]]\npath = "GSE{number}"\noptional = true\n' for number in (1, 2)))
    assert "To add GSE1, run the same command again" in cli("ingest", "manifest", "m.toml").stderr
    assert wh.ingest("manifest", "m.toml").set_index("name").status.to_dict() == {"GSE1": "loaded", "GSE2": "unchanged"}
    assert geo.asked[matrix_path("GSE2")] == 1


def test_without_its_gene_table_the_starter_stops_at_once(server):
    assert "gene_info" in cli("ingest", "manifest", "starter", ok=False).stderr
    assert server.asked.total() == 1
    assert not Path("yeti.duckdb").exists()


@pytest.mark.parametrize("source", ["intact", "human.zip"])
def test_only_the_human_interactions_of_intact_are_read(wh, server, source):
    others = ("human_adenovirus_36.txt", "human_adenovirus_36_negative.txt", "human_negative.txt")
    archive = zipped(dict.fromkeys(others, "IL6\tPTEN\n") | {"human.txt": "ACTB\tFOS\nJUN\tMYC\n"})
    server.answers["/pub/databases/intact/current/psimitab/species/human.zip"] = [ok(archive)]
    write("human.zip", archive)
    assert wh.ingest("interactions", source).mapped[0] == 2


def test_fetch_replaces_only_its_own_unedited_copy(wh, server):
    server.answers["/a.tsv"] = [ok("first"), ok("second"), ok("third")]
    copy = Path(wh.fetch(f"{server.url}/a.tsv", to="data").path[0])
    wh.fetch(f"{server.url}/a.tsv", to="data", refresh=True)
    assert copy.read_text() == "second"
    copy.write_text("edited")
    with pytest.raises(InputError, match="exists and differs"):
        wh.fetch(f"{server.url}/a.tsv", to="data", refresh=True)
    assert copy.read_text() == "edited"


def test_fetch_refuses_to_copy_two_files_to_one_name(wh, server):
    server.answers = {"/a/data.tsv": [ok("one")], "/b/data.tsv": [ok("two")]}
    with pytest.raises(InputError, match="both called"):
        wh.fetch(*(server.url + path for path in server.answers), to="data")
    assert not Path("data").exists()


def test_fetch_holds_a_manifest_to_its_checksums_and_passes_over_optional_failures(wh, server):
    server.answers["/a.tsv"] = [ok("one")]
    entry = f'[[interactions]]\npath = "{server.url}/a.tsv"\n'
    assert len(wh.fetch(write("m.toml", f'[[interactions]]\npath = "biogrid"\noptional = true\n{entry}'))) == 1
    with pytest.raises(InputError, match="SHA-256"):
        wh.fetch(write("m.toml", f'{entry}sha256 = "{"0" * 64}"'))


def test_a_cache_that_cannot_be_written_is_named(wh, server):
    server.answers["/a.tsv"] = [ok("one")]
    write("cache", "a file where the folder should be")
    with pytest.raises(YetiError, match="YETI_CACHE"):
        wh.fetch(f"{server.url}/a.tsv")
