"""Where an input came from, and the fingerprint that tells whether it has changed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.checksums import checksum
from yeti_db.ingest.downloads.sources import is_remote
from yeti_db.ingest.entries import Entry
from yeti_db.ingest.report import Report
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import digest, insert, insert_row, now

_SHARED_FILES = ("metadata", "samples")
"""These describe many datasets. Each dataset's own rows are among its options, so only those count."""


@dataclass
class Provenance[E: Entry]:
    """Says what an input was made from.

    `entry` has local files in place of addresses. `files` holds each file's role, its address or resolved path, and
    its checksum.
    """

    entry: E
    files: list[tuple[str, str, str]]
    options: dict[str, Any]
    fingerprint: str

    def record(self, con: Connection, input_id: int, kind: str, name: str, report: Report, feeds: str | None) -> None:
        insert_row(
            con,
            "input",
            input_id=input_id,
            kind=kind,
            name=name,
            fingerprint=self.fingerprint,
            feeds=feeds,
            options=self.options,
            decisions=report.decisions,
            loaded_at=now(),
        )
        for table, names, rows in (
            ("input_file", ("role", "path", "sha256"), self.files),
            ("input_count", ("outcome", "reason", "n", "examples"), report.rows()),
        ):
            insert(con, table, dict(zip(names, zip(*rows, strict=True), strict=True)), input_id=input_id)


def provenance[E: Entry](entry: E, genes: GeneIndex) -> Provenance[E]:
    """Download what is remote, and take the checksums."""
    files: list[tuple[str, str, str]] = []

    def localize(role: str, source: str | pd.DataFrame) -> str | pd.DataFrame:
        if not isinstance(source, str):
            shown = "(data frame)"
        elif is_remote(source):
            from yeti_db.ingest.downloads.download import fetch_one

            shown, source = source, str(fetch_one(source, None if files else entry.sha256))
        else:
            shown = str(Path(source).resolve())
        files.append((role, shown, checksum(source)))
        return source

    local: dict[str, Any] = {}
    for role in entry.FILES:
        if (value := getattr(entry, role)) is not None:
            local[role] = [localize(role, v) for v in value] if isinstance(value, list) else localize(role, value)
    if entry.sha256 not in (None, files[0][2]):
        raise InputError(f"{files[0][1]}: its SHA-256 is {files[0][2]}, not the {entry.sha256} that was asked for.")
    options = entry.model_dump(exclude={"name", "sha256", *entry.FILES}, exclude_defaults=True)
    contents = [(role, sha256) for role, _, sha256 in files if role not in _SHARED_FILES]
    fingerprint = digest([entry.KIND, contents, options, None if entry.KIND == "genes" else genes.fingerprint])
    return Provenance(entry.model_copy(update=local), files, options, fingerprint)
