"""Ranking the regulators of a contrast, on a simulated study."""

import numpy as np
import pandas as pd
import pytest
from support import cli, rows, write

from yeti_db import InputError, Warehouse
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.kinds.regulators import read_regulations
from yeti_db.ingest.report import Report
from yeti_db.simulation.compendium import symbols

GENES, SAMPLES = symbols(120), [f"s{i}" for i in range(16)]
SIGNS = np.resize([1, -1], 10)


def analyze(warehouse, groups):
    """In the cases, the first regulator is more active and the second less. The third's targets rise together."""
    random = np.random.default_rng(0)
    values = random.normal(8, 0.3, (120, 16))
    values[20:50, 8:] += np.concatenate([SIGNS, -SIGNS, np.ones(10)])[:, None]
    values[50:60] += random.normal(0, 1, 16) * SIGNS[:, None]  # these vary together, but not with the groups
    sheet = pd.DataFrame({"sample": SAMPLES, "group": groups})
    warehouse.analyze(pd.DataFrame(values, GENES, SAMPLES), "study", samples=sheet, contrast="group:case,control")


def reference():
    pairs = pd.DataFrame({"source": np.repeat(GENES[:10], 10), "target": GENES[20:], "weight": np.tile(SIGNS, 10)})
    return write("reference.csv", pairs.to_csv(index=False))


def test_signed_targets_name_the_regulators(warehouse):
    analyze(warehouse, ["control"] * 8 + ["case"] * 8)
    ranked = rows("regulators", "study", "--reference", reference())
    found = ranked.query("fdr <= 0.05").set_index("regulator")
    assert found.direction.to_dict() == {GENES[0]: "up", GENES[1]: "down"}
    assert set(found.leading_targets[GENES[0]].split()) <= set(GENES[20:30])

    z = np.random.default_rng(1).normal(0, 1, (120, 2))
    z[20:30, 0], z[70:80, 1] = -9 * SIGNS, 9
    sheet = pd.DataFrame({"sample": ["a", "b"], "target": GENES[[0, 5]]})
    warehouse.knockdown.infer(pd.DataFrame(z, GENES, ["a", "b"]), sheet, "screen")
    found = warehouse.regulators("study", knockdowns="screen").query("fdr <= 0.05")
    assert found[["regulator", "direction"]].to_numpy().tolist() == [[GENES[0], "up"]]


def test_permuted_labels_give_no_regulator(warehouse):
    analyze(warehouse, ["control", "case"] * 8)
    assert "none of 10 regulators" in cli("regulators", "study", "--reference", reference()).stderr
    for name, options, cause in [
        ("study", {}, "either --knockdowns or --reference"),
        ("study", {"knockdowns": "kd", "reference": reference()}, "either --knockdowns or --reference"),
        ("study", {"knockdowns": "mine"}, "not a knockdown network"),
        ("mine", {"knockdowns": "kd"}, "has no contrast"),
    ]:
        with pytest.raises(InputError, match=cause):
            warehouse.regulators(name, **options)


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\nAA,BB,1.0e0\nAA,CC,\N{MINUS SIGN}1",
        "tf,confidence,target,mor\nAA,A,BB,1\nAA,D,CC,-1",
        "regulator,target,mode\nAA,BB,Activation\nAA,BB,Unknown\nAA,CC,Repression",
        "BlID_TF,BlID_TG,EgID_TF,EgID_TG,Direction\nb1,b2,AA,BB,+\nb1,b3,AA,CC,-",
    ],
)
def test_references_keep_their_signs(text):
    with Warehouse()._session.writing(create=True) as con:
        genes = GeneIndex(con)
        genes.admit(["AA", "BB", "CC"])
        pairs = read_regulations(write("known.csv", text), genes, Report(), admit=False)
    assert pairs[["regulator", "target", "sign"]].to_numpy().tolist() == [[0, 1, 1], [0, 2, -1]]
