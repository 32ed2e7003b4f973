"""The defaults on real screens, through the functions of the benchmark."""

import importlib
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support import shared

from yeti_db import Warehouse

pytestmark = pytest.mark.real
sys.path.append(str(Path(__file__).parents[2]))  # the benchmarks are not installed
screens = importlib.import_module("benchmarks.screens")


@pytest.fixture
def data():
    shared("cases/screens")
    return shared("data/screens").parent


def test_morphic(data):
    called = screens.calls(screens.morphic(Warehouse(), data))
    assert len(called) > 1000
    assert (called.largest < 2).mean() <= 0.02
    assert list(Warehouse().knockdown.checks("morphic").query("global_effect").regulator) == ["EOMES"]
    for reference in ("collectri_human.tsv.gz", "dorothea_human_ABCD.tsv.gz", "remap_chipseq_targets.gmt.gz"):
        within = screens.areas(Warehouse(), "morphic", data / "screens" / reference).auroc_within
        assert within["knockdown"] >= within["|z|"]


@pytest.mark.parametrize("through_wells", [False, True])
def test_papalexi(data, through_wells):
    called = screens.calls(screens.papalexi(Warehouse(), data, Path(), through_wells=through_wells))
    assert set(called.regulator[called.target == "PSMB9"]) >= screens.INTERFERON_PATHWAY
    assert called.regulator.isin(screens.SHAM_GENES).sum() <= 1


def test_sirna(data):
    assert len(screens.calls(screens.sirna(Warehouse(), data, "null"))) <= 1
    called = screens.calls(screens.sirna(Warehouse(), data, "big"))
    assert {"IRF1", "GBP2", "GBP4", "WARS1"} <= set(called.target[:20])
    assert "CXCL10" in set(called.target)


@pytest.mark.parametrize("name", ["deletion", "ecoli"])
def test_yeast_and_e_coli(data, name):
    edges = screens.ecoli(Warehouse(), data) if name == "ecoli" else screens.yeast(Warehouse(), data, name)
    assert screens.calls(edges).regulator.value_counts().max() < edges.target.nunique() / 2
    known = "screens/ecoli_regulondb6.1.tsv.gz" if name == "ecoli" else "knockdown/yeast/balaji2006_edges.tsv"
    areas = screens.areas(Warehouse(), name, data / known)[["auroc", "auroc_within"]]
    assert (areas.loc["knockdown"] >= areas.loc["|z|"]).all()


def test_dream4(data):
    assert np.mean([screens.dream4(Warehouse(), data, n).auprc["direct"] for n in range(1, 6)]) >= 0.49


def test_stat1_and_irf1_explain_an_interferon_response(data, human):
    warehouse = Warehouse(shutil.copy(human.path, "human.duckdb"))
    assert {"STAT1", "IRF1"} <= set(screens.interferon(warehouse, data).query("fdr <= 0.05").regulator[:10])
    assert screens.interferon(warehouse, data, seed=1).fdr.min() > 0.05
