"""Checksums of files, folders and data frames."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.ingest.entries import is_anndata
from yeti_db.ingest.formats.tenx import triplet_files
from yeti_db.ingest.text.files import dataset_files
from yeti_db.storage.tables import digest


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _anndata_checksum(data: Any) -> str:
    """Return a checksum of an AnnData object's tables and matrices. A matrix that is on disk has its file's."""
    tables, matrices = [data.obs, data.var], [data.X, *(data.layers[name] for name in data.layers if name)]
    if data.raw is not None:
        tables, matrices = [*tables, data.raw.var], [*matrices, data.raw.X]
    found = hashlib.sha256(checksum(data.filename).encode() if data.isbacked else b"")
    for matrix in matrices:
        for part in (matrix.data, matrix.indices, matrix.indptr) if hasattr(matrix, "indptr") else (matrix,):
            if isinstance(part, np.ndarray):
                found.update(np.ascontiguousarray(part).data)
    return digest([found.hexdigest(), *map(checksum, tables)])


def checksum(source: str | Path | pd.DataFrame) -> str:
    """Return the SHA-256 of a file, or one that stands for a folder, a 10x triplet or data in memory."""
    if isinstance(source, pd.DataFrame):
        cells = pd.util.hash_pandas_object(source).to_numpy().tobytes()
        return hashlib.sha256(repr(list(source.columns)).encode() + cells).hexdigest()
    if is_anndata(source):
        return _anndata_checksum(source)
    try:
        if len(parts := triplet_files(Path(source))) > 1:
            return digest([_file_checksum(part) for part in parts])
        if Path(source).is_dir():
            return digest(
                [(file.relative_to(source).as_posix(), checksum(file)) for file in dataset_files(Path(source))]
            )
        return _file_checksum(Path(source))
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from None


def visible_files(folder: Path) -> list[Path]:
    """List the files that lie directly in a folder and are not hidden."""
    return sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
