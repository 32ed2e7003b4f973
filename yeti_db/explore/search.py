"""`search`: datasets by text, accession or MeSH term, or by likeness to an analysis."""

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.networks.names import Network
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import run, scalar


def narrower_terms(con: Connection, term: str) -> list[str]:
    return [row[0] for row in run(con, "narrower_terms", term=" ".join(term.split())).fetchall()]


def search(con: Connection, text: str) -> pd.DataFrame:
    if not scalar(con, "SELECT count(*) FROM mesh_term"):
        log.info("To find narrower MeSH terms too, load their tree with `yeti-db ingest mesh`.")
    return run(con, "search", terms=narrower_terms(con, text), words=text.lower().split()).df()


def similar_datasets(con: Connection, network: Network) -> pd.DataFrame:
    if network.kind != "yeti":
        raise InputError(f"{network.name} is not an analysis, so it has no dataset to compare.")
    return run(con, "similar_datasets", network_id=network.network_id).df()
