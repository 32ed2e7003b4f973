"""`plus` against `paper` on the real human compendium. Intervals are 95%."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.human import human_warehouse, show
from benchmarks.measure import Scales, header, row, timed
from yeti_db import Warehouse

LABELS = Path(__file__).with_name("diseases.tsv")
_ANTIVIRAL = ["flu_H3N2_symptomatic", "flu_H3N2_subject1", "Alasoo2018_macrophage_ifng"]


def _diseases(warehouse: Warehouse, work: Path, files: list[Path], sets: Path) -> None:
    seconds, summary = timed(lambda: warehouse.evaluate.diseases(*files, metadata=LABELS, sets=sets, out=work))
    show(f"Diseases of {sets.name}, in {seconds:.0f} s", summary)
    tests = pd.read_csv(work / "diseases_tests.tsv", sep="\t")
    show("plus over paper", tests[tests.over == "yeti paper"])


def _selection(warehouse: Warehouse, folder: Path, held_out: list[str]) -> None:
    header("Dataset", "Top five by plus")
    for name in _ANTIVIRAL:
        row(name, "; ".join(warehouse.analyze(folder / f"{name}.tsv.gz", "trial", "plus", edges=False).name[:5]))
    random, stable = np.random.default_rng(1), []
    for name in [*_ANTIVIRAL, *held_out]:
        frame = pd.read_csv(folder / f"{name}.tsv.gz", sep="\t", index_col=0)
        samples = pd.DataFrame(random.permuted(frame.to_numpy(), axis=1), frame.index, frame.columns)
        for shuffled in (samples, frame.set_axis(random.permutation(frame.index))):
            stable.append(len(warehouse.analyze(shuffled, "trial", "plus", edges=False)))
    print(f"\nStable processes after shuffling each dataset's samples, then its gene names: {stable}.")


def run(work: Path, _scales: Scales, data: Path) -> None:
    warehouse, labels, folder = human_warehouse(work, data), pd.read_csv(LABELS, sep="\t"), data / "expression/user"
    show("Held-out genes", warehouse.evaluate.genes(out=work))
    contexts = pd.read_csv(work / "genes_contexts.tsv", sep="\t").groupby("method")
    show("Means over contexts", contexts.agg(contexts=("auroc", "size"), auroc=("auroc", "mean")).reset_index())
    for sets in ("mesh_gs2d", "disgenet3_curated"):
        files = [folder / f"{name}.tsv.gz" for name in labels.name]
        _diseases(warehouse, work, files, data / f"knowledge/diseases/{sets}.entrez.gmt.gz")
    _selection(warehouse, folder, labels.name[labels.group == "held out"].tolist())
    warehouse.build("plus", sample=0, generic=False)
    show("plus trained on every pair", warehouse.evaluate.genes("plus").query("pairs == 'all' and measure == 'auprc'"))
