"""Networks as objects, stored studies, and several users of one warehouse in a process."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from support import SMALL, cli, rows, write
from threadpoolctl import threadpool_info

from yeti_db import YetiError

EDGES = "SELECT * EXCLUDE network FROM edge WHERE network = ? ORDER BY ALL"


@pytest.mark.parametrize("name", ["mine", "ours", "generic@plus", "source:SIM:0000002", "kd"])
def test_every_kind_of_network_answers_the_same_questions(both, name):
    network = both.network(name)
    edges = network.edges("SIM00001", top=4)
    assert (network.directed, len(edges)) == (name == "kd", 4)
    assert {*edges.gene_a, *edges.gene_b} <= set(network.genes)
    np.testing.assert_allclose(network.weights(edges[["gene_a", "gene_b"]]).weight, edges.weight, atol=1e-6)
    assert network.explain(*edges.iloc[0, :2]).weight.iloc[-1] == pytest.approx(edges.weight[0], abs=1e-5)
    strong = network.edges(min_weight=edges.weight[0] - 1e-6)
    assert set(edges.iloc[0, :2]) in [{a, b} for a, b in zip(strong.gene_a, strong.gene_b, strict=True)]
    assert f"<td>{len(network.genes)}</td>" in network._repr_html_()


def test_a_networks_name_stays_text_in_a_notebook(warehouse):
    warehouse.analyze(SMALL.user_dataset(), "<script>", edges=False)
    assert "<strong>&lt;script&gt;</strong>" in warehouse.network("<script>")._repr_html_()


def test_an_analysis_stores_its_values_and_samples(warehouse):
    frame = SMALL.user_dataset()
    write("sheet.csv", "sample,condition\n" + "".join(f"{s},{'ab'[k % 2]}\n" for k, s in enumerate(frame.columns)))
    warehouse.analyze(frame, "study", edges=False, samples="sheet.csv")
    stored = warehouse.sql("FROM study_expression WHERE study = 'study'").pivot(index="gene", columns="sample")
    np.testing.assert_allclose(stored.value.loc[frame.index, frame.columns], frame)
    samples = warehouse.sql("FROM study_sample WHERE study = 'study' ORDER BY position")
    assert samples[["sample", "label", "value"]].to_numpy().tolist() == [
        [name, "condition", "ab"[k % 2]] for k, name in enumerate(frame.columns)
    ]
    assert rows("status", "study").set_index("item").value["study_value"] == str(len(frame))


@pytest.mark.parametrize("method", ["paper", "plus"])
def test_refresh_needs_no_file_and_gives_the_weights_of_a_new_analysis(warehouse, simulated, method):
    warehouse.build(method, generic=False)
    warehouse.remove("mine", rewrite=False)
    warehouse.analyze(shutil.copy(simulated / "my_dataset.tsv", "study.tsv"), "study", method, min_weight=0.3)
    warehouse.analyze("study.tsv", "lazy", method, edges=False)
    before = warehouse.sql(EDGES, ["study"])
    Path("study.tsv").unlink()
    warehouse.ingest("expression", SMALL.user_dataset(30, 3), name="one more")
    assert "yeti-db build" in cli("refresh", ok=False).stderr
    assert "yeti-db refresh" in cli("build", "--method", method, "--no-generic").stderr
    assert rows("refresh").status.tolist() == ["refreshed"] * 2
    assert rows("refresh", "study").status.tolist() == ["up to date"]
    anew = warehouse.analyze(simulated / "my_dataset.tsv", "anew", method, min_weight=0.3)
    pd.testing.assert_frame_equal(warehouse.sources("study"), anew, check_exact=True)
    assert warehouse.sql(EDGES, ["study"]).equals(warehouse.sql(EDGES, ["anew"]))
    assert not warehouse.sql(EDGES, ["study"]).equals(before)
    assert warehouse.sql(EDGES, ["lazy"]).empty
    assert warehouse.search(like="study").name[0] in ("anew", "lazy")
    assert "not an analysis" in cli("refresh", "kd", ok=False).stderr


def test_threads_read_and_write_at_once(warehouse):
    pools = threadpool_info()
    expected = warehouse.neighbors("mine", "SIM00001", top=40)

    def work(k):
        if k % 4 == 0:
            warehouse.analyze(SMALL.user_dataset(), f"copy {k}", warehouse.network("mine").method, edges=False)
        if k == 8:
            warehouse.remove("kd")
        return warehouse.neighbors("mine" if k % 4 else f"copy {k}", "SIM00001", top=40)

    with ThreadPoolExecutor(6) as pool:
        for found in pool.map(work, range(16)):
            pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert threadpool_info()[: len(pools)] == pools


def test_beside_the_users_own_connection(warehouse):
    expected = warehouse.neighbors("mine", "SIM00001")
    with duckdb.connect("yeti.duckdb") as own:
        assert warehouse.neighbors("mine", "SIM00001").equals(expected)
        warehouse.analyze(SMALL.user_dataset(), "more", edges=False)
        assert own.sql("FROM network WHERE name = 'more'").fetchall()
        with pytest.raises(YetiError, match="--write"):
            warehouse.sql("DELETE FROM gene")
    with duckdb.connect("yeti.duckdb", read_only=True):
        assert warehouse.neighbors("mine", "SIM00001").equals(expected)
        with pytest.raises(YetiError, match=r"\.close\(\) on what duckdb\.connect"):
            warehouse.remove("more")


def test_reading_stored_edges_does_not_load_numba(both):
    script = "import sys, yeti_db.cli.main; w = yeti_db.Warehouse(sys.argv[1]); w.status(); w.sources('ours'); "
    script += "w.neighbors('ours', 'SIM00001'); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, both.path], text=True).strip() == "False"


def test_a_prior_keeps_its_generic_network_when_the_default_method_is_built(warehouse, simulated):
    plates = simulated / "knockdowns"
    warehouse.knockdown.prior(plates / "known.tsv", "learned", network="generic", rounds=0)
    before = warehouse.knockdown.infer(plates / "plates.tsv", plates / "wells.tsv", "kd", prior="learned")
    warehouse.build(generic=False)
    assert warehouse.network("generic").method == "plus"
    assert warehouse.knockdown.infer(plates / "plates.tsv", plates / "wells.tsv", "kd", prior="learned").equals(before)
