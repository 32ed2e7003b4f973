"""The whole method on simulated data, with the answer known."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.progress import log, quietly
from yeti_db.simulation.compendium import Simulation, process_id
from yeti_db.simulation.knockdowns import Plates

if TYPE_CHECKING:
    from yeti_db.warehouse import Warehouse

_MARKER = "SIMULATED.txt"


def _knockdowns(folder: Path, warehouse: Warehouse, seed: int) -> str:
    plates = Plates(seed=seed)
    plates.write(folder)
    with quietly():
        warehouse.knockdown.prior(
            folder / "known.tsv",
            "demo_prior",
            panels=folder / "panel.tsv",
            binding=folder / "binding.gmt",
            rounds=0,
            replace=True,
            genome_size=plates.genes,
        )
        edges = warehouse.knockdown.infer(
            folder / "plates.tsv",
            folder / "wells.tsv",
            "demo_knockdowns",
            prior="demo_prior",
            mcdc=True,
            replace=True,
            beads=folder / "beads.tsv",
        )
    called, planted = edges.query("posterior >= 0.5"), plates.edges()
    return (
        f"Simulated knockdowns, with a learned prior and MCDC: {len(planted)} edges were planted; "
        f"{len(called)} reach a posterior of 0.5, and {len(called.merge(planted))} of those are planted ones."
    )


def demo(folder: Path, warehouse: Warehouse, seed: int) -> pd.DataFrame:
    """Run the demo, and return the planted processes beside the rank and coefficient with which the analysis found
    them.
    """
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise InputError(f"{folder} holds other files. Give the demo an empty folder with --dir.")
    own_genes = "FROM gene WHERE description IS DISTINCT FROM 'simulated gene' LIMIT 1"
    if warehouse.path.exists() and len(warehouse.sql(own_genes)):
        raise InputError(f"{warehouse.path} holds your own data, and the demo's is simulated. Leave out --db.")
    simulation = Simulation(datasets=24, active=0.2, seed=seed)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text("`yeti-db demo` simulated every file in this folder. Nothing here was measured.\n")
    log.info(
        "Simulated data (seed %d): %s genes, %d processes and %d datasets, in %s. "
        "The first run also compiles the kernels.",
        seed,
        f"{simulation.genes:,}",
        simulation.processes,
        simulation.datasets,
        folder,
    )
    with quietly():
        warehouse.ingest("manifest", simulation.write(folder), replace=True)
        warehouse.build()
    found = warehouse.analyze(folder / "my_dataset.tsv", "demo", replace=True)
    found["rank"] = pd.array(range(1, len(found) + 1))
    planted = pd.DataFrame(
        [(process_id(p), f"simulated process {p + 1}") for p in simulation.planted_processes()],
        columns=["context", "planted"],
    )
    result = planted.merge(found[["context", "rank", "coefficient"]], how="left").sort_values("rank", ignore_index=True)
    result.insert(2, "recovered", result.coefficient > 0)
    result.attrs["after"] = _knockdowns(folder / "knockdowns", warehouse, seed)
    a, b = simulation.symbols[simulation.members()[simulation.planted_processes()[0]][:2]]
    result.attrs["next"] = [
        f"export YETI_DB={shlex.quote(str(warehouse.path))}",
        "yeti-db sources demo",
        f"yeti-db neighbors demo {a} --top 10",
        f"yeti-db explain demo {a} {b}",
        f"yeti-db report demo --out {shlex.quote(str(folder / 'report.html'))}",
        "yeti-db sql \"FROM edge WHERE network = 'demo' ORDER BY weight DESC LIMIT 5\"",
        "yeti-db neighbors demo_knockdowns SIM00001 --min-weight 0.5",
    ]
    return result
