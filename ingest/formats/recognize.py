"""Any expression file as a matrix with genes in rows, recognized by its content."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import numpy as np

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.formats.gct import is_gct, open_hdf5, read_gct, read_gctx
from yeti_db.ingest.formats.geo import is_geo, read_geo
from yeti_db.ingest.formats.h5ad import read_h5ad
from yeti_db.ingest.formats.matrix import Matrix, frame_matrix, parse_matrix
from yeti_db.ingest.provenance import visible_files
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.files import InputFile, stem
from yeti_db.ingest.text.numerals import to_numbers
from yeti_db.ingest.text.table import Table, column_name

_EXPECTED_LABELS = ("name", "gweight", "description", "identifier")


def _read_table(table: Table, entry: ExpressionEntry, report: Report) -> Matrix:
    report.decisions["format"] = "table"
    if table.frame is not None:
        table.check_size(*table.frame.shape)
        return frame_matrix(table, table.frame)
    matrix = parse_matrix(table, table.rows(), report, entry.decimal)
    if table.sheet:
        report.decisions["sheet"] = table.sheet
    if table.file and re.match(rb"# ?Program:featureCounts|##annotation=", table.file.head):
        matrix.scale, matrix.genes_in_rows = "counts", True
    return matrix


def _read_folder(folder: Path, entry: ExpressionEntry, report: Report) -> Matrix:
    """One sample in each file, as HTSeq, STAR and featureCounts write them. Of STAR's columns, the unstranded."""
    files = visible_files(folder)
    parts = [_read_table(Table(file), entry, Report()) for file in files]
    if not parts:
        raise InputError(f"{folder}: the folder is empty.")
    ids = next(iter(parts[0].names.values()))
    for file, part in zip(files, parts, strict=True):
        own = next(iter(part.names.values()))
        if len(part.columns) != (3 if own[0] == "N_unmapped" else 1) or own != ids:
            raise InputError(
                f"{file}: a folder is one dataset, with one sample and the same genes in each file. "
                f"To load its files as separate datasets, give {folder / '*'}."
            )
    report.decisions["format"] = "one file per sample"
    values = np.column_stack([part.values[:, 0] for part in parts])
    return Matrix(parts[0].names, [stem(file) for file in files], values, genes_in_rows=True)


def read_matrix(
    entry: ExpressionEntry, report: Report, columns: Collection[str] | None = None, rows: Collection[str] | None = None
) -> Matrix:
    """A reader that can skip all but the wanted `columns` and `rows` does so; the others return everything."""
    if not isinstance(entry.path, str):
        return _read_table(Table(entry.path), entry, report)
    if Path(entry.path).is_dir():
        return _read_folder(Path(entry.path), entry, report)
    file = InputFile(entry.path)
    if file.kind == "hdf5":
        with open_hdf5(file) as store:
            return read_h5ad(file, store, report) if "obs" in store else read_gctx(file, store, report, columns, rows)
    if is_geo(file):
        return read_geo(file, report, entry.decimal)
    table = Table(file, sheet=entry.sheet)
    return read_gct(table, report, entry.decimal) if is_gct(file) else _read_table(table, entry, report)


def _genes_in_columns(matrix: Matrix, genes: GeneIndex, probes: Collection[str]) -> bool:
    """Whether the columns clearly name more genes than the rows do. With no gene known, the corner cell tells."""

    def known(names: list[str]) -> float:
        some = names[:: len(names) // 500 + 1]
        return max(genes.recognized(some), sum(name in probes for name in some)) * len(names) / len(some)

    in_columns, in_rows = known(matrix.columns), max(map(known, matrix.names.values()))
    if not in_columns and not in_rows:
        return bool(re.match("sample|well", next(iter(matrix.names)), re.IGNORECASE))
    return in_columns > 2 * in_rows and in_columns > len(matrix.columns) / 10


def _restore_genes(matrix: Matrix, genes: GeneIndex) -> None:
    """Among columns of genes, take back those that were set aside as their symbols read like titles: IDS, TF."""
    for title, found in zip(list(matrix.set_aside), genes.match(matrix.set_aside), strict=True):
        if (title and found.detail.upper() == title.upper()) or (genes.bare and title.isupper()):
            with suppress(ValueError):  # it holds text
                matrix.values = np.column_stack([matrix.values, to_numbers(matrix.names[title], matrix.decimal)])
                matrix.columns.append(title)
                matrix.set_aside.remove(title)
                del matrix.names[title]


def label_of(entry: ExpressionEntry) -> str:
    return entry.path if isinstance(entry.path, str) else "The data frame"


def orient(matrix: Matrix, entry: ExpressionEntry, genes: GeneIndex, probes: Collection[str], report: Report) -> Matrix:
    """Turn a matrix with samples in rows, and check the samples' names."""
    guessed = not entry.genes_in and not matrix.genes_in_rows and _genes_in_columns(matrix, genes, probes)
    where = f", line {matrix.header_line}" if matrix.header_line else ""
    if turned := guessed or entry.genes_in == "columns":
        _restore_genes(matrix, genes)
    if unused := [title for title in matrix.set_aside if column_name(title) not in _EXPECTED_LABELS]:
        report.note(f"these columns are not samples: {listing(unused, 8)}.")
    if turned:
        report.note("samples are in rows and genes in columns, so the table was transposed.")
        samples = max(matrix.names.values(), key=lambda names: len(set(names)))
        matrix.study.labels = {
            sample: {title: cells[i] for title, cells in matrix.names.items() if cells is not samples}
            for i, sample in enumerate(samples)
        }
        matrix.names, matrix.columns, matrix.values, where = {"": matrix.columns}, samples, matrix.values.T, ""
    for name, times in Counter(matrix.columns).items():
        if name and times > 1:
            places = [str(i + 2) for i, other in enumerate(matrix.columns) if other == name]
            raise InputError(
                f"{label_of(entry)}{where}: the sample name {name!r} is repeated (columns {listing(places)}). "
                "Give each sample its own name."
            )
    matrix.columns = [name or f"column_{i + 2}" for i, name in enumerate(matrix.columns)]
    return matrix
