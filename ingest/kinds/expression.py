"""From any expression file to one row of log values for each gene. `ingest` and `analyze` share this."""

import json
import warnings
from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.impute import impute_knn
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest import limits
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.formats.matrix import Matrix, Study
from yeti_db.ingest.formats.recognize import label_of
from yeti_db.ingest.names.probes import read_rows
from yeti_db.ingest.report import Report, listing
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert, insert_row

FEWEST_SAMPLES, FEWEST_GENES = 4, 3


@dataclass
class Expression:
    """Genes x samples on a log scale, with no gaps and no constant row, in the order of the genes' IDs."""

    keys: Array
    values: Array
    study: Study
    report: Report


def infer_scale(values: Array) -> str:
    """`counts`, `linear` or `log`. Logged values, log ratios and z-scores rarely pass 30."""
    some = values[:: values.size // 2_000_000 + 1]
    some = some[np.isfinite(some)]
    median, high, top = np.quantile(some, [0.5, 0.99, 1])
    if some.min() >= 0 and np.all(some == np.rint(some)) and (top > 30 or np.mean(some == 0) > 0.3):
        return "counts"
    if some.min() >= 0 and np.mean(some == 0) > 0.05 and np.median(np.nansum(values, axis=0)) > 2e6 and high > 30:
        return "counts"  # estimated ones, as from Salmon; TPM and FPKM sum to about a million or less
    return "linear" if high > 30 or (some.min() >= 0 and top > 50 and high > 5 * median) else "log"


def _drop_empty_samples(matrix: Matrix, report: Report) -> None:
    infinite = np.isinf(matrix.values)
    if infinite.any():
        report.note(f"{infinite.sum():,} infinite values were treated as missing.")
        matrix.values[infinite] = np.nan
    seen = ~np.isnan(matrix.values)
    useless = (seen.sum(axis=0) < 0.2 * seen.any(axis=1).sum()) | ~(seen & (matrix.values != 0)).any(axis=0)
    if useless.any():
        names = [matrix.columns[i] for i in np.flatnonzero(useless)]
        report.note(f"{len(names)} samples are all zero or over 80% missing, and were dropped: {listing(names)}.")
        matrix.values, matrix.columns = (
            matrix.values[:, ~useless],
            [matrix.columns[i] for i in np.flatnonzero(~useless)],
        )


def merge_rows(values: Array, ids: list[str], keys: Array, report: Report, *, add: bool) -> tuple[Array, Array]:
    """For each gene its row with the highest mean, and the values: that row's, or with `add` the sum of its rows."""
    (rows,) = np.nonzero(keys >= 0)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means = np.nanmean(values, axis=1)[rows]
    rows = rows[np.lexsort((np.array(ids)[rows], -np.nan_to_num(means, nan=-np.inf), keys[rows]))]
    (first,) = np.nonzero(np.diff(keys[rows], prepend=-1))
    rule = "counts of one gene were added" if add else "a gene keeps its row with the highest mean"
    report.merge(rule, [ids[i] for i in np.delete(rows, first)])
    return rows[first], np.add.reduceat(values[rows], first) if add and len(rows) else values[rows[first]]


def library_sizes(counts: Array) -> Array:
    """Each sample's total without the dominant genes, whose noise would otherwise pass to every other gene.

    A gene is dominant if in some sample it holds over 5% of the counts and 50 times the mean gene's.
    """
    totals = np.nansum(counts, axis=0)
    dominant = (counts > totals * max(0.05, 50 / len(counts))).any(axis=1)
    rest = totals - np.nansum(counts[dominant], axis=0)
    return np.asarray(rest if (rest > 1e-9 * totals).all() else totals)


def on_log_scale(
    label: str, matrix: Matrix, ids: list[str], keys: Array, stated: str | None, report: Report
) -> tuple[Array, Array]:
    """The row that stands for each gene that varies, and its values."""
    scale = stated or matrix.scale or infer_scale(matrix.values)
    report.decisions |= {"scale": scale, "scale_from": "stated" if stated else "inferred"}
    if scale == "counts" and np.nanmin(matrix.values) < 0:
        raise InputError(f"{label}: it has negative values, so they are not counts. Give --scale linear or log.")
    sparse = (keys >= 0) & (np.isnan(matrix.values).mean(axis=1) > 0.5)
    report.drop("over half missing", [ids[i] for i in np.flatnonzero(sparse)])
    rows, values = merge_rows(matrix.values, ids, np.where(sparse, -1, keys), report, add=scale == "counts")
    flat = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))  # before scaling makes it vary
    report.drop("constant", [ids[i] for i in rows[flat]])
    rows, values = rows[~flat], values[~flat]
    if scale == "counts":
        values *= 1e6 / library_sizes(matrix.values)
    if scale != "log":
        report.decisions["transform"] = "log2(counts per million + 1)" if scale == "counts" else "log2(max(x, 0) + 1)"
        values = np.log2(np.maximum(values, 0) + 1)
    return rows, values


def _study(matrix: Matrix, entry: ExpressionEntry) -> Study:
    study = matrix.study
    study.title, study.summary = entry.title or study.title, entry.summary or study.summary
    study.accession, study.platform = (
        entry.accession or study.accession,
        study.platform or entry.details.get("platform"),
    )
    study.mesh, study.details, study.samples = entry.mesh, study.details | entry.details, matrix.columns
    study.labels = {s: study.labels.get(s, {}) | entry.labels.get(s, {}) for s in matrix.columns}
    return study


def read_expression(entry: ExpressionEntry, genes: GeneIndex, *, admit: bool = True) -> Expression:
    report, label = Report(), label_of(entry)
    matrix, ids, keys = read_rows(entry, genes, report, admit=admit)
    _drop_empty_samples(matrix, report)
    if len(matrix.columns) < FEWEST_SAMPLES:
        raise InputError(
            f"{label}: it has {len(matrix.columns)} usable samples, and correlations need at least {FEWEST_SAMPLES}. "
            "If each sample has its own file, give their folder."
        )
    if len(matrix.columns) > limits.SAMPLES:
        raise InputError(
            f"{label}: {len(matrix.columns):,} samples pass the limit of {limits.SAMPLES:,}. "
            "Sum single cells by sample or cluster; if the columns are genes, give --genes-in columns."
        )
    rows, values = on_log_scale(label, matrix, ids, keys, entry.scale, report)
    (ordered,) = arrays(genes.con, "SELECT gene_key FROM gene ORDER BY upper(gene_id), gene_id")
    order = np.argsort(np.argsort(ordered)[keys[rows]])
    rows, values = rows[order], values[order]
    unusable = np.isnan(values).mean(axis=1) > 0.5  # sums of rows with different gaps
    report.drop("over half missing", [ids[i] for i in rows[unusable]])
    rows, values = rows[~unusable], values[~unusable]
    if len(rows) >= FEWEST_GENES and (gaps := int(np.isnan(values).sum())):
        for blank in np.flatnonzero(np.isnan(values).all(axis=0))[:1]:
            raise InputError(
                f"{label}: the sample {matrix.columns[blank]!r} has no value for any usable gene. Remove it."
            )
        report.decisions["imputed"] = gaps
        values = impute_knn(values)
    flat = np.ptp(values, axis=1) <= 1e-12 * np.abs(values).max(axis=1)
    report.drop("constant", [ids[i] for i in rows[flat]])
    if (~flat).sum() < FEWEST_GENES:
        reasons = "; ".join(f"{n:,} {reason}" for _, reason, n, _ in report.rows()[2:])
        raise InputError(f"{label}: only {(~flat).sum()} genes are usable ({reasons or 'it has no more rows'}).")
    report.decisions["samples"] = len(matrix.columns)
    return Expression(keys[rows[~flat]], values[~flat], _study(matrix, entry), report)


def store_study(con: Connection, input_id: int, study: Study) -> None:
    described = {
        name: getattr(study, name) for name in ("title", "summary", "accession", "platform", "mesh", "details")
    }
    insert_row(con, "study", input_id=input_id, **described)
    labels = [json.dumps(study.labels.get(sample, {})) for sample in study.samples]
    insert(
        con, "sample", {"position": np.arange(len(labels)), "name": study.samples, "labels": labels}, input_id=input_id
    )
