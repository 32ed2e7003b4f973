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
