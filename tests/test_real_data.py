"""The whole path on the public human data."""

import numpy as np
import pytest
from support import shared

pytestmark = pytest.mark.real


def test_gold_standard_has_the_expected_size(human):
    assert human.sql("SELECT count(*), count(DISTINCT context_id), count(DISTINCT gene_key) FROM context_gene").iloc[
        0, 1:
    ].tolist() == [353, 6451]
    negatives, positives = human.sql("SELECT count(*) AS n FROM standard GROUP BY label ORDER BY label").n
    assert (round(negatives / 1e6, 1), round(positives / 1e6, 2)) == (8.2, 0.65)


def test_flu_selects_response_to_virus_and_links_the_iap_genes(human):
    assert human.sources("flu").query("coefficient > 0").name.iloc[0] == "response to virus"
    edges = human.neighbors("flu", ["BIRC2", "BIRC3", "XIAP", "RIPK1", "RIPK3"], 0.3)
    assert ["BIRC3", "TNFAIP3"] in edges[["gene_a", "gene_b"]].head(10).to_numpy().tolist()
    assert 0 < edges.known.sum() < len(edges)


def test_kernel_and_sql_agree(human):
    edges = human.sql("FROM edge WHERE network = 'flu' ORDER BY hash(gene_a, gene_b) LIMIT 15")
    for _, a, b, weight in edges.to_numpy():
        assert human.sql("SELECT yeti_weight('flu', ?, ?)", [a, b]).iloc[0, 0] == pytest.approx(weight, abs=1e-5)
    stored = human.sql("FROM source_edge WHERE context = 'response to virus'")
    found = human.score("source:GO:0009615@paper", stored[["gene_a", "gene_b"]])
    np.testing.assert_allclose(found.weight, stored.weight, rtol=0, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("flu_H3N2_symptomatic", {"response to virus"}),
        ("flu_H3N2_subject1", {"response to virus"}),
        ("Alasoo2018_macrophage_ifng", {"response to interferon-gamma", "response to bacterium"}),  # and Salmonella
    ],
)
def test_plus_finds_the_response_to_what_the_samples_met(human, name, expected):
    found = human.analyze(shared(f"data/expression/user/{name}.tsv.gz"), "trial", "plus", edges=False, replace=True)
    assert expected <= set(found.name.head(5))


def test_plus_keeps_known_partners_and_leaves_out_what_is_off(human):
    best = human.neighbors("generic", ["RIPK3", "BIRC2"], top=20)
    assert {("RIPK3", "RIPK1"), ("BIRC2", "TRAF2"), ("BIRC2", "BIRC3")} <= set(
        zip(best.gene_a, best.gene_b, strict=True)
    )
    human.analyze(shared("data/expression/user/Verma2018_tuberculosis.tsv.gz"), "trial", edges=False, replace=True)
    called = (
        human.sql("FROM gene_relevance WHERE network = 'trial' AND expressed IS NOT NULL").set_index("gene").expressed
    )
    assert called[called.index.str.match(r"OR\d")].mean() < 0.05
    assert called[["PTPRC", "ACTB", "STAT1"]].all()


def test_plus_is_more_accurate_on_held_out_genes(human):
    ratios = human.evaluate.genes().query("pairs == 'all' and method == 'plus / paper'").set_index("measure").value
    assert ratios["recall_at_50"] >= 2.5
    assert ratios["auprc_above_chance"] >= 1.5


def test_blood_is_most_like_blood_and_interferon_genes_like_their_kind(human):
    assert "blood" in human.search(like="flu").query("name != 'trial'").name.iloc[0].lower()
    ranked = human.similar("flu", ["IFIT1", "MX1", "OAS1", "ISG15"]).gene
    assert {"IFI44L", "IFI6", "OAS3"} <= set(ranked[:50])


def test_the_showcase_is_drawn_and_reported(human, tmp_path):
    human.neighbors("flu", ["BIRC2", "BIRC3", "XIAP", "RIPK1", "RIPK3"], 0.3, plot="figure.svg")
    assert ">TNFAIP3<" in (tmp_path / "figure.svg").read_text()
    human.report("flu", "flu.html")
    assert (tmp_path / "flu.html").stat().st_size < 5e6
