"""STRING's files and other scored networks as evidence, and the Protein Atlas's long tables."""

import numpy as np
import pandas as pd
import pytest
from support import cli, decisions, profiles, refused, write

from yeti_db import Warehouse
from yeti_db.ingest.formats.atlas import is_atlas

GENES = "#tax_id\tGeneID\tSymbol\ttype_of_gene\n" + "".join(f"9606\t{i}\tG{i}\tprotein-coding\n" for i in range(1, 7))
LINKS = """protein1 protein2 coexpression experiments experiments_transferred database textmining combined_score
9606.ENSP1 9606.ENSP2 0 0 0 0 950 950
9606.ENSP2 9606.ENSP1 0 0 0 0 950 950
9606.ENSP1 9606.ENSP3 0 300 300 0 0 489
9606.ENSP3 9606.ENSP4 0 0 0 700 0 700
9606.ENSP4 9606.ENSP5 160 0 0 0 0 160
"""
INFO = "#string_protein_id\tpreferred_name\tprotein_size\n" + "".join(f"9606.ENSP{i}\tG{i}\t9\n" for i in range(1, 7))


@pytest.fixture
def fresh():
    warehouse = Warehouse()
    warehouse.ingest("genes", write("genes.tsv", GENES))
    return warehouse


def bins(warehouse, name):
    rows = warehouse.sql(
        "SELECT a.symbol || b.symbol AS pair, state - 1 AS bin FROM listed_pair JOIN dataset USING (dataset_id) "
        "JOIN gene a ON gene_a = a.gene_key JOIN gene b ON gene_b = b.gene_key WHERE name = ?",
        [name],
    )
    return dict(zip(rows.pair, rows.bin, strict=True))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], {"G1G3": 2, "G3G4": 3}),
        (["--channel", "data"], {"G1G3": 2, "G3G4": 3}),
        (["--channel", "Experimental"], {"G1G3": 2}),
        (["--channel", "text-mining,database"], {"G1G2": 4, "G3G4": 3}),
    ],
)
def test_string_is_binned_by_the_chosen_channels_with_the_proteins_beside_it(fresh, options, expected):
    write("9606.protein.info.v12.0.txt", INFO)
    cli("ingest", "interactions", write("9606.protein.links.full.v12.0.txt", LINKS), "--name", "string", *options)
    assert bins(fresh, "string") == expected
    assert decisions(fresh, "string")["format"] == "STRING"
    assert bins(fresh, "string_textmining") == ({} if options else {"G1G2": 4})


def test_an_export_of_the_web_page_has_scores_up_to_one(fresh):
    text = "#node1\tnode2\tautomated_textmining\tcombined_score\nG1\tG2\t0.6\t0.6\nG2\tG3\t0\t0.91\n"
    fresh.ingest("interactions", write("web.tsv", text))
    assert bins(fresh, "web") == {"G1G2": 2, "G2G3": 4}


def test_faults_of_a_string_file_are_named(fresh):
    links, info = write("links.txt", LINKS), write("info.txt", INFO)
    assert "--proteins" in refused(fresh, "interactions", links)
    assert "experiments, database" in refused(fresh, "interactions", links, proteins=info, channel="fusion")
    assert "line 5" in refused(fresh, "interactions", write("bad.txt", LINKS.replace("0 700\n", "0 x\n")))
    aliases = write("aliases.txt", INFO + "9606.ENSP1\tP04637\tUniProt\n")
    assert "not its aliases" in refused(fresh, "interactions", links, proteins=aliases)
    assert "conflicts" in refused(fresh, "interactions", links, channel="data", bins="presence")


@pytest.mark.parametrize(("title", "expected"), [("lls", [1, 2, 3, 4]), ("distance", [4, 3, 2, 1])])
def test_any_column_of_scores_is_binned_in_quarters(fresh, title, expected):
    text = f"gene_a\tgene_b\t{title}\n" + "".join(f"G1\tG{i}\t{i / 3}\n" for i in range(2, 6))
    fresh.ingest("interactions", write("net.tsv", text), channel=title)
    assert bins(fresh, "net") == {f"G1G{i}": found for i, found in enumerate(expected, 2)}


def test_the_long_form_of_an_atlas_equals_the_wide_one(fresh):
    names = pd.MultiIndex.from_arrays([[f"X{i}" for i in range(6)], [f"G{i + 1}" for i in range(6)]])
    wide = pd.DataFrame(np.random.default_rng(0).gamma(1, 90, (6, 5)).round(1), names, [*"abcd", "heart muscle"])
    long = wide.rename_axis(index=["Gene", "Gene name"], columns="Tissue").stack().rename("nTPM").to_csv(sep="\t")
    fresh.ingest("expression", write("long.tsv", long))
    fresh.ingest("expression", wide.droplevel(0), name="wide", scale="linear")
    pd.testing.assert_frame_equal(profiles(fresh, "long"), profiles(fresh, "wide"))
    assert "2 rows for a" in refused(fresh, "expression", write("twice.tsv", long + "X0\tG1\ta\t3\n"))


def test_many_samples_of_one_tissue_are_no_atlas():
    assert is_atlas("rna_consensus", ["Liver", "lung", "testis", "skin"])
    assert is_atlas("my_cell_lines", ["C1", "C2"])
    assert not is_atlas("gtex_muscle", ["GTEX-1117F-0426", "GTEX-111CU-2026"])
    assert not is_atlas("tumour_tissues", ["GSM1", "GSM2"])
