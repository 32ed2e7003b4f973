"""Seeded, simulated knockdown experiments with planted edges. None of it is real data."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.simulation.compendium import symbols, write_matrix


@dataclass(frozen=True)
class Plates:
    """L1000-like plates. Genes 2i and 2i + 1 share a bead colour, and are swapped in some untreated wells."""

    genes: int = 120
    regulators: int = 20
    targets: int = 6
    plates: int = 10
    replicates: int = 3
    """Wells of each knockdown on each plate."""
    controls: int = 12
    swaps: float = 0.08
    seed: int = 1

    def edges(self) -> pd.DataFrame:
        random, names = np.random.default_rng([self.seed, 0]), symbols(self.genes)
        others = np.arange(self.regulators, self.genes)
        rows = [(h, t) for h in range(self.regulators) for t in random.choice(others, self.targets, replace=False)]
        slope = random.choice([-1, 1], len(rows)) * random.uniform(0.4, 1.2, len(rows))
        return pd.DataFrame(names[np.array(rows, int).reshape(-1, 2)], columns=["regulator", "target"]).assign(
            slope=slope
        )

    def experiment(self) -> tuple[pd.DataFrame, pd.DataFrame, Array]:
        """Simulate the plates: genes x wells, the table of wells, and which bead pairs (wells x pairs) were swapped."""
        random, names = np.random.default_rng([self.seed, 1]), symbols(self.genes)
        layout = np.append(np.full(self.controls, -1), np.repeat(np.arange(self.regulators), self.replicates))
        knocked, plate = np.tile(layout, self.plates), np.repeat(np.arange(self.plates), len(layout))
        z = random.normal(size=(len(knocked), self.genes))
        for regulator, edges in self.edges().groupby("regulator"):
            h = np.searchsorted(names, str(regulator))
            (wells,) = np.nonzero(knocked == h)
            z[wells, h] = random.normal(-5, 2.5, len(wells))
            z[np.ix_(wells, np.searchsorted(names, edges.target))] += np.outer(z[wells, h], edges.slope)
        level = random.uniform(6, 8, self.genes) + np.arange(self.genes) % 2 * 4
        values = level + 0.25 * z + random.normal(0, 0.15, (self.plates, self.genes))[plate]
        swapped = (random.random((len(knocked), self.genes // 2)) < self.swaps) & (knocked < 0)[:, None]
        pairs = values.reshape(len(values), -1, 2)
        pairs[swapped] = pairs[swapped][:, ::-1]
        wells_table = pd.DataFrame(
            {
                "well": [f"simulated_{i + 1}" for i in range(len(knocked))],
                "plate": [f"plate_{p + 1}" for p in plate],
                "knockdown": np.where(knocked < 0, "control", names[knocked]),
            }
        )
        return pd.DataFrame(values.T.round(3), pd.Index(names, name="gene"), wells_table.well), wells_table, swapped

    def write(self, folder: Path) -> None:
        """Write the plates, and material for a prior: half the regulators' edges as known, the
        others' as a reference.
        """
        folder.mkdir(parents=True, exist_ok=True)
        random, names, edges = np.random.default_rng([self.seed, 2]), symbols(self.genes), self.edges()
        expression, wells, _ = self.experiment()
        write_matrix(expression, folder / "plates.tsv")
        panel = pd.DataFrame(random.normal(size=(self.genes, 60)), expression.index).add_prefix("simulated_")
        binding = []
        for regulator, own in edges.groupby("regulator"):
            panel.loc[own.target] += 0.25 * panel.loc[str(regulator)].to_numpy()
            bound = np.union1d(own.target[random.random(len(own)) < 0.7], random.choice(names, self.genes // 12))
            binding.append("\t".join([f"{regulator}_simulated", "simulated", *bound]) + "\n")
        write_matrix(panel.round(3), folder / "panel.tsv")
        (folder / "binding.gmt").write_text("".join(binding))
        known = edges.regulator.isin(names[: self.regulators // 2])
        for name, table in {
            "wells": wells,
            "beads": pd.DataFrame({"gene": names, "analyte": np.arange(self.genes) // 2}),
            "known": edges[known][["regulator", "target"]],
            "reference": edges[~known][["regulator", "target"]],
        }.items():
            table.to_csv(folder / f"{name}.tsv", sep="\t", index=False)


def knockout_screen(seed: int, genes: int = 100, controls: int = 10) -> tuple[Array, Array]:
    """Simulate one noisy steady state for each gene's knockout, then the controls; and the edges (regulator x target).

    A few hubs regulate most genes, with feed-forward loops, through Hill functions. Effects travel down chains.
    """
    random = np.random.default_rng(seed)
    regulators = int(genes * random.uniform(0.25, 0.5))
    pull = random.pareto(1.3, regulators).clip(max=12) + 0.4
    edges = np.zeros((genes, genes), bool)
    for target in range(2, genes):
        for _ in range(1 + random.poisson(1.1)):
            allowed = np.where(np.arange(regulators) < target, 1, 0.08) * (np.arange(regulators) != target)
            chance = pull * allowed * (1 + 4 * edges[:regulators, edges[:, target]].any(axis=1))
            edges[random.choice(regulators, p=chance / chance.sum()), target] = True
    h, t = np.nonzero(edges)
    half, steepness = random.uniform(0.01, 1, len(h)), random.normal(2, 2, len(h)).clip(1, 10)
    activates, strength = random.random(len(h)) < 0.5, random.uniform(0.2, 0.98, len(h))
    strength /= np.sqrt(edges.sum(axis=0))[t] ** 0.5
    alive = np.vstack([1 - np.eye(genes), np.ones((controls, genes))])
    jitter, x = random.normal(size=alive.shape), alive / 2
    for _ in range(60):
        bound = 1 / (1 + (half / np.maximum(x[:, h], 1e-9)) ** steepness)
        factors = np.log1p(-strength * np.where(activates, 1 - bound, bound))
        rate = np.exp(factors @ (t[:, None] == np.arange(genes)))
        x = (x + alive * np.maximum(rate + 0.05 * np.sqrt(rate) * jitter, 0)) / 2
    return x * np.exp(random.normal(0, 0.13, x.shape)), edges
