"""Large files through the CLI."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Scales, command, gigabytes, header, row
from yeti_db.simulation.compendium import symbols, write_matrix

_TAB3 = [
    "#BioGRID Interaction ID",
    *(f"{title} Interactor {end}" for title in ("Entrez Gene", "BioGRID ID", "Systematic Name") for end in "AB"),
    *(f"{title} Interactor {end}" for title in ("Official Symbol", "Synonyms") for end in "AB"),
    *("Experimental System", "Experimental System Type", "Author", "Publication Source"),
    *(f"Organism ID Interactor {end}" for end in "AB"),
    *(f"Unused {k}" for k in range(20)),
]


def _tab3(random: np.random.Generator, rows: int, path: Path) -> None:
    table = pd.DataFrame("-", range(rows), _TAB3)
    for end in "AB":
        genes = random.integers(20_000, size=rows)
        table[f"Entrez Gene Interactor {end}"] = genes + 1
        table[f"Official Symbol Interactor {end}"] = symbols(20_000)[genes]
        table[f"Organism ID Interactor {end}"] = 9606
    table["Publication Source"] = np.char.add("PUBMED:", random.integers(50_000, size=rows).astype(str))
    table[["Experimental System", "Experimental System Type"]] = "Affinity Capture-MS", "physical"
    write_matrix(table.drop(columns=_TAB3[0]).rename_axis(_TAB3[0]), path)


def run(work: Path, scales: Scales, _data: Path) -> None:
    header("Load", "s", "Peak GB", "File GB")
    random = np.random.default_rng(1)
    for scale in scales:
        values = random.normal(8, 1, (2000 * scale, 1000)).round(3)
        values[random.random(values.shape) < 0.02] = np.nan
        frame = pd.DataFrame(values, pd.Index(symbols(len(values)), name="gene")).add_prefix("s")
        write_matrix(frame, file := work / "matrix.tsv")
        cost = command("ingest", "expression", file, db=work / f"matrix{scale}.duckdb")
        row(f"{len(values):,} genes x 1,000 samples, 2% gaps", *cost, gigabytes(file))
        _tab3(random, 200_000 * scale, file := work / "simulated.tab3.txt")
        cost = command("ingest", "interactions", file, db=work / f"pairs{scale}.duckdb")
        row(f"{200_000 * scale:,} TAB3 rows", *cost, gigabytes(file))
