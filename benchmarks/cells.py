"""Single cells in the real human warehouse: a large simulated h5ad file to a network, and cells of pure noise."""

import resource
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import sparse_dataset, write_elem
from scipy import sparse

from benchmarks.human import human_warehouse
from benchmarks.measure import Scales, command, gigabytes, header, row
from yeti_db import Warehouse
from yeti_db.ingest.formats.cells import read_cells

GENES, DISTINCT_CELLS, CELL_TYPES = 20_000, 10_000, 10


def write_cells(path: Path, genes: list[str], cells: int) -> int:
    """Write cells of ten types with some 4,000 counts each, and return the number of values above zero.

    10,000 cells are drawn and written again and again, which costs the reader as much as distinct ones.
    """
    random = np.random.default_rng(1)
    shares = random.lognormal(0, 2, GENES) * np.where(random.random((CELL_TYPES, GENES)) < 0.02, 8, 1)
    each = DISTINCT_CELLS // CELL_TYPES
    drawn = [random.poisson(random.lognormal(8.1, 0.6, (each, 1)) * own / own.sum()) for own in shares]
    counts = sparse.vstack([sparse.csr_array(block, dtype=np.float32) for block in drawn], format="csr")
    numbers = np.arange(cells)
    obs = pd.DataFrame(
        {"cell_type": numbers // each % CELL_TYPES, "donor": numbers // DISTINCT_CELLS}, numbers.astype(str)
    )
    with h5py.File(path, "w") as store:
        write_elem(store, "obs", obs.astype("category"))
        write_elem(store, "var", pd.DataFrame(index=genes))
        write_elem(store, "X", counts)
        for _ in range(cells // DISTINCT_CELLS - 1):
            sparse_dataset(store["X"]).append(counts)
    return int(counts.nnz * (cells // DISTINCT_CELLS))


def speed(warehouse: Warehouse, work: Path, cells: int) -> None:
    genes = warehouse.sql(f"SELECT symbol FROM gene ORDER BY in_scope DESC, gene_key LIMIT {GENES}").symbol.tolist()
    values = write_cells(file := work / "cells.h5ad", genes, cells)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, peak = command("analyze", file, db=warehouse.path)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    row(f"{cells:,}", values / 1e6, gigabytes(file), seconds, cpu, peak)
    file.unlink()


def noise(warehouse: Warehouse, data: Path, runs: int = 10) -> None:
    """Draw independent Poisson counts at the genes' levels in real blood cells, with depths that vary thirtyfold.

    The treated cells have half the depth of the others.
    """
    real = read_cells(data / "single_cell/pbmc_facs_zheng2017.h5ad")
    shares = real.matrix.sum(axis=0) / real.matrix.sum()
    contrast = {"pseudobulk": "donor,state", "contrast": "state:treated,control", "covariates": "donor"}
    designs: dict[str, dict[str, str]] = {
        "Pools": {},
        "Pseudobulk": {"pseudobulk": "donor,state"},
        "Contrast": contrast,
    }
    found = []
    for seed in range(runs):
        random, cells = np.random.default_rng(seed), 2000
        donors = random.choice(6, cells, p=np.arange(1, 7) / 21)
        obs = pd.DataFrame({"donor": donors, "state": random.choice(["treated", "control"], cells)}).rename(index=str)
        depths = random.lognormal(7.5, 0.8, cells) / np.where(obs.state == "treated", 2, 1)
        counts = sparse.csr_array(random.poisson(np.outer(depths, shares)))
        simulated = AnnData(counts, obs=obs, var=pd.DataFrame(index=real.genes["gene_ids"]))
        for design, options in designs.items():
            processes = warehouse.analyze(simulated, "noise", edges=False, **options)  # type: ignore[arg-type]
            summary = "SELECT (summary ->> 'reliability')::DOUBLE FROM stored_network WHERE name = 'noise'"
            genes = (warehouse.genes("noise").fdr < 0.05).any() if "contrast" in options else False
            selected = (processes.fdr < 0.05).any() if "fdr" in processes else len(processes) > 0
            found.append((design, selected, genes, warehouse.sql(summary).iloc[0, 0]))
    header("Noise", "Runs", "With a process", "With a gene at FDR 0.05", "Highest reliability")
    for design, own in pd.DataFrame(found, columns=["design", "process", "gene", "reliability"]).groupby("design"):
        row(design, len(own), own.process.sum(), own.gene.sum(), own.reliability.max())


def run(work: Path, scales: Scales, data: Path) -> None:
    warehouse = Warehouse(shutil.copy(human_warehouse(work, data).path, work / "cells.duckdb"))
    header("Cells", "Million values above zero", "File GB", "s", "CPU s", "Peak GB")
    for scale in scales:
        speed(warehouse, work, 20_000 * scale)
    noise(warehouse, data)
