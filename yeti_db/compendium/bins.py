"""Each dataset's bins: what a method adds for them, and what they mean."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays


def load_tables(con: Connection, method: str, context_ids: list[int]) -> tuple[list[int], list[Array], Array]:
    """Load the datasets that a method uses, a states x contexts table for each, and the contexts' prior log-odds."""
    chosen = "method = ? AND context_id IN (SELECT unnest(?))"
    ids, values = arrays(
        con,
        f"SELECT dataset_id, log_ratio FROM log_ratio JOIN dataset USING (dataset_id) WHERE {chosen} "
        "ORDER BY name, dataset_id, state, context_id",
        method,
        context_ids,
    )
    (prior,) = arrays(con, f"SELECT log_odds FROM prior WHERE {chosen} ORDER BY context_id", method, context_ids)
    starts = np.flatnonzero(np.diff(ids, prepend=-1))
    return ids[starts].tolist(), np.split(values.reshape(-1, len(context_ids)), starts[1:] // len(context_ids)), prior


def _bin_words(storage: str, bins: int, listing: bool) -> list[str]:
    if storage == "profiles":
        grades = ["far less", "less", "as usual", "more", "much more", "far more", "far more"]
        return ["correlated as usual" if word == "as usual" else f"{word} correlated than usual" for word in grades]
    if storage == "sets":
        return ["few shared sets or none"] * 3 + ["some shared sets"] * 2 + ["many shared sets"] * 3
    if listing:
        return ["not listed", "listed", *(f"listed, support {level} of {bins - 1}" for level in range(2, bins))]
    return [f"score at level {level + 1} of {bins}" for level in range(bins)]


def bins_in_words(con: Connection) -> dict[str, list[str]]:
    """Say what each state of each dataset means. The datasets are in the order of `load_tables`."""
    rows = con.execute("SELECT name, storage, bins, default_state = 1 FROM dataset ORDER BY name").fetchall()
    return {name: ["does not cover the pair", *_bin_words(*shape)] for name, *shape in rows}
