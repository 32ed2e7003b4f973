"""Every feature through each interface. Ten times the size has ten times the gene pairs."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.measure import Scales, command, gigabytes, header, row, timed
from yeti_db import Warehouse
from yeti_db.simulation.compendium import Simulation
from yeti_db.simulation.knockdowns import Plates

A, B = "SIM00001", "SIM00002"
_SQL = {
    "neighbors": f"FROM edge WHERE network = 'mine' AND '{A}' IN (gene_a, gene_b)",
    "one weight": f"SELECT yeti_weight('mine', '{A}', '{B}')",
    "one pair's bins": f"FROM pair_bins('{A}', '{B}')",
    "one source network": "SELECT avg(weight) FROM plus_source_edge WHERE context = 'simulated process 1'",
    "one dataset's bins": "SELECT bin, count(*) FROM evidence WHERE dataset = 'simulated_0001' GROUP BY ALL",
    "regulation": "FROM regulation WHERE posterior > 0.5",
}
Step = tuple[str, list[object], Callable[[Warehouse], Any]]


def _inputs(folder: Path, scale: int) -> None:
    simulation, random = Simulation(int(2000 * scale**0.5), int(60 * scale**0.5), datasets=30), np.random.default_rng(1)
    simulation.write(folder)
    Plates(regulators=20, plates=10 * scale).write(folder)
    first = random.integers(simulation.genes - 1, size=100_000 * scale)
    pairs = np.column_stack([first, random.integers(first + 1, simulation.genes)])
    pd.DataFrame(simulation.symbols[pairs]).to_csv(folder / "pairs.tsv", sep="\t", header=False, index=False)
    diseases = (
        "\t".join([f"disease_{k}", "-", *simulation.symbols[genes]]) for k, genes in enumerate(simulation.members())
    )
    (folder / "diseases.gmt").write_text("\n".join(diseases))
    samples = simulation.user_dataset().columns
    pd.DataFrame({"sample": samples, "group": ["case", "control"] * 20}).to_csv(folder / "sheet.csv", index=False)
    (folder / "genes.txt").write_text("\n".join(simulation.symbols[: int(100 * scale**0.5)]))


def _steps(f: Path) -> list[Step]:
    mine, genes, plates, wells = f / "my_dataset.tsv", f / "genes.txt", f / "plates.tsv", f / "wells.tsv"
    contrast = {"name": "compared", "samples": f / "sheet.csv", "contrast": "group:case,control"}
    judged = {"sets": f / "diseases.gmt", "disease": "disease_1"}
    steps: list[Step] = [
        ("ingest", ["manifest", f / "manifest.toml"], lambda w: w.ingest("manifest", f / "manifest.toml")),
        ("build --method paper", [], lambda w: w.build("paper")),
        ("build --method plus", [], lambda w: w.build("plus")),
        ("analyze --method paper", [mine, "--name", "theirs"], lambda w: w.analyze(mine, "theirs", "paper")),
        ("analyze --method plus", [mine, "--name", "mine"], lambda w: w.analyze(mine, "mine", "plus")),
        (
            "analyze --contrast",
            [contrast["contrast"], mine, "--name", contrast["name"], "--samples", contrast["samples"]],
            lambda w: w.analyze(mine, **contrast),
        ),
        ("genes", ["compared"], lambda w: w.genes("compared")),
        (
            "sources --sets",
            [judged["sets"], "compared"],
            lambda w: w.sources("compared", judged["sets"]),
        ),
        ("sources", ["mine"], lambda w: w.sources("mine")),
        ("neighbors", ["mine", A], lambda w: w.neighbors("mine", A)),
        ("neighbors --plot", [f / "n.svg", "mine", A], lambda w: w.neighbors("mine", A, plot=f / "n.svg")),
        ("score", ["mine", "--pairs", f / "pairs.tsv", "--format", "tsv"], lambda w: w.score("mine", f / "pairs.tsv")),
        ("explain", ["mine", A, B], lambda w: w.explain("mine", A, B)),
        ("materialize", ["--genes", genes], lambda w: w.materialize(genes)),
        ("report", ["mine", "--out", f / "r.html"], lambda w: w.report("mine", f / "r.html")),
        ("compare", ["mine", "generic"], lambda w: w.compare("mine", "generic")),
        ("prioritize", ["mine", "--genes", genes], lambda w: w.prioritize("mine", genes)),
        ("modules", ["mine"], lambda w: w.modules("mine")),
        ("catalog", [], lambda w: w.catalog()),
        ("search", ["simulated"], lambda w: w.search("simulated")),
        ("export", ["mine", "--out", f / "e.graphml"], lambda w: w.export("mine", f / "e.graphml")),
        ("evaluate genes", [], lambda w: w.evaluate.genes()),
        (
            "evaluate diseases",
            [mine, *(f"--{key}={value}" for key, value in judged.items())],
            lambda w: w.evaluate.diseases(mine, **judged),
        ),
        (
            "knockdown infer",
            [plates, "--wells", wells, "--name", "kd"],
            lambda w: w.knockdown.infer(plates, wells, "kd"),
        ),
        (
            "knockdown prior",
            [f / "known.tsv", "--name", "p", "--panel", f / "panel.tsv", "--rounds", 1],
            lambda w: w.knockdown.prior(f / "known.tsv", "p", panels=f / "panel.tsv", rounds=1),
        ),
        (
            "knockdown assess",
            ["kd", "--reference", f / "reference.tsv"],
            lambda w: w.knockdown.assess("kd", f / "reference.tsv"),
        ),
        ("graph push", ["mine", "--min-weight", 0.5], lambda w: w.graph.push("mine", 0.5)),
        ("graph neighbors", ["mine", A], lambda w: w.graph.neighbors("mine", A)),
        ("graph hubs", ["mine"], lambda w: w.graph.hubs("mine")),
        ("status", [], lambda w: w.status()),
        ("remove", ["theirs"], lambda w: w.remove("theirs")),
    ]
    return steps


def _measure(folder: Path, scale: int) -> dict[str, list[object]]:
    """The CLI and Python each work on a warehouse of their own."""
    _inputs(folder, scale)
    warehouse, db, found = Warehouse(folder / "python.duckdb"), folder / "cli.duckdb", {}
    for name, arguments, call in _steps(folder):
        seconds, peak = command(*name.split(), *arguments, db=db)
        found[f"`{name}`"] = [seconds, timed(lambda call=call: call(warehouse), 0)[0], peak]
    for name, query in _SQL.items():
        seconds, peak = command("sql", query, db=db)
        found[f"SQL: {name}"] = [seconds, timed(lambda query=query: warehouse.sql(query), 0.2)[0], peak]
    query = f"MATCH (:Gene {{symbol: {json.dumps(A)}}})-[e:FUNCTIONAL]-(b) RETURN b.symbol, e.weight"
    seconds, peak = command("graph", "cypher", query, db=db)
    found["Cypher: neighbors"] = [seconds, timed(lambda: warehouse.graph.cypher(query), 0.2)[0], peak]
    return found | {"Warehouse on disk": ["", "", gigabytes(db)]}


def run(work: Path, scales: Scales, _data: Path) -> None:
    graph = Warehouse(work / "none.duckdb").graph
    graph.up()
    try:
        found = [_measure(work / str(scale), scale) for scale in scales]
    finally:
        graph.down()
    header("Feature", *(f"{title} ({scale}x)" for scale in scales for title in ("CLI, s", "Python, s", "GB")))
    for name in found[0]:
        row(name, *(cell for sized in found for cell in sized[name]))
