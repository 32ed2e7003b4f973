"""`refresh`: redoing stale analyses from what the warehouse holds."""

from collections.abc import Sequence
from dataclasses import fields

import pandas as pd

from yeti_db.errors import InputError, StaleError, YetiError, raise_together
from yeti_db.genes.index import GeneIndex
from yeti_db.methods.freshness import fresh_build_key
from yeti_db.networks.analysis import Analyst
from yeti_db.networks.lookup import find_network
from yeti_db.networks.names import find_functional
from yeti_db.networks.stored import PATIENCE
from yeti_db.networks.sweeping import EdgeLimits
from yeti_db.progress import track
from yeti_db.storage.database import Database
from yeti_db.storage.ownership import delete_owned
from yeti_db.storage.tables import column
from yeti_db.studies.recorded import recorded_entry
from yeti_db.studies.study import read_study, stored_study


def _redo(db: Database, name: str) -> None:
    """Analyze one study again, by its own method, and store as many edges as it had."""
    with db.reading() as con:
        network = find_functional(con, name)
        study_id, before, parameters = network.study_id(), network.recorded("summary"), network.recorded("parameters")
        file = None
        if not (study := stored_study(con, study_id)):
            file = read_study(recorded_entry(con, study_id), GeneIndex(con))
            study = file.study
        analysis = Analyst(con, network.method).analyze(name, study, before["fingerprint"])
        analysis.summary |= {"catalog": True} if before.get("catalog") else {}
        limits = None
        if network.complete_from is not None:
            limits = EdgeLimits(*(parameters[limit.name] for limit in fields(EdgeLimits)))
        sweep = analysis.prepare_sweep(con, limits, db.resume_folder)
    sweep()
    with db.writing(patience=PATIENCE) as con:
        current = find_functional(con, name)
        if (network_id := current.network_id) is None or current.recorded("summary") != before:
            raise StaleError("It was made anew while this ran, and was left as it is.")
        dataset_id = None if current.study_id() == network_id else current.study_id()
        delete_owned(con, network_id, ("network_id", "input_id") if file else ("network_id",))
        if file:
            file.save(con, network_id, name)
        analysis.save(con, network_id, dataset_id)


def refresh(db: Database, names: Sequence[str]) -> pd.DataFrame:
    """Redo those of the named analyses, else of all, that are stale. Each is saved as soon as it is done."""
    with db.reading() as con:
        names = list(dict.fromkeys(names)) or column(
            con, "SELECT name FROM stored_network WHERE kind = 'yeti' ORDER BY 1"
        )
        for name in names:
            find_network(con, name).study_id()
        networks = [find_functional(con, name) for name in names]
        stale = [network for network in networks if network.stale]
        unbuilt: dict[str, str] = {}
        for network in stale:
            try:
                fresh_build_key(con, network.method)
            except YetiError as error:
                unbuilt[network.name] = str(error)
    problems = list(dict.fromkeys(unbuilt.values()))
    for network in track(pending := [n for n in stale if n.name not in unbuilt], "Refreshing", len(pending)):
        try:
            _redo(db, network.name)
        except (InputError, StaleError) as error:
            problems.append(f"{network.name}: {error}")
    raise_together(problems)
    rows = [(network.name, network.method_name, "refreshed" if network.stale else "up to date") for network in networks]
    return pd.DataFrame(rows, columns=["network", "method", "status"])
