"""The paper's scale, simulated: 25,000 genes, 980 datasets, 22,000 samples and 237 contexts. It needs 25 GB of disk."""

from pathlib import Path

import numpy as np

from benchmarks.measure import Scales, command, gigabytes, header, row
from yeti_db import Warehouse
from yeti_db.parallel import thread_count
from yeti_db.simulation.compendium import Simulation, write_matrix

_SLEIPNIR_HOURS = 805
"""Extrapolated from its cost for each pair, dataset and context; not rerun."""


def run(work: Path, scales: Scales, _data: Path) -> None:
    """The quick size has a tenth of the genes."""
    genes, largest = 2500 * scales[-1], 20 * scales[-1]
    simulation = Simulation(
        genes, 237, (10, largest), annotated=0.26 if genes > 2500 else 0.8, datasets=978, planted=12
    )
    manifest, db = simulation.write(work), work / "scale.duckdb"
    header("Work", "s", "Peak GB", "Warehouse GB")

    def step(title: str, *arguments: object) -> float:
        seconds, peak = command(*arguments, db=db)
        row(title, seconds, peak, gigabytes(db))
        return seconds

    seconds = step("Ingest", "ingest", "manifest", manifest) + step(
        "Build", "build", "--method", "paper", "--no-generic"
    )
    for samples in (1100, 100):
        write_matrix(simulation.user_dataset(samples), file := work / "mine.tsv")
        selecting = step(f"Select sources, {samples:,} samples", "analyze", file, "--no-edges")
    warehouse, five = Warehouse(db), simulation.symbols[:5].tolist()
    for user in range(1, 12):  # the workload is a network of about 60 sources
        if 55 <= len(warehouse.analyze(simulation.user_dataset(30, user), "mine", edges=False)) <= 65:
            break
    seconds += selecting + step(f"Genome-wide network of {len(warehouse.sources('mine'))} sources", "store", "mine")
    step("Stored neighborhood of five genes", "neighbors", "mine", *five)
    step("Five genes in a source network, on demand", "neighbors", "source:simulated process 1", *five)

    edges = warehouse.sql("FROM edge ORDER BY weight NOT BETWEEN 0.02 AND 0.98, hash(gene_a, gene_b) LIMIT 10")
    defined = [warehouse.sql("SELECT yeti_weight(?, ?, ?)", list(edge[:3])).iloc[0, 0] for edge in edges.to_numpy()]
    span, gap = f"{edges.weight.min():.2f} to {edges.weight.max():.2f}", np.abs(edges.weight - defined).max()
    print(f"\nTen sampled weights, {span}, differ from the SQL macro by at most {gap:.1e}.")
    print(*warehouse.status().query("kind == 'build'").detail, f"{warehouse.sql('FROM sample').shape[0]:,} samples.")
    removing, peak = command("remove", "mine", db=db)
    print(f"`remove` writes the warehouse anew in {removing:.0f} s, with a peak of {peak:.1f} GB.")
    cheaper = _SLEIPNIR_HOURS * 3600 / (seconds * thread_count())
    if genes == 25_000:
        print(
            f"From files to network in {seconds / 60:.1f} minutes. Sleipnir needs {cheaper:,.0f} times the core hours."
        )
