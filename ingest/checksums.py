"""Checksums of files, folders and data frames."""

import hashlib
from pathlib import Path

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.ingest.text.files import dataset_files
from yeti_db.storage.tables import digest


def checksum(source: str | Path | pd.DataFrame) -> str:
    """Return the SHA-256 of a file, or one that stands for a folder's files or for a data frame."""
    if isinstance(source, pd.DataFrame):
        cells = pd.util.hash_pandas_object(source).to_numpy().tobytes()
        return hashlib.sha256(repr(list(source.columns)).encode() + cells).hexdigest()
    try:
        if Path(source).is_dir():
            return digest(
                [(file.relative_to(source).as_posix(), checksum(file)) for file in dataset_files(Path(source))]
            )
        with Path(source).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from None


def visible_files(folder: Path) -> list[Path]:
    """List the files that lie directly in a folder and are not hidden."""
    return sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
