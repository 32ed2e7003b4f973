"""Tables of orthologs, and which pairs of them mouse studies use."""

import numpy as np
import pandas as pd
import pytest
from mirror import gzipped, ok
from support import decisions, losses, profiles, refused, write

from yeti_db import InputError, Warehouse
from yeti_db.genes.index import GeneIndex, symbols
from yeti_db.ingest.names.species import index_for
from yeti_db.storage.database import Database

HUMAN = ["TP53", "ACTB", "INS", "LYZ", "C4A", "C4B", "MYC", "FOS", "JUN", "KLK3"]
PAIRS = pd.DataFrame(
    [
        ("TP53", "Trp53", 12),
        ("ACTB", "Actb", 12),
        ("ACTB", "Actbl3", 8),
        ("INS", "Ins1", 9),
        ("INS", "Ins2", 12),
        ("LYZ", "Lyz2", 12),
        ("LYZ", "Lyzl9", 3),
        ("C4A", "Slp", 10),
        ("C4B", "Slp", 10),
        ("MYC", "Myc", 12),
        ("FOS", "Fos", 12),
        ("JUN", "Fos", 3),
        ("JUN", "Jun", 12),
    ],
    columns=["human_symbol", "mouse_symbol", "support_n"],
)
MICE = list(dict.fromkeys(PAIRS.mouse_symbol))
PAIRS["human_entrez"] = [HUMAN.index(name) + 101 for name in PAIRS.human_symbol]
PAIRS["mouse_entrez"] = [10 * MICE.index(name) + 11000 for name in PAIRS.mouse_symbol]
PAIRS["mouse_ensembl"] = [f"ENSMUSG{number:011}" for number in PAIRS.mouse_entrez]


@pytest.fixture
def wh():
    warehouse = Warehouse()
    rows = "".join(f"9606\t{i}\t{name}\n" for i, name in enumerate(HUMAN, 101))
    warehouse.ingest("genes", write("gene_info", "#tax_id\tGeneID\tSymbol\n" + rows))
    return warehouse


@pytest.fixture
def study():
    """Ins1 is the most expressed gene."""
    values = np.random.default_rng(0).normal(8, 1, (len(MICE) + 1, 6)).round(2)
    values[MICE.index("Ins1")] += 5
    return pd.DataFrame(values, [*MICE, "Klk3"], [f"s{i}" for i in range(6)])


def used(wh):
    found = wh.sql("SELECT mouse_gene, symbol FROM ortholog JOIN gene USING (gene_key) WHERE problem = ''")
    return dict(found.to_numpy().tolist())


def test_the_closest_orthologs_are_used_and_the_rest_counted(wh):
    hcop = PAIRS.assign(support=[",".join(map("db{}".format, range(n))) for n in PAIRS.support_n])
    expected = {"Trp53": "TP53", "Actb": "ACTB", "Ins1": "INS", "Ins2": "INS", "Lyz2": "LYZ"}
    for table in (PAIRS, hcop.drop(columns="support_n")):
        wh.ingest("orthologs", write("pairs.tsv", table.to_csv(sep="\t", index=False)))
        assert used(wh) == expected | {"Myc": "MYC", "Fos": "FOS", "Jun": "JUN"}
        assert losses(wh, "orthologs") == {
            "several human orthologs, none the closest": 2,
            "another mouse gene is the closer ortholog": 2,
            "another human gene is the closer ortholog": 1,
        }


@pytest.mark.parametrize(
    "text",
    [
        "Trp53\tTP53\nMyc\tMYC\nFos\tFOS\n",
        "TP53,Trp53\nMYC,Myc\n\nFOS,Fos\n",
        "My orthologs\nHuman;Mouse\ntp53;Trp53\nmyc;Myc\nfos;Fos\n;Wap\n",
        "Gene name,Human gene name,Human homology type\nTrp53,TP53,one2one\nMyc,MYC,one2one\nFos,FOS,one2one\n",
        "a\tb\nTrp53\t101\nMyc\t107\nFos\t108\n",
        "DB Class Key\tCommon Organism Name\tNCBI Taxon ID\tSymbol\tEntrezGene ID\tMouse MGI ID\n"
        + "".join(
            f"{key}\tmouse, laboratory\t10090\t{mouse}\t2205{key}\tMGI:{key}\n{key}\thuman\t9606\tOLD{key}\t{human}\t\n"
            for key, (mouse, human) in enumerate([("Trp53", 101), ("Myc", 107), ("Fos", 108)])
        )
        + "9\tmouse, laboratory\t10090\tWap\t22373\tMGI:9\n",
    ],
)
def test_other_forms_of_the_table(wh, text):
    wh.ingest("orthologs", write("pairs.txt", text))
    assert used(wh) == {"Trp53": "TP53", "Myc": "MYC", "Fos": "FOS"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("TP53\nMYC\n", "expected HCOP"), ("TP53\tMYC\nFOS\tJUN\n", "not of one mouse"), ("mouse,human\nA,B\n", "no row")],
)
def test_what_is_no_table_of_orthologs_is_refused(wh, text, cause):
    assert cause in refused(wh, "orthologs", write("pairs.txt", text))


@pytest.mark.parametrize("column", ["mouse_symbol", "mouse_entrez", "mouse_ensembl"])
def test_a_mouse_study_needs_the_table_and_then_loads_by_any_identifier(wh, study, column):
    names = dict(zip(PAIRS.mouse_symbol, PAIRS[column].astype(str), strict=True))
    if column == "mouse_ensembl":
        names = {symbol: f"{name}.3" for symbol, name in names.items()}
    file = write("mice.csv", study.rename(index=names).to_csv(index_label="gene"))
    assert "yeti-db ingest orthologs" in refused(wh, "expression", file)
    wh.ingest("orthologs", PAIRS)
    wh.ingest("expression", file)
    found = profiles(wh, "mice")
    assert list(found.index) == ["ACTB", "FOS", "INS", "JUN", "LYZ", "MYC", "TP53"]
    assert np.corrcoef(found.loc["INS"], study.loc["Ins1"])[0, 1] > 0.999
    assert losses(wh, "mice") == {
        "no human ortholog in the table": 1,
        "several human orthologs, none the closest": 1,
        "another mouse gene is the closer ortholog": 2,
        "a more expressed mouse gene has the same human ortholog": 1,
    }
    assert (decisions(wh, "mice")["one_to_one"], decisions(wh, "mice")["one_of_several"]) == (2, 5)


@pytest.mark.parametrize("spell", [str.upper, str.lower])
def test_a_human_study_stays_human(wh, study, spell):
    wh.ingest("orthologs", PAIRS)
    assert wh.ingest("expression", study.head(10).set_axis(list(map(spell, HUMAN))), name="people").mapped[0] == 10


def test_hcop_is_downloaded_and_may_be_optional(wh, server):
    manifest = write("manifest.toml", '[orthologs]\npath = "hcop"\noptional = true\n[genes]\npath = "gene_info"\n')
    assert wh.ingest("manifest", manifest).status.tolist() == ["unchanged", "left out"]
    table = gzipped(PAIRS.to_csv(sep="\t", index=False))
    server.answers = {"/public-download-files/hcop/human_mouse_hcop_fifteen_column.txt.gz": [ok(table)]}
    assert wh.ingest("manifest", manifest).status.tolist() == ["unchanged", "loaded"]


def test_a_list_finds_the_index_of_its_species(wh):
    def found(names):
        with Database(wh.path).reading() as con:
            return list(symbols(con)[index_for("my list", names, GeneIndex(con)).require(names)])

    with pytest.raises(InputError, match=r"my list.*ingest orthologs"):
        found(["Trp53", "Myc"])
    wh.ingest("orthologs", PAIRS)
    assert found(["Trp53", "Myc"]) == found(["TP53", "MYC"]) == found(["11000", "11080"]) == ["TP53", "MYC"]
