"""The MeSH tree, by which a disease term also finds its narrower ones."""

import re

from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import MeshEntry
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.table import Table
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import insert

MAX_ROWS = 1_000_000
_NUMBER, _IDENTIFIER = re.compile(r"[A-Z]\d\d(\.\d+)*", re.IGNORECASE), re.compile(r"D\d{6,}", re.IGNORECASE)


def load_mesh(con: Connection, input_id: int, entry: MeshEntry, _: GeneIndex) -> Report:
    """Load the MeSH tree from NLM's mtrees file, or from any table of headings with a tree number and perhaps an ID, in
    any column order.
    """
    table, report = Table(entry.path), Report()
    rows: dict[tuple[str | None, str, str], None] = {}
    for line, cells in table.rows():
        texts = [cell.strip() for cell in cells if cell.strip()]
        numbers, ids = list(filter(_NUMBER.fullmatch, texts)), list(filter(_IDENTIFIER.fullmatch, texts))
        names = [text for text in texts if text not in numbers + ids]
        if not (numbers and names):
            if rows:
                raise table.error("expected a heading and its tree number, such as C01.925.", line)
            continue  # a title or the header
        report.read += 1
        if report.read > MAX_ROWS:
            raise table.error(f"it has more than the limit of {MAX_ROWS:,} rows.")
        rows |= {(ids[0].upper() if ids else None, names[0], number.upper()): None for number in numbers}
    if not rows:
        raise table.error("expected MeSH headings with tree numbers, such as Virus Diseases;C01.925.")
    columns = dict(zip(("identifier", "name", "tree_number"), zip(*rows, strict=True), strict=True))
    insert(con, "mesh_term", columns, input_id=input_id)
    return report
