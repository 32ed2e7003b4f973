"""The real human compendium through the CLI."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd

from benchmarks.measure import Scales, command, gigabytes, header, row
from yeti_db import Warehouse

SHOWCASE = ["BIRC2", "BIRC3", "XIAP", "RIPK1", "RIPK3"]


def show(title: str, frame: pd.DataFrame) -> None:
    print(f"\n{title}:")
    header(*frame.columns)
    for cells in frame.itertuples(index=False):
        row(*cells)


def human_warehouse(work: Path, data: Path) -> Warehouse:
    """Built by both methods. The suites share it."""
    warehouse = Warehouse(work.parent / "human.duckdb")
    warehouse.ingest("manifest", data / "human.toml")
    for method in ("paper", "plus"):
        warehouse.build(method, generic=False)
    return warehouse


def run(work: Path, _scales: Scales, data: Path) -> None:
    flu, db, alone = (
        data / "expression/user/flu_H3N2_symptomatic.tsv.gz",
        work.parent / "human.duckdb",
        work / "plus.duckdb",
    )
    db.unlink(missing_ok=True)
    header("Command", "s", "Peak GB", "Warehouse GB")

    def step(title: str, *arguments: object, path: Path = db, repeats: int = 1) -> None:
        row(f"`{title}`", *min(command(*title.split(), *arguments, db=path) for _ in range(repeats)), gigabytes(path))

    step("ingest manifest", data / "human.toml")
    alone.write_bytes(db.read_bytes())
    step("build --method plus", path=alone)
    step("build")
    step("analyze --method paper", flu, "--name", "theirs")
    step("analyze", flu, "--name", "flu", repeats=2)
    step("neighbors", "flu", *SHOWCASE, repeats=5)
    step("explain", "flu", *SHOWCASE[:2], repeats=5)
    step("sources", "flu", repeats=5)
    step("modules", "flu", repeats=2)
    step("report", "flu", "--out", work / "flu.html")
    step("search", "leukemia", repeats=5)
    row("`--help`", *command("--help"), "")
    print(f"\nThe report has {1000 * gigabytes(work / 'flu.html'):.1f} MB.")
    print(f"`remove flu` takes {command('remove', 'flu', db=db)[0]:.0f} s.")
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=f"{empty}/kernels"):
        first, later = (command("demo", "--dir", f"{empty}/{name}")[0] for name in ("first", "later"))
    print(f"`demo` takes {first:.1f} s while it compiles the kernels, and {later:.1f} s afterwards.")
