"""Labels, bead pairs and metadata as people save them."""

import pandas as pd
import pytest
from support import SMALL, write


@pytest.mark.parametrize(("related", "unrelated"), [("1.000e+00", "0.000e+00"), ("1,00", "-1"), ("TRUE", "no")])
def test_labels_in_any_spelling(warehouse, related, unrelated):
    warehouse.ingest("standard", write("s.tsv", f"SIM00001\tSIM00002\t{related}\nSIM00001\tSIM00003\t{unrelated}\n"))
    assert warehouse.sql("FROM custom_pair ORDER BY gene_b").label.tolist() == [1, 0]


def test_beads_without_a_partner_are_counted(warehouse, simulated, caplog):
    folder = simulated / "knockdowns"
    beads = pd.read_csv(folder / "beads.tsv", sep="\t").head(5)
    warehouse.knockdown.infer(folder / "plates.tsv", folder / "wells.tsv", "kd", mcdc=True, beads=beads)
    assert "1 bead rows" in caplog.text
    assert len(warehouse.sql("FROM bead_pair")) == 2


def test_a_dataset_that_the_metadata_lacks_is_named(warehouse, caplog):
    warehouse.ingest("expression", SMALL.user_dataset(), name="new", metadata=write("m.csv", "name,title\nold,Old\n"))
    assert "m.csv has no row for new" in caplog.text


def test_zeros_of_a_reference_are_no_edges_in_any_spelling(warehouse):
    rows = "SIM00008,SIM00030,{1}\nSIM00008,SIM00031,{0}\nSIM00009,SIM00031,{1}\n"
    for spelling in (("0", "1"), ("0.000e+00", "1.000e+00")):
        found = warehouse.knockdown.assess("kd", write("r.csv", rows.format(*spelling))).iloc[0]
        assert found.tp + found.fn == 2
