"""Known regulation, from a file, a frame or loaded gene sets."""

import pandas as pd

from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.kinds.gene_sets import is_loaded, loaded_sets
from yeti_db.ingest.kinds.regulators import pairs_of_sets, read_regulations
from yeti_db.ingest.loading.expand import local_file
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import stem
from yeti_db.ingest.text.table import Source
from yeti_db.storage.database import Connection


def read_reference(con: Connection, source: Source) -> tuple[str, pd.DataFrame]:
    """Return the reference's name, and its pairs as `read_regulations` gives them."""
    genes, report = GeneIndex(con), Report()
    if isinstance(source, pd.DataFrame):
        return "data frame", read_regulations(source, genes, report, admit=False)
    if is_loaded(con, str(source)):
        return str(source), pairs_of_sets(str(source), loaded_sets(con, str(source)), genes, report)
    pairs = read_regulations(local_file(str(source)), genes, report, admit=False)
    report.tell(stem(source))
    return stem(source), pairs
