"""Finding a tissue or cell line among the samples of the compendium's datasets."""

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.ingest.formats.atlas import is_atlas, tissue_key
from yeti_db.naming import suggestion
from yeti_db.storage.database import Connection

_NO_ATLAS = (
    "No table of expression by tissue is loaded. Run `yeti-db ingest expression hpa_tissues` for the Human Protein "
    "Atlas's, or load your own with --name tissues. Then run `yeti-db build`."
)


def _samples(con: Connection) -> pd.DataFrame:
    """List every sample of the compendium, and mark those of atlases."""
    rows = con.execute(
        "SELECT s.name AS tissue, i.name AS dataset, input_id, position FROM sample s JOIN input i USING (input_id) "
        "WHERE kind = 'expression' ORDER BY dataset, lower(tissue), position"
    ).df()
    atlases = [name for name, some in rows.groupby("dataset") if is_atlas(str(name), some.tissue.tolist())]
    return rows.assign(in_atlas=rows.dataset.isin(atlases))


def list_tissues(con: Connection, text: str) -> pd.DataFrame:
    """List the tissues and cell lines of the loaded atlases whose names hold `text`."""
    rows = _samples(con).query("in_atlas")
    if rows.empty:
        raise InputError(_NO_ATLAS)
    wanted = [tissue_key(text) in tissue_key(name) for name in rows.tissue]
    return rows.loc[wanted, ["tissue", "dataset"]].reset_index(drop=True)


def find_tissue(con: Connection, typed: str) -> tuple[str, str, int, int]:
    """Find `TISSUE` or `DATASET:TISSUE`, in any case. Returns both names, the dataset's ID and the sample's place."""
    rows = _samples(con)
    full = (rows.dataset + ":" + rows.tissue).astype(str)
    exact = (rows.tissue == typed) | (full == typed)
    alike = (rows.tissue.map(tissue_key) == tissue_key(typed)) | (full.map(tissue_key) == tissue_key(typed))
    found = next((rows[m] for m in (exact & rows.in_atlas, alike & rows.in_atlas, exact, alike) if m.any()), rows[:0])
    if len(found) > 1:
        raise InputError(f"{typed!r} is in several tables. Give one of: {', '.join(full[found.index][:8])}.")
    if found.empty:
        known = rows.tissue[rows.in_atlas].tolist()
        unknown = f"No tissue is called {typed!r}.{suggestion(typed, known)} `yeti-db tissues` lists them."
        raise InputError(unknown if known else _NO_ATLAS)
    return found.tissue.iloc[0], found.dataset.iloc[0], int(found.input_id.iloc[0]), int(found.position.iloc[0])
