"""A knockdown experiment as arrays, and the form of inference that its design supports."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import KnockdownEntry
from yeti_db.ingest.formats.recognize import label_of
from yeti_db.ingest.formats.wells import (
    Design,
    bead_pairs,
    choose_controls,
    choose_wells,
    read_landmarks,
    read_wells,
    wells_of_labels,
)
from yeti_db.ingest.kinds.expression import on_log_scale
from yeti_db.ingest.names.probes import read_rows
from yeti_db.ingest.report import Report, listing

REGRESSION_WELLS = 13
"""With fewer, the regression cannot lift the default prior to 0.5."""
MAX_PAIRS = 50_000_000


@dataclass
class Experiment:
    """`values` is wells x genes. `wells` has well, plate and regulator: a gene's key, or -1 for a control."""

    values: Array
    keys: Array
    wells: pd.DataFrame
    form: str
    beads: Array
    """Pairs x 2 columns of `values`."""

    def where(self, kept: Array) -> Experiment:
        return self if kept.all() else replace(self, values=self.values[kept], wells=self.wells[kept])


def _plan(design: Design, entry: KnockdownEntry, report: Report) -> tuple[str, pd.DataFrame]:
    typical = float(design.knockdowns.knockdown.str.upper().value_counts().median())
    form = entry.form or ("regression" if typical >= REGRESSION_WELLS else "screen")
    report.decisions |= {"form": form, "typical_wells": typical}
    # Against untreated wells, what every infection does would pass for the effect of each knockdown.
    preferred = "ctl_untrt" if form == "regression" or entry.mcdc else "ctl_vector"
    controls = choose_controls(design, entry.controls, preferred, report)
    if not entry.mcdc:
        controls = controls[controls.plate.isin(design.knockdowns.plate)]
    return form, pd.concat([design.knockdowns, controls.assign(knockdown="")])


def _found_in(label: str, wells: pd.DataFrame, columns: list[str], report: Report) -> pd.DataFrame:
    """The wells that the matrix has, each with its `column`."""
    place = {name.lower(): i for i, name in enumerate(columns)} | {name: i for i, name in enumerate(columns)}
    column = np.array([place.get(name, place.get(name.lower(), -1)) for name in wells.well], int)
    if (column < 0).all():
        raise InputError(
            f"{label}: none of its columns ({listing(columns, 3)}) is a listed well ({listing(list(wells.well), 3)})."
        )
    if absent := list(wells.well[column < 0]):
        report.note(f"{len(absent):,} listed wells are not in the matrix: {listing(absent, 3)}.")
    return wells.assign(column=column)[column >= 0]


def _regulators(names: list[str], genes: GeneIndex, report: Report) -> Array:
    genes.admit([name for name in set(names) if name])
    keys = np.array([match.key for match in genes.match(names)])
    if lost := sorted({name for name, key in zip(names, keys, strict=True) if name and key < 0}):
        report.note(f"{len(lost):,} knockdowns do not name one known gene, and were left out: {listing(lost)}.")
    if (keys < 0).all():
        raise InputError(f"No knockdown names a gene of this warehouse: {listing(lost)}.")
    return keys


def read_experiment(entry: KnockdownEntry, genes: GeneIndex, report: Report) -> Experiment:
    """Of a GCTX, only the chosen wells and the measured genes are read."""
    label = label_of(entry)
    listed = None if entry.wells is None else read_wells(entry.wells)
    design = None if listed is None else choose_wells(listed, entry, report)
    wanted = None if design is None else {*design.knockdowns.well, *design.controls.well}
    landmarks = read_landmarks(entry.gene_info) if entry.gene_info else None
    if entry.gene_info and genes.bare and not entry.platform:
        entry = entry.model_copy(update={"platform": entry.gene_info})  # it turns IDs into symbols
    matrix, ids, keys = read_rows(entry, genes, report, admit=True, columns=wanted, rows=landmarks)
    if listed is not None and (unlisted := sorted({c.lower() for c in matrix.columns} - set(listed.well.str.lower()))):
        report.note(f"{len(unlisted):,} columns are not in the table of wells: {listing(unlisted, 3)}.")
    design = design or choose_wells(wells_of_labels(label, matrix.study.labels), entry, report)
    found = _found_in(label, pd.concat([design.knockdowns, design.controls]), matrix.columns, report)
    knocked = found.index.isin(design.knockdowns.index)
    if not knocked.any():
        raise InputError(f"{label}: it holds none of the knockdown wells.")
    form, wells = _plan(Design(found[knocked], found[~knocked]), entry, report)
    wells["regulator"] = _regulators(wells.knockdown.tolist(), genes, report)
    wells = wells[(wells.regulator >= 0) | (wells.knockdown == "")].sort_values("well")

    beads = bead_pairs(entry.beads, matrix.names, keys, genes, report) if entry.mcdc else np.empty((0, 2), int)
    if landmarks and (inferred := ~np.isin(ids, list(landmarks))).any() and not inferred.all():
        report.drop("not a landmark gene", [ids[i] for i in np.flatnonzero(inferred & (keys >= 0))])
        keys = np.where(inferred, -1, keys)
    matrix.values = matrix.values[:, wells.column.to_numpy()]
    matrix.values[np.isinf(matrix.values)] = np.nan
    rows, values = on_log_scale(label, matrix, ids, keys, "log" if entry.standardized else entry.scale, report)
    if len(rows) < 2:
        raise InputError(f"{label}: fewer than two genes vary over the chosen wells.")
    if len(rows) * wells.regulator.nunique() > MAX_PAIRS:
        raise InputError(f"That is over the limit of {MAX_PAIRS:,} pairs. Give fewer genes or knockdowns.")
    columns = pd.Index(keys[rows]).get_indexer(pd.Index(beads.ravel())).reshape(-1, 2)
    wells = wells[["well", "plate", "regulator"]].reset_index(drop=True)
    return Experiment(np.ascontiguousarray(values.T), keys[rows], wells, form, columns[(columns >= 0).all(axis=1)])
