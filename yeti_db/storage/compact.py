"""Writing a warehouse anew. DuckDB only marks rows as deleted, so their bytes stay until then."""

import glob
import shutil
import tempfile
from pathlib import Path

from yeti_db.errors import YetiError
from yeti_db.outputs import copy_permissions
from yeti_db.storage import database
from yeti_db.storage.database import Database, literal
from yeti_db.storage.turns import turns_at

_COPY = "fresh.duckdb"


def _state(path: Path) -> tuple[int, int, bool]:
    """Return values that change whenever another command writes to the file or replaces it."""
    found = path.stat()
    return found.st_ino, found.st_mtime_ns, Path(f"{path}.wal").exists()


def compact(db: Database) -> None:
    """Replace the file with a copy of what its tables hold. Others may read meanwhile; a failure changes nothing."""
    path = db.path.resolve()
    with (
        turns_at(path).writing(),
        tempfile.TemporaryDirectory(dir=path.parent, prefix=f"{path.name}.copy-") as folder,
        Database(copy := Path(folder, _COPY)).blank() as con,
    ):
        copy_permissions(path, copy)
        before = _state(path)
        con.execute(f"ATTACH {literal(str(path))} AS old (READ_ONLY); COPY FROM DATABASE old TO fresh; CHECKPOINT")
        if not database.OPEN_FILES_CAN_GO:
            con.close()  # elsewhere both files stay locked against writers until the end
        if _state(path) != before or before[-1]:
            raise YetiError("Another command changed it meanwhile.")
        copy.replace(path)


def delete_abandoned_copies(db: Database) -> None:
    """Delete what a killed `compact` left. The caller holds the file for writing, so none is still running."""
    path = db.path.resolve()
    for folder in path.parent.glob(f"{glob.escape(path.name)}.copy-*/"):
        if {file.name for file in folder.iterdir()} - {f"{_COPY}.wal", f"{_COPY}.tmp"} == {_COPY}:
            shutil.rmtree(folder)
