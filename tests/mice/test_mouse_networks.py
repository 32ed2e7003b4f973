"""A simulated study under mouse names gives the same network as under the warehouse's own, in its own names."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import SMALL, by_pair, cli, rows, shared

from yeti_db import InputError, Warehouse

MOUSE = {symbol: f"Mus{number}" for number, symbol in enumerate(SMALL.symbols)}


@pytest.fixture(scope="module")
def mice(both, simulated, tmp_path_factory):
    """`ours` again, as the study `mice`. Twin is a second ortholog of Mus0's gene, and is less expressed."""
    warehouse = Warehouse(shutil.copy(both.path, tmp_path_factory.mktemp("mice") / "mice.duckdb"))
    pairs = pd.DataFrame([*MOUSE.items(), (SMALL.symbols[0], "Twin")], columns=["human", "mouse"])
    warehouse.ingest("orthologs", pairs)
    study = pd.read_csv(simulated / "my_dataset.tsv", sep="\t", index_col=0).rename(index=MOUSE)
    study.loc["Twin"] = study.loc["Mus1"] + study.loc["Mus0"].mean() - study.loc["Mus1"].mean() - 1
    warehouse.analyze(study, "mice", "plus")
    return warehouse


def test_orthologs_leave_the_builds_fresh(mice):
    assert not mice.sql("FROM build").stale.any()


def test_the_edges_are_the_same_under_the_mouses_names(mice):
    ours = mice.network("ours").edges(min_weight=0.3).replace(MOUSE)
    assert len(ours) > 50
    assert by_pair(mice.network("mice").edges(min_weight=0.3)) == pytest.approx(by_pair(ours))


@pytest.mark.parametrize(
    "command",
    [
        ["genes", "mice"],
        ["neighbors", "mice", "Mus0", "mus5", "SIM00009"],
        ["modules", "mice", "--table", "genes"],
        ["compare", "mice", "generic"],
    ],
)
def test_commands_print_mouse_names_only(mice, command):
    printed = cli(*command, "--db", mice.path, "--format", "tsv").stdout
    assert "Mus" in printed
    assert "SIM0" not in printed


def test_files_have_mouse_names_and_other_networks_keep_theirs(mice):
    cli("export", "mice", "--out", "edges.tsv", "--db", mice.path)
    cli("report", "mice", "Mus0", "Mus5", "--out", "report.html", "--db", mice.path)
    for file in ("edges.tsv", "report.html"):
        assert "Mus5" in Path(file).read_text(encoding="utf-8")
    assert "SIM00" not in Path("edges.tsv").read_text(encoding="utf-8")
    assert mice.network("ours").genes[0] == "SIM00001"


def test_a_mouse_gene_that_the_study_does_not_use_is_not_replaced_by_another(mice):
    with pytest.raises(InputError, match=r"Twin.*another mouse gene stands for"):
        mice.network("mice").edges(["Twin"])
    with pytest.raises(InputError, match="No gene with a human ortholog is called 'Sim00009'"):
        mice.network("mice").edges(["Sim00009"])


@pytest.mark.parametrize(
    "query",
    [
        "SELECT gene_b FROM edge WHERE network = ?",
        "SELECT gene_a FROM edge_detail WHERE network = ?",
        "SELECT gene FROM gene_relevance WHERE network = ?",
        "SELECT gene FROM study_expression WHERE study = ?",
    ],
)
def test_views_have_each_studys_own_names(mice, query):
    assert {name[:3] for name in mice.sql(query, ["mice"]).iloc[:, 0]} == {"Mus"}
    assert {name[:3] for name in mice.sql(query, ["ours"]).iloc[:, 0]} == {"SIM"}


def test_a_human_gene_without_a_mouse_ortholog_is_not_in_the_network(mice):
    copy = Warehouse(shutil.copy(mice.path, "yeti.duckdb"))
    copy.ingest("orthologs", pd.DataFrame(list(MOUSE.items())[20:], columns=["human", "mouse"]))
    copy.analyze(SMALL.user_dataset().rename(index=MOUSE), "fewer", "plus", edges=False)
    assert 200 < len(genes := set(copy.network("fewer").genes)) <= 400
    assert genes | set(copy.genes("fewer").gene) <= set(list(MOUSE.values())[20:])


def test_the_names_outlast_the_table_and_a_refresh(mice):
    copy = Warehouse(shutil.copy(mice.path, "yeti.duckdb"))
    copy.remove("orthologs")
    copy.ingest("expression", SMALL.user_dataset(user=3), name="more")
    cli("build", "--method", "plus", "--no-generic")
    assert rows("refresh", "mice").status.tolist() == ["refreshed"]
    assert set(copy.network("mice").edges(["Mus0"], top=3).gene_a) == {"Mus0"}


@pytest.mark.real
def test_lactation_in_the_mouse_mammary_gland(human):
    warehouse = Warehouse(shutil.copy(human.path, "yeti.duckdb"))
    warehouse.ingest("orthologs", shared("data/mouse/human_mouse_orthologs.tsv.gz"))
    counts, sheet = (shared(f"data/mouse/GSE60450_mammary_{part}") for part in ("counts.tsv.gz", "samples.tsv"))
    warehouse.analyze(counts, "milk", samples=sheet, contrast="status:lactate,virgin", edges=False)
    genes = warehouse.genes("milk").set_index("gene")
    assert (genes.log_fold_change[["Csn2", "Lalba"]] > 3).all()
    assert "Trp53" in genes.index
    warehouse.path.unlink()
