"""Contrasts from the command line to SQL, on simulated data."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ORACLES, SMALL, cli, contents, rows, write

from yeti_db import Warehouse
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.simulation.compendium import process_id
from yeti_db.storage.database import Database
from yeti_db.studies.asking import ask
from yeti_db.studies.question import Question
from yeti_db.studies.study import read_study

STATISTICS = ["log_fold_change", "t", "pvalue", "fdr"]
UP, DOWN = 20, 25
ASKED = ("--samples", "sheet.csv", "--contrast", "group:case,control", "--no-edges")


def write_study(effect=2.5, seed=0):
    """Write counts in which one process is up and another down in the cases, and a sheet that lacks a sample."""
    random, members = np.random.default_rng(seed), SMALL.members()
    logs = random.uniform(5, 10, (SMALL.genes, 1)) + random.normal(0, 0.4, (SMALL.genes, 13))
    logs[members[UP], :6] += effect
    logs[members[DOWN], :6] -= effect
    counts = pd.DataFrame(random.poisson(2**logs), SMALL.symbols, [f"s{i}" for i in range(13)])
    counts.to_csv("counts.csv")
    sheet = pd.DataFrame({"group": ["case"] * 6 + ["control"] * 6, "donor": [*range(6)] * 2}, counts.columns[:12])
    sheet[::-1].to_csv("sheet.csv")
    return counts, sheet


def test_a_contrast_is_stored_shown_and_removed(warehouse):
    write_study()
    before = contents(warehouse)
    said = cli("analyze", "counts.csv", *ASKED, "--covariates", "donor", "--method", "paper").stderr
    assert "1 samples are not in the sheet, and were left out: s12" in said
    genes = rows("genes", "counts", "--top", 0)
    assert len(genes) == SMALL.genes
    assert len(rows("genes", "counts", "--top", 7)) == 7
    up, down = (set(SMALL.symbols[SMALL.members()[process]]) for process in (UP, DOWN))
    found = genes.head(len(up ^ down))
    assert set(found.gene[found.t > 0]) == up - down
    assert set(found.gene[found.t < 0]) == down - up
    in_sql = warehouse.sql("FROM gene_contrast WHERE study = 'counts' ORDER BY pvalue")
    np.testing.assert_allclose(in_sql[STATISTICS], genes[STATISTICS])
    assert in_sql.contrast[0] == "group case against control (6 and 6 samples), adjusted for donor (6 categories)"
    assert warehouse.sql("SELECT count(DISTINCT sample) FROM study_sample WHERE study = 'counts'").iloc[0, 0] == 12
    cli("remove", "counts")
    assert contents(warehouse) == before


def test_counts_that_pass_through_the_readers_give_what_r_gives():
    folder = ORACLES / "contrast"
    counts, expected = (pd.read_csv(folder / f"{n}.tsv.gz", sep="\t", index_col=0) for n in ("counts", "counts_voom"))
    genes = {"#tax_id": 32630, "GeneID": np.arange(600) + 900_000_001, "Symbol": [*SMALL.symbols, *counts.index[420:]]}
    names = dict(zip(counts.index, genes["Symbol"], strict=True))

    pd.DataFrame(genes).assign(type_of_gene="protein-coding").to_csv("genes.tsv", sep="\t", index=False)
    Warehouse("other.duckdb").ingest("genes", "genes.tsv")
    with Database(Path("other.duckdb")).reading() as con:
        file = read_study(ExpressionEntry(path=counts.rename(names), name="r"), GeneIndex(con))
    found = ask(file, Question(folder / "samples.tsv.gz", "group:case,control", ("batch", "age"))).study.contrast
    np.testing.assert_allclose(found.genes.t, expected.t, rtol=1e-6)


def test_a_study_s_own_labels_need_no_sheet(warehouse):
    counts, sheet = write_study()
    logged = np.log2(counts[sheet.index] + 1).round(3)
    head = ["!Series_title\tt", "\t".join(["!Sample_geo_accession", *sheet.index])]
    head += ["\t".join(["!Sample_characteristics_ch1", *("disease state: " + sheet.group)])]
    table = logged.rename_axis("ID_REF").to_csv(sep="\t")
    write("series.txt", "\n".join([*head, "!series_matrix_table_begin", table + "!series_matrix_table_end"]))
    pd.DataFrame({"probe": logged.index, "symbol": logged.index}).to_csv("probes.tsv", sep="\t", index=False)
    warehouse.analyze(
        "series.txt", "own", "paper", contrast="disease state:case,control", platform="probes.tsv", edges=False
    )
    warehouse.analyze(logged, "frames", "paper", samples=sheet, contrast="group:case,control", edges=False)
    pd.testing.assert_frame_equal(warehouse.genes("own"), warehouse.genes("frames"))
    difference = logged.iloc[:, :6].mean(axis=1) - logged.iloc[:, 6:].mean(axis=1)
    assert warehouse.genes("own").set_index("gene").log_fold_change.to_dict() == pytest.approx(difference.to_dict())


def test_a_refusal_changes_nothing(warehouse):
    write_study()
    before = contents(warehouse)
    assert "no level 'sick'" in cli("analyze", "counts.csv", *ASKED[:3], "group:sick,control", ok=False).stderr
    assert "Give a sheet" in cli("analyze", "counts.csv", *ASKED[2:], ok=False).stderr
    assert "No such file" in cli("analyze", "counts.csv", "--samples", "gone.csv", ok=False).stderr
    assert "not an analysis" in cli("genes", "kd", ok=False).stderr
    assert "0 for all" in cli("genes", "mine", "--top", -1, ok=False).stderr
    assert contents(warehouse) == before
    assert list(rows("genes", "mine")) == ["gene", "expressed", "relevance", "mean_expression"]


def write_sets():
    lines = [f"set {i}\t\t" + "\t".join(SMALL.symbols[members]) for i, members in enumerate(SMALL.members())]
    return write("sets.gmt", "\n".join([*lines, f"tiny\t\t{SMALL.symbols[0]}"]))


def test_a_contrast_tailors_plus_in_both_directions(warehouse):
    write_study()
    warehouse.build("plus", generic=False)
    found = rows("analyze", "counts.csv", *ASKED, "--method", "plus")
    assert dict(zip(found.context[:2], found.direction, strict=False)) == {
        process_id(UP): "up",
        process_id(DOWN): "down",
    }
    assert found.fdr[:2].max() < 0.01
    assert found.weight[:2].min() > 2
    warehouse.analyze("counts.csv", "plain", "plus", samples="sheet.csv", edges=False)
    relevance = warehouse.genes("counts").set_index("gene").relevance
    for process in (UP, DOWN):
        members = SMALL.symbols[SMALL.members()[process]].tolist()
        assert relevance[members].median() > 1
        pairs = list(combinations(members, 2))
        assert warehouse.score("counts", pairs).weight.mean() > warehouse.score("plain", pairs).weight.mean()

    own = warehouse.sources("counts", sets=write_sets())
    assert dict(zip(own.name[:2], own.direction, strict=False)) == {f"set {UP}": "up", f"set {DOWN}": "down"}
    assert len(own) == SMALL.processes
    assert set(own.leading_genes[own.name == f"set {UP}"].item().split()) <= set(SMALL.symbols[SMALL.members()[UP]])
    assert "needs a contrast" in cli("sources", "plain", "--sets", "sets.gmt", ok=False).stderr

    before = warehouse.sources("counts"), warehouse.genes("counts")
    Path("counts.csv").unlink()
    Path("sheet.csv").unlink()
    warehouse.sql("UPDATE stored_network SET build_key = 'earlier' WHERE name = 'counts'", write=True)
    assert list(warehouse.refresh("counts").status) == ["refreshed"]
    pd.testing.assert_frame_equal(warehouse.sources("counts"), before[0])
    pd.testing.assert_frame_equal(warehouse.genes("counts"), before[1])

    write_study(effect=0)
    result = cli("analyze", "counts.csv", *ASKED, "--method", "plus", "--name", "same", "--quiet")
    assert "No difference was found" in result.stderr
    assert (warehouse.sources("same").fdr > 0.05).all()
    assert "by expression alone" in cli("sources", "same").stderr


def test_the_published_method_ignores_the_contrast_and_says_so(warehouse):
    write_study()
    assert "ignores the contrast" in cli("analyze", "counts.csv", *ASKED, "--method", "paper").stderr
    plain = warehouse.analyze("counts.csv", "plain", "paper", samples="sheet.csv", edges=False)
    found = warehouse.sources("counts")
    pd.testing.assert_frame_equal(found[plain.columns], plain, check_exact=True)
    assert found.set_index("context").direction[process_id(DOWN)] == "down"
    pairs = list(combinations(SMALL.symbols[:12], 2))
    assert warehouse.score("counts", pairs).equals(warehouse.score("plain", pairs))
