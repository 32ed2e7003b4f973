"""From single cells to the samples of a study: the sums that `pseudobulk` asks for, or pools of similar cells."""

import re

import numpy as np
import pandas as pd
from scipy import sparse

from yeti_db.arrays import Array, pools
from yeti_db.ingest import limits
from yeti_db.ingest.formats.cell_parts import CellParts, Layer, column_texts
from yeti_db.ingest.formats.cell_values import COUNTS, SCALED
from yeti_db.ingest.formats.cells import CellReader, obs_column, open_cells
from yeti_db.ingest.matrix import Matrix, Study
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.roles.choices import Choices, label_of

FEWEST_CELLS = 10
"""A pseudobulk sample needs this many cells."""
_FEWEST_TO_POOL, _FEWEST_IN_A_TABLE, _CELLS_TO_LEARN_FROM = 20, 50, 4000
_DEEPEST_CELL = 50_000
_BARCODE = re.compile(r"[ACGT]{12}")


def _look_like_cells(reader: CellReader) -> bool:
    """Tell whether the rows are cells, which lack even common genes, rather than samples of tissue."""
    if not _FEWEST_TO_POOL <= len(reader.obs) <= limits.SAMPLES:
        return len(reader.obs) > limits.SAMPLES
    values = reader.some_cells(200, as_stored=True).toarray()
    if not np.isfinite(values).all():
        return False
    if reader.holding == SCALED and all(_BARCODE.search(str(name)) for name in reader.obs.index[:20]):
        return True
    absent = (values == (values.min(axis=0) if reader.holding == SCALED else 0)).mean(axis=0)
    absent = np.sort(absent[absent < 1])
    if not len(absent):
        return False
    shallow = reader.holding == COUNTS and np.median(values.sum(axis=1)) < _DEEPEST_CELL
    return bool(absent[: len(absent) // 4 + 1].mean() > 0.1 or (shallow and absent.mean() > 0.15))


def _sums(reader: CellReader, groups: Array) -> Array:
    """Return the counts of each group of cells, as groups x genes."""
    count, genes = int(groups.max()) + 1, len(next(iter(reader.genes.values())))
    sums = np.zeros((count, genes))
    for cells, block in reader.blocks():
        present, own = np.unique(groups[cells], return_inverse=True)
        sums[present[present >= 0]] += pools.group_sums(block, own, len(present))[present >= 0]
    return sums


def _label_texts(obs: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({title: column_texts(obs[title]) for title in obs}, range(len(obs)), dtype=object)


def _matrix(reader: CellReader, values: Array, labels: pd.DataFrame) -> Matrix:
    """Make a matrix from samples x genes, and a table of text whose index names the samples."""
    names = column_texts(labels.index)
    rows = [{str(title): text for title, text in row.items() if text} for _, row in labels.iterrows()]
    return Matrix(reader.genes, names, values.T, study=Study(labels=dict(zip(names, rows, strict=True))))


def _groups(reader: CellReader, choices: Choices, report: Report, fewest: int) -> tuple[Array, list[str]]:
    """Number each cell's pseudobulk sample, with -1 for none, and name the samples."""
    asked = [
        name for names in choices.entry.pseudobulk for name in ([names] if names in reader.obs else names.split(","))
    ]
    titles = list(dict.fromkeys(obs_column(reader.label, reader.obs, name, "--pseudobulk") for name in asked))
    table = _label_texts(reader.obs[titles])
    labelled = (table != "").all(axis=1).to_numpy()
    if not labelled.all():
        report.note(f"{(~labelled).sum():,} cells have no {' or no '.join(titles)}, and were left out.")
    sizes = table[labelled].value_counts(sort=False).sort_index()
    names = ["_".join(levels) for levels in sizes.index]
    if len(set(names)) < len(names):
        names = [" | ".join(levels) for levels in sizes.index]
    enough = sizes.to_numpy() >= fewest
    if enough.sum() < limits.FEWEST_SAMPLES:
        raise choices.error(
            f"--pseudobulk {','.join(titles)} gives {enough.sum()} samples of {fewest} or more cells, and "
            f"{limits.FEWEST_SAMPLES} are needed. Name the columns that tell the samples apart, such as the donor and "
            f"the condition. There are: {listing(reader.obs.columns.tolist(), 30)}."
        )
    if enough.sum() > limits.SAMPLES or enough.sum() * len(next(iter(reader.genes.values()))) > limits.CELLS:
        raise choices.error(f"--pseudobulk gives {enough.sum():,} samples, which is too many. Name fewer columns.")
    if small := [name for name, kept in zip(names, enough, strict=True) if not kept]:
        report.note(f"{len(small):,} samples have under {fewest} cells, and were left out: {listing(small)}.")
    report.decisions["pseudobulk"] = titles
    groups = sizes.index[enough].get_indexer(pd.MultiIndex.from_frame(table))
    return groups, [name for name, kept in zip(names, enough, strict=True) if kept]


def _pseudobulk(reader: CellReader, choices: Choices, report: Report, fewest: int) -> Matrix:
    """Add up each sample's cells. A sample has the labels that are constant within every sample."""
    groups, names = _groups(reader, choices, report, fewest)
    by_sample = _label_texts(reader.obs)[groups >= 0].groupby(groups[groups >= 0])
    constant = (by_sample.nunique() == 1).all()
    report.decisions["labels_within_samples"] = constant.index[~constant].tolist()
    report.decisions["cells"] = int((groups >= 0).sum())
    return _matrix(reader, _sums(reader, groups), by_sample.first().loc[:, constant].set_axis(names))


def _pool_labels(obs: pd.DataFrame, groups: Array) -> pd.DataFrame:
    """Give each pool its cells' mean of each number, and of any other label the value that over half of them have."""
    obs, groups = obs[groups >= 0], groups[groups >= 0]
    sizes = np.bincount(groups)
    labels = pd.DataFrame(index=range(len(sizes)))
    for title in obs:
        column = obs[title]
        if column.dtype.kind in "fiu" and column.nunique() > len(sizes):
            labels[title] = [f"{mean:.6g}".replace("nan", "") for mean in column.astype(float).groupby(groups).mean()]
        else:
            times = pd.DataFrame({"pool": groups, "text": column_texts(column)}).value_counts().reset_index()
            labels[title] = times[2 * times["count"] > sizes[times.pool]].set_index("pool").text
    return labels.fillna("").set_axis([f"pool_{number + 1}" for number in range(len(sizes))])


def _pools(reader: CellReader, choices: Choices, report: Report) -> Matrix:
    """Add up similar cells into pools of equal depth."""
    some = reader.some_cells(_CELLS_TO_LEARN_FROM)
    depth = pools.depths(some)
    if np.median(depth) <= min(10, 0.1 * depth.mean()):
        raise choices.error("most of its barcodes are empty droplets. Give the filtered matrix of cells.")
    space = pools.cell_space(some[depth > 0])
    measured = [(space.places(block), pools.depths(block)) for _, block in reader.blocks()]
    places, depth = map(np.concatenate, zip(*measured, strict=True))
    used = depth > 0
    if not used.all():
        report.note(f"{(~used).sum():,} cells have no counts, and were left out.")
    if used.sum() < _FEWEST_TO_POOL:
        raise choices.error(f"it has {used.sum()} cells with counts, and a network needs {_FEWEST_TO_POOL}.")
    groups, count = np.full(len(used), -1), pools.pool_count(int(used.sum()))
    groups[used] = pools.assign_pools(places[used], depth[used], count)
    report.decisions |= {"cells": int(used.sum()), "pools": count, "cell_components": places.shape[1]}
    if not places.shape[1]:
        report.note("the cells differ by no more than the noise of counting, so they were pooled at random.")
    return _matrix(reader, pools.thinned(_sums(reader, groups)), _pool_labels(reader.obs, groups))


def _summed(reader: CellReader, choices: Choices, report: Report) -> Matrix | None:
    """Return the sums of the reader's rows, or None if they are samples already and no sums were asked for."""
    entry = choices.entry
    are_cells = _look_like_cells(reader) if entry.single_cells is None else entry.single_cells
    if not (are_cells or entry.pseudobulk):
        return None
    if reader.holding == SCALED:
        raise choices.error(
            f"{reader.layer} holds {SCALED.description}, from which the cells' counts cannot be recovered. Give a "
            "file with the counts in X, in raw or in a layer."
        )
    if entry.scale not in (None, "counts"):
        raise choices.error(f"--scale {entry.scale} conflicts with single cells, whose counts are added up.")
    for note in reader.notes_on_counts():
        report.note(note)
    if entry.pseudobulk:
        matrix = _pseudobulk(reader, choices, report, FEWEST_CELLS if are_cells else 1)
    else:
        matrix = _pools(reader, choices, report)
    matrix.genes_in_rows, matrix.scale = True, "counts"
    return matrix


def describe_sums(report: Report) -> str:
    """Say how cells became samples, if they did, as a clause to add to the line about the layout."""
    found = report.decisions
    if "pools" in found:
        return f"; they are pools of equal depth, of {found['cells']:,} cells in all"
    if "pseudobulk" in found:
        return f"; they are sums of {found['cells']:,} cells by {', '.join(found['pseudobulk'])}"
    return ""


def read_cell_file(choices: Choices, report: Report) -> Matrix:
    """Read an h5ad file, an AnnData object or 10x output. Rows that are samples of tissue are taken as they are."""
    entry = choices.entry
    with open_cells(entry.path, entry.layer, entry.subset) as reader:
        report.decisions["format"] = reader.format
        if (entry.KIND == "expression" or entry.pseudobulk) and (matrix := _summed(reader, choices, report)):
            entry.refuse(["genes_in", "missing"], f"{reader.label}: {{}} has no effect on single cells.")
            report.decisions["layer"] = reader.layer
            return matrix
        if not entry.layer:
            reader.prefer_x()
        genes = len(next(iter(reader.genes.values())))
        if genes > limits.MATRIX_ROWS or genes * len(reader.obs) > limits.CELLS:
            raise choices.error(
                f"{genes:,} x {len(reader.obs):,} values pass the limit of {limits.MATRIX_ROWS:,} rows or "
                f"{limits.CELLS:,} cells."
            )
        for note in reader.notes:
            report.note(note)
        values = np.vstack([block.toarray() for _, block in reader.blocks(as_stored=True)], dtype=float)
        return _matrix(reader, values, _label_texts(reader.obs).set_axis(reader.obs.index))


def pool_table(matrix: Matrix, choices: Choices, report: Report) -> Matrix:
    """Return a table of genes by single cells as pools, and any other table as it is."""
    entry, values = choices.entry, matrix.values
    if not entry.single_cells and (
        entry.single_cells is False or len(matrix.columns) < _FEWEST_IN_A_TABLE or values.min() != 0
    ):
        return matrix
    obs = pd.DataFrame([matrix.study.labels.get(name, {}) for name in matrix.columns], matrix.columns)
    parts = CellParts("table", {"X": Layer(sparse.csr_array(values.T), matrix.names)}, obs)
    pooled = _summed(CellReader(label_of(entry), parts, None, []), choices, report)
    if pooled is None:
        return matrix
    if not entry.single_cells:
        report.note("its columns were taken for single cells. If they are samples, give --no-single-cells.")
    matrix.columns, matrix.values, matrix.scale = pooled.columns, pooled.values, pooled.scale
    matrix.study.labels = pooled.study.labels
    return matrix
