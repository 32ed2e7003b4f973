"""Finding the files of an analysis again, for those of format 1, which stored no values."""

import json

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry, validated
from yeti_db.ingest.provenance import provenance
from yeti_db.storage.database import Connection


def recorded_entry(con: Connection, input_id: int) -> ExpressionEntry:
    """Return the files and options that an analysis recorded, if the files still have their checksums."""
    name, options = con.execute("SELECT name, options FROM input WHERE input_id = ?", [input_id]).fetchall()[0]
    # Tables of metadata and sample labels are not needed again, as their rows are among the options.
    files = con.execute(
        "SELECT role, path, sha256 FROM input_file WHERE input_id = ? AND role IN ('path', 'platform') ORDER BY role",
        [input_id],
    ).fetchall()
    entry = validated(ExpressionEntry, json.loads(options) | {role: path for role, path, _ in files} | {"name": name})
    try:
        now = provenance(entry, GeneIndex(con)).files
    except InputError:
        now = []
    if [sha256 for *_, sha256 in now] != [sha256 for *_, sha256 in files]:
        needed = " and ".join(f"{path} (SHA-256 {sha256})" for _, path, sha256 in files)
        raise InputError(
            f"It was made by a release that stored no values, and its data is gone or has changed: {needed}. "
            f"Put that back, or run `yeti-db analyze FILE --name {name} --replace`."
        )
    return entry
