"""`modules`, `compare` and the workbook, on simulated studies with known answers."""

import pkgutil
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.stats import hypergeom
from support import SMALL, by_pair, cli, rows, shared

from yeti_db import InputError, Warehouse
from yeti_db.web.questions import QUESTIONS
from yeti_db.web.site import Site

MEMBERS = [SMALL.symbols[members].tolist() for members in SMALL.members()]
RAISED, AGING = sorted(range(30), key=lambda p: -len(MEMBERS[p]))[:2]
SAMPLES = [f"s{i}" for i in range(40)]
ODD = ["=1+1", "<r><t>x</t></r>", "007", "http://example.org", "{=A1}"]
SHEET = pd.DataFrame(
    {
        "sample": [*ODD, *SAMPLES[5:]],
        "group": ["case", "control"] * 20,
        "age": np.random.default_rng(0).uniform(20, 80, 40).round(1),
        "batch": np.repeat([1, 2, 3, 4], 10),
        "barcode": [f"AC{i}" for i in range(40)],
    }
)


def noise(seed, samples=SAMPLES):
    levels = np.random.default_rng(0).uniform(5, 11, (420, 1))
    values = levels + np.random.default_rng(seed).normal(0, 0.5, (420, len(samples)))
    return pd.DataFrame(values, pd.Index(SMALL.symbols, name="gene"), samples)


def planted():
    values = noise(1, SHEET["sample"].tolist())
    values.loc[MEMBERS[RAISED]] += 2.0 * (SHEET.group == "case").to_numpy()
    values.loc[MEMBERS[AGING]] -= (SHEET.age.to_numpy() - 50) / 15
    return values


@pytest.fixture(scope="module")
def studied(both, tmp_path_factory):
    """With the analyses `planted`, which has a sheet, and `noise`. Tests only read it."""
    warehouse = Warehouse(shutil.copy(both.path, tmp_path_factory.mktemp("studied") / "studied.duckdb"))
    warehouse.analyze(planted(), "planted", "plus", samples=SHEET)
    warehouse.analyze(noise(2), "noise", "plus", samples=SHEET.assign(sample=SAMPLES))
    return warehouse


@pytest.fixture
def own(studied):
    """A copy of `studied` to change, at the CLI's default path."""
    return Warehouse(shutil.copy(studied.path, "yeti.duckdb"))


@pytest.mark.parametrize("method", ["paper", "plus"])
def test_modules_are_the_planted_processes_and_go_with_their_traits(own, method):
    own.analyze(planted(), "new", method, samples=SHEET, contrast="group:case,control", covariates="batch")
    found = own.modules("new").set_index("name")
    raised, aging = (found.loc[f"simulated process {p + 1}"] for p in (RAISED, AGING))
    assert len(found) == 2
    assert (raised.trait, aging.trait) == ("(contrast)", "age")
    traits = own.modules("new", table="traits")
    assert set(traits.trait) == {"(contrast)", "age", *(f"batch: {i}" for i in range(1, 5))}
    signs = np.sign(traits[traits.fdr <= 0.05].set_index(["module", "trait"]).correlation).to_dict()
    assert signs == {(raised.module, "(contrast)"): 1, (aging.module, "age"): -1}


def test_the_tables_agree_with_each_other_and_with_the_data(studied):
    modules, genes, eigengenes, traits = (
        studied.modules("planted", table=table) for table in ("modules", "genes", "eigengenes", "traits")
    )
    assert eigengenes["sample"].tolist() == SHEET["sample"].tolist()
    assert eigengenes.module_1.std() == pytest.approx(1)
    first = genes[genes.module == 1]
    assert (len(first), ", ".join(first.gene[first.hub])) == (modules.genes[0], modules.best_linked[0])
    expected = [np.corrcoef(planted().loc[gene], eigengenes.module_1)[0, 1] for gene in first.gene]
    assert first.membership.tolist() == pytest.approx(expected, abs=1e-5)
    with_age = traits.query("module == 1 and trait == 'age'").correlation.item()
    assert with_age == pytest.approx(eigengenes.module_1.corr(SHEET.age))


@pytest.mark.parametrize("method", ["paper", "plus"])
def test_genes_that_are_off_are_in_no_module_and_not_in_the_background(own, method):
    values, off = planted(), sorted({*MEMBERS[AGING], *SMALL.symbols[-90:]})
    values.loc[off] = values.loc[off].sub(values.loc[off].mean(axis=1), axis=0) / 10 + 1
    own.analyze(values, "new", method)
    assert not own.modules("new", table="genes").gene.isin(off).any()
    first = own.modules("new", table="enrichment").iloc[0]
    annotated = {gene for some in MEMBERS for gene in some} - set(off)
    module, term = annotated & set(own.modules("new", table="genes").gene), annotated & set(MEMBERS[RAISED])
    assert first.pvalue == pytest.approx(hypergeom.sf(len(module & term) - 1, len(annotated), len(term), len(module)))


def test_a_module_is_not_named_for_a_process_that_is_only_somewhat_more_common_in_it(own):
    values, others = noise(5), [gene for gene in SMALL.symbols if gene not in MEMBERS[RAISED]]
    values.loc[MEMBERS[RAISED] + others[:150]] += 3 * np.random.default_rng(0).normal(size=40)
    own.analyze(values, "new", "plus")
    enrichment = own.modules("new", table="enrichment").query("module == 1")
    assert 1 < enrichment.fold.max() < 3
    assert pd.isna(own.modules("new").name[0])


@pytest.mark.parametrize(
    ("question", "given", "slow_step"),
    [("modules", ["planted"], "modules.communities"), ("compare", ["planted", "noise"], "compare.exchange_test")],
)
def test_the_web_app_leaves_the_warehouse_free_during_the_slow_step(own, monkeypatch, question, given, slow_step):
    step = pkgutil.resolve_name(target := f"yeti_db.explore.{slow_step}")

    def writing_first(*arguments):
        own.sql("CREATE TABLE meanwhile AS SELECT 1 AS one", write=True)
        return step(*arguments)

    monkeypatch.setattr(target, writing_first)
    with (site := Site(own)).running():
        QUESTIONS[question](site, *given)
    assert own.sql("FROM meanwhile").one.tolist() == [1]


def test_noise_has_no_modules(own):
    assert "no modules" in cli("modules", "noise").stderr
    assert [len(own.modules("noise", table=table)) for table in ("modules", "genes", "enrichment", "traits")] == [0] * 4
    assert "no heat map" in cli("modules", "noise", "--plot", "map.svg", ok=False).stderr


def test_a_trait_of_donors_is_tested_between_donors(own):
    donors = np.repeat(np.arange(8), 5)
    values, sheet = noise(3), pd.DataFrame({"sample": SAMPLES, "donor": donors, "sex": np.where(donors < 4, "f", "m")})
    sheet["hour"] = np.tile([0.5, 1, 2, 4, 8], 8)
    values.loc[MEMBERS[RAISED]] += np.array([3, 0, 4, 2, 1, -2, 2, 0])[donors] + sheet.hour.to_numpy() / 25
    own.analyze(values, "new", samples=sheet)
    traits = own.modules("new", table="traits").query("module == 1").set_index("trait")
    eigengene = own.modules("new", table="eigengenes").module_1
    assert eigengene.corr(sheet.sex == "f") > 0.5  # P < 0.001, if the samples were independent
    assert abs(eigengene.corr(sheet.hour)) < 0.1
    assert (traits.samples["sex: f"], traits.fdr["sex: f"] > 0.05, traits.fdr["hour"] < 0.05) == (8, True, True)


def test_the_heat_map_names_modules_and_traits_and_stars_the_findings(own):
    cli("modules", "planted", "--plot", "map.svg")
    picture = Path("map.svg").read_text()
    assert all(text in picture for text in ("group: case", "batch: 4", f"simulated process {RAISED + 1}"))
    assert picture.count("*</text>") == 2


def test_what_cannot_be_tested_is_said(own):
    assert "not an analysis" in cli("modules", "generic").stderr
    assert "not an analysis" in cli("modules", "kd", "--table", "eigengenes", ok=False).stderr
    assert "--samples" in cli("modules", "ours", "--table", "traits", ok=False).stderr
    assert "not an analysis" in cli("compare", "planted", "generic").stderr
    own.analyze(planted().iloc[:, :20], "part", edges=False)
    assert "20 samples are in both" in cli("compare", "planted", "part").stderr
    own.sql("DELETE FROM study_value", write=True)  # as in analyses of format 1
    assert "stored no values" in cli("modules", "planted").stderr
    assert own.compare("planted", "noise").fdr.isna().all()
    assert own.export("planted", "old.xlsx").genes[0] == 420


def test_a_tissue_has_modules_by_its_edges_and_a_workbook(own):
    own.ingest("expression", noise(4, [f"organ {letter}" for letter in "abcdefgh"]), name="tissues")
    own.build("plus", generic=False)
    cli("analyze", "--tissue", "organ a")
    assert "one profile" in cli("modules", "organ a").stderr
    assert "one profile" in cli("compare", "organ a", "generic@plus").stderr
    own.export("organ a", "tissue.xlsx", top=1)
    assert {"relevance", "module"} <= set(pd.read_excel("tissue.xlsx", "genes", engine="openpyxl"))


def test_pools_of_cells_get_correlations_and_no_p_values(own):
    from anndata import AnnData

    random, treated = np.random.default_rng(0), np.arange(600) % 2
    rates = 2 + 10 * np.outer(treated, np.isin(SMALL.symbols, MEMBERS[RAISED]))
    obs = pd.DataFrame({"condition": np.where(treated, "a", "b")}, [f"c{i}" for i in range(600)])
    own.analyze(AnnData(random.poisson(rates), obs, pd.DataFrame(index=SMALL.symbols)), "cells", single_cells=True)
    traits = own.modules("cells", table="traits", plot="map.svg")
    assert (traits.correlation.max() > 0.9, traits.fdr.isna().all()) == (True, True)
    assert "--pseudobulk" in cli("compare", "cells", "noise").stderr


def test_a_list_is_divided_whole_and_still_meets_the_traits(studied):
    genes = sorted({*MEMBERS[RAISED], *MEMBERS[AGING], *MEMBERS[0]})
    assert sorted(studied.modules("planted", genes, table="genes").gene) == genes
    assert {"age", "group: case"} <= set(studied.modules("planted", genes).trait)


def test_compare_marks_a_real_difference_on_its_side(studied):
    found = studied.compare("planted", "noise")
    marked = found[found.fdr <= 0.05]
    assert marked.set_index("name").verdict[f"simulated process {RAISED + 1}"] == "only planted"
    genes = marked[marked.kind == "gene"]
    assert len(genes) >= 8
    assert genes.name.isin(MEMBERS[RAISED] + MEMBERS[AGING]).eq(genes.verdict == "stronger in planted").mean() > 0.9
    assert (marked.kind == "edge").any()
    assert set(found.verdict[found.fdr > 0.05]) <= {"within chance", "shared"}


def test_compare_marks_nothing_between_halves_of_a_study(own):
    own.analyze(planted().iloc[:, :20], "a")
    own.analyze(planted().iloc[:, 20:], "b")
    assert "No difference exceeds chance" in cli("compare", "a", "b").stderr
    assert set(rows("compare", "a", "b").verdict) <= {"within chance", "shared"}


def test_the_workbook_holds_what_the_commands_print(own):
    own.analyze(planted(), "new", samples=SHEET, contrast="group:case,control")
    cli("export", "new", "--out", "new.xlsx", "--top", 3)
    sheets = pd.read_excel("new.xlsx", None, engine="openpyxl")
    assert by_pair(sheets["edges"]) == pytest.approx(by_pair(own.network("new").edges(top=3)))
    assert sheets["genes"].t.tolist() == pytest.approx(own.genes("new").t.tolist())
    assert sheets["genes"].module.value_counts().tolist() == sheets["modules"].genes.tolist()
    assert sheets["processes"].name.tolist() == own.sources("new").name.tolist()
    assert sheets["traits"].fdr.tolist() == pytest.approx(own.modules("new", table="traits").fdr.tolist())
    methods = sheets["methods"].groupby("part").text.agg(" ".join)
    assert all(words in methods["Methods"] for words in ("group case against control", "limma-trend", "best 3"))
    assert ("Law et al. 2014" in methods["Reference"], "Liang" in methods["Reference"]) == (True, False)
    assert "contrast = group:case,control" in methods["Options of the study"]
    assert f"numpy {np.__version__}" in methods["Versions"]


def test_text_stays_text_in_the_workbook(own):
    names = dict(zip(MEMBERS[RAISED], ["SEPT2", "2310009E13", "=SUM(A1)", "@A1", "TRUE"], strict=False))
    for old, new in names.items():
        own.sql("UPDATE gene SET symbol = ? WHERE symbol = ?", [new, old], write=True)
    own.export("planted", "odd.xlsx", top=2)
    book = openpyxl.load_workbook("odd.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n", "b"}
    for sheet, expected in (("genes", names.values()), ("eigengenes", ODD)):
        assert {cell.value for cell in book[sheet]["A"]} >= set(expected)
        assert {cell.number_format for cell in book[sheet]["A"]} == {"@"}


@pytest.mark.parametrize("name", ["generic", "kd", "noise", "mine"])
def test_every_kind_of_network_has_a_workbook(studied, name, monkeypatch):
    monkeypatch.setattr("yeti_db.explore.workbook.USUAL_EDGES", 7)
    studied.export(name, "any.xlsx")
    sheets = pd.read_excel("any.xlsx", None, engine="openpyxl")
    assert {"genes", "processes", "modules", "edges", "methods"} <= set(sheets)
    assert sheets["edges"].weight.tolist() == pytest.approx(studied.network(name).edges().weight[:7].tolist())


def test_more_edges_than_excel_holds_are_refused(studied, monkeypatch):
    monkeypatch.setattr("yeti_db.explore.workbook.MOST_ROWS", 100)
    with pytest.raises(InputError, match="do not fit"):
        studied.export("planted", "many.xlsx", top=5)
    assert not list(Path().iterdir())


@pytest.mark.real
def test_real_blood_has_expressed_modules_and_a_neutrophil_module_that_rises_in_tuberculosis(human):
    path, sheet = (
        shared(f"data/expression/{end}")
        for end in ("user/Verma2018_tuberculosis.tsv.gz", "groups/Verma2018_tuberculosis.tsv")
    )
    human.analyze(path, "tuberculosis", "plus", samples=sheet)
    try:
        genes, traits = (human.modules("tuberculosis", table=table) for table in ("genes", "traits"))
    finally:
        human.remove("tuberculosis", rewrite=False)
    counts = pd.read_csv(path, sep="\t", index_col=0)
    per_million = (counts / counts.sum() * 1e6).mean(axis=1)
    assert (per_million.reindex(genes.gene[genes.module <= 5]) >= 1).mean() >= 0.9
    with_cases = (
        traits[traits.trait == "group: case"].set_index("module").loc[genes.set_index("gene").module["S100A12"]]
    )
    assert (with_cases.correlation > 0, with_cases.fdr < 0.05) == (True, True)
