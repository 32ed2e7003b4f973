"""`knockdown assess`: a network against a reference, for each combination of data, prior and MCDC that it holds."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex, symbols
from yeti_db.ingest.kinds.gene_sets import is_loaded, loaded_sets
from yeti_db.ingest.kinds.regulators import pairs_of_sets, read_regulations
from yeti_db.ingest.loading.expand import local_file
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import stem
from yeti_db.ingest.text.table import Source
from yeti_db.knockdown.evidence import DEFAULT_PRIOR
from yeti_db.networks.base import OpenNetwork
from yeti_db.outputs import BLUE, ORANGE, drawing, write_tables
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import insert

CUTOFFS, FIRST_FOUND = (0.5, 0.95), 25
TABLES = ("contingency", "ranks", "curves", "regulators")


def enrichment(tp: int, fn: int, fp: int, tn: int) -> float:
    """Fisher's exact test, one-sided."""
    return float(stats.hypergeom.sf(tp - 1, tp + fn + fp + tn, tp + fn, tp + fp))


def _combinations(edges: pd.DataFrame, *, learned: bool, mcdc: bool) -> dict[str, Array]:
    """Log-odds under the names of the paper's Table 4."""
    prior, factor = edges.prior_log_odds.to_numpy(), edges.log_bayes_factor.to_numpy()
    flat, plain = logit(DEFAULT_PRIOR) if learned else prior, edges.uncorrected.to_numpy(float) if mcdc else factor
    options = [
        ("knockdown", flat + plain, True),
        ("prior", prior, learned),
        ("knockdown + prior", prior + plain, learned),
        ("knockdown + MCDC", flat + factor, mcdc),
        ("knockdown + MCDC + prior", prior + factor, learned and mcdc),
    ]
    return {name: log_odds for name, log_odds, held in options if held}


def _reference(con: Connection, source: Source) -> tuple[str, pd.DataFrame]:
    genes, report = GeneIndex(con), Report()
    if isinstance(source, pd.DataFrame):
        return "data frame", read_regulations(source, genes, report, admit=False)
    if is_loaded(con, str(source)):
        return str(source), pairs_of_sets(str(source), loaded_sets(con, str(source)), genes, report)
    pairs = read_regulations(local_file(str(source)), genes, report, admit=False)
    report.tell(stem(source))
    return stem(source), pairs


def _tables(scores: dict[str, Array], truth: Array) -> dict[str, pd.DataFrame]:
    rows, ranks, curves = [], {}, []
    for name, log_odds in scores.items():
        areas = average_precision_score(truth, log_odds), roc_auc_score(truth, log_odds)
        for cutoff in CUTOFFS:
            tn, fp, fn, tp = np.bincount(2 * truth + (log_odds >= logit(cutoff)), minlength=4).tolist()
            precision = tp / (tp + fp) if tp + fp else np.nan
            rows.append((name, cutoff, tp, fn, fp, tn, enrichment(tp, fn, fp, tn), precision, *areas))
        order = np.lexsort((np.random.default_rng(0).permutation(len(truth)), -log_odds))  # ties fall at random
        ranks[name] = np.flatnonzero(truth[order])[:FIRST_FOUND] + 1
        precisions, recalls, _ = precision_recall_curve(truth, log_odds, drop_intermediate=True)
        curves.append(pd.DataFrame({"combination": name, "recall": recalls[-2::-1], "precision": precisions[-2::-1]}))
    titles = ["combination", "cutoff", "tp", "fn", "fp", "tn", "pvalue", "precision", "auprc", "auroc"]
    return {
        "contingency": pd.DataFrame(rows, columns=titles),
        "ranks": pd.DataFrame({"found": np.arange(min(FIRST_FOUND, truth.sum())) + 1} | ranks),
        "curves": pd.concat(curves, ignore_index=True),
    }


def assess(con: Connection, network: OpenNetwork, source: Source) -> dict[str, pd.DataFrame]:
    """On the pairs of the reference's regulators and targets. The contingency tables are stored, for the report."""
    if not network.directed:
        raise InputError(f"{network.name} is not a knockdown network. `yeti-db evaluate` measures functional ones.")
    name, reference = _reference(con, source)
    settings = network.recorded("parameters")
    edges = con.execute(
        "FROM regulation_edge WHERE network_id = ? ORDER BY regulator, target", [network.network_id]
    ).df()
    scores = _combinations(edges, learned="offset" in settings, mcdc=settings["mcdc"])
    scored = (edges.regulator.isin(reference.regulator) & edges.target.isin(reference.target)).to_numpy()
    labelled = edges[scored].merge(reference, how="left", on=["regulator", "target"])
    truth = (labelled.label == 1).to_numpy()
    if truth.all() or not truth.any():
        raise InputError(f"{name} has {truth.sum()} of the {len(truth):,} pairs that both cover: nothing to assess.")
    counts = labelled.regulator.nunique(), labelled.target.nunique(), truth.sum(), truth.mean()
    log.info("Both cover %d regulators and %d targets, with %d reference edges: chance precision is %.4f.", *counts)
    if seen := int(labelled.known[truth].sum()):
        log.warning("%d of the reference edges trained the prior, which flatters it.", seen)
    if len(scores) < 5:
        log.info("For all five combinations, infer the network with --prior NAME and --mcdc.")
    tables = _tables({title: log_odds[scored] for title, log_odds in scores.items()}, truth)
    log_odds = edges.prior_log_odds + edges.log_bayes_factor
    expected = pd.DataFrame({"gene": symbols(con)[edges.target.to_numpy()], "after_offset": expit(log_odds)})
    if "offset" in settings:
        expected.insert(1, "before_offset", expit(log_odds + settings["offset"]))
    tables["regulators"] = expected.groupby("gene").sum().reset_index()
    con.execute("DELETE FROM assessment WHERE network_id = ? AND reference = ?", [network.network_id, name])
    stored = {str(title): cells for title, cells in tables["contingency"].items()}
    insert(con, "assessment", stored, network_id=network.network_id, reference=name)
    return tables


def write_assessment(folder: Path, tables: dict[str, pd.DataFrame]) -> None:
    write_tables(folder, tables)
    expected = tables["regulators"].set_index("gene")
    with drawing(folder / "assessment.png", 4.6 + 2.9 * expected.shape[1], 3.6) as figure:
        curves, *histograms = figure.subplots(1, 1 + expected.shape[1], width_ratios=[1.6] + [1] * expected.shape[1])
        for name, curve in tables["curves"].groupby("combination", sort=False):
            curves.step(curve.recall, curve.precision, label=name, linewidth=1.2)
        curves.axhline(curve.precision.iloc[-1], color="black", linestyle=":", linewidth=0.8, label="chance")
        curves.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, None))
        curves.legend()
        for axes, (title, counts) in zip(histograms, expected.items(), strict=True):
            axes.hist(counts, 30, color=ORANGE if title == "before_offset" else BLUE)
            label = str(title).replace("_", " the ").capitalize() if expected.shape[1] > 1 else "Flat prior"
            axes.set(xlabel="Expected regulators of a gene", ylabel="Genes", title=label)
