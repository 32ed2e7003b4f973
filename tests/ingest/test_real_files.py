"""The public files in their published forms."""

import shutil

import numpy as np
import pytest
from support import profiles, refused, shared

from yeti_db import Warehouse

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def gene_table(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("genes") / "genes.duckdb")
    names = ["gene_info", "uniprot2entrez", "refseq2entrez", "ensembl_protein2entrez"]
    warehouse.ingest("genes", *(shared(f"data/knowledge/{name}.tsv.gz") for name in names))
    return warehouse.path


@pytest.fixture
def wh(gene_table):
    return Warehouse(shutil.copy(gene_table, "yeti.duckdb"))


@pytest.mark.parametrize(
    ("kind", "pattern", "fewest"),
    [
        ("expression", "expression/native/GDS858.soft.gz", 11_000),
        ("expression", "expression/native/GSE23500*", 10_000),
        ("expression", "expression/native/SRP009615*", 15_000),
        ("expression", "knockdown/gct/LJP009*", 950),
        ("interactions", "knowledge/interactions/[ci][om]*.gz", 1_000),
        ("interactions", "knowledge/interactions/samples/[bB]*", 3),
        ("interactions", "knowledge/interactions/samples/intact_brca2*", 3),
        ("gene_sets", "knockdown/genesets/*.gmt", 2_000),
    ],
)
def test_published_files_load(wh, kind, pattern, fewest):
    assert wh.ingest(kind, shared("data") / pattern).mapped.min() >= fewest


def test_files_that_cannot_load_say_why(wh):
    assert "--platform" in refused(wh, "expression", shared("data/expression/native/Leukemia_hgu95av2.gct"))
    bacterial = shared("data/knowledge/interactions/samples/imex_synechocystis.mitab27.txt.gz")
    assert "another species" in refused(wh, "interactions", bacterial)


def test_a_series_matrix_agrees_with_the_table_made_from_it(wh):
    wh.ingest("expression", shared("data/expression/native/GSE55235_series_matrix.txt.gz"))
    wh.ingest("expression", shared("data/expression/user/GSE55235_rheumatoid_arthritis.tsv.gz"), name="table")
    native, table = profiles(wh, "GSE55235"), profiles(wh, "table")
    r = (native * table).dropna().sum(axis=1)
    assert len(r) > 0.95 * max(len(native), len(table))
    assert np.mean(r > 0.999) > 0.98


def test_our_scan_finds_what_fimo_found(wh):
    folder = shared("data/knowledge/motifs")
    for style in ("jaspar", "meme"):
        motifs = folder / f"JASPAR2018_CORE_vertebrates.{style}.gz"
        wh.ingest("motifs", motifs, promoters=folder / "promoters_chr22_1kb.fa.gz", name=style)
    wh.ingest("motifs", folder / "fimo_chr22_jaspar2018_p1e-3.tsv.gz", name="fimo")
    ours, theirs = (np.corrcoef(profiles(wh, name)) for name in ("jaspar", "fimo"))
    # That run had FIMO's default background, which is not uniform: it gives CACGTG a P of 0.000195, not 4^-6.
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9
    assert (profiles(wh, "jaspar") * profiles(wh, "meme")).sum(axis=1).min() > 0.99
