"""The output of 10x Genomics' Cell Ranger: a Matrix Market file with its two lists, or one HDF5 file."""

import re
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from yeti_db.errors import InputError
from yeti_db.ingest import limits
from yeti_db.ingest.formats.cell_parts import CellParts, Layer
from yeti_db.ingest.formats.gct import texts
from yeti_db.ingest.report import listing
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.table import Table

_PART = re.compile(r"(.*?)(matrix\.mtx|(?:barcodes|features|genes)\.(?:tsv|csv|txt))(?:\.gz)?", re.IGNORECASE)
_TITLES = re.compile(r"x|(cell|gene|feature)?[ _.]?(barcode|id|name|symbol)?s?", re.IGNORECASE)


def _beside(matrix: Path, *parts: str) -> Path | None:
    """Find the file in a matrix's folder that has its prefix and is one of `parts`."""
    prefix = re.split(r"matrix\.mtx", matrix.name, flags=re.IGNORECASE)[0]
    found = ((file, _PART.fullmatch(file.name)) for file in sorted(matrix.parent.iterdir()))
    return next(
        (file for file, name in found if name and name[1] == prefix and name[2].lower().startswith(parts)), None
    )


def matrix_files(path: Path) -> list[Path]:
    """Return the Matrix Market files that a folder holds, or the one that a file of a 10x triplet belongs to.

    A matrix that lies there both packed and unpacked counts once. Where Cell Ranger's filtered matrices are there,
    its raw ones, which are mostly empty droplets, are passed over.
    """
    if not path.is_dir():
        name = _PART.fullmatch(path.name)
        beside = [path.with_name(f"{name[1]}matrix.mtx{end}") for end in ("", ".gz")] if name else []
        return [path] if path in beside else [file for file in beside if file.is_file()][:1]
    found = [file for file in sorted(path.rglob("*matrix.mtx*")) if _PART.fullmatch(file.name) and file.name[0] != "."]
    found = [file for file in found if file.suffix != ".gz" or file.with_suffix("") not in found]
    return [file for file in found if "filtered" in str(file.relative_to(path))] or found


def triplet_files(path: Path) -> list[Path]:
    """Return every file that reading a 10x folder, or one file of it, depends on."""
    lists = (("barcodes",), ("features", "genes"))
    found = [file for matrix in matrix_files(path) for file in (matrix, *(_beside(matrix, *names) for names in lists))]
    return [file for file in found if file]


def _list_beside(matrix: Path, length: int, *parts: str) -> list[list[str]]:
    """Read the barcodes or the features of a matrix, of which there must be `length`."""
    path = _beside(matrix, *parts)
    if path is None:
        raise InputError(f"{matrix}: a Matrix Market file of 10x Genomics needs its {parts[0]}.tsv beside it.")
    rows = [[cell.strip() for cell in cells] for _, cells in Table(path).rows()]
    if len(rows) == length + 1 and _TITLES.fullmatch(rows[0][0]):
        rows = rows[1:]
    if len(rows) != length:
        raise InputError(f"{path}: it lists {len(rows):,} {parts[0]}, but {matrix.name} has {length:,}.")
    return rows


def _forward_only(stream: IO[bytes]) -> Any:
    """Hide `seek` from SciPy, whose reader otherwise seeks when it is freed, and aborts if the file is closed."""
    return SimpleNamespace(read=stream.read)


def _read_triplet(path: Path) -> tuple[Any, list[str], list[list[str]]]:
    """Return one sample's matrix of cells by features, its barcodes and its features."""
    file = InputFile(path, head_only=True)
    try:
        with file.binary() as stream:
            features, cells, stored, *_ = io.mminfo(_forward_only(stream))
        if stored > limits.SPARSE_VALUES:
            raise file.error(f"its {stored:,} values pass the limit of {limits.SPARSE_VALUES:,}. Save it as h5ad.")
        barcodes = [row[0] for row in _list_beside(path, cells, "barcodes")]
        described = _list_beside(path, features, "features", "genes")
        with file.binary() as stream:
            matrix: Any = io.mmread(_forward_only(stream), spmatrix=False)
    except InputError:
        raise
    except (ValueError, OSError, EOFError, OverflowError) as error:
        raise file.error(f"not a whole Matrix Market file ({str(error)[:120]}).") from None
    return sparse.csr_array(matrix.T, dtype=np.float32), barcodes, described


def _sample_names(folder: Path, files: list[Path]) -> list[str]:
    """Name each matrix by its prefix, or by its first folder, or else by its whole path."""
    paths = [file.relative_to(folder) for file in files]
    prefixes = [re.split(r"[-_.]?matrix\.mtx", path.name)[0] for path in paths]
    options = (prefixes, [path.parts[0] for path in paths], [path.as_posix() for path in paths])
    return next(names for names in options if len(set(names)) == len(files))


def read_triplets(path: Path) -> CellParts:
    """Read a 10x folder. Several matrices in it are samples, which the column `sample` of `obs` tells apart."""
    files = matrix_files(path)
    matrices, barcodes, described = zip(*map(_read_triplet, files), strict=True)
    for file, features in zip(files, described, strict=True):
        if [row[0] for row in features] != [row[0] for row in described[0]]:
            raise InputError(f"{file}: its features differ from those of {files[0]}. Join the samples in an h5ad.")
    titles = ["id", "name", "feature_type"][: min(map(len, described[0]), default=1)]
    genes = {title: [row[i] for row in described[0]] for i, title in enumerate(titles)}
    if len(files) == 1:
        return CellParts("10x Matrix Market", {"X": Layer(matrices[0], genes)}, pd.DataFrame(index=barcodes[0]))
    samples = _sample_names(path, files)
    obs = pd.DataFrame(
        {"sample": pd.Categorical(np.repeat(samples, list(map(len, barcodes))))},
        [f"{sample}_{barcode}" for sample, own in zip(samples, barcodes, strict=True) for barcode in own],
    )
    note = f"its {len(files)} matrices are told apart by the column 'sample': {listing(samples, 3)}."
    return CellParts("10x Matrix Market", {"X": Layer(sparse.vstack(matrices, format="csr"), genes)}, obs, [note])


def matrix_groups(store: Any) -> list[str]:
    """Return the groups of an HDF5 file that hold a 10x matrix. Before Cell Ranger 3 each genome had one."""
    return [name for name, group in store.items() if hasattr(group, "keys") and "barcodes" in group]


class _RowsOnDisk:
    """The matrix of a 10x HDF5 file, from which a slice of cells can be read."""

    format = "csr"

    def __init__(self, group: Any) -> None:
        self.group, self.starts = group, group["indptr"][:]
        self.shape = tuple(map(int, group["shape"][:][::-1]))

    def __getitem__(self, cells: slice) -> sparse.csr_array[Any]:
        starts = self.starts[cells.start : cells.stop + 1]
        values, genes = (self.group[name][starts[0] : starts[-1]] for name in ("data", "indices"))
        return sparse.csr_array((values, genes, starts - starts[0]), shape=(len(starts) - 1, self.shape[1]))


def read_tenx_hdf5(store: Any) -> CellParts:
    """Read an open HDF5 file of Cell Ranger. The genomes of an old file are its layers."""
    layers = {}
    for name in (names := matrix_groups(store)):
        group = store[name]
        if "features" in group:
            columns = {title: group["features"][title] for title in ("id", "name", "feature_type")}
        else:
            columns = {"id": group["genes"], "name": group["gene_names"]}
        genes = {title: texts(column[:]) for title, column in columns.items()}
        layers[name if len(names) > 1 else "X"] = Layer(_RowsOnDisk(group), genes)
    return CellParts("10x HDF5", layers, pd.DataFrame(index=texts(store[names[0]]["barcodes"][:])))
