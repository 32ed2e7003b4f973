"""Speed on simulated wells; then the prior and the networks on real data."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import r_regression

from benchmarks.human import human_warehouse, show
from benchmarks.measure import Scales, header, row, timed
from benchmarks.peers import bead_pairs, compare
from benchmarks.screens import summary
from yeti_db import Warehouse
from yeti_db.arrays.knockdown import log_bayes_factor
from yeti_db.arrays.mcdc import mcdc
from yeti_db.methods import knockdown_posterior
from yeti_db.parallel import ordered_map


def _speed(scale: int) -> None:
    random = np.random.default_rng(1)
    blocks = [random.normal(size=(200, 978)) for _ in range(100)] * scale
    header("Step", "Size", "Ours, s", "Peer", "Peer, s", "Ratio")
    compare(
        "Regression posteriors",
        f"{len(blocks):,} knockdowns x 200 wells x 978 genes",
        lambda: list(ordered_map(lambda z: knockdown_posterior(z[:, 0], z.T), blocks)),
        "r_regression",
        lambda: [log_bayes_factor(200, r_regression(z, z[:, 0]) ** 2, 200**0.5) for z in blocks],
    )
    pairs = bead_pairs(random, 488 * scale // 10, 2000)
    row("MCDC", f"{len(pairs)} pairs x 2,000 wells", timed(lambda: list(ordered_map(mcdc, pairs)))[0], "", "", "")


def _l1000(warehouse: Warehouse, data: Path) -> None:
    sets, plate, knockdown = data / "knockdown/genesets", data / "knockdown/l1000", warehouse.knockdown
    features = {
        "panels": data / "expression/user/NCI60_cell_lines.tsv.gz",
        "binding": sets / "ENCODE_TF_ChIP-seq_2015.gmt.gz",
        "pathways": [sets / f"{name}.gmt" for name in ("BioCarta", "KEGG", "Reactome", "WikiPathways")],
        "genes": data / "expression/landmark_genes.txt",
    }
    seconds, scores = timed(lambda: knockdown.prior(sets / "TRRUST_v1.tsv", "trrust", network="generic", **features))
    show(f"The prior on TRRUST, in {seconds:.0f} s", scores)
    edges = knockdown.infer(plate / "KD017_expression.tsv.gz", plate / "KD017_wells.tsv", "kd017", prior="trrust")
    print(f"\nKD017: {(edges.posterior >= 0.5).sum():,} edges reach 0.5. {summary(warehouse, 'kd017')}")
    pparg = pd.read_csv(plate / "PPARG_A375_zscores.tsv", sep="\t", index_col=0)
    wells = pd.DataFrame({"well": pparg.columns, "knockdown": "PPARG"})
    show("PPARG", knockdown.infer(pparg, wells, "pparg", form="regression", standardized=True).head(3))


def run(work: Path, scales: Scales, data: Path) -> None:
    _speed(scales[-1])
    _l1000(human_warehouse(work, data), data)
