"""From any expression file to one row of log values for each gene. `ingest` and `analyze` share this."""

import warnings
from dataclasses import dataclass, field

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.impute import impute_knn
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.genes.orthologs import store_mouse_genes, without_mouse_gene
from yeti_db.ingest import limits
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.scales import decide_scale
from yeti_db.ingest.limits import FEWEST_SAMPLES
from yeti_db.ingest.matrix import Matrix, Study
from yeti_db.ingest.names.probes import read_rows
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.roles.choices import label_of
from yeti_db.parallel import require_room_for_arrays
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert, insert_row

FEWEST_GENES = 3
_COPIES = 4
"""How many times over a matrix is in memory while it is cleaned and measured."""


@dataclass
class Expression:
    """Genes x samples on a log scale, with no gaps and no constant row, in the order of the genes' IDs."""

    keys: Array
    values: Array
    study: Study
    report: Report
    counts: Array | None = None
    """On the scale `counts`, the same genes and samples before the transform. A gap holds its imputed count."""
    library_sizes: Array | None = None
    """On the scale `counts`, what each sample was divided by: `values` is log2(counts / library_sizes * 1e6 + 1)."""
    silent: Array = field(default_factory=lambda: np.empty(0, np.int32))
    """The keys of the genes that were left out because they never rise above the lowest value, such as zero.

    In a mouse study, the human genes that stand for no mouse gene are among them.
    """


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
    """Choose for each gene its row with the highest mean, and the values: that row's, or with `add` the sum of its
    rows.
    """
    (rows,) = np.nonzero(keys >= 0)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        means = np.nanmean(values, axis=1)[rows]
    rows = rows[np.lexsort((np.array(ids)[rows], -np.nan_to_num(means, nan=-np.inf), keys[rows]))]
    (first,) = np.nonzero(np.diff(keys[rows], prepend=-1))
    rule = "counts of one gene were added" if add else "a gene keeps its row with the highest mean"
    report.merge(rule, [ids[i] for i in np.delete(rows, first)])
    return rows[first], np.add.reduceat(values[rows], first) if add and len(rows) else values[rows[first]]


def library_sizes(counts: Array) -> Array:
    """Return each sample's total without the dominant genes, whose noise would otherwise pass to every other gene.

    A gene is dominant if in some sample it holds over 5% of the counts and 50 times the mean gene's.
    """
    totals = np.nansum(counts, axis=0)
    dominant = (counts > totals * max(0.05, 50 / len(counts))).any(axis=1)
    rest = totals - np.nansum(counts[dominant], axis=0)
    return np.asarray(rest if (rest > 1e-9 * totals).all() else totals)


def _varying_genes(matrix: Matrix, ids: list[str], keys: Array, scale: str, report: Report) -> tuple[Array, Array]:
    """Return the row that stands for each gene that varies, and its values on the file's own scale."""
    sparse = (keys >= 0) & (np.isnan(matrix.values).mean(axis=1) > 0.5)
    report.drop("over half missing", [ids[i] for i in np.flatnonzero(sparse)])
    rows, values = merge_rows(matrix.values, ids, np.where(sparse, -1, keys), report, add=scale == "counts")
    flat = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))  # before scaling makes it vary
    report.drop("constant", [ids[i] for i in rows[flat]])
    return rows[~flat], values[~flat]


def _logged(values: Array, scale: str, sizes: Array | None, report: Report) -> Array:
    if scale == "log":
        return values
    report.decisions["transform"] = "log2(counts per million + 1)" if scale == "counts" else "log2(max(x, 0) + 1)"
    return np.asarray(np.log2(np.maximum(values if sizes is None else values * (1e6 / sizes), 0) + 1))


def on_log_scale(
    label: str, matrix: Matrix, ids: list[str], keys: Array, stated: str | None, report: Report
) -> tuple[Array, Array]:
    """Return the row that stands for each gene that varies, and its logged values."""
    scale = decide_scale(label, matrix, ids, keys, stated, report)
    rows, values = _varying_genes(matrix, ids, keys, scale, report)
    return rows, _logged(values, scale, library_sizes(matrix.values) if scale == "counts" else None, report)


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
    """Read an entry's data. With `admit`, a warehouse without a gene table takes new identifiers as genes."""
    report, label = Report(), label_of(entry)
    matrix, ids, keys = read_rows(entry, genes, report, admit=admit)
    require_room_for_arrays(_COPIES * matrix.values.nbytes, f"{label}, with its {matrix.values.size:,} values,")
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
    scale = decide_scale(label, matrix, ids, keys, entry.scale, report)
    rows, values = _varying_genes(matrix, ids, keys, scale, report)
    (ordered,) = arrays(genes.con, "SELECT gene_key FROM gene ORDER BY upper(gene_id), gene_id")
    order = np.argsort(np.argsort(ordered)[keys[rows]])
    rows, values = rows[order], values[order]
    unusable = np.isnan(values).mean(axis=1) > 0.5  # sums of rows with different gaps
    report.drop("over half missing", [ids[i] for i in rows[unusable]])
    rows, values = rows[~unusable], values[~unusable]
    counts, sizes = (values, library_sizes(matrix.values)) if scale == "counts" else (None, None)
    values = _logged(values, scale, sizes, report)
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
    if counts is not None and sizes is not None:
        counts = np.where(np.isnan(counts), (np.exp2(values) - 1) * sizes / 1e6, counts)[~flat]
    if entry.labels and not entry.labels.keys() & set(matrix.columns):
        report.note(f"none of the labelled samples ({listing(list(entry.labels), 3)}) is in the data.")
    kept, floor = keys[rows[~flat]], np.nanmin(matrix.values) if scale == "log" else 0
    silent = np.setdiff1d(keys[(keys >= 0) & (np.fmax.reduce(matrix.values, axis=1) <= floor)], kept)
    if matrix.study.mouse_genes:
        silent = np.union1d(silent, without_mouse_gene(genes.con))
    return Expression(kept, values[~flat], _study(matrix, entry), report, counts, sizes, silent)


def store_study(con: Connection, input_id: int, study: Study) -> None:
    described = {
        name: getattr(study, name) for name in ("title", "summary", "accession", "platform", "mesh", "details")
    }
    insert_row(con, "study", input_id=input_id, **described)
    if study.mouse_genes:
        store_mouse_genes(con, input_id, study.mouse_genes)
    insert(con, "sample", {"position": np.arange(len(study.samples)), "name": study.samples}, input_id=input_id)
    labels = [
        (position, label, str(value))
        for position, sample in enumerate(study.samples)
        for label, value in study.labels.get(sample, {}).items()
    ]
    if labels:
        columns = dict(zip(("position", "label", "value"), zip(*labels, strict=True), strict=True))
        insert(con, "sample_label", columns, input_id=input_id)
