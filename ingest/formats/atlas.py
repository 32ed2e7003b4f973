"""Atlases of expression by tissue or cell line: the Human Protein Atlas's long tables, and how to tell an atlas."""

import re
import unicodedata
from array import array
from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np

from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.numerals import is_text, label_number
from yeti_db.ingest.text.table import Table

_PLACES, _UNITS = ("tissue", "cellline", "celltype", "immunecell", "brainregion"), ("ntpm", "ncpm", "ptpm", "tpm")
_ATLAS_NAME = re.compile(r"(?<![a-z])(tissues|cell.?(lines|types)|celline|atlas)(?![a-z])", re.IGNORECASE)
_ACCESSION = re.compile(r"GSM\d|[SED]R[RSX]\d|GTEX.\d|TCGA")
_WELL_KNOWN = {
    *("liver", "lung", "kidney", "spleen", "testis", "pancreas", "heart", "colon", "stomach", "ovary", "prostate"),
    *("hela", "a549", "k562", "mcf7", "hepg2", "hek293", "thp1", "jurkat", "u2os"),
    *("bcells", "tcells", "nkcells", "monocytes", "macrophages", "fibroblasts", "hepatocytes"),
}


def tissue_key(name: str) -> str:
    """Reduce the name of a tissue or cell line to its letters and digits, so that Hep G2 is HepG2."""
    return re.sub(r"[^\w+]|_", "", unicodedata.normalize("NFKC", name).casefold())


def is_atlas(name: str, samples: Sequence[str]) -> bool:
    """Tell by its name, or by those of its samples, whether a dataset has one column for each tissue or cell line."""
    named = bool(_ATLAS_NAME.search(name)) and not any(map(_ACCESSION.match, samples))
    return named or len(_WELL_KNOWN.intersection(map(tissue_key, samples))) >= 3


def _columns(cells: list[str]) -> list[int] | None:
    """Find the gene, its name, the tissue and the value in a header."""
    titles = [tissue_key(cell) for cell in cells[:20]]
    wanted = (("gene",), ("genename", "gene"), _PLACES, _UNITS)
    found = [next((titles.index(title) for title in some if title in titles), -1) for some in wanted]
    return found if min(found) >= 0 else None


def is_long_atlas(table: Table) -> bool:
    """Tell whether a table of text has a row for each gene in each tissue."""
    return bool(table.file and table.file.kind == "text") and any(_columns(row) for _, row in islice(table.rows(), 10))


def read_long_atlas(table: Table, report: Report) -> Matrix:
    """Read such a table as genes by tissues. A gene that has no row for a tissue has a gap there."""
    rows = table.rows()
    header, (gene, symbol, place, value) = next((cells, found) for _, cells in rows if (found := _columns(cells)))
    genes, places, width = dict[tuple[str, str], int](), dict[str, int](), max(gene, symbol, place, value)
    at_row, at_column, numbers = array("q"), array("q"), array("d")
    spellings, key_of = dict[str, str](), cache(tissue_key)
    for line, cells in rows:
        if len(cells) <= width:
            raise table.error(f"{len(cells)} cells under a header of {len(header)}.", line)
        if not (key := key_of(cells[place])):
            raise table.error(f"the row names no {header[place].strip().lower()}.", line)
        numbers.append(label_number(cells[value]))
        if numbers[-1] != numbers[-1] and is_text(cells[value]):
            raise table.error(f"{cells[value][:40]!r} under {header[value]} is not a number.", line)
        at_row.append(genes.setdefault((cells[gene].strip(), cells[symbol].strip()), len(genes)))
        at_column.append(places.setdefault(spellings.setdefault(key, cells[place].strip()), len(places)))
    if not genes:
        raise table.error("it has no rows under its header.")
    table.check_size(len(genes), len(places))
    ids, symbols = map(list, zip(*genes, strict=True))
    flat = np.asarray(at_row) * len(places) + np.asarray(at_column)
    if (repeats := np.bincount(flat)).max() > 1:
        row, column = divmod(int(repeats.argmax()), len(places))
        raise table.error(f"{ids[row]} has {repeats.max()} rows for {list(places)[column]}. Keep one for each.")
    values = np.full((len(genes), len(places)), np.nan)
    values.flat[flat] = numbers
    report.decisions["format"] = f"long table of {header[value].strip()}"
    names = {header[gene]: ids, header[symbol]: symbols}
    return Matrix(names, list(places), values, genes_in_rows=True, scale="linear")
