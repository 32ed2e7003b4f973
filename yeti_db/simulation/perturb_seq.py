"""A seeded, simulated Perturb-seq screen with planted edges. None of it is real data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.parallel import spans
from yeti_db.simulation.compendium import symbols


@dataclass(frozen=True)
class PerturbSeq:
    """Overdispersed counts in cells with one of three guides against a gene, or with a control guide called NT.

    Each knockdown has its own typical depth and its own mix of two batches, and both change the genes' counts.
    """

    cells: int = 6000
    genes: int = 300
    knockdowns: int = 10
    targets: int = 12
    escaped: float = 0.25
    control_share: float = 0.1
    seed: int = 1

    def _levels(self) -> Array:
        """Return each gene's mean count. The knocked-down genes come first, and are well expressed."""
        levels = np.random.default_rng([self.seed, 0]).lognormal(-2.3, 1.6, self.genes)
        levels[: self.knockdowns] += 1
        return levels

    def edges(self) -> pd.DataFrame:
        """List the planted edges, with the `fold` by which each changes its target."""
        random, names = np.random.default_rng([self.seed, 1]), symbols(self.genes)
        expressed = self.knockdowns + np.flatnonzero(self._levels()[self.knockdowns :] > 0.3)
        targets = np.concatenate(
            [random.choice(expressed, self.targets, replace=False) for _ in range(self.knockdowns)]
        )
        regulators = np.repeat(names[: self.knockdowns], self.targets)
        return pd.DataFrame(
            {"regulator": regulators, "target": names[targets], "fold": random.choice([0.2, 3], len(targets))}
        )

    def write(self, path: Path) -> None:
        """Write an h5ad file whose cells have the labels target, guide and batch."""
        import anndata

        random, names, edges = np.random.default_rng([self.seed, 2]), symbols(self.genes), self.edges()
        folds = np.ones((self.knockdowns + 1, self.genes), np.float32)  # the last row is for cells that are unchanged
        folds[np.searchsorted(names, edges.regulator), np.searchsorted(names, edges.target)] = edges.fold
        np.fill_diagonal(folds[:-1], 0.2)
        knocked = np.where(
            random.random(self.cells) < self.control_share, -1, random.integers(self.knockdowns, size=self.cells)
        )
        changed = np.where(random.random(self.cells) < self.escaped, -1, knocked)
        batch = (random.random(self.cells) < np.append(random.uniform(0.2, 0.8, self.knockdowns), 0.5)[knocked]) * 1
        depth = random.lognormal(np.append(random.normal(0, 0.2, self.knockdowns), 0)[knocked], 0.4)
        levels = (self._levels() * random.lognormal(0, 0.3, (2, self.genes))).astype(np.float32)
        blocks = []
        for rows in spans(self.cells, 2000):
            mean = levels[batch[rows]] * folds[changed[rows]] * depth[rows, None].astype(np.float32)
            mean *= 0.4 + 0.6 * random.standard_exponential(mean.shape, np.float32)
            blocks.append(sparse.csr_array(random.poisson(mean).astype(np.float32)))
        target = np.where(knocked < 0, "NT", names[knocked])
        guide = target + "_" + (random.integers(12, size=self.cells) % np.where(knocked < 0, 12, 3)).astype(str)
        labels = pd.DataFrame(
            {"target": target, "guide": guide, "batch": batch}, [f"simulated_{i}" for i in range(self.cells)]
        )
        anndata.AnnData(sparse.vstack(blocks, format="csr"), labels, pd.DataFrame(index=names)).write_h5ad(path)
