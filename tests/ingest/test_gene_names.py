"""Gene identifiers as they reach us."""

import numpy as np
import pandas as pd
import pytest
from support import SYMBOLS, losses, profiles, refused, write

from yeti_db import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.storage.database import Database


def load(wh, names):
    """The genes that `names` become, beside twelve plain ones."""
    values = np.random.default_rng(0).normal(size=(len(names) + 12, 5))
    wh.ingest("expression", write("data", pd.DataFrame(values, [*SYMBOLS, *names], list("abcde")).to_csv(sep="\t")))
    return sorted(set(profiles(wh, "data").index) - set(SYMBOLS))


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        *((name, "TP53") for name in ("tp53", "P53", "7157", "7157.0", "TP53|7157", " TP53 ", "HGNC:11998")),
        *((name, "TP53") for name in ("ENSG00000141510.17", "P04637", "P04637-2", "NM_000546.6")),
        ("NA", "XK"),
        ("NaN", "SCN11A"),
        ("T", "TBXT"),
        ("9-Sep", "SEPTIN9"),
        ("SEPT9", "SEPTIN9"),
        ("HBD", "HBD"),
        ("COX1", "COX1"),
        ("MT-CO1", "COX1"),
    ],
)
def test_a_name_finds_its_gene(wh, name, symbol):
    assert load(wh, [name]) == [symbol]


@pytest.mark.parametrize(
    ("names", "reason", "example"),
    [
        (["NA", "NA", "NA"], "no identifier", "NA"),
        (["ENSG00000185960.14_PAR_Y"], "Y copy of a pseudoautosomal gene", "PAR_Y"),
        (["1-Mar"], "ambiguous identifier", "MARCHF1, MTARC1"),
        (["SEPT2"], "ambiguous identifier", "SEPTIN2, SEPTIN6"),
        (["XIST"], "gene of another type", "ncRNA"),
        (["6775083", "191170", "TP53.1"], "unknown identifier", "6775083"),
    ],
)
def test_what_is_not_one_gene_is_dropped_and_reported(wh, names, reason, example):
    assert load(wh, names) == []
    assert losses(wh, "data") == {reason: len(names)}
    assert example in str(wh.sql("SELECT examples FROM load_report WHERE reason = ?", [reason]).iloc[-1, 0])


def test_mouse_symbols_are_not_taken_for_human_unless_that_is_stated(wh, frame):
    titled = frame.rename(index=str.capitalize)
    assert "`yeti-db ingest orthologs hcop`" in refused(wh, "expression", titled, name="mouse")
    assert wh.ingest("expression", titled, name="titled", species="human").mapped[0] == len(frame)
    assert wh.ingest("expression", frame.rename(index=str.lower), name="lower").mapped[0] == len(frame)


def test_an_unknown_gene_in_a_query_gets_suggestions(wh):
    with (
        Database(wh.path).reading() as con,
        pytest.raises(InputError, match=r"(?s)Did you mean BRCA1.*SEPTIN2, SEPTIN6"),
    ):
        GeneIndex(con).require(["BRAC1", "SEPT2"])
