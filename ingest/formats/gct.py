"""The Broad Institute's GCT 1.2 and 1.3, and GCTX, its HDF5 form."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.ingest import limits
from yeti_db.ingest.matrix import Matrix, Study, parse_matrix
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.table import Table, trimmed
from yeti_db.parallel import spans

_ABSENT = {"-666", "-666.0", "na", ""}


def is_gct(file: InputFile) -> bool:
    return bool(re.match(rb'(?:\xef\xbb\xbf)?\s*"?#1\.[23]\b', file.head))


def _labels(samples: list[str], attributes: dict[str, list[str]]) -> Study:
    labels = {
        sample: {name: cells[i] for name, cells in attributes.items() if i < len(cells) and cells[i] not in _ABSENT}
        for i, sample in enumerate(samples)
    }
    return Study(labels=labels)


def _blanked(cells: list[str]) -> list[str]:
    return ["" if cell in ("-666", "-666.0") else cell for cell in cells]


def read_gct(table: Table, report: Report, decimal: str | None) -> Matrix:
    rows = table.rows()
    start = list(islice(rows, 3))
    sizes = re.findall(r"\d+", " ".join(start[1][1])) if len(start) == 3 else []
    if len(sizes) not in (2, 4):
        raise table.error("the second line of a GCT must give its numbers of rows and columns.", 2)
    genes, samples, row_fields, column_fields = [*map(int, sizes), 1, 0][:4]
    header = [cell.strip() for cell in trimmed(start[2][1])]
    if len(header) <= (first := 1 + row_fields):
        raise table.error("the third line of a GCT must name its columns.", start[2][0])
    attributes = {cells[0]: cells[first:] for _, cells in islice(rows, column_fields)}
    fields: dict[str, list[str]] = {}

    def body() -> Iterator[tuple[int, list[str]]]:
        for line, cells in rows:
            if len(cells) <= first:
                raise table.error(f"{len(cells)} cells under a header of {len(header)}; is the file cut off?", line)
            fields[f"@{line}"] = cells[:first]
            yield line, [f"@{line}", *cells[first:]]

    matrix = parse_matrix(table, chain([(start[2][0], ["id", *header[first:]])], body()), report, decimal)
    if matrix.values.shape != (genes, samples):
        found = " x ".join(map(str, matrix.values.shape))
        raise table.error(f"it declares {genes} x {samples} values but holds {found}. Is it cut off or edited?")
    kept = [fields[row] for row in next(iter(matrix.names.values()))]
    matrix.names = {name: _blanked([cells[i].strip() for cells in kept]) for i, name in enumerate(header[:first])}
    matrix.study, matrix.genes_in_rows = _labels(matrix.columns, attributes), True
    report.decisions["format"] = "GCT"
    return matrix


@contextmanager
def open_hdf5(file: InputFile) -> Iterator[Any]:
    import h5py

    try:
        with file.seekable() as stream, h5py.File(stream if file.packed else file.path, "r") as store:
            yield store
    except (OSError, KeyError) as error:
        raise file.error(f"not a whole GCTX, h5ad or 10x file ({str(error)[:120]}).") from None


def texts(values: Array) -> list[str]:
    """Convert HDF5 strings or numbers to text."""
    cells = values.tolist()
    if values.dtype.kind in "SO":
        return [cell.decode("utf-8", "replace").strip() if isinstance(cell, bytes) else str(cell) for cell in cells]
    return [str(cell).removesuffix(".0") for cell in cells]


def check_shape(file: InputFile, genes: int, samples: int) -> None:
    if genes > limits.MATRIX_ROWS or genes * samples > limits.CELLS:
        raise file.error(
            f"{genes:,} x {samples:,} values pass the limit of {limits.MATRIX_ROWS:,} rows or {limits.CELLS:,} cells."
        )


def read_gctx(
    file: InputFile,
    store: Any,
    report: Report,
    columns: Collection[str] | None = None,
    rows: Collection[str] | None = None,
) -> Matrix:
    """Read a GCTX matrix. Only the wanted `columns` are read from disk, and only the wanted `rows` are kept."""
    row_meta, column_meta, data = store["0/META/ROW"], store["0/META/COL"], store["0/DATA/0/matrix"]
    if data.shape != (len(column_meta["id"]), len(row_meta["id"])):  # stored as samples by genes
        raise file.error(
            f"its matrix is {data.shape}, but it names {len(column_meta['id'])} samples and {len(row_meta['id'])} "
            "genes."
        )
    if columns is None:
        check_shape(file, *data.shape[::-1])
    samples, ids = texts(column_meta["id"][:]), texts(row_meta["id"][:])
    wanted = np.flatnonzero([columns is None or sample in columns for sample in samples])
    kept = np.flatnonzero([rows is None or name in rows for name in ids])
    check_shape(file, len(kept), len(wanted))
    values = np.empty((len(kept), len(wanted)))
    for some in spans(len(wanted), 512):
        values[:, some] = data[wanted[some]][:, kept].T
    names = {name: _blanked(texts(row_meta[name][:][kept])) for name in dict.fromkeys(["id", *row_meta])}
    attributes = {name: texts(column_meta[name][:][wanted]) for name in column_meta if name != "id"}
    samples = [samples[i] for i in wanted]
    report.decisions["format"] = "GCTX"
    return Matrix(names, samples, values, study=_labels(samples, attributes), genes_in_rows=True)
