"""Knockdown networks with defaults on real screens; then the speed on simulated single cells.

The constants were set on simulations, DREAM4 1 and 2, the yeast deletions, the siRNA cases and the MorPhiC regulators
from A to L. The other sets were held out.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.human import human_warehouse, show
from benchmarks.measure import Scales, command, header, row
from yeti_db import Warehouse
from yeti_db.knockdown.assess import auroc_within
from yeti_db.simulation.perturb_seq import PerturbSeq

INTERFERON_PATHWAY = {"IFNGR1", "IFNGR2", "JAK2", "STAT1", "IRF1"}
SHAM_GENES = ["OR1A1", "OR1A2", "OR1C1"]
"""The names given to three groups of control cells."""
_ECOLI_IDS = {"appY": "948797", "arcA": "948874", "fnr": "945908", "oxyR": "948462", "soxS": "948567"}


def _table(path: Path, **options: Any) -> pd.DataFrame:
    return pd.DataFrame(pd.read_csv(path, sep="\t", **options))


def calls(edges: pd.DataFrame) -> pd.DataFrame:
    """Keep the edges from 0.5 up."""
    return edges[edges.posterior >= 0.5]


def summary(warehouse: Warehouse, name: str) -> dict[str, Any]:
    """Return a network's stored summary."""
    return dict(json.loads(str(warehouse.sql("SELECT summary FROM network WHERE name = ?", [name]).iloc[0, 0])))


def areas(warehouse: Warehouse, name: str, reference: Path | pd.DataFrame) -> pd.DataFrame:
    """Return the areas under the curves of each kind of evidence."""
    assessed = warehouse.knockdown.assess(name, reference)
    return assessed.groupby("combination", sort=False)[["auprc", "auroc", "auroc_within"]].first()


def morphic(warehouse: Warehouse, data: Path, values: str = "z", **options: Any) -> pd.DataFrame:
    """Infer the network `morphic`. Each edge gains its largest and its mean |z| among the contrasts."""
    sheet = data / "screens/morphic_tf_knockout_contrasts.tsv"
    path = data / f"screens/morphic_tf_knockout_{values}.tsv.gz"
    edges = warehouse.knockdown.infer(path, sheet, "morphic", replace=True, **options)
    z = _table(data / "screens/morphic_tf_knockout_z.tsv.gz", index_col=0).rename_axis("target").abs()
    by_regulator = z.T.groupby(_table(sheet, index_col=0).regulator)
    return edges.join(
        pd.DataFrame({"largest": by_regulator.max().stack(), "mean": by_regulator.mean().stack()}),
        on=["regulator", "target"],
    )


def papalexi(warehouse: Warehouse, data: Path, work: Path, *, through_wells: bool) -> pd.DataFrame:
    """Infer the network `papalexi`, with half of the control cells drawn at random into three shams."""
    import anndata

    cells = anndata.read_h5ad(data / "screens/papalexi2021_eccite_299genes.h5ad")
    target = cells.obs.target.to_numpy(str)
    controls = np.random.default_rng(1).permutation(np.flatnonzero(target == "non-targeting"))
    target[controls[: len(controls) // 2]] = np.resize(SHAM_GENES, len(controls) // 2)
    cells.obs["target"] = target
    options: dict[str, Any] = {"name": "papalexi", "controls": "non-targeting", "replace": True}
    if through_wells:
        sheet = pd.DataFrame({"well": cells.obs_names, "plate": cells.obs.replicate.to_numpy(), "knockdown": target})
        return warehouse.knockdown.infer(cells.to_df().T, sheet, **options)
    cells.write_h5ad(work / "papalexi.h5ad")
    return warehouse.knockdown.infer(work / "papalexi.h5ad", targets="target", guides="guide", **options)


def sirna(warehouse: Warehouse, data: Path, case: str) -> pd.DataFrame:
    """Infer the network of three samples against three: `null` or `big`."""
    folder = data.parent / "cases/screens"
    return warehouse.knockdown.infer(folder / f"sirna_real{case}.tsv.gz", folder / "sirna_wells.tsv", case)


def yeast(warehouse: Warehouse, data: Path, kind: str) -> pd.DataFrame:
    """Infer the network of the `deletion` or `induction` of 179 factors."""
    sheet = data.parent / "cases/screens/yeast_wells.tsv"
    return warehouse.knockdown.infer(data / f"knockdown/yeast/tf_{kind}_log2fc.tsv.gz", sheet, kind)


def ecoli(warehouse: Warehouse, data: Path) -> pd.DataFrame:
    """Infer the network `ecoli` from the five single deletions, named by Entrez ID as the arrays' genes are."""
    sheet = _table(data / "screens/ecoli_covert2004_samples.tsv.gz").query("deleted != 'arcAfnr'").replace(_ECOLI_IDS)
    arrays = data / "screens/ecoli_covert2004_expression.tsv.gz"
    return warehouse.knockdown.infer(arrays, sheet, "ecoli", batch="growth")


def dream4(warehouse: Warehouse, data: Path, number: int) -> pd.DataFrame:
    """Return the areas on one of the five knockout sets that the DREAM4 challenge simulated."""
    stem = data / f"knockdown/dream4/size100_{number}"
    x = pd.concat(_table(Path(f"{stem}_{part}.tsv")) for part in ("knockouts", "wildtype_replicates"))
    wells = pd.DataFrame({"well": [f"w{i}" for i in range(110)], "knockdown": [*x, *["control"] * 10]})
    warehouse.knockdown.infer(x.set_axis(wells.well).T, wells, f"dream{number}")
    return areas(warehouse, f"dream{number}", Path(f"{stem}_goldstandard.tsv"))


def without_a_prior(work: Path, data: Path) -> None:
    """Print the figures of every set that needs no human warehouse."""
    human = Warehouse(work / "screens.duckdb")
    header("MorPhiC", "Calls", "Never moved, A-L", "Never moved, M-Z", "Most targets", "Global effects")
    for values in ("z", "log2fc"):
        called = calls(morphic(human, data, values))
        still = (called.largest < 2).groupby(called.regulator >= "M").mean()
        wide = ", ".join(human.knockdown.checks("morphic").query("global_effect").regulator)
        row(values, len(called), *still, called.regulator.value_counts().max(), wide)
    header("Papalexi", "Calls", "Of the five that regulate PSMB9", "Edges of three shams", "Error rate")
    for through_wells in (False, True):
        called = calls(papalexi(human, data, work, through_wells=through_wells))
        found = len(INTERFERON_PATHWAY & set(called.regulator[called.target == "PSMB9"]))
        shams, rate = called.regulator.isin(SHAM_GENES).sum(), summary(human, "papalexi")["error_rate"]
        row("--wells" if through_wells else "h5ad", len(called), found, shams, rate)
    header("siRNA", "Calls", "CXCL10", "First targets")
    for case in ("null", "big"):
        edges = sirna(human, data, case)
        row(case, len(calls(edges)), edges.set_index("target").posterior["CXCL10"], " ".join(calls(edges).target[:15]))
    microbes = Warehouse(work / "microbes.duckdb")
    for name in ("deletion", "induction", "ecoli"):
        edges = ecoli(microbes, data) if name == "ecoli" else yeast(microbes, data, name)
        known = "screens/ecoli_regulondb6.1.tsv.gz" if name == "ecoli" else "knockdown/yeast/balaji2006_edges.tsv"
        most = f"at most {calls(edges).regulator.value_counts().max()} of {edges.target.nunique()} genes"
        show(f"{name}: {len(calls(edges)):,} calls, {most}", areas(microbes, name, data / known).reset_index())
    auprc = pd.DataFrame({str(n): dream4(Warehouse(work / "dream4.duckdb"), data, n).auprc for n in range(1, 6)})
    show("DREAM4 AUPRC", auprc.assign(mean=auprc.mean(axis=1)).reset_index())


def with_a_prior(warehouse: Warehouse, data: Path) -> None:
    """Train priors on CollecTRI without MorPhiC's regulators, and assess MorPhiC on those."""
    folder = data / "screens"
    collectri = _table(folder / "collectri_human.tsv.gz")
    unseen = set(_table(folder / "morphic_tf_knockout_contrasts.tsv").regulator)
    binding = [folder / "remap_chipseq_targets.gmt.gz", data / "knockdown/genesets/ENCODE_TF_ChIP-seq_2015.gmt.gz"]
    for network in (None, "generic"):
        known = collectri[~collectri.source.isin(unseen)]
        warehouse.knockdown.prior(known, "unseen", binding=binding, network=network, rounds=0, replace=True)
        edges = morphic(warehouse, data, prior="unseen")
        title = f"MorPhiC, {'with' if network else 'without'} the functional network"
        references = {"CollecTRI": collectri, "CollecTRI A-L": collectri[collectri.source < "M"]}
        references |= {"CollecTRI M-Z": collectri[collectri.source >= "M"]}
        references |= {"DoRothEA": _table(folder / "dorothea_human_ABCD.tsv.gz")}
        within = {name: areas(warehouse, "morphic", pairs).auroc_within for name, pairs in references.items()}
        show(f"{title}: AUROC within each regulator", pd.DataFrame(within).reset_index())
    edges = edges.dropna().merge(collectri.rename(columns={"source": "regulator"}), how="left")
    header("Among all measured genes, against CollecTRI", "AUROC within each regulator")
    for column in ("direct", "log_odds", "mean", "largest"):
        row(
            column,
            auroc_within(pd.factorize(edges.regulator)[0], edges.weight.notna().to_numpy(), edges[column].to_numpy()),
        )


def interferon(warehouse: Warehouse, data: Path, seed: int | None = None) -> pd.DataFrame:
    """Analyze six donors' macrophages with and without interferon gamma, and rank CollecTRI's regulators.

    With a `seed`, the labels of half the donors are swapped.
    """
    path = data / "expression/user/Alasoo2018_macrophage_ifng.tsv.gz"
    samples = _table(path, index_col=0, nrows=0).columns.to_numpy().reshape(6, 4)[:, :2]  # naive, then treated
    if seed is not None:
        swapped = np.random.default_rng(seed).permutation(6)[:3]
        samples[swapped] = samples[swapped, ::-1]
    sheet = pd.DataFrame({"sample": samples.ravel(), "group": ["naive", "interferon"] * 6})
    warehouse.analyze(path, "ifng", samples=sheet, contrast="group:interferon,naive", edges=False, replace=True)
    return warehouse.regulators("ifng", reference=data / "screens/collectri_human.tsv.gz")


def regulators(warehouse: Warehouse, data: Path, work: Path) -> None:
    """Print the regulators of the interferon response, by a reference and by Papalexi's knockouts."""
    papalexi(warehouse, data, work, through_wells=False)
    header("Labels", "Regulators at an FDR of 0.05, by CollecTRI", "The first", "By Papalexi", "The first")
    for seed in (None, 1, 2, 3):
        ranked = interferon(warehouse, data, seed), warehouse.regulators("ifng", knockdowns="papalexi")
        cells = [cell for r in ranked for cell in ((r.fdr <= 0.05).sum(), " ".join(r.regulator[:10]))]
        row("true" if seed is None else "permuted", *cells)


def at_scale(work: Path, scale: int) -> None:
    """Time the command on simulated cells, and compare its calls with the planted edges."""
    screen = PerturbSeq(cells=20_000 * scale, genes=10_000, knockdowns=100 * scale)
    screen.write(work / "cells.h5ad")
    database = work / "cells.duckdb"
    options = "--targets", "target", "--guides", "guide", "--controls", "NT"
    seconds, gigabytes = command("knockdown", "infer", work / "cells.h5ad", *options, db=database)
    called = Warehouse(database).sql("FROM regulation WHERE posterior >= 0.5")
    right = len(called.merge(screen.edges()))
    header("Simulated knockdowns", "Cells", "Genes", "Seconds", "GB", "Precision", "Recall")
    row(
        screen.knockdowns,
        screen.cells,
        screen.genes,
        seconds,
        gigabytes,
        right / len(called),
        right / len(screen.edges()),
    )


def run(work: Path, scales: Scales, data: Path) -> None:
    without_a_prior(work, data)
    human = Warehouse(shutil.copy(human_warehouse(work, data).path, work / "prior.duckdb"))
    with_a_prior(human, data)
    regulators(human, data, work)
    at_scale(work, scales[-1])
