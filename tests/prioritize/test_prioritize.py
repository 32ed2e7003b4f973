"""`prioritize` and tissue networks, on the simulated warehouse and on real data."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import SMALL, cli, rows, shared, write

from yeti_db import InputError, Warehouse

PROCESSES = [SMALL.symbols[members].tolist() for members in SMALL.members()]
LARGEST = max(PROCESSES, key=len)
HITS, HIDDEN = LARGEST[::3] + LARGEST[1::3], LARGEST[2::3]
NOISE = np.random.default_rng(0).uniform(0.02, 1, len(SMALL.symbols))
PVALUES = pd.Series(np.where(np.isin(SMALL.symbols, LARGEST), NOISE / 1000, NOISE), SMALL.symbols)


@pytest.mark.parametrize("network", ["generic", "generic@paper", "mine", "ours"])
def test_a_list_finds_the_rest_of_its_process_and_says_why(both, network):
    ranked = both.prioritize(network, HITS)
    assert ranked["rank"].tolist() == list(range(1, 421))
    assert ranked.score.is_monotonic_decreasing
    assert set(ranked.gene[ranked.given]) == set(HITS)
    best = ranked[~ranked.given].head(len(HIDDEN))
    assert best.gene.isin(HIDDEN).mean() >= 0.75  # chance is 0.02
    assert set(best.supported_by.iloc[0].split(", ")) < set(HITS)
    assert f"simulated process {PROCESSES.index(LARGEST) + 1}" in best.processes.iloc[0].split("; ")
    assert ranked.attrs["informative"]
    pd.testing.assert_frame_equal(both.prioritize(network, HITS[::-1], top=7), ranked.head(7))


def test_a_false_hit_gains_nothing_from_being_listed(both):
    without = both.prioritize("generic", HITS).set_index("gene")
    stranger = without.index[300]
    ranked = both.prioritize("generic", [*HITS, stranger]).set_index("gene")
    assert ranked["rank"][stranger] > 150 > ranked["rank"][HITS].max()
    assert stranger not in ranked.supported_by[stranger]


def test_a_list_without_signal_gets_a_warning(both):
    strangers = write("list.txt", "\n".join(SMALL.symbols[5::21]))
    result = cli("prioritize", "generic", "--genes", strangers, "--db", both.path, "--quiet")
    assert result.stderr.startswith("Warning: The list has no signal")
    assert not rows("prioritize", "generic", "--genes", strangers, "--db", both.path, "--accuracy").informative.any()


def table(header, *columns, sep="\t"):
    lines = (sep.join(map(str, cells)) for cells in zip(PVALUES.index, *columns, strict=True))
    return write("table.txt", "\n".join([*([header] if header else []), *lines]) + "\n")


@pytest.mark.parametrize(
    ("header", "columns", "sep", "options"),
    [
        ("GENE   NSNPS   ZSTAT   P", [NOISE, -np.log(PVALUES), PVALUES], "   ", {}),
        ("# MAGMA\nGENE   NSNPS   ZSTAT   P", [NOISE, NOISE, PVALUES], "   ", {"score": "p"}),
        ("id\tneg|p-value\tneg|fdr\tpos|p-value", [PVALUES, NOISE, PVALUES**0], "\t", {}),
        ("id\tneg|score\tneg|p-value\tpos|p-value", [PVALUES, NOISE, NOISE], "\t", {"score": "neg.score"}),
        ('"","baseMean","log2FoldChange","pvalue","padj"', [NOISE, NOISE, PVALUES, NOISE], ",", {}),
        ("logFC\tP.Value\tadj.P.Val", [NOISE, NOISE, PVALUES], "\t", {"score": "adj.P.Val"}),
        ("My screen\n\ngene;-log10 P", [[str(-np.log10(p)).replace(".", ",") for p in PVALUES]], ";", {}),
        ("gene\tt", [np.log(PVALUES) * (-1) ** np.arange(420)], "\t", {"score": "t", "best": "far"}),
        ("", [-PVALUES], "\t", {}),
    ],
)
def test_every_kind_of_table_gives_the_ranking_of_its_scores(both, header, columns, sep, options):
    ranked = both.prioritize("generic", table(header, *columns, sep=sep), top=40, **options)
    expected = both.prioritize("generic", -PVALUES, top=40)
    pd.testing.assert_frame_equal(ranked.drop(columns="value"), expected.drop(columns="value"))
    assert ranked.gene[: len(LARGEST)].isin(LARGEST).mean() > 0.5


def test_a_table_of_significant_genes_is_a_list(both):
    ranked = both.prioritize("generic", pd.DataFrame({"logFC": 1.5, "P.Value": PVALUES[HITS]}))
    pd.testing.assert_frame_equal(ranked.drop(columns="value"), both.prioritize("generic", HITS))


@pytest.mark.parametrize(
    ("genes", "options", "message"),
    [
        ([*HITS[:4], "NOSUCH"], {}, "only 4 of its genes"),
        (SMALL.symbols, {}, "so they are no hits"),
        (HITS, {"score": "P"}, "needs a table"),
        (HITS, {"best": "low"}, "no effect"),
        (HITS, {"top": -1}, "--top"),
        (PVALUES.to_frame("P"), {"score": "Z"}, "no column 'Z'"),
        (pd.DataFrame({"a P": PVALUES, "b P": PVALUES}), {}, "choose a column"),
        (PVALUES.astype(object).where(NOISE < 0.9, "high").to_frame("P"), {}, "'high' is not a number"),
        (PVALUES * 0, {}, "the same score"),
    ],
)
def test_bad_input_is_named(both, genes, options, message):
    with pytest.raises(InputError, match=message):
        both.prioritize("generic", genes, **options)


def test_a_tissue_is_an_analysis_like_any_other(both):
    warehouse = Warehouse(shutil.copy(both.path, "yeti.duckdb"))
    assert "No table of expression by tissue" in cli("analyze", "--tissue", "liver", ok=False).stderr
    random = np.random.default_rng(0)
    levels = random.uniform(5, 99, (420, 1)) * random.uniform(0.7, 1.3, (420, 5))
    atlas = pd.DataFrame(levels, SMALL.symbols, ["liver", "Heart muscle", "lung", "kidney", "Hep G2"])
    silent = atlas.index.difference(LARGEST)[:30]
    atlas.loc[LARGEST, "Heart muscle"] *= 30
    atlas.loc[silent, "Heart muscle"] = 0.2
    warehouse.ingest("expression", write("organs.tsv", atlas.to_csv(sep="\t")), scale="linear")
    Path("organs.tsv").unlink()
    warehouse.build("plus", generic=False)
    assert rows("tissues", "hepg").tissue.tolist() == ["Hep G2"]
    for arguments, message in {
        ("--tissue", "hart muscle"): "Did you mean 'Heart muscle'",
        ("--tissue", "liver", "--method", "paper"): "cannot tailor",
        ("--tissue", "liver", "--scale", "log"): "--scale has no effect",
        ("--tissue", "liver", "--name", "ours"): "is taken",
        (): "either",
    }.items():
        assert message in cli("analyze", *arguments, ok=False).stderr

    found = rows("analyze", "--tissue", "HEART_muscle")
    assert found.name[0] == f"simulated process {PROCESSES.index(LARGEST) + 1}"
    genes = warehouse.genes("Heart muscle").set_index("gene")
    np.testing.assert_allclose(genes.mean_expression, np.log2(atlas["Heart muscle"] + 1)[genes.index], atol=0.01)
    assert set(SMALL.symbols) - set(warehouse.network("Heart muscle").genes) == set(silent)
    ranks = [warehouse.prioritize(n, HITS).set_index("gene")["rank"][silent] for n in ("generic", "Heart muscle")]
    assert ranks[1].mean() > ranks[0].mean()
    cli("report", "Heart muscle", "--out", "heart.html")

    warehouse.remove("organs")
    warehouse.build("plus", generic=False)
    assert warehouse.refresh("Heart muscle").status.tolist() == ["refreshed"]
    assert warehouse.sources("Heart muscle").name[0] == found.name[0]
    warehouse.remove("Heart muscle")
    assert warehouse.sql("FROM tissue_gene").empty


@pytest.mark.real
def test_a_screen_and_a_gwas_are_informative_until_they_are_shuffled(human):
    screen = shared("data/scores/crispri_tcell_il2_schmidt2022.gene_summary.txt.gz")
    ranked = human.prioritize("generic", screen, "neg|p-value", 200)
    assert ranked.attrs["informative"]
    gwas = pd.read_csv(shared("data/scores/schizophrenia_pardinas2018.genes.out.gz"), sep=r"\s+")
    found = human.prioritize("generic", gwas, top=1).attrs
    assert found["informative"]
    assert "whole chromosomes" in found["verdict"]
    shifted = gwas.assign(ZSTAT=np.roll(gwas.ZSTAT, 5000))
    assert not human.prioritize("generic", shifted, top=1).attrs["informative"]
