"""Real data: whole studies from a file to a network and modules, beside R's WGCNA. Both run as commands, on every core.

WGCNA gets the logged values of every gene that varies, and a fixed power, which spares it the search for one.
"""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.human import human_warehouse
from benchmarks.measure import Scales, command, header, row, timed

_STUDIES = ["GSE55235_rheumatoid_arthritis", "GSE1145_dilated_cardiomyopathy", "flu_H3N2_symptomatic"]
_SCRIPT = """
suppressMessages(library(WGCNA))
x <- t(read.delim(commandArgs(TRUE)[1], row.names = 1))
found <- blockwiseModules(x, power = 12, networkType = "signed", minModuleSize = 30, mergeCutHeight = 0.25,
    nThreads = parallel::detectCores())
"""


def run(work: Path, _scales: Scales, data: Path) -> None:
    db = shutil.copy(human_warehouse(work, data).path, work / "wgcna.duckdb")
    scales = pd.read_csv(data / "expression/index.tsv", sep="\t", index_col=0).scale
    (script := work / "wgcna.R").write_text(_SCRIPT)
    header("Study", "Genes x samples", "analyze, s", "modules, s", "WGCNA, s", "Ratio")
    for name in _STUDIES:
        table = pd.read_csv(file := data / f"expression/user/{name}.tsv.gz", sep="\t", index_col=0).dropna()
        table = table if scales[name] == "log" else np.log2(table.clip(lower=0) + 1)
        table[table.std(axis=1) > 0].to_csv(logged := work / "logged.tsv", sep="\t")
        ours = [command(*line, db=db)[0] for line in (["analyze", file, "--name", name], ["modules", name])]
        line = ["R", "-s", "-f", script, "--args", logged]
        theirs = timed(lambda line=line: subprocess.run(line, check=True, capture_output=True), 0)[0]
        row(name, f"{len(table):,} x {table.shape[1]}", *ours, theirs, theirs / sum(ours))
