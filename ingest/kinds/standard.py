"""A custom gold standard: gene, gene, and 1 or 0."""

import numpy as np

from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import StandardEntry
from yeti_db.ingest.kinds.gene_sets import read_gene_sets, store_sets
from yeti_db.ingest.kinds.sleipnir import dab_pairs, distinct_pairs
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.lists import read_pairs
from yeti_db.ingest.text.numerals import label_number
from yeti_db.ingest.text.table import Table
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import insert

_LABELS: dict[str | float, int] = {1: 1, "true": 1, "yes": 1, 0: 0, -1: 0, "false": 0, "no": 0}


def _label(cell: str) -> int:
    """Read a cell as the label 0 or 1, or return -1 if it is neither."""
    return _LABELS.get(label_number(cell), _LABELS.get(cell.strip().lower(), -1))


def load_standard(con: Connection, input_id: int, entry: StandardEntry, genes: GeneIndex) -> Report:
    report = Report()
    source = InputFile(entry.path, streamed=True) if isinstance(entry.path, str) else entry.path
    if isinstance(source, InputFile) and source.suffix == ".dab":
        pairs = dab_pairs(source)
    else:
        pairs = read_pairs(Table(source), genes)
    if not pairs.others:
        raise pairs.error("expected three columns: gene, gene, and 1 for related or 0 for unrelated.")
    cells = pairs.others.get("label") or next(iter(pairs.others.values()))
    codes = {cell: _label(cell) for cell in set(cells)}
    labels = np.array([codes[cell] for cell in cells])
    if (labels < 0).any():
        row = int(labels.argmin())
        raise pairs.error(f"the label is {cells[row]!r}, not 0 or 1.", pairs.lines[row])
    if len(set(codes.values())) < 2:
        raise pairs.error("a gold standard needs both related (1) and unrelated (0) pairs.")
    a, b, labels = distinct_pairs(pairs, labels, genes, report)
    insert(con, "custom_pair", {"gene_a": a, "gene_b": b, "label": labels}, input_id=input_id)
    report.decisions |= {"positives": int(labels.sum()), "negatives": int((labels == 0).sum())}
    if entry.contexts:
        store_sets(con, input_id, "context", read_gene_sets(entry.contexts, genes, report, fewest=2))
    return report
