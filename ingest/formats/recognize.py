"""Any expression file as a table or matrix, recognized by its content."""

import re
from collections.abc import Collection
from pathlib import Path

from yeti_db.ingest.formats.atlas import is_long_atlas, read_long_atlas
from yeti_db.ingest.formats.cell_samples import read_cell_file
from yeti_db.ingest.formats.cells import is_cells
from yeti_db.ingest.formats.folders import read_folder
from yeti_db.ingest.formats.gct import is_gct, open_hdf5, read_gct, read_gctx
from yeti_db.ingest.formats.geo import is_geo, read_geo
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report
from yeti_db.ingest.roles.choices import Choices, label_of
from yeti_db.ingest.roles.columns import are_whole
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.grid import Grid, frame_grid, read_grid
from yeti_db.ingest.text.table import Table

__all__ = ["label_of", "read_matrix"]


def _refuse_options(choices: Choices, what: str, *options: str) -> None:
    choices.entry.refuse(options, f"{label_of(choices.entry)}: {{}} has no effect on {what}.")


def _read_table(table: Table, choices: Choices, report: Report) -> Grid:
    report.decisions["format"] = "table"
    if table.frame is not None:
        _refuse_options(choices, "typed columns of numbers", "sheet", "decimal")
        return frame_grid(table, table.frame)
    grid = read_grid(table, table.rows(), report, choices.entry.decimal)
    if table.sheet:
        report.decisions["sheet"] = table.sheet
        if "," not in grid.marks:
            _refuse_options(choices, "a workbook whose numbers are stored as numbers", "decimal")
    elif choices.entry.decimal and not grid.marks and are_whole(grid.values):
        _refuse_options(choices, "numbers that have neither a point nor a comma", "decimal")
    if table.file and re.match(rb"# ?Program:featureCounts|##annotation=", table.file.head):
        grid.counted = True
    return grid


def read_matrix(
    choices: Choices, report: Report, columns: Collection[str] | None = None, rows: Collection[str] | None = None
) -> Grid | Matrix:
    """Read an entry's data: a plain table as a grid, and a format that declares its samples as a matrix.

    A reader that can skip all but the wanted `columns` and `rows` does so; the others return everything.
    """
    entry = choices.entry
    if is_cells(entry.path):
        _refuse_options(choices, "an h5ad file, an AnnData object or output of 10x Genomics", "sheet", "decimal")
        return read_cell_file(choices, report)
    _refuse_options(choices, "data that is not h5ad, AnnData or from 10x Genomics", "layer", "subset", "pseudobulk")
    if not isinstance(entry.path, str):
        return _read_table(Table(entry.path), choices, report)
    if Path(entry.path).is_dir():
        _refuse_options(choices, "a folder with a file for each sample", "sheet", "genes_in")
        return read_folder(Path(entry.path), choices, report)
    file = InputFile(entry.path)
    if file.head.startswith(b"%%MatrixMarket"):
        raise file.error("name a Matrix Market file matrix.mtx, and put its barcodes.tsv and features.tsv beside it.")
    if file.kind == "hdf5":
        _refuse_options(choices, "an HDF5 file", "sheet", "decimal")
        with open_hdf5(file) as store:
            return read_gctx(file, store, report, columns, rows)
    if is_geo(file):
        _refuse_options(choices, "a file from GEO", "sheet", "genes_in")
        return read_geo(file, report, entry.decimal)
    table = Table(file, sheet=entry.sheet)
    if is_long_atlas(table):
        _refuse_options(choices, "a table with a row for each gene in each tissue", "genes_in", "decimal")
        return read_long_atlas(table, report)
    return read_gct(table, report, entry.decimal) if is_gct(file) else _read_table(table, choices, report)
