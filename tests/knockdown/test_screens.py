"""The screen form on each kind of values, its checks, and a lab's own sheets. All data here is simulated."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse, stats
from support import cli, rows, write

from yeti_db import InputError, Warehouse
from yeti_db.arrays.perturbed_cells import CellModel
from yeti_db.arrays.screen import against_controls
from yeti_db.simulation.perturb_seq import PerturbSeq

GENES = [f"G{i}" for i in range(600)]
SAMPLES = [f"s{i}" for i in range(12)]
SHEET = pd.DataFrame({"sample": SAMPLES, "target": np.repeat(["control", "G0", "G1", "G2"], 3)})


def counts():
    """G0 is lowered, and raises G10 to G29. The knockdown of G1 does nothing, and that of G2 changes every gene."""
    random = np.random.default_rng(0)
    mean = np.outer(np.append([500] * 30, random.lognormal(4, 2, 570)), random.uniform(0.5, 2, 12))
    mean[0, 3:6] /= 8
    mean[10:30, 3:6] *= 4
    mean[:, 9:] *= random.choice([1 / 8, 1, 8], (600, 1), p=[0.4, 0.2, 0.4])
    return pd.DataFrame(random.poisson(mean * random.lognormal(0, 0.1, mean.shape)), GENES, SAMPLES)


def calls(edges, regulator):
    return set(edges.target[(edges.regulator == regulator) & (edges.posterior >= 0.5)])


def test_counts_and_the_checks_of_a_run():
    counts().rename_axis("gene").to_csv("counts.csv")
    told = cli("knockdown", "infer", "counts.csv", "--wells", write("s.csv", SHEET.to_csv(index=False))).stderr
    assert "did not lower their own gene, which a CRISPR knockout need not: G1" in told
    assert "is no specific regulation: G2." in told
    assert "3 sham knockdowns made of controls get 0 edges" in told
    edges = rows("sql", "FROM regulation")
    assert set(GENES[10:30]) <= calls(edges, "G0")
    assert len(calls(edges, "G0")) <= 23
    assert not calls(edges, "G1")
    checks = rows("knockdown", "checks", "counts").set_index("regulator")
    assert checks.own_z["G0"] < -2 < checks.own_z["G1"]
    assert list(checks.index[checks.global_effect]) == ["G2"]


def test_one_hairpin_with_effects_of_its_own_is_reported():
    values = np.random.default_rng(0).normal(8, 0.2, (600, 12))
    values[100:140, 4:6] += 2
    values[200:240, 8:] += 2
    sheet = SHEET.assign(target=np.repeat(["NT", "G0", "G1"], 4), hairpin=np.repeat(list("abcdef"), 2))
    Warehouse().knockdown.infer(pd.DataFrame(values, GENES, SAMPLES), sheet, "kd")
    checks = Warehouse().knockdown.checks("kd").set_index("regulator")
    assert checks.agreement["G0"] < 0.3 < 0.7 < checks.agreement["G1"]
    assert list(checks.guides) == [2, 2]


@pytest.mark.parametrize(("sd", "knockdowns"), [(1, 30), (1, 1), (0.1, 30), (0.1, 1)])
def test_z_scores_and_log_ratios_are_compared_with_zero(sd, knockdowns):
    random = np.random.default_rng(0)
    values = random.normal(0, sd, (600, knockdowns))
    values[100:120, 0] += 12 * sd
    values[200, 1:] += 6 * sd  # this gene responds to every other knockdown
    values[300:][random.random((300, knockdowns)) < 0.1] = np.nan
    names = [f"c{i}" for i in range(knockdowns)]
    sheet = pd.DataFrame({"contrast": names, "regulator": GENES[:knockdowns]})
    edges = Warehouse().knockdown.infer(pd.DataFrame(values, GENES, names), sheet, "kd")
    assert set(GENES[100:120]) <= calls(edges, "G0")
    assert "G200" not in calls(edges, "G0")
    assert len(edges.query("posterior >= 0.5 and target != 'G200'")) <= 28
    assert len(edges) == np.isfinite(values).sum() - knockdowns


@pytest.mark.parametrize("plates", [[0] * 9, [0, 1, 2] * 3])
def test_z_scores_against_controls_are_standard_normal_on_noise(plates):
    random, plates = np.random.default_rng(1), np.array(plates)
    values = random.normal(size=(9, 8000)) / np.sqrt(random.gamma(3, size=8000)) + random.normal(size=(3, 8000))[plates]
    values[random.random(values.shape) < 0.03] = np.nan
    z = against_controls(values, np.repeat([-1, 0, 1], 3), plates)
    assert stats.kstest(z[0], "norm", nan_policy="omit").statistic < 0.02


@pytest.mark.parametrize(
    ("sheet", "options"),
    [
        (SHEET.replace("control", "NT"), {}),
        (SHEET.replace("control", "siCtrl").replace("G0", "siG0"), {"controls": "siCtrl"}),
        (SHEET.replace("control", "siLUC"), {"controls": "siLUC"}),
        (SHEET.assign(target=["a", "B", "a", *SHEET.target[3:]]), {"controls": "A, b"}),
        (SHEET.assign(well=["A1", "A2"] * 6, batch="one"), {}),
        (SHEET.set_axis(["Library", "What"], axis=1), {"targets": "what"}),
        (SHEET.assign(batch=SHEET.target), {"batch": "none"}),
        (SHEET.set_index("sample")[::-1], {}),
    ],
)
def test_a_labs_own_sheet_gives_the_same_edges(sheet, options):
    infer = Warehouse().knockdown.infer
    pd.testing.assert_frame_equal(infer(counts(), sheet, "own", **options), infer(counts(), SHEET, "plain"))


@pytest.mark.parametrize(
    ("sheet", "options", "cause"),
    [
        (SHEET.assign(gene="G5"), {}, "--targets: gene, target"),
        (SHEET.rename(columns={"target": "group"}), {}, "--targets: sample, group"),
        (SHEET, {"guides": "sg"}, "--guides 'sg' is no column"),
        (SHEET, {"controls": "NT"}, "not in the column 'target', which has: control, G0"),
        (SHEET.assign(batch=SHEET.target), {}, "by the column 'batch'"),
        (SHEET.iloc[[0, 3]], {}, "Give replicates"),
        (SHEET[:0], {}, "lists no wells"),
        (SHEET, {"g": 3}, "has no g"),
        (SHEET, {"single_cells": True}, "50 control cells"),
    ],
)
def test_an_unclear_sheet_gets_a_message_that_names_the_column(sheet, options, cause):
    with pytest.raises(InputError, match=cause):
        Warehouse().knockdown.infer(counts(), sheet, "kd", **options)


def test_single_cells_with_depth_batches_and_escapers():
    screen = PerturbSeq()
    screen.write(Path("cells.h5ad"))
    edges = rows("knockdown", "infer", "cells.h5ad", "--targets", "target", "--guides", "guide", "--controls", "NT")
    called = edges.query("posterior >= 0.5").merge(screen.edges(), how="left")
    assert called.fold.notna().sum() > 0.95 * len(screen.edges())
    assert called.fold.notna().mean() > 0.85
    assert ((called.direction == "activates") == (called.fold < 1))[called.fold.notna()].all()
    checks = Warehouse().knockdown.checks("cells")
    assert checks.escaped.mean() == pytest.approx(screen.escaped, abs=0.05)
    assert (checks.own_z < -2).all()

    cells = anndata.read_h5ad("cells.h5ad")
    Path("tenx").mkdir()
    io.mmwrite("tenx/matrix.mtx", cells.X.T.astype(int))
    write("tenx/barcodes.tsv", "\n".join(cells.obs_names))
    write("tenx/features.tsv", "\n".join(f"{name}\t{name}\tGene Expression" for name in cells.var_names))
    for source, sheet in (("tenx", cells.obs.rename_axis("cell")), (cells, None)):
        again = Warehouse().knockdown.infer(source, sheet, "again", replace=True)
        np.testing.assert_allclose(again.log_odds, edges.log_odds, rtol=1e-5, atol=1e-5)

    cells.obs["target"] = np.random.default_rng(0).permutation(cells.obs.target)
    assert (Warehouse().knockdown.infer(cells, name="shuffled").posterior >= 0.5).sum() <= 1


def test_rare_genes_in_small_groups_of_cells_are_no_edges():
    random = np.random.default_rng(0)
    values = sparse.csr_array(random.poisson(0.02, (3000, 1000)).astype(np.float32))
    groups = np.maximum(np.arange(3000) // 20 - 50, -1)
    z, plain = CellModel([values], random.uniform(900, 1100, 3000), np.zeros(3000, int), groups < 0).z_scores(groups)
    assert (abs(z) > 4).sum() <= 8 < 100 < (abs(plain) > 4).sum()
