"""Writing a warehouse anew. DuckDB only marks rows as deleted, so their bytes stay until then."""

import shutil
import tempfile
from pathlib import Path

from yeti_db.errors import YetiError
from yeti_db.storage.database import Database, literal


def compact(db: Database) -> None:
    """Replace the file with a copy of what its tables hold. Others may read meanwhile; a failure changes nothing."""
    path = db.path.resolve()
    with (
        tempfile.TemporaryDirectory(dir=path.parent, prefix=f"{path.name}.copy-") as folder,
        Database(copy := Path(folder, "fresh.duckdb")).blank() as con,
    ):
        copied = path.stat()
        con.execute(f"ATTACH {literal(str(path))} AS old (READ_ONLY); COPY FROM DATABASE old TO fresh; CHECKPOINT")
        if path.stat().st_ino != copied.st_ino or Path(f"{path}.wal").exists():
            raise YetiError("Another command changed it meanwhile.")
        shutil.copymode(path, copy)
        copy.replace(path)  # both files are still locked against writers
