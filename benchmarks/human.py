"""The real human compendium through the CLI."""

from pathlib import Path

import pandas as pd

from benchmarks.measure import Scales, command, gigabytes, header, row, timed
from yeti_db import Warehouse
from yeti_db.graph.ask import named
from yeti_db.graph.connection import connected
from yeti_db.graph.login import find_login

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

    def step(title: str, *arguments: object, path: Path = db) -> None:
        row(f"`{title}`", *command(*title.split(), *arguments, db=path), gigabytes(path))

    step("ingest manifest", data / "human.toml")
    alone.write_bytes(db.read_bytes())
    step("build --method paper")
    step("build --method plus", path=alone)
    step("analyze --method paper", flu, "--name", "flu")
    step("analyze --method plus", flu, path=alone)
    step("neighbors", "flu", *SHOWCASE, "--min-weight", 0.3)
    step("report", "flu", "--out", work / "flu.html")
    step("catalog")
    step("search", "leukemia")
    row("`--help`", *command("--help"), "")
    print(f"\nThe report has {1000 * gigabytes(work / 'flu.html'):.1f} MB.")
    graph = Warehouse(db).graph
    graph.up()
    try:
        graph.push("flu", 0.3)
        seconds, edges = timed(lambda: graph.neighbors("flu", SHOWCASE, 0.3), 3)
        asked = {"network": "flu", "genes": SHOWCASE, "min_weight": 0.3, "top": 2**31, "among": False}
        with connected(find_login()) as session:
            alone_seconds = timed(lambda: named(session, "neighbors", **asked))[0]
    finally:
        graph.down()
    print(f"`graph neighbors` returns the {len(edges)} edges of the showcase in {1000 * seconds:.0f} ms, warm.")
    print(f"Its Cypher query alone takes {1000 * alone_seconds:.0f} ms.")
    print(f"`remove flu` takes {command('remove', 'flu', db=db)[0]:.0f} s.")
