"""The paper's scale, simulated: 25,000 genes, 980 datasets, 22,000 samples and 237 contexts. It needs 30 GB of disk.

Each method gets its own copy of the loaded warehouse.
"""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.measure import Scales, command, gigabytes, header, row
from yeti_db import Warehouse
from yeti_db.simulation.compendium import Simulation, write_matrix

_PAPER_SOURCES = range(55, 66)
"""The paper's networks have about 60 sources, and the time of its sweep depends on that."""


@dataclass
class Steps:
    """Times commands on one warehouse, and remembers their seconds."""

    method: str
    db: Path
    seconds: dict[tuple[str, str], float]

    def __call__(self, title: str, *arguments: object, repeats: int = 1) -> float:
        seconds, peak = min(command(*arguments, db=self.db) for _ in range(repeats))
        row(self.method, title, seconds, peak, gigabytes(self.db))
        self.seconds[title, self.method] = seconds
        return seconds


def _usual_study(simulation: Simulation, warehouse: Warehouse) -> int:
    """Return the number of a simulated user for whose 100 samples `paper` selects a usual number of sources."""
    counts = []
    for user in range(8):
        counts.append(len(warehouse.analyze(simulation.user_dataset(100, user), "trial", "paper", edges=False)))
        if counts[-1] in _PAPER_SOURCES:
            break
    return int(np.argmin(np.abs(np.array(counts) - 60)))


def _check_against_sql(warehouse: Warehouse, method: str) -> str:
    order = "weight NOT BETWEEN 0.02 AND 0.98, hash(gene_a, gene_b)"
    edges = warehouse.sql(f"FROM edge WHERE network = 'mine' ORDER BY {order} LIMIT 10")
    defined = [warehouse.sql("SELECT yeti_weight(?, ?, ?)", list(edge[:3])).iloc[0, 0] for edge in edges.to_numpy()]
    return (
        f"{method}: {len(warehouse.sources('mine'))} sources. Ten sampled weights, {edges.weight.min():.2f} to "
        f"{edges.weight.max():.2f}, differ from the SQL macro by at most {np.abs(edges.weight - defined).max():.1e}."
    )


def _measure(step: Steps, simulation: Simulation, work: Path) -> str:
    """Time one method from its build on, and return a sentence about the network that it made."""
    warehouse, five, by_paper = Warehouse(step.db), simulation.symbols[:5].tolist(), step.method == "paper"
    step("Build", "build", "--method", step.method)
    write_matrix(
        simulation.user_dataset(100, _usual_study(simulation, warehouse) if by_paper else 0), work / "mine.tsv"
    )
    step("A study of 100 samples", "analyze", work / "mine.tsv")
    checked = _check_against_sql(warehouse, step.method)
    step("Five genes, stored", "neighbors", "mine", *five, repeats=3)
    step("Five genes in a source network, on demand", "neighbors", "source:simulated process 1", *five, repeats=3)
    step("Five genes in the study's, on demand", "neighbors", "mine", *five, "--top", 200, repeats=3)
    step("An explanation", "explain", "mine", *five[:2], repeats=3)
    if not by_paper:
        write_matrix(simulation.user_dataset(1100, 20), work / "large.tsv")
        step("A study of 1,100 samples", "analyze", work / "large.tsv")
        step("Remove an analysis", "remove", "large")
    write_matrix(simulation.user_dataset(22, 21), work / "more.tsv")
    step("Load one more dataset", "ingest", "expression", work / "more.tsv")
    step("Build again", "build", "--method", step.method)
    if by_paper:
        step("Remove an analysis", "remove", "mine")
    return checked


def run(work: Path, scales: Scales, _data: Path) -> None:
    """The quick size has a tenth of the genes."""
    genes, largest = 2500 * scales[-1], 20 * scales[-1]
    simulation = Simulation(
        genes, 237, (10, largest), annotated=0.26 if genes > 2500 else 0.8, datasets=978, planted=12
    )
    manifest, loaded, seconds = simulation.write(work), work / "loaded.duckdb", dict[tuple[str, str], float]()
    header("Method", "Work", "s", "Peak GB", "Warehouse GB")
    loading, said = Steps("both", loaded, {})("Ingest", "ingest", "manifest", manifest), []
    for method in ("plus", "paper"):
        db = shutil.copy(loaded, work / f"{method}.duckdb")
        said.append(_measure(Steps(method, db, seconds), simulation, work))
        db.unlink()
        seconds["From files to a first network", method] = (
            loading + seconds["Build", method] + seconds["A study of 100 samples", method]
        )
    print("", *said, sep="\n")
    header("Work", "plus, s", "paper, s", "Ratio")
    for title in (title for title, method in seconds if method == "paper"):
        row(title, ours := seconds[title, "plus"], theirs := seconds[title, "paper"], theirs / ours)
