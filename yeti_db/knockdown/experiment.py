"""A knockdown experiment as arrays, and the form of inference that its data call for."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.screen import logged_counts
from yeti_db.arrays.summaries import median, robust_sd
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest import limits
from yeti_db.ingest.entries import KnockdownEntry
from yeti_db.ingest.formats.cell_parts import column_texts
from yeti_db.ingest.formats.cell_values import SCALED, Sparse, as_counts, holding_of
from yeti_db.ingest.formats.cells import CellReader, is_cells, open_cells
from yeti_db.ingest.formats.wells import (
    Design,
    Sheet,
    bead_pairs,
    choose_controls,
    choose_wells,
    read_landmarks,
    read_wells,
    wells_of_labels,
)
from yeti_db.ingest.kinds.expression import library_sizes, merge_rows, on_log_scale
from yeti_db.ingest.kinds.scales import decide_scale
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.names.probes import read_rows
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.roles.choices import Choices, label_of
from yeti_db.ingest.roles.identifiers import gene_column

REGRESSION_WELLS = 13
"""With fewer, the regression cannot lift the default prior to 0.5."""
MAX_PAIRS = 50_000_000
_CONTROL_CELLS = 50
"""From this many controls, counts with many zeros are tested as single cells are."""
_MOST_WELLS = 1000
"""An h5ad or 10x file with more rows is taken for single cells."""
_SPREAD_OF_Z_SCORES = 0.6
"""Ready-made contrasts with a smaller robust SD are log ratios."""
_TABLE_OPTIONS = ["platform", "scale", "genes_in", "decimal", "sheet", "value_columns", "include", "ignore", "missing"]


@dataclass
class Experiment:
    """A knockdown experiment. `wells` has well, plate, guide and regulator, which is a gene's key or -1 for a control.

    `values` is wells x genes, and `holds` says what they are. Single cells are in `cells` instead, as blocks of counts.
    """

    values: Array
    keys: Array
    wells: pd.DataFrame
    form: str
    holds: Literal["logged values", "counts", "z-scores", "log ratios", "single cells"]
    beads: Array = field(default_factory=lambda: np.empty((0, 2), int))
    """Pairs x 2 columns of `values`."""
    counting_variance: Array | float = 0.0
    cells: list[Sparse] = field(default_factory=list)

    def where(self, kept: Array) -> Experiment:
        """Return the experiment with only some of its wells."""
        return self if kept.all() else replace(self, values=self.values[kept], wells=self.wells[kept])


def _form(design: Design, entry: KnockdownEntry, report: Report) -> str:
    """Choose `screen`, unless a form is named, or an option of the paper's method is and the wells suffice for it."""
    typical = float(design.knockdowns.knockdown.str.upper().value_counts().median())
    as_published = (entry.mcdc or entry.g != "sqrt") and typical >= REGRESSION_WELLS
    form = entry.form or ("regression" if as_published else "screen")
    if form == "screen" and entry.g != "sqrt":
        raise InputError("The screen form has no g. Add --form regression or two-class.")
    report.decisions |= {"form": form, "typical_wells": typical}
    return form


def _regulators(names: list[str], genes: GeneIndex, report: Report) -> Array:
    distinct, codes = np.unique(names, return_inverse=True)
    genes.admit([name for name in distinct.tolist() if name])
    keys = np.array([match.key for match in genes.match(distinct.tolist())])
    if lost := distinct[(distinct != "") & (keys < 0)].tolist():
        report.note(
            f"{len(lost):,} knockdowns do not name one known gene, and were left out: {listing(lost)}. "
            "If they are controls, name them with --controls."
        )
    if (keys < 0).all():
        raise InputError(f"No knockdown names a gene of this warehouse: {listing(lost)}.")
    return np.asarray(keys[codes])


def _plan(
    sheet: Sheet, design: Design, columns: list[str], entry: KnockdownEntry, genes: GeneIndex, report: Report
) -> tuple[str, pd.DataFrame]:
    """Return the form, and the wells to use, each with its `column` in the matrix and its `regulator`."""
    label = label_of(entry)
    places = sheet.locate(label, columns)
    if unlisted := [columns[i] for i in np.setdiff1d(np.arange(len(columns)), places.column)]:
        report.note(f"{len(unlisted):,} columns are not in the table of wells: {listing(unlisted, 3)}.")
    chosen = pd.concat([design.knockdowns, design.controls]).join(places)
    if absent := list(chosen.well[chosen.column < 0]):
        report.note(f"{len(absent):,} listed wells are not in the matrix: {listing(absent, 3)}.")
    found = chosen[chosen.column >= 0]
    knocked = found.index.isin(design.knockdowns.index)
    if not knocked.any():
        raise InputError(f"{label}: it holds none of the knockdown wells.")
    design = Design(found[knocked], found[~knocked])
    form = _form(design, entry, report)
    # Against untreated wells, what every infection does would pass for the effect of each knockdown.
    preferred = "ctl_untrt" if form == "regression" or entry.mcdc else "ctl_vector"
    controls = choose_controls(design, entry.controls, preferred, report)
    beside = controls.plate.isin(design.knockdowns.plate)
    if len(controls) and not beside.any() and not entry.standardized:
        raise InputError(
            f"{sheet.label}: by the column {sheet.titles['plate']!r}, no control shares a batch with a knockdown. "
            "Name another column with --batch, or give --batch none."
        )
    wells = pd.concat([design.knockdowns, controls[beside | entry.mcdc].assign(knockdown="")])
    wells["regulator"] = _regulators(wells.knockdown.tolist(), genes, report)
    report.decisions["columns"] = sheet.titles
    return form, wells[(wells.regulator >= 0) | (wells.knockdown == "")].sort_values("well")


def _check_size(label: str, genes: int, wells: pd.DataFrame) -> None:
    if genes < 2:
        raise InputError(f"{label}: fewer than two genes vary over the chosen wells.")
    if genes * wells.regulator.nunique() > MAX_PAIRS:
        raise InputError(f"That is over the limit of {MAX_PAIRS:,} pairs. Give fewer genes or knockdowns.")


def _of_cells(label: str, blocks: list[Sparse], keys: Array, wells: pd.DataFrame, report: Report) -> Experiment:
    """Add up the columns of one gene, and keep the cells that have counts and controls in their batch.

    The blocks hold the cells of `wells` in order. They are replaced one by one, to spare memory.
    """
    depth = np.concatenate([block.sum(axis=1) for block in blocks])
    usable = (depth > 0) & wells.plate.isin(wells.plate[(wells.regulator < 0) & (depth > 0)]).to_numpy()
    if not usable.all():
        report.note(f"{(~usable).sum():,} cells have no counts, or no control in their batch, and were left out.")
    if not (wells.regulator[usable] >= 0).any():
        raise InputError(f"{label}: no knocked-down cell has counts, and control cells in its batch.")
    seen = sum(np.bincount(block.indices, minlength=len(keys)) for block in blocks) > 0
    report.drop("constant", [], int((~seen & (keys >= 0)).sum()))
    (columns,) = np.nonzero(seen & (keys >= 0))
    distinct, gene = np.unique(keys[columns], return_inverse=True)
    report.merge("counts of one gene were added", [], len(columns) - len(distinct))
    _check_size(label, len(distinct), wells)
    places = columns.astype(np.int32), gene.astype(np.int32)
    merging, start = sparse.csr_array((np.ones(len(gene), np.float32), places), (len(keys), len(distinct))), 0
    for i, block in enumerate(blocks):
        blocks[i] = block[usable[start : (start := start + block.shape[0])]] @ merging
    wells = wells.assign(depth=depth)[usable].reset_index(drop=True)
    return Experiment(np.empty((0, 0)), distinct, wells, "screen", "single cells", cells=blocks)


def _read_cells(
    reader: CellReader, sheet: Sheet, design: Design, entry: KnockdownEntry, genes: GeneIndex, report: Report
) -> Experiment:
    entry.refuse([*_TABLE_OPTIONS, "gene_info"], "{} has no effect on single cells.")
    if reader.holding == SCALED:
        raise InputError(f"{reader.label}: it holds only {SCALED.description}. Give a file with the cells' counts.")
    if entry.wells is None:  # barcodes may repeat between batches
        sheet.names = pd.DataFrame({"name": np.arange(len(reader.obs)).astype(str)})
    names = list(sheet.names.name) if entry.wells is None else column_texts(reader.obs.index)
    wells = _plan(sheet, design, names, entry, genes, report)[1].sort_values("column")
    title = gene_column(Matrix(reader.genes, [], np.empty((0, 0))), genes, (), Choices(entry), report)
    report.read += len(reader.genes[title])
    keys = map_names(reader.label, reader.genes[title], genes, report, rows=True, least=0 if genes.bare else 0.1)
    wanted, blocks = np.isin(np.arange(len(names)), wells.column), []
    for rows, block in reader.blocks():
        blocks.append(block[wanted[rows]])
        if sum(held.nnz for held in blocks) > limits.SPARSE_VALUES:
            raise InputError(f"{reader.label}: it passes the limit of {limits.SPARSE_VALUES:,} values above zero.")
    for note in reader.notes_on_counts():
        report.note(note)
    return _of_cells(reader.label, blocks, keys, wells, report)


def _are_contrasts(values: Array) -> bool:
    """Tell whether genes x wells lie about zero, as z-scores and log ratios do, and not each gene
    about its own level.
    """
    if not 0.25 < (values < 0).sum() / max(int((abs(values) > 0).sum()), 1) < 0.75:
        return False
    levels = median(values, axis=1)
    return values.shape[1] < 5 or bool(robust_sd(levels) <= 2 * robust_sd(values - levels[:, None]))


def _of_matrix(
    matrix: Matrix, ids: list[str], keys: Array, wells: pd.DataFrame, form: str, entry: KnockdownEntry, report: Report
) -> Experiment:
    """Put the chosen wells on the scale that their kind of values calls for."""
    label, stated = label_of(entry), "log" if entry.standardized else entry.scale
    scale, controls = decide_scale(label, matrix, ids, keys, stated, Report()), int((wells.regulator < 0).sum())
    as_published, values = form != "screen" or entry.mcdc, matrix.values
    contrasts = scale == "log" and not controls and (entry.standardized or _are_contrasts(values))
    are_cells = np.mean(values == 0) > 0.1 if entry.single_cells is None else entry.single_cells
    if are_cells and not as_published and controls >= _CONTROL_CELLS and (values >= 0).all():
        cells = sparse.csr_array(values.T)
        return _of_cells(label, [as_counts(cells, holding_of(cells[:500]))], keys, wells, report)
    if entry.single_cells and not entry.pseudobulk:
        raise InputError(f"{label}: --single-cells needs the screen form, counts, and {_CONTROL_CELLS} control cells.")
    if as_published or not (contrasts or scale == "counts"):
        rows, values = on_log_scale(label, matrix, ids, keys, stated, report)
        experiment = Experiment(np.ascontiguousarray(values.T), keys[rows], wells, form, "logged values")
    else:
        decide_scale(label, matrix, ids, keys, stated, report)
        blank = (keys >= 0) & ~(abs(values) > 0).any(axis=1)
        report.drop("constant", [ids[i] for i in np.flatnonzero(blank)])
        rows, values = merge_rows(values, ids, np.where(blank, -1, keys), report, add=not contrasts)
        experiment = Experiment(np.ascontiguousarray(values.T), keys[rows], wells, form, "counts")
        if contrasts:
            experiment.holds = "z-scores" if robust_sd(values) >= _SPREAD_OF_Z_SCORES else "log ratios"
        else:
            experiment.values, experiment.counting_variance = logged_counts(values.T, library_sizes(matrix.values))
    _check_size(label, len(rows), wells)
    return experiment


def _read_matrix(
    sheet: Sheet | None, design: Design | None, entry: KnockdownEntry, genes: GeneIndex, report: Report
) -> Experiment:
    """Read a matrix of wells. Of a GCTX, only the chosen wells and the measured genes are read."""
    wanted = None
    if sheet and design:
        wanted = set(sheet.names.loc[design.knockdowns.index.append(design.controls.index)].to_numpy().ravel())
    landmarks = read_landmarks(entry.gene_info) if entry.gene_info else None
    if entry.gene_info and genes.bare and not entry.platform:
        entry = entry.model_copy(update={"platform": entry.gene_info})  # it turns IDs into symbols
    matrix, ids, keys = read_rows(entry, genes, report, admit=True, columns=wanted, rows=landmarks)
    labels = matrix.study.labels
    sheet = sheet or wells_of_labels(label_of(entry), pd.DataFrame(list(labels.values()), list(labels)), entry)
    form, wells = _plan(sheet, design or choose_wells(sheet, entry, report), matrix.columns, entry, genes, report)

    beads = bead_pairs(entry.beads, matrix.names, keys, genes, report) if entry.mcdc else np.empty((0, 2), int)
    if landmarks and (inferred := ~np.isin(ids, list(landmarks))).any() and not inferred.all():
        report.drop("not a landmark gene", [ids[i] for i in np.flatnonzero(inferred & (keys >= 0))])
        keys = np.where(inferred, -1, keys)
    matrix.values, matrix.columns = matrix.values[:, wells.column.to_numpy()], wells.well.tolist()
    matrix.values[np.isinf(matrix.values)] = np.nan
    experiment = _of_matrix(matrix, ids, keys, wells.reset_index(drop=True), form, entry, report)
    columns = pd.Index(experiment.keys).get_indexer(pd.Index(beads.ravel())).reshape(-1, 2)
    return replace(experiment, beads=columns[(columns >= 0).all(axis=1)])


def _are_cells(sheet: Sheet, design: Design, entry: KnockdownEntry) -> bool:
    """Tell whether the rows of an h5ad or 10x file are tested as single cells, and not as wells."""
    as_published = entry.form not in (None, "screen") or entry.g != "sqrt" or entry.mcdc
    if as_published or entry.standardized or entry.single_cells is False:
        return False
    if len(design.controls) < _CONTROL_CELLS and (entry.single_cells or len(design.knockdowns) > _MOST_WELLS):
        raise InputError(
            f"{sheet.label}: single cells need {_CONTROL_CELLS} controls, and the column {sheet.titles['knockdown']!r} "
            f"has {len(design.controls)}. Give their label with --controls, or give --no-single-cells."
        )
    return len(design.controls) >= _CONTROL_CELLS


def read_experiment(entry: KnockdownEntry, genes: GeneIndex, report: Report) -> Experiment:
    """Read wells or single cells, with the table that says what was knocked down in each."""
    of_cells = is_cells(entry.path) and not entry.pseudobulk
    sheet = None if entry.wells is None else read_wells(entry.wells, entry, of_cells=of_cells)
    if not of_cells:
        return _read_matrix(sheet, choose_wells(sheet, entry, report) if sheet else None, entry, genes, report)
    with open_cells(entry.path, entry.layer, entry.subset) as reader:
        if sheet is None:
            names, many = column_texts(reader.obs.index), len(reader.obs) > 2 * _CONTROL_CELLS
            labels = pd.DataFrame({title: column_texts(reader.obs[title]) for title in reader.obs.columns}, names)
            sheet = wells_of_labels(reader.label, labels, entry, of_cells=many)
        design = choose_wells(sheet, entry, report)
        if _are_cells(sheet, design, entry):
            return _read_cells(reader, sheet, design, entry, genes, report)
    return _read_matrix(sheet, design, entry.model_copy(update={"single_cells": False}), genes, report)
