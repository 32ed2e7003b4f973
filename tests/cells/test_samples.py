"""Simulated cells become pseudobulk samples, or pools in which depth is no signal."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cell_files import annotated, noise_counts, write_triplet
from support import SMALL, cli, decisions, refused, rows, shared

from yeti_db import InputError, Warehouse
from yeti_db.arrays import pools
from yeti_db.genes.index import GeneIndex, symbols
from yeti_db.ingest.entries import ExpressionEntry, validated
from yeti_db.ingest.kinds.expression import read_expression

GENES = SMALL.symbols


@pytest.fixture
def read(built):
    def read(source, **options):
        with built._session.working() as db, db.reading() as con:
            found = read_expression(validated(ExpressionEntry, {"path": source, **options}), GeneIndex(con))
            return found, pd.DataFrame(found.counts, symbols(con)[found.keys], found.study.samples)

    return read


@pytest.fixture
def data():
    cells = np.arange(600)
    labels = {"donor": [f"d{i % 3}" for i in cells], "state": np.where(cells < 300, "ctrl", "stim")}
    return annotated(noise_counts(600, len(GENES)), GENES, **labels, age=30 + cells % 3, doublet_score=cells / 600)


def planted_counts(cells=1500):
    """Counts in which the genes of one process rise together from cell to cell."""
    random = np.random.default_rng(3)
    means = np.tile(random.lognormal(-1, 1, len(GENES)), (cells, 1))
    means[:, SMALL.members()[7]] *= random.lognormal(0, 1, (cells, 1))
    return random.poisson(means * random.lognormal(0, 0.8, (cells, 1)))


def test_pseudobulk_is_the_sum_of_each_samples_cells(read, data):
    found, counts = read(data, pseudobulk="Donor, state")
    expected = data.to_df().groupby(data.obs.donor + "_" + data.obs.state).sum().T
    pd.testing.assert_frame_equal(counts, expected.loc[counts.index], check_dtype=False, check_index_type=False)
    assert found.study.labels["d1_stim"] == {"donor": "d1", "state": "stim", "age": "31"}


def test_small_and_unlabelled_groups_are_left_out_with_a_note(read, data):
    data.obs.loc[data.obs_names[:4], "donor"], data.obs.loc[data.obs_names[4:7], "donor"] = "rare", None
    found, counts = read(data, pseudobulk=["donor", "state"])
    assert counts.shape[1] == 6
    assert found.report.decisions["notes"] == [
        "3 cells have no donor or no state, and were left out.",
        "1 samples have under 10 cells, and were left out: rare_ctrl.",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_depth_does_not_become_coexpression(read, seed):
    cells = noise_counts(1000, len(GENES), seed)
    found, counts = read(annotated(cells, GENES))
    pairs = np.triu_indices(len(counts), 1)
    r = np.corrcoef(found.values)[pairs]
    assert abs(r.mean()) < 0.005
    assert r.var() * (counts.shape[1] - 1) == pytest.approx(1, abs=0.05)
    unpooled = np.log2(cells / cells.sum(axis=1, keepdims=True) * 1e6 + 1)
    assert np.nanmean(np.corrcoef(unpooled[:, cells.any(axis=0)].T)) > 0.02


@pytest.mark.parametrize("seed", range(5))
def test_pools_are_even_and_keep_clusters_apart(seed):
    random = np.random.default_rng(seed)
    cluster, depth = random.integers(2, size=2000), random.lognormal(7, 0.8, 2000)
    groups = pools.assign_pools(random.normal(size=(2000, 3)) + 20 * cluster[:, None], depth, 37)
    totals, purity = np.bincount(groups, depth), np.bincount(groups, cluster) / np.bincount(groups)
    assert len(totals) == 37
    assert totals.min() > 0.85 * totals.mean()
    assert ((purity > 0) & (purity < 1)).sum() <= 6


def test_cells_show_a_planted_process_and_noise_shows_none(both, tmp_path):
    warehouse = Warehouse(Path(both.path).copy(tmp_path / "copy.duckdb"))
    assert warehouse.analyze(annotated(noise_counts(1500, len(GENES)), GENES), "noise", "plus", edges=False).empty
    found = warehouse.analyze(annotated(planted_counts(), GENES), "planted", "plus", edges=False)
    assert found.context[0] == "SIM:0000008"


def test_every_form_of_the_same_cells_gives_the_same_pools(read):
    cells = planted_counts(300)
    table = pd.DataFrame(cells.T, GENES, [f"cell{i}" for i in range(300)])
    expected = read(annotated(cells, GENES))[1]
    for source in (table, table.T, write_triplet("out", cells, [(gene,) for gene in GENES])):
        pd.testing.assert_frame_equal(read(source)[1], expected)
    assert read(table, single_cells=False)[1].shape[1] == 300


def test_many_deep_samples_are_not_pooled(read):
    random = np.random.default_rng(0)
    counts = random.poisson(random.lognormal(3, 4, len(GENES)), (120, len(GENES)))
    assert (counts == 0).mean() > 0.15
    assert (
        read(annotated(counts, GENES))[1].shape[1]
        == read(pd.DataFrame(counts.T, GENES).add_prefix("s"))[1].shape[1]
        == 120
    )


def test_the_command_line_stores_labels_and_refreshes_without_the_file(warehouse, data):
    data.write_h5ad("cells.h5ad")
    cli("analyze", "cells.h5ad", "--pseudobulk", "donor,state", "--subset", "donor=d0", "--subset", "donor=d2")
    cli("ingest", "expression", "cells.h5ad", "--name", "pooled", "--subset", "state=stim")
    assert (decisions(warehouse, "cells")["cells"], decisions(warehouse, "pooled")["pools"]) == (400, 16)
    states = "SELECT name, count(*) AS n FROM sample_label JOIN input USING (input_id) WHERE value = 'stim' GROUP BY 1"
    assert dict(warehouse.sql(states).to_numpy().tolist()) == {"cells": 2, "pooled": 16}
    Path("cells.h5ad").unlink()
    cli("build", "--method", "paper", "--no-generic")
    assert rows("refresh", "cells").status.tolist() == ["refreshed"]


def test_a_contrast_is_between_samples_and_never_between_cells(warehouse, data):
    with pytest.raises(InputError, match=r"--contrast needs samples.*--pseudobulk"):
        warehouse.analyze(data, "cells", contrast="state:stim,ctrl")
    data.obs["batch"] = np.arange(600) % 2
    with pytest.raises(InputError, match=r"differ in 'state'. Give --pseudobulk donor,batch,state"):
        warehouse.analyze(data, "cells", contrast="state:stim,ctrl", pseudobulk="donor,batch")
    warehouse.analyze(data, "cells", contrast="state:stim,ctrl", covariates="donor", pseudobulk="donor,state")
    assert warehouse.sql("FROM contrast_sample").shape[0] == 6
    assert warehouse.genes("cells").fdr.min() > 0.05


def test_a_changed_matrix_is_noticed_whichever_file_is_named(warehouse):
    for seed, status in ((0, "loaded"), (0, "unchanged"), (1, "replaced")):
        write_triplet("out", noise_counts(100, len(GENES), seed), [(gene,) for gene in GENES])
        assert warehouse.ingest("expression", "out/barcodes.tsv").status[0] == status


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pseudobulk": "state"}, "gives 2 samples of 10 or more cells"),
        ({"pseudobulk": "doublet_score"}, "gives 0 samples"),
        ({"pseudobulk": "patient"}, "There are: donor, state"),
        ({"scale": "log"}, "--scale log conflicts"),
        ({"genes_in": "rows"}, "--genes-in has no effect"),
    ],
)
def test_options_that_cannot_work_are_refused(warehouse, data, options, cause):
    assert re.search(cause, refused(warehouse, "expression", data, name="cells", **options))


def test_scaled_cells_empty_droplets_and_tables_with_options_of_cells_are_refused(warehouse, data, simulated):
    assert "--layer has no effect" in refused(warehouse, "expression", simulated / "my_dataset.tsv", layer="raw")
    counts = data.X.toarray()
    data.X = counts - counts.mean(axis=0)
    assert "counts cannot be recovered" in refused(warehouse, "expression", data, name="cells")
    data.X = counts * (np.arange(600) % 10 == 0)[:, None]
    assert "empty droplets" in refused(warehouse, "expression", data, name="cells")


@pytest.mark.real
def test_interferon_treated_blood_cells_show_the_response_to_virus(human):
    warehouse = Warehouse(human.path.copy(Path("yeti.duckdb")))
    file = shared("data/single_cell/pbmc_ifnb_kang2018.h5ad")
    design = {"pseudobulk": "donor,condition,cell_type", "covariates": "donor,cell_type"}
    found = warehouse.analyze(file, contrast="condition:stim,ctrl", edges=False, **design).head(3)
    assert found[found.direction == "up"].name.str.contains("virus|interferon").any()
    warehouse.path.unlink()
