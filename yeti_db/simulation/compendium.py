"""A seeded, simulated compendium, written as the ordinary files that users load. None of it is real data.

Each process is a set of genes. In a dataset a few processes are active: their genes follow a shared factor.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.progress import track

_ROOT = "SIM:0000000"


@dataclass(frozen=True)
class Simulation:
    genes: int = 2000
    processes: int = 60
    process_sizes: tuple[int, int] = (25, 40)
    annotated: float = 0.8
    """The share of genes from which processes draw."""
    datasets: int = 60
    samples: tuple[int, int] = (10, 35)
    active: float = 0.1
    """The share of processes that are active in a dataset of the compendium."""
    planted: int = 4
    seed: int = 1

    def _random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])

    @property
    def symbols(self) -> Array:
        return symbols(self.genes)

    def members(self) -> list[Array]:
        """Return each process's genes. Sizes are spread evenly on a log scale."""
        random = self._random(0)
        low, high = np.log(self.process_sizes)
        sizes = np.exp(random.uniform(low, high, self.processes)).astype(int)
        return [np.sort(random.choice(int(self.annotated * self.genes), size, replace=False)) for size in sizes]

    def planted_processes(self, user: int = 0) -> list[int]:
        return sorted(self._random(1, user).choice(self.processes, self.planted, replace=False).tolist())

    def _expression(
        self, random: np.random.Generator, members: list[Array], active: list[int], samples: int
    ) -> pd.DataFrame:
        values = random.normal(size=(self.genes, samples))
        values += random.normal(0, 0.3, (self.genes, 2)) @ random.normal(size=(2, samples))  # batch effects
        for process in active:
            values[members[process]] += random.uniform(0.7, 1.5, (len(members[process]), 1)) * random.normal(
                size=samples
            )
        values = 0.5 * values + random.uniform(5, 11, (self.genes, 1))
        columns = [f"simulated_{i + 1}" for i in range(samples)]
        return pd.DataFrame(values.round(3), index=pd.Index(self.symbols, name="gene"), columns=columns)

    def user_dataset(self, samples: int = 40, user: int = 0) -> pd.DataFrame:
        """Return a dataset in which only `planted_processes(user)` are active."""
        return self._expression(self._random(2, user), self.members(), self.planted_processes(user), samples)

    def _write_knowledge(self, folder: Path, members: list[Array]) -> None:
        symbols, random = self.symbols, self._random(3)
        genes = {
            "#tax_id": 32630,
            "GeneID": np.arange(self.genes) + 900_000_001,
            "Symbol": symbols,
        }  # "synthetic construct"
        genes |= {"description": "simulated gene", "type_of_gene": "protein-coding"}
        pd.DataFrame(genes).to_csv(folder / "gene_info.tsv", sep="\t", index=False)
        terms = [process_id(p) for p in range(self.processes)]
        stanzas = [f"[Term]\nid: {_ROOT}\nname: simulated root\n"]
        stanzas += [
            f"[Term]\nid: {term}\nname: simulated process {p + 1}\nis_a: {_ROOT}\n" for p, term in enumerate(terms)
        ]
        (folder / "processes.obo").write_text("\n".join(["format-version: 1.2\ndata-version: simulated\n", *stanzas]))
        (folder / "contexts.txt").write_text("\n".join(terms) + "\n")
        rows = (
            f"SIM\t{symbol}\t{symbol}\tinvolved_in\t{term}\t\tIDA\t\tP\t\t\tgene\ttaxon:32630\t20000101\tSIM\t\t\n"
            for term, genes_of in zip(terms, members, strict=True)
            for symbol in symbols[genes_of]
        )
        (folder / "annotations.gaf").write_text("!gaf-version: 2.2\n!simulated\n" + "".join(rows))
        pairs = [random.choice(genes_of, (2 * len(genes_of), 2)) for genes_of in members]
        pairs.append(random.integers(self.genes, size=(3 * self.genes, 2)))
        listed = pd.DataFrame(symbols[np.concatenate(pairs)], columns=["gene_a", "gene_b"])
        listed.query("gene_a != gene_b").to_csv(folder / "interactions.tsv", sep="\t", index=False)
        sets = [
            np.union1d(random.choice(genes_of, len(genes_of) // 3), random.integers(self.genes, size=25))
            for genes_of in members
        ]
        lines = (
            "\t".join([f"perturbation_{i + 1}", "simulated", *symbols[chosen]]) + "\n" for i, chosen in enumerate(sets)
        )
        (folder / "perturbations.gmt").write_text("".join(lines))

    def write(self, folder: Path) -> Path:
        """Write the compendium and `my_dataset.tsv`, and return the manifest."""
        members = self.members()
        (folder / "compendium").mkdir(parents=True, exist_ok=True)
        self._write_knowledge(folder, members)
        for d in track(range(self.datasets), "Simulating datasets", self.datasets):
            random = self._random(4, d)
            active = np.flatnonzero(random.random(self.processes) < self.active).tolist()
            frame = self._expression(random, members, active, int(random.integers(*self.samples, endpoint=True)))
            write_matrix(frame[random.random(self.genes) > 0.03], folder / "compendium" / f"simulated_{d + 1:04d}.tsv")
        write_matrix(self.user_dataset(), folder / "my_dataset.tsv")
        (folder / "manifest.toml").write_text(_MANIFEST)
        return folder / "manifest.toml"


def symbols(genes: int) -> Array:
    return np.array([f"SIM{i + 1:05d}" for i in range(genes)])


def process_id(process: int) -> str:
    return f"SIM:{process + 1:07d}"


def write_matrix(frame: pd.DataFrame, path: Path) -> None:
    """Write a matrix as `to_csv` does, but several times as fast."""
    import pyarrow as pa
    from pyarrow import csv

    with path.open("wb") as file:
        file.write("\t".join([str(frame.index.name), *frame.columns]).encode() + b"\n")
        options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        csv.write_csv(pa.Table.from_pandas(frame.reset_index()), file, options)


_MANIFEST = """\
# Simulated data: nothing here was measured.

[genes]
path = "gene_info.tsv"

[ontology]
obo = "processes.obo"
annotations = "annotations.gaf"
contexts = "contexts.txt"

[[expression]]
path = "compendium/*.tsv"

[[interactions]]
path = "interactions.tsv"
bins = "support"

[[gene_sets]]
path = "perturbations.gmt"
role = "evidence"
"""
