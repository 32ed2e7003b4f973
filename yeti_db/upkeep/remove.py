"""Removing a load or a network, down to its bytes."""

from contextlib import suppress

import duckdb

from yeti_db.arrays.checkpoints import is_checkpoint
from yeti_db.errors import InputError, YetiError
from yeti_db.naming import suggestion
from yeti_db.progress import log
from yeti_db.storage.compact import compact, delete_abandoned_copies
from yeti_db.storage.database import Connection, Database, first_line
from yeti_db.storage.ownership import delete_owned, empty_tables, unload
from yeti_db.storage.tables import column, scalar


def _find(con: Connection, name: str, kind: str | None) -> tuple[int, str]:
    """Return the ID and kind of the one load or network that has this name."""
    found = con.execute(
        "SELECT network_id, 'network', dataset_id FROM stored_network WHERE name = $1 UNION ALL "
        "SELECT input_id, kind, NULL FROM input WHERE name = $1 "
        "AND input_id NOT IN (SELECT network_id FROM stored_network)",
        [name],
    ).fetchall()
    kinds = {owner: its_kind for owner, its_kind, _ in found if kind is None or its_kind == kind.replace("-", "_")}
    # The catalog's analysis of a dataset has the dataset's name, and goes with it.
    matches = [(owner, kinds[owner]) for owner, _, dataset_id in found if owner in kinds and dataset_id not in kinds]
    if not matches:
        known = column(con, "SELECT name FROM input UNION SELECT name FROM stored_network")
        raise InputError(f"No {kind or 'load or network'} is called {name!r}.{suggestion(name, known)}")
    if len(matches) > 1:
        choices = " or ".join(f"--kind {its_kind}" for _, its_kind in matches)
        raise InputError(f"Two things are called {name!r}. Add {choices}.")
    return matches[0]


def _delete(con: Connection, owner: int) -> None:
    """Delete a load or network. What the builds made of a load goes too, as it holds sums over that load."""
    if scalar(con, "SELECT feeds FROM input WHERE input_id = ?", owner) and scalar(con, "SELECT count(*) FROM build"):
        empty_tables(con, "build")
        for built in column(con, "SELECT network_id FROM stored_network WHERE kind IN ('generic', 'source')"):
            delete_owned(con, built)
        log.warning("The build and the networks made from it are now stale. Run `yeti-db build`.")
    unload(con, owner)


def _delete_unfinished_work(db: Database) -> None:
    """Delete the checkpoints of interrupted commands, which hold values and sample names."""
    for file in db.resume_folder.glob("*"):
        if is_checkpoint(file):
            file.unlink(missing_ok=True)
    with suppress(OSError):  # there is none, or the user keeps other files in it
        db.resume_folder.rmdir()


def _rewrite(db: Database) -> None:
    try:
        compact(db)
    except (YetiError, OSError, duckdb.Error) as error:
        raise YetiError(f"{db.path} could not be written anew: {first_line(error)}") from None


def purge(db: Database) -> None:
    """Delete every trace of removed data: in the file's bytes, and in what interrupted commands left beside it."""
    if not db.path.exists() and db.resume_folder.is_dir():  # a first load that failed leaves only this folder
        _delete_unfinished_work(db)
        return
    with db.writing():
        _delete_unfinished_work(db)
        delete_abandoned_copies(db)
    _rewrite(db)


def remove(db: Database, name: str, kind: str | None, *, rewrite: bool) -> str:
    """Remove a load or network and return its kind. A network and a load may share a name; `kind` then chooses."""
    with db.writing() as con:
        owner, kind = _find(con, name, kind)
        if kind == "genes":
            raise InputError(
                "Everything else rests on the gene table. Load a newer one over it, or start a new warehouse."
            )
        came_from_a_file = scalar(con, "SELECT count(*) FROM input WHERE input_id = ?", owner)
        _delete(con, owner)
        _delete_unfinished_work(db)
        delete_abandoned_copies(db)
    if came_from_a_file and not rewrite:
        log.info("%s is in no table. Its bytes stay in the file until `yeti-db purge`.", name)
    elif came_from_a_file:
        log.info("%s is deleted. Writing %s anew, so that no trace of it stays.", name, db.path)
        try:
            _rewrite(db)
        except YetiError as error:
            log.warning("%s is in no table, but its bytes stay in the file until `yeti-db purge`. %s", name, error)
    return kind
