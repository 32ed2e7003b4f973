"""Runs seeded benchmarks and prints Markdown tables. All data is simulated, except where a suite says real."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from benchmarks.measure import machine

QUICK = ["peers", "features"]
FULL = [
    *QUICK,
    "readers",
    "cells",
    "graph",
    "knockdown",
    "screens",
    "human",
    "wgcna",
    "web",
    "quality",
    "modules",
    "contrasts",
    "prioritize",
    "paper_scale",
]

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("size", choices=["quick", "full"], help="quick: the usual sizes; full: ten times them too")
parser.add_argument("suites", nargs="*", help=f"some of: {' '.join(FULL)}")
parser.add_argument(
    "--data", type=Path, default=Path("../shared/data"), help="the real data, for the suites that use it"
)
parser.add_argument("--work", type=Path, help="keep the files in this folder; else a temporary one")
options = parser.parse_args()
if unknown := set(options.suites) - set(FULL):
    parser.error(f"no such suite: {', '.join(unknown)}")

print(machine(), flush=True)
with tempfile.TemporaryDirectory() as temporary:
    work = (options.work or Path(temporary)).absolute()
    os.environ["YETI_GRAPH_HOME"] = str(work / "neo4j")
    for variable in ("YETI_DB", "NEO4J_URI", "NEO4J_PASSWORD"):
        os.environ.pop(variable, None)
    for name in options.suites or (QUICK if options.size == "quick" else FULL):
        suite = importlib.import_module(f"benchmarks.{name}")
        print(f"\n## {name}\n\n{suite.__doc__}", flush=True)
        (work / name).mkdir(parents=True, exist_ok=True)
        suite.run(work / name, (1,) if options.size == "quick" else (1, 10), options.data.absolute())
