"""`genes`: what an analysis made of each gene."""

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log
from yeti_db.storage.tables import run
from yeti_db.studies.findings import GENE_COLUMNS, gene_findings


def gene_table(network: OpenNetwork, top: int) -> pd.DataFrame:
    """List an analysis's genes by rising P value if it has a contrast, and else by falling relevance."""
    if top < 0:
        raise InputError("--top must be at least 1, or 0 for all genes.")
    study_id = network.study_id()
    network.warn_if_stale()
    found = run(network.con, "study_genes", study_id=study_id, network_id=network.network_id).df()
    if said := gene_findings(network.con, study_id):
        log.info("%s: %s", network.name, said.summary)
        for caution in said.cautions:
            log.warning("%s: %s", network.name, caution)
    else:
        found = found.drop(columns=list(GENE_COLUMNS))
    if 0 < top < len(found):
        log.info("These are the first %d of %s genes. --top 0 gives all.", top, f"{len(found):,}")
    return found.head(top or len(found))
