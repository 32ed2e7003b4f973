"""Small files in the layouts that pipelines and providers write, with made-up values and real human gene names."""

import re
import shutil
from pathlib import Path

import pytest
from support import decisions, profiles, shared

from yeti_db import InputError, Warehouse

CASES = Path(__file__).parent / "cases"
SIX = ["ctl_1", "ctl_2", "ctl_3", "kd_1", "kd_2", "kd_3"]


def specimens(count):
    return [f"spec_{i:02d}" for i in range(1, count + 1)]


@pytest.fixture(scope="module")
def wh(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("genes") / "genes.duckdb")
    warehouse.ingest("genes", shared("data/knowledge/gene_info.tsv.gz"))
    return warehouse


@pytest.mark.parametrize(
    ("file", "samples", "genes", "scale"),
    [
        ("panel_notes_last.csv", specimens(24), 40, "linear"),
        ("counts_entrez_gaps_last.tsv", SIX, 80, "counts"),
        ("sorted_with_row_numbers.csv", SIX, 150, "counts"),
        ("counts_gc_content.tsv", SIX, 80, "counts"),
        ("provider_deg_table.csv", [f"{name} FPKM" for name in SIX], 80, "linear"),
        ("limma_with_values.tsv", SIX, 80, "log"),
        ("survival_then_genes.txt", specimens(20), 30, "log"),
        ("traits_named_like_aliases.csv", specimens(12), 60, "log"),
        ("provider_gene_count.xls", SIX, 80, "counts"),
        ("counts_three_labels_last.tsv", SIX, 80, "counts"),
        ("cluster_label_mostly_numbers.csv", specimens(12), 60, "log"),
        ("depmap_style.csv", [f"ACH-90000{i}" for i in range(8)], 80, "log"),
        ("ensembl_semicolon_symbol.tsv", SIX, 80, "counts"),
        ("spaces_with_semicolon_ids.txt", SIX, 80, "counts"),
        ("gdc_folder", specimens(4), 60, "counts"),
        ("gdc_download", specimens(4), 60, "counts"),
    ],
)
def test_a_table_loads_with_its_samples_genes_and_scale(wh, file, samples, genes, scale):
    name = wh.ingest("expression", CASES / file).name[0]
    stored = wh.sql(
        "SELECT s.name FROM sample s JOIN input i USING (input_id) WHERE i.name = ? ORDER BY position", [name]
    )
    found = set(profiles(wh, name).index)
    assert (stored.name.tolist(), len(found), decisions(wh, name)["scale"]) == (samples, genes, scale)
    if name == "sorted_with_row_numbers":
        assert "TPH1" in found
    if name == "traits_named_like_aliases":
        assert not found & {"MID1", "RIT2"}
    if name.startswith("gdc"):
        assert "'unstranded'" in decisions(wh, name)["layout"]


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("cuffdiff_gene_exp.diff", "a table of test results"),
        ("one.rna_seq.augmented_star_gene_counts.tsv", "one sample in 6 units"),
        ("mouse_samples_C1_T3.tsv", "another species (mouse)"),
        ("mouse_samples_WT_KO.tsv", "another species (mouse)"),
        ("excel_cp1252.csv", "not UTF-8"),
    ],
)
def test_a_file_is_refused_with_the_cause(wh, file, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        wh.ingest("expression", CASES / file)


@pytest.mark.parametrize("suffix", [".sif", ".txt"])
@pytest.mark.parametrize("file", ["network_pp", "network_pp_gi"])
def test_the_relation_of_a_sif_is_no_gene(wh, file, suffix):
    name = wh.ingest("interactions", shutil.copy(CASES / f"{file}.sif", file + suffix), name=file + suffix[1:]).name[0]
    pairs = wh.sql(
        "SELECT a.symbol AS a, b.symbol AS b FROM listed_pair JOIN dataset USING (dataset_id) "
        "JOIN gene a ON a.gene_key = gene_a JOIN gene b ON b.gene_key = gene_b WHERE name = ?",
        [name],
    )
    listed = [line.split() for line in (CASES / f"{file}.sif").read_text().splitlines()]
    assert set(map(frozenset, pairs.to_numpy())) == {frozenset((a, b)) for a, _, b in listed}
    assert len(pairs) == 30
