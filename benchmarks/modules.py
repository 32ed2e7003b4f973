"""Real data: `modules` beside R's WGCNA on halves of studies, and the nulls of `modules` and `compare`."""

import gzip
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from benchmarks.human import human_warehouse
from benchmarks.measure import Scales, header, row
from yeti_db import Warehouse
from yeti_db.arrays.correlation import unit_profiles
from yeti_db.arrays.exchange import exchange_test
from yeti_db.compendium.datasets import context_members
from yeti_db.explore.compare import process_matrix, shared_scores
from yeti_db.explore.traits import trait_table
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.loading.load import expression_entries
from yeti_db.storage.database import Database
from yeti_db.studies import study as studies
from yeti_db.studies.design import make_design
from yeti_db.studies.question import Question

STUDIES = ["GSE49454_lupus", "NCI60_cell_lines", "GSE1145_dilated_cardiomyopathy", "flu_H3N2_symptomatic"]
"""No constant was chosen on these."""
CONTRASTED = [
    "flu_H3N2_symptomatic",
    "GSE37764_lung_adenocarcinoma",
    "GSE147507_respiratory_viruses",
    "Alasoo2018_macrophage_ifng",
    "Verma2018_tuberculosis",
    "GSE55235_rheumatoid_arthritis",
    "GSE49454_lupus",
    "GSE20164_parkinson",
]
_GENES = 5000
_WGCNA = """
suppressMessages(library(WGCNA))
files <- commandArgs(TRUE)
x <- t(read.delim(files[1], row.names = 1))
power <- c(18, 16, 14, 12)[findInterval(nrow(x), c(0, 20, 30, 40))]
took <- system.time(found <- blockwiseModules(x, power = power, networkType = "signed", minModuleSize = 30,
    mergeCutHeight = 0.25, numericLabels = TRUE, maxBlockSize = 5000, nThreads = 1))
write.table(data.frame(gene = colnames(x), module = found$colors, seconds = took[[1]] + took[[2]]), files[2],
    sep = "\\t", row.names = FALSE)
"""


def read_study(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / f"expression/user/{name}.tsv.gz", sep="\t", index_col=0)


def halves(table: pd.DataFrame, seed: int = 0) -> list[pd.DataFrame]:
    order = np.random.default_rng(seed).permutation(table.shape[1])
    return [table.iloc[:, np.sort(part)] for part in np.array_split(order, 2)]


def usual_input(table: pd.DataFrame, scale: str) -> pd.DataFrame:
    """Prepare a study as WGCNA's users do: logged, and cut to the most variable of the better expressed genes."""
    if scale != "log":
        table = np.log2((table / table.sum() * 1e6 if scale == "counts" else table.clip(lower=0)) + 1)
    table = table.dropna()
    table = table.loc[table.mean(axis=1).nlargest(max(_GENES, len(table) // 2)).index]
    return table.loc[table.var(axis=1).nlargest(_GENES).index]


def wgcna(logged: pd.DataFrame, result: Path) -> tuple[pd.Series, float]:
    """Return each assigned gene's module, and the CPU seconds. A result that is in the work folder is used again."""
    if not result.exists():
        logged.to_csv(given := result.with_suffix(".input"), sep="\t")
        (script := result.with_name("wgcna.R")).write_text(_WGCNA)
        subprocess.run(["R", "-s", "-f", script, "--args", given, result], check=True, stdout=subprocess.DEVNULL)
    found = pd.read_csv(result, sep="\t").set_axis(logged.index)
    return found.module[found.module > 0], found.seconds.iloc[0]


def pathways(data: Path, genes: pd.Index) -> sparse.csr_array:
    """Return the Reactome and WikiPathways sets that have 10 to 200 of `genes`. Neither trains a network."""
    sets = []
    for source in ("reactome", "wikipathways"):
        with gzip.open(data / f"knowledge/genesets/c2.cp.{source}.v2023.1.Hs.symbols.gmt.gz", "rt") as file:
            sets += [genes.isin(line.rstrip().split("\t")[2:]) for line in file]
    return sparse.csr_array(np.array([members for members in sets if 10 <= members.sum() <= 200], float))


def quality(module: pd.Series, other_half: pd.DataFrame, sets: sparse.csr_array) -> list[float]:
    """Measure one half's modules on the genes of `other_half`, in the order of the table's last columns."""
    members = pd.get_dummies(module.reindex(other_half.index)).to_numpy(float)
    members = members[:, members.sum(axis=0) > 1]
    sizes = members.sum(axis=0)
    sums = members.T @ np.nan_to_num(unit_profiles(other_half.to_numpy()))
    correlation = (((sums**2).sum(axis=1) - sizes) / (sizes - 1)).sum() / sizes.sum()
    overlap = sets @ members
    i, j = np.nonzero(overlap > 2)
    rich = stats.hypergeom.sf(overlap[i, j] - 1, len(members), sets.sum(axis=1)[i], sizes[j]) < 0.05 / overlap.size
    return [len(sizes), sizes.sum() / len(members), correlation, len(set(i[rich])), len(set(j[rich])) / len(sizes)]


def ours(warehouse: Warehouse, table: pd.DataFrame, name: str) -> tuple[pd.Series, float]:
    """Return each gene's module, and the CPU seconds of `analyze` and `modules` together."""
    start = time.process_time()
    warehouse.analyze(table, name, replace=True)
    genes = warehouse.modules(name, table="genes")
    return genes.drop_duplicates("gene").set_index("gene").module, time.process_time() - start


def beside_wgcna(warehouse: Warehouse, work: Path, data: Path) -> None:
    scales = pd.read_csv(data / "expression/index.tsv", sep="\t", index_col=0).scale
    measures = ["Modules", "Genes assigned", "r in the other half", "Pathways found", "Modules with one"]
    header("Study", "Tool", "ARI", "AMI", *measures, "CPU s", "Rows that compare marks")
    for name in STUDIES:
        table = read_study(data, name)
        logged = halves(usual_input(table, scales[name]))
        genes, sets = logged[0].index, pathways(data, logged[0].index)
        found = {"yeti-db": [ours(warehouse, half, f"half_{k}") for k, half in enumerate(halves(table))]}
        marked = int((warehouse.compare("half_0", "half_1").fdr <= 0.05).sum())
        if shutil.which("R"):
            found["WGCNA"] = [wgcna(half, work / f"{name}_{k}.wgcna") for k, half in enumerate(logged)]
        for tool, ((first, seconds), (second, more)) in found.items():
            both = genes[genes.isin(first.index) & genes.isin(second.index)]
            alike = [score(first[both], second[both]) for score in (adjusted_rand_score, adjusted_mutual_info_score)]
            means = np.mean([quality(first, logged[1], sets), quality(second, logged[0], sets)], axis=0)
            row(name, tool, *alike, *means, (seconds + more) / 2, marked if tool == "yeti-db" else "")


def as_study(genes: GeneIndex, table: pd.DataFrame) -> studies.Study:
    return studies.read_study(expression_entries([table], {"name": "part"})[0], genes).study


def random_halves(warehouse: Warehouse, data: Path, splits: int = 3) -> None:
    """Count the splits in which the two halves differ at all, without which `compare` marks nothing."""
    pvalues = []
    with Database(warehouse.path).reading() as con:
        genes = GeneIndex(con)
        for number, path in enumerate(sorted(data.glob("expression/user/*.tsv.gz"))):
            table = read_study(data, path.name.removesuffix(".tsv.gz"))
            for seed in range(number * splits, (number + 1) * splits):
                keys, first, second = shared_scores(*(as_study(genes, half) for half in halves(table, seed)))
                pvalues.append(exchange_test(first, second, process_matrix(context_members(con), keys))[2])
    print(f"\nRandom halves that differ at 0.05: {(np.array(pvalues) <= 0.05).sum()} of {len(pvalues)}", flush=True)


def read_sheet(data: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(data / f"expression/groups/{name}.tsv", sep="\t", dtype=str)


def permuted_traits(warehouse: Warehouse, data: Path, times: int = 200) -> None:
    """Permute the samples under each study's sheet: all at once, and for the contrast within its pairs or blocks."""
    nulls = [f"Of {times} permutations, with any finding", "Within blocks, with one for the contrast"]
    header("Study", "Modules", "That go with the true contrast", *nulls)
    random = np.random.default_rng(0)
    for name in CONTRASTED:
        sheet = read_sheet(data, name)
        covariates = [title for title in ("pair", "block") if title in sheet]
        asked = {"samples": sheet, "contrast": "group:case,control", "covariates": covariates}
        warehouse.analyze(read_study(data, name), "labelled", replace=True, **asked)
        eigengenes = warehouse.modules("labelled", table="eigengenes").set_index("sample")
        labels, values = sheet.set_index("sample").loc[eigengenes.index], eigengenes.to_numpy()
        design, _ = make_design(Question(None, asked["contrast"], tuple(covariates)), labels)
        blocks = pd.Series(range(len(labels))).groupby(
            labels[covariates[0]].to_numpy() if covariates else np.zeros(len(labels))
        )
        anywhere, within = 0, 0
        for _ in range(times):
            anywhere += (trait_table(labels, design, random.permutation(values)).fdr <= 0.05).any()
            within += (trait_table(labels[[]], design, values[blocks.transform(random.permutation)]).fdr <= 0.05).any()
        row(
            name,
            values.shape[1],
            int((trait_table(labels[[]], design, values).fdr <= 0.05).sum()),
            int(anywhere),
            int(within),
        )


def permuted_contrasts(warehouse: Warehouse, data: Path, times: int = 5) -> None:
    """Tailor each network to a contrast of permuted labels, which could draw its modules towards them."""
    header("Study", f"Of {times} permuted contrasts, with any finding")
    random = np.random.default_rng(0)
    for name in ("GSE1297_alzheimer", "GSE6956_prostate_cancer", "GSE20164_parkinson", "flu_H3N2_symptomatic"):
        table, sheet, found = read_study(data, name), read_sheet(data, name), 0
        for _ in range(times):
            shuffled = sheet[["sample"]].assign(group=random.permutation(sheet.group.to_numpy()))
            warehouse.analyze(table, "permuted", samples=shuffled, contrast="group:case,control", replace=True)
            found += (warehouse.modules("permuted", table="traits").fdr <= 0.05).any()
        row(name, found)


def noise(warehouse: Warehouse, data: Path) -> None:
    header("Noise (simulated)", "Modules")
    random = np.random.default_rng(0)
    counts, array = read_study(data, "Verma2018_tuberculosis"), read_study(data, "GSE1297_alzheimer")
    rates = np.outer(counts.mean(axis=1), random.lognormal(0, 0.5, counts.shape[1]))
    for title, like, values in (
        ("Poisson counts of varying depth", counts, random.poisson(rates)),
        ("An array study, each gene shuffled", array, random.permuted(array.to_numpy(), axis=1)),
    ):
        row(title, ours(warehouse, pd.DataFrame(values, like.index, like.columns), "noise")[0].nunique())


def run(work: Path, _scales: Scales, data: Path) -> None:
    warehouse = Warehouse(shutil.copy(human_warehouse(work, data).path, work / "modules.duckdb"), threads=1)
    beside_wgcna(warehouse, work, data)
    for null in (random_halves, permuted_traits, permuted_contrasts, noise):
        null(warehouse, data)
