"""`search`: datasets by text, accession or MeSH term, or by likeness to an analysis."""

import pandas as pd

from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import run, scalar


def narrower_terms(con: Connection, term: str) -> list[str]:
    return [row[0] for row in run(con, "narrower_terms", term=" ".join(term.split())).fetchall()]


def search(con: Connection, text: str) -> pd.DataFrame:
    if not scalar(con, "SELECT count(*) FROM mesh_term"):
        log.info("To find narrower MeSH terms too, load their tree with `yeti-db ingest mesh`.")
    return run(con, "search", terms=narrower_terms(con, text), words=text.lower().split()).df()


def similar_datasets(network: OpenNetwork) -> pd.DataFrame:
    """Rank the other datasets and analyses by their likeness to an analysis's study."""
    return run(network.con, "similar_datasets", study_id=network.study_id()).df()
