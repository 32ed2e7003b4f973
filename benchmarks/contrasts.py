"""Contrasts on real case-control studies: pathway ranks beside the usual methods, and findings under permuted labels.

The constants of the test were chosen on the first, third, fifth... study of the index. The others are held out.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats

from benchmarks.human import human_warehouse, show
from benchmarks.measure import Scales
from yeti_db import Warehouse
from yeti_db.arrays import Array
from yeti_db.arrays.moderated import GeneTests
from yeti_db.arrays.set_test import competitive_tests
from yeti_db.evaluation.genes import held_out, pairs_among
from yeti_db.evaluation.intervals import calibration
from yeti_db.evaluation.retraining import train_without
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.gene_sets import read_gene_sets
from yeti_db.ingest.report import Report
from yeti_db.methods.base import Recipe
from yeti_db.methods.learned.contrasts import changed_processes
from yeti_db.methods.learned.tailoring import Tailor
from yeti_db.methods.registry import method_named
from yeti_db.storage.database import Database
from yeti_db.studies.asking import ask
from yeti_db.studies.changed_sets import FEWEST_GENES, tested_members
from yeti_db.studies.contrast import Contrast
from yeti_db.studies.findings import FDR
from yeti_db.studies.question import Question
from yeti_db.studies.study import StudyFile, read_study

CONTRAST, PERMUTATIONS = "group:case,control", 10
_GENE_SHUFFLES, _CAMERA_CORRELATION = 200, 0.01

type Method = Callable[[GeneTests, sparse.csr_array], Array]
"""Gives each set a number that is smaller the more the set changes."""


def _mean_absolute_t(genes: GeneTests, members: sparse.csr_array) -> Array:
    return np.asarray(-(members @ np.abs(genes.t)) / members.sum(axis=1))


def _over_representation(genes: GeneTests, members: sparse.csr_array) -> Array:
    """Test the genes that pass the FDR, but at least the best 1% and at most the best 10%, hypergeometrically."""
    total = len(genes.t)
    best = np.argsort(genes.pvalue)[: np.clip((genes.fdr <= FDR).sum(), total // 100, total // 10)]
    return np.asarray(stats.hypergeom.sf(members[:, best].sum(axis=1) - 1, total, members.sum(axis=1), len(best)))


def _gsea_like(genes: GeneTests, members: sparse.csr_array) -> Array:
    """Normalize each set's weighted running sum by that of random sets with the same sign, as preranked GSEA does."""
    order, random, scores = np.argsort(-genes.t), np.random.default_rng(0), []
    weights, rank = np.abs(genes.t)[order], np.argsort(order)
    shuffles = np.array([random.permutation(len(order)) for _ in range(_GENE_SHUFFLES)])
    for rows in np.split(members.indices, members.indptr[1:-1]):
        ranks = np.sort(np.vstack([rank[rows], shuffles[:, : len(rows)]]))
        steps = weights[ranks] / weights[ranks].sum(axis=1, keepdims=True)
        after = steps.cumsum(axis=1) - (ranks - np.arange(len(rows))) / (len(order) - len(rows))
        high, low = after.max(axis=1), (after - steps).min(axis=1)
        extreme = np.where(high > -low, high, low)
        scores.append(-extreme[0] / extreme[extreme * extreme[0] > 0].mean())
    return np.array(scores)


def _camera_like(genes: GeneTests, members: sparse.csr_array) -> Array:
    """Compare the mean z inside and outside a set, with camera's default correlation between genes."""
    z, inside = genes.z, members.sum(axis=1)
    outside = len(z) - inside
    difference = (members @ z / inside - z.mean()) * len(z) / outside
    variance = z.var() * ((1 + (inside - 1) * _CAMERA_CORRELATION) / inside + 1 / outside)
    return np.asarray(2 * stats.norm.sf(np.abs(difference) / np.sqrt(variance)))


METHODS: dict[str, Method] = {
    "yeti-db": lambda genes, members: competitive_tests(genes, members).pvalue,
    "mean abs t": _mean_absolute_t,
    "over-representation": _over_representation,
    "GSEA-like": _gsea_like,
    "camera-like": _camera_like,
}
_WITH_P_VALUES = ("yeti-db", "over-representation", "camera-like")


def _read(folder: Path, name: str, matrix: str, genes: GeneIndex) -> StudyFile:
    file = read_study(ExpressionEntry(path=str(folder / matrix), name=name), genes)
    return ask(file, Question(folder / f"groups/{name}.tsv"))


def _contrast(file: StudyFile, seed: int | None = None) -> Contrast:
    """Compare cases with controls, within any pairs or blocks. With a `seed`, permute the labels within those."""
    sheet = file.study.samples
    blocks = tuple(title for title in ("pair", "block") if title in sheet)
    if seed is not None:
        random = np.random.default_rng(seed)
        within = sheet.groupby(sheet[blocks[0]] if blocks else np.zeros(len(sheet))).group
        sheet = sheet.assign(group=within.transform(lambda labels: random.permutation(labels.to_numpy())))
    found = ask(
        replace(file, study=replace(file.study, samples=sheet)), Question(None, CONTRAST, blocks)
    ).study.contrast
    assert found
    return found


def _testable(contrast: Contrast, sets: dict[str, Array]) -> tuple[sparse.csr_array, pd.Index[str]]:
    members = tested_members(contrast, list(sets.values()))
    enough = members.sum(axis=1) >= FEWEST_GENES
    return members[np.flatnonzero(enough)], pd.Index(list(sets))[enough]


def _ranks(contrast: Contrast, sets: dict[str, Array], pathway: str) -> dict[str, float]:
    """Give the rank of the disease's own pathway by each method, as a percentage of the sets."""
    members, names = _testable(contrast, sets)
    own = names.str.endswith(pathway).argmax()
    assert pathway in names[own]
    return {
        name: 100 * stats.rankdata(rank(contrast.genes, members))[own] / len(names) for name, rank in METHODS.items()
    }


def _any_findings(contrast: Contrast, sets: dict[str, Array], tailor: Tailor) -> dict[str, bool]:
    members, _ = _testable(contrast, sets)
    fdr = {"genes": contrast.genes.fdr}
    fdr["processes"] = changed_processes(contrast, tailor.contexts, tailor.keys, tailor.membership).fdr.to_numpy()
    fdr |= {f"KEGG by {n}": stats.false_discovery_control(METHODS[n](contrast.genes, members)) for n in _WITH_P_VALUES}
    found = {name: bool((values <= FDR).any()) for name, values in fdr.items()}
    return found | {"any of ours": found["genes"] or found["processes"] or found["KEGG by yeti-db"]}


def _by_part(rows: list[dict[str, object]], summary: str) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    parts = pd.concat([table, table.assign(part="all")]).groupby("part", sort=False)
    return pd.DataFrame(parts.agg(summary)).assign(runs=parts.size()).reset_index()


def calibration_table(warehouse: Warehouse, data: Path) -> None:
    """Print the calibration on held-out genes of the networks of some studies, with their contrasts and without."""
    index, folder = pd.read_csv(data / "expression/groups/index.tsv", sep="\t"), data / "expression"
    method, rows = method_named("plus"), list[dict[str, object]]()
    with Database(warehouse.path).reading() as con:
        genes, held = GeneIndex(con), held_out(con, 1)
        pairs = pairs_among(con, held)
        train_without(con, held, [method])
        weigh, tailor = method.pair_weigher(con, held, pairs.a, pairs.b), Tailor(con)
        for study in index[index.in_compendium == "no"][::2].to_dict("records"):
            file = _read(folder, study["name"], study["matrix"], genes)
            for part, contrast in (("without", None), ("with the contrast", _contrast(file))):
                tailoring = tailor(replace(file.study, contrast=contrast))
                found = calibration(pairs, weigh(Recipe(tailoring.context_ids, tailoring=tailoring)), 1)
                rows.append({"part": part, **{name: draws[0] for name, draws in found.items()}})
    show("Calibration, as a mean over studies", _by_part(rows, "mean").query("part != 'all'"))


def measure(warehouse: Warehouse, data: Path) -> None:
    """Print the tables, from a warehouse that was built by the method plus."""
    index, folder = pd.read_csv(data / "expression/groups/index.tsv", sep="\t"), data / "expression"
    ranks: list[dict[str, object]] = []
    true: list[dict[str, object]] = []
    permuted: list[dict[str, object]] = []
    with Database(warehouse.path).reading() as con:
        genes, tailor = GeneIndex(con), Tailor(con)
        kegg = read_gene_sets(str(data / "knowledge/genesets/enrichr.KEGG_2016.gmt.gz"), genes, Report(), admit=False)
        sets = {name: kegg.keys[kegg.sets == i] for i, name in enumerate(kegg.names)}
        for number, study in enumerate(index.to_dict("records")):
            part = {"part": "held out" if number % 2 else "development"}
            file = _read(folder, study["name"], study["matrix"], genes)
            contrast = _contrast(file)
            if pd.notna(study["kegg_pathway"]):
                ranks.append({**part, **_ranks(contrast, sets, study["kegg_pathway"])})
            true.append({**part, **_any_findings(contrast, sets, tailor)})
            for seed in range(PERMUTATIONS):
                permuted.append({**part, **_any_findings(_contrast(file, 1000 * (number + 1) + seed), sets, tailor)})
    show("Median rank of the disease's KEGG pathway, in percent", _by_part(ranks, "median"))
    show("Mean rank", _by_part(ranks, "mean"))
    show("Share of studies with any finding, true labels", _by_part(true, "mean"))
    show("Share of runs with any finding, permuted labels", _by_part(permuted, "mean"))


def run(work: Path, _scales: Scales, data: Path) -> None:
    warehouse = human_warehouse(work, data)
    measure(warehouse, data)
    calibration_table(warehouse, data)
