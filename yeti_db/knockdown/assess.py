"""`knockdown assess`: a network against a reference, for each kind of evidence that it holds and for plain |z|."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats
from scipy.special import expit, log_ndtr, logit
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_auc_score

from yeti_db.arrays import Array
from yeti_db.arrays.knockdown import wells_by
from yeti_db.arrays.summaries import means_by
from yeti_db.errors import InputError
from yeti_db.genes.index import symbols
from yeti_db.ingest.text.table import Source
from yeti_db.knockdown.evidence import DEFAULT_PRIOR
from yeti_db.knockdown.reference import read_reference
from yeti_db.networks.base import OpenNetwork
from yeti_db.outputs import BLUE, ORANGE, drawing, write_tables
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, insert, matrix

CUTOFFS, FIRST_FOUND, FEWEST_TARGETS = (0.5, 0.95), 25, 5
TABLES = ("contingency", "ranks", "curves", "regulators")


def enrichment(tp: int, fn: int, fp: int, tn: int) -> float:
    """Return the P value of Fisher's exact test, one-sided."""
    return float(stats.hypergeom.sf(tp - 1, tp + fn + fp + tn, tp + fn, tp + fp))


def _combinations(edges: pd.DataFrame, *, learned: bool, mcdc: bool) -> dict[str, Array]:
    """Return the log-odds of each kind of evidence that the network holds, under the names of the paper's Table 4."""
    prior, factor = edges.prior_log_odds.to_numpy(), edges.log_bayes_factor.to_numpy()
    plain, screened = edges.uncorrected.to_numpy(float) if mcdc else factor, bool(edges.direct.notna().any())
    joined = learned and not screened  # whether the learned prior is part of the posterior
    flat = logit(DEFAULT_PRIOR) if joined else prior
    options = [
        ("direct", logit(edges.direct.to_numpy(float).clip(1e-300, 1 - 1e-16)), screened),
        ("knockdown", flat + plain, True),
        ("prior", prior if joined else edges.learned_log_odds.to_numpy(float), learned),
        ("knockdown + prior", prior + plain, joined),
        ("knockdown + MCDC", flat + factor, mcdc),
        ("knockdown + MCDC + prior", prior + factor, joined and mcdc),
    ]
    return {name: log_odds for name, log_odds, held in options if held}


def _plain_z(con: Connection, network_id: int | None, pairs: pd.DataFrame) -> Array:
    """Rank pairs by the size of the target's mean z-score in the regulator's wells, as the log-odds of 1 - P."""
    wells = arrow(con, "SELECT regulator, z FROM knockdown_well WHERE network_id = ? AND regulator >= 0", network_id)
    (keys,) = arrays(con, "SELECT gene_key FROM knockdown_gene WHERE network_id = ? ORDER BY position", network_id)
    regulators, groups = np.unique(wells["regulator"].to_numpy(), return_inverse=True)
    means = means_by(groups, matrix(wells["z"]), len(regulators))[0]
    z = means[np.searchsorted(regulators, pairs.regulator), pd.Index(keys).get_indexer(pd.Index(pairs.target))]
    log_p = np.minimum(np.log(2) + log_ndtr(-abs(z)), -1e-12)
    return np.asarray(np.log(-np.expm1(log_p)) - log_p)


def auroc_within(regulators: Array, truth: Array, scores: Array) -> float:
    """Return the mean AUROC among one regulator's genes, over the regulators with enough reference targets."""
    areas = [
        roc_auc_score(truth[own], scores[own])
        for own in wells_by(regulators)
        if FEWEST_TARGETS <= truth[own].sum() < len(own)
    ]
    return float(np.mean(areas)) if areas else np.nan


def _tables(scores: dict[str, Array], truth: Array, regulators: Array) -> dict[str, pd.DataFrame]:
    rows, ranks, curves = [], {}, []
    for name, log_odds in scores.items():
        areas = [average_precision_score(truth, log_odds), roc_auc_score(truth, log_odds)]
        areas.append(auroc_within(regulators, truth, log_odds))
        for cutoff in CUTOFFS:
            tn, fp, fn, tp = np.bincount(2 * truth + (log_odds >= logit(cutoff)), minlength=4).tolist()
            precision = tp / (tp + fp) if tp + fp else np.nan
            rows.append((name, cutoff, tp, fn, fp, tn, enrichment(tp, fn, fp, tn), precision, *areas))
        order = np.lexsort((np.random.default_rng(0).permutation(len(truth)), -log_odds))  # ties fall at random
        ranks[name] = np.flatnonzero(truth[order])[:FIRST_FOUND] + 1
        precisions, recalls, _ = precision_recall_curve(truth, log_odds, drop_intermediate=True)
        curves.append(pd.DataFrame({"combination": name, "recall": recalls[-2::-1], "precision": precisions[-2::-1]}))
    titles = ["combination", "cutoff", "tp", "fn", "fp", "tn", "pvalue", "precision", "auprc", "auroc", "auroc_within"]
    return {
        "contingency": pd.DataFrame(rows, columns=titles),
        "ranks": pd.DataFrame({"found": np.arange(min(FIRST_FOUND, truth.sum())) + 1} | ranks),
        "curves": pd.concat(curves, ignore_index=True),
    }


def assess(con: Connection, network: OpenNetwork, source: Source) -> dict[str, pd.DataFrame]:
    """Assess the pairs of the reference's regulators and targets, and store the contingency tables for the report."""
    if not network.directed:
        raise InputError(f"{network.name} is not a knockdown network. `yeti-db evaluate` measures functional ones.")
    name, reference = read_reference(con, source)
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
    if len(scores) < 5 and "direct" not in scores:
        log.info("For all five of the paper's combinations, infer the network with --prior NAME and --mcdc.")
    scores = {title: log_odds[scored] for title, log_odds in scores.items()}
    scores["|z|"] = _plain_z(con, network.network_id, labelled)
    tables = _tables(scores, truth, labelled.regulator.to_numpy())
    log_odds = edges.prior_log_odds + edges.log_bayes_factor
    expected = pd.DataFrame({"gene": symbols(con)[edges.target.to_numpy()], "after_offset": expit(log_odds)})
    if "knockdown + prior" in scores:
        expected.insert(1, "before_offset", expit(log_odds + settings["offset"]))
    tables["regulators"] = expected.groupby("gene").sum().reset_index()
    con.execute("DELETE FROM assessment WHERE network_id = ? AND reference = ?", [network.network_id, name])
    stored = {str(title): pa.array(cells) for title, cells in tables["contingency"].items()}
    insert(con, "assessment", stored, network_id=network.network_id, reference=name)
    return tables


def write_assessment(folder: Path, tables: dict[str, pd.DataFrame]) -> None:
    """Write the tables, and a figure of the precision-recall curves and the expected regulators."""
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
