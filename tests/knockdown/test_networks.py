"""Knockdown networks on simulated plates."""

import json
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score
from support import PLATES, cli, contents, rows, write

from yeti_db import InputError, Warehouse
from yeti_db.arrays.mcdc import mcdc
from yeti_db.simulation.knockdowns import knockout_screen


def summary(warehouse, name):
    return json.loads(warehouse.sql("SELECT summary FROM network WHERE name = ?", [name]).iloc[0, 0])


@pytest.mark.parametrize(
    ("plates", "replicates", "options", "form"),
    [(1, 3, [], "screen"), (4, 1, [], "screen"), (13, 1, [], "screen"), (13, 1, ["--g", "em"], "regression")],
)
def test_the_default_form_finds_planted_edges(plates, replicates, options, form):
    design = replace(PLATES, plates=plates, replicates=replicates, swaps=0)
    design.write(Path())
    files = ["plates.tsv", "--wells", "wells.tsv", "--name", "kd"]
    result = cli("knockdown", "infer", *files, *options, "--format", "json")
    assert f"Form: {form}" in result.stderr
    assert "sham knockdowns made of controls get 0 edges" in result.stderr
    assert summary(Warehouse(), "kd")["form"] == form
    edges = pd.DataFrame(json.loads(result.stdout)).merge(design.edges(), how="left")
    assert average_precision_score(edges.slope.notna(), edges.log_odds) > 0.6
    if form == "screen":
        called = edges.query("posterior >= 0.5")
        assert len(called) > 40
        assert called.slope.notna().mean() > 0.85
        assert ((called.direction == "activates") == (called.slope > 0))[called.slope.notna()].all()


def test_noise_gives_no_edges():
    expression, wells, _ = replace(PLATES, plates=2, targets=0, swaps=0).experiment()
    assert Warehouse().knockdown.infer(expression, wells, "noise").posterior.max() < 0.5


@pytest.mark.parametrize("seed", [100, 101])
def test_direct_beats_the_response_and_plain_z_where_effects_travel_down_chains(seed):
    x, truth = knockout_screen(seed)
    names = np.array([f"G{i}" for i in range(100)])
    wells = pd.DataFrame({"well": [f"w{i}" for i in range(110)], "knockdown": [*names, *["control"] * 10]})
    edges = Warehouse().knockdown.infer(pd.DataFrame(x.T, names, wells.well), wells, "kd")
    assert (edges.direct <= edges.posterior).all()
    reference = pd.DataFrame(names[np.argwhere(truth)], columns=["regulator", "target"])
    area = Warehouse().knockdown.assess("kd", reference).groupby("combination").auprc.first()
    assert area["direct"] > max(area["knockdown"], area["|z|"])


def test_mcdc_restores_swaps_between_separated_clusters():
    random = np.random.default_rng(0)
    centres = np.array([[10, 6], [8, 4], [5, 11]])[random.choice(3, 900, p=[0.6, 0.25, 0.15])]
    y, swapped = centres + random.normal(0, 0.15, (900, 2)), random.random(900) < 0.1
    fit = mcdc(np.where(swapped[:, None], y[:, ::-1], y))
    assert (fit.swapped[swapped] > 0.5).mean() >= 0.95
    assert (fit.swapped[~swapped] > 0.5).mean() <= 0.01
    np.testing.assert_allclose(fit.estimate, [10, 6], atol=0.05)
    y[:200, 1] = y[:200, 0]
    assert np.isfinite(mcdc(y).bic)


def test_prior_and_mcdc_each_help_on_regulators_that_the_prior_never_saw(warehouse, simulated):
    folder, knockdown = simulated / "knockdowns", warehouse.knockdown
    warehouse.ingest("gene_sets", folder / "binding.gmt", role="other", name="chip")
    sources = {"panels": folder / "panel.tsv", "binding": "chip", "network": "generic", "genome_size": 120}
    scores = knockdown.prior(folder / "known.tsv", "learned", rounds=1, **sources)
    assert len(scores) == 6
    assert scores[["auroc", "auroc_by_regulator"]].min(axis=None) > 0.75
    model = {"prior": "learned", "mcdc": True, "beads": folder / "beads.tsv"}
    edges = knockdown.infer(folder / "plates.tsv", folder / "wells.tsv", "full", **model)
    assert warehouse.sql("SELECT sum(len(swapped_wells)) FROM bead_pair").iloc[0, 0] == pytest.approx(
        PLATES.experiment()[2].sum(), rel=0.02
    )

    table = knockdown.assess("full", folder / "reference.tsv", out="out")
    area = table.groupby("combination").auprc.first()
    assert len(area) == 6
    assert area["knockdown + MCDC + prior"] > max(area["knockdown + MCDC"], area["knockdown + prior"])
    assert min(area["knockdown + MCDC"], area["knockdown + prior"]) > area["knockdown"]
    knockdown.infer(folder / "plates.tsv", folder / "wells.tsv", "plain", form="regression")
    assert knockdown.assess("plain", folder / "reference.tsv").auprc[0] == area["knockdown"]
    reference = pd.read_csv(folder / "reference.tsv", sep="\t")
    assert table.tp.iloc[-4] == len(edges.query("posterior >= 0.5").merge(reference))
    assert pd.read_csv("out/ranks.tsv", sep="\t").shape == (25, 7)
    expected = pd.read_csv("out/regulators.tsv", sep="\t")
    assert (expected.before_offset > expected.after_offset).all()
    assert Path("out/assessment.png").read_bytes().startswith(b"\x89PNG")

    edge = edges.iloc[100]
    parts = warehouse.explain("full", edge.regulator, edge.target)
    assert "binding chip" in set(parts.dataset)
    assert parts.weight.iloc[-1] == pytest.approx(edge.posterior)
    warehouse.remove("learned")
    assert warehouse.explain("full", edge.regulator, edge.target).weight.iloc[-1] == pytest.approx(edge.posterior)


def test_in_a_screen_a_learned_prior_changes_only_direct(warehouse, simulated):
    folder, knockdown = simulated / "knockdowns", warehouse.knockdown
    knockdown.prior(folder / "known.tsv", "learned", rounds=0, binding=folder / "binding.gmt")
    files = folder / "plates.tsv", folder / "wells.tsv"
    flat, learned = knockdown.infer(*files, "flat"), knockdown.infer(*files, "taught", prior="learned")
    pd.testing.assert_series_equal(flat.posterior, learned.posterior)
    bound = [line.split("\t") for line in (folder / "binding.gmt").read_text().splitlines()]
    pairs = {(cells[0].split("_")[0], gene) for cells in bound for gene in cells[2:]}
    is_bound = [pair in pairs for pair in zip(flat.regulator, flat.target, strict=True)]
    assert ((learned.direct > flat.direct) == is_bound).all()
    assessed = knockdown.assess("taught", folder / "reference.tsv")
    assert list(assessed.combination.unique()) == ["direct", "knockdown", "prior", "|z|"]
    edge = learned.iloc[len(learned) // 2]
    assert warehouse.explain("taught", edge.regulator, edge.target).weight.iloc[-1] == pytest.approx(edge.posterior)


def test_queries_keep_the_direction(warehouse):
    best = warehouse.sql("FROM regulation ORDER BY posterior DESC LIMIT 1").iloc[0]
    pair = best.regulator, best.target
    found = warehouse.neighbors("kd", best.target, 0.5)
    assert [*pair, best.posterior] in found.iloc[:, :3].to_numpy().tolist()
    assert set(found.gene_b) == {best.target}
    weights = warehouse.score("kd", [pair, pair[::-1]]).weight
    assert weights[0] == best.posterior
    assert np.isnan(weights[1])
    assert "knocked-down gene first" in cli("explain", "kd", *pair[::-1], ok=False).stderr
    assert len(rows("neighbors", "kd", best.regulator)) == 20


def test_l1000_files_are_chosen_by_cell_line_time_and_control(monkeypatch):
    expression, wells, _ = PLATES.experiment()
    plain = Warehouse("plain.duckdb").knockdown.infer(expression[:100], wells, "kd")
    kinds = np.where(wells.knockdown == "control", "ctl_untrt", "trt_sh")
    info = wells.set_axis(["inst_id", "rna_plate", "pert_iname"], axis=1).assign(
        pert_type=kinds, cell_id="A375", pert_time=96
    )
    others = [{"cell_id": "MCF7"}, {"pert_time": 144}, {"pert_type": "trt_cp"}, {"pert_type": "ctl_vector"}]
    info = pd.concat([info, *(info.assign(inst_id=f"{i}" + info.inst_id, **other) for i, other in enumerate(others))])
    info.to_csv("inst_info.txt", sep="\t", index=False)
    genes = {"pr_gene_id": range(120), "pr_gene_symbol": expression.index, "pr_is_lm": [1] * 100 + [0] * 20}
    pd.DataFrame(genes).to_csv("gene_info.txt", sep="\t", index=False)
    with h5py.File("level3.gctx", "w") as store:
        store["0/DATA/0/matrix"] = np.vstack(
            [expression.T, np.random.default_rng(0).normal(9, 1, (4 * len(wells), 120))]
        )
        store["0/META/ROW/id"], store["0/META/COL/id"] = np.arange(120), info.inst_id.tolist()
    monkeypatch.setattr("yeti_db.ingest.limits.CELLS", 2 * expression.size)  # so the whole file cannot be read
    files = ["knockdown", "infer", "level3.gctx", "--wells", "inst_info.txt", "--gene-info", "gene_info.txt"]
    assert "--cell-line from: A375, MCF7" in cli(*files, ok=False).stderr
    found = rows(*files, "--cell-line", "a375", "--time", "96h", "--controls", "untreated")
    pd.testing.assert_frame_equal(found, plain, check_dtype=False)


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda w: w.query("knockdown != 'control'"), {"form": "regression"}, "two control wells"),
        (lambda w: pd.concat([w, w[:1]]), {}, "listed twice"),
        (lambda w: w.assign(well="x" + w.well), {}, "none of its columns"),
        (lambda w: w.assign(knockdown="nonsense"), {}, "No knockdown names a gene"),
        (lambda w: w[["well", "plate"]], {}, "knockdown"),
        (lambda w: w, {"prior": "1"}, "below 1"),
        (lambda w: w, {"prior": "absent"}, "No prior"),
        (lambda w: w, {"g": -1}, "g: "),
        (lambda w: w, {"mcdc": True}, "--beads"),
        (lambda w: w, {"name": "mine"}, "another kind"),
    ],
)
def test_bad_input_changes_nothing(warehouse, change, options, cause):
    expression, wells, _ = PLATES.experiment()
    before = contents(warehouse)
    with pytest.raises(InputError, match=cause):
        warehouse.knockdown.infer(
            expression, write("w.csv", change(wells).to_csv(index=False)), replace=True, **{"name": "kd"} | options
        )
    assert contents(warehouse) == before
