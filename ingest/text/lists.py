"""Lists of names and of pairs, with or without a header."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.report import listing
from yeti_db.ingest.text.numerals import is_number, is_text
from yeti_db.ingest.text.table import Row, Source, Table, as_text, column_name, filled, trimmed
from yeti_db.progress import log

_NOUN = (
    "genes?|proteins?|nodes?|symbols?|names?|ids?|identifiers?|interactors?|source|target|from|to|bait|prey|"
    "regulator|tf|partner|entrez|ensembl|uniprot|refseq|hgnc|official|probe(?:set)?|features?|terms?|go|code|"
    "list|first|second|samples?|ref|gid|yorf|uid|row|index|unnamed|time|well|ncbi|participant"
)
_HEADING = re.compile(rf"(?:(?:{_NOUN})[\W_]*)+(?:[ab]|\d)?|v\d|x\d?|col(?:umn)?_?\d", re.IGNORECASE)
_RELATION = re.compile(
    r"pp|pd|pr|rc|cr|gl|gi|pm|mp|ppi|(?:interact|activat|inhibit|bind|regulat|repress|control|cataly)[a-z _-]*|"
    r"[a-z-]+[ _-](?:with|of|to|by)",
    re.IGNORECASE,
)
_ENDS = [
    ("a", "b"),
    ("1", "2"),
    ("source", "target"),
    ("from", "to"),
    ("bait", "prey"),
    ("regulator", "target"),
    ("tf", "target"),
]


def is_heading(cell: str) -> bool:
    """Tell whether a cell reads like the title of a column of names."""
    return len(cell) < 60 and bool(_HEADING.fullmatch(column_name(cell)))


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name.strip().upper())


def heads(cell: str, below: Iterable[str], genes: GeneIndex | None = None) -> bool:
    """Tell whether `cell` is a column's title. `gene1` is not, above `gene2`; nor is a known gene such as ID1."""
    if not is_heading(cell) or _shape(cell) in map(_shape, below):
        return False
    if genes is None or (column_name(cell).isalpha() and column_name(cell) != "tf"):
        return genes is not None or not re.fullmatch(r"id\d|tf", column_name(cell))
    return not genes.recognized([cell])


def _frame_names(table: Table, frame: pd.DataFrame) -> list[str]:
    """Return the names in a frame's column that is titled like one of genes, else in its first column of words.

    An index of words counts as the first column. The names of the columns are never data.
    """
    columns = [(as_text(title), frame.iloc[:, i].tolist()) for i, title in enumerate(frame.columns)]
    if frame.index.dtype.kind not in "iuf" or frame.index.name:
        columns.insert(0, (as_text(frame.index.name), frame.index.tolist()))
    titled = [cells for title, cells in columns if is_heading(title) and not re.match("(?i)unnamed|index|row", title)]
    worded = [cells for _, cells in columns if any(is_text(as_text(cell)) for cell in cells[:50])]
    chosen = next(iter(titled or worded or [cells for _, cells in columns]), [])
    if not (names := [name for cell in chosen if (name := as_text(cell).strip())]):
        raise table.error("it lists no names.")
    return names


def read_names(source: Source) -> list[str]:
    """Read a list of genes or terms: one column of a table, or names separated by commas, semicolons or white space."""
    table = Table(source)
    if table.frame is not None:
        return _frame_names(table, table.frame)
    rows = [[cell.strip() for cell in trimmed(cells)] for _, cells in table.rows()]
    rows = [cells for cells in rows if not cells[0].startswith("#") or any(map(is_heading, cells))]
    for at, cells in enumerate(rows[:20]):
        below = rows[at + 1 : at + 50]
        titled = [i for i, cell in enumerate(cells) if heads(cell, (row[i] for row in below if len(row) > i))]
        if titled and (table.delimiter != " " or len(cells) == len(titled)):
            if at:
                log.info("%s: skipped %d lines above the header.", table, at)
            names = [row[titled[0]] for row in rows[at + 1 :] if len(row) > titled[0] and row[titled[0]]]
            break
    else:
        tabular = len({len(row) for row in rows}) == 1 < len(rows) and any(
            all(is_number(row[i]) and not is_number(row[0]) for row in rows[1:]) for i in range(1, len(rows[0]))
        )
        names = (
            [row[0] for row in rows]
            if tabular
            else [n for row in rows for cell in row for n in re.split(r"[\s,;]+", cell) if n]
        )
    if not names:
        raise table.error("it lists no names.")
    return names


@dataclass
class Pairs:
    """Two columns of names, the line of each row, and the other columns by name (or number, from 1)."""

    error: Callable[..., InputError]
    source: object
    first: list[str]
    second: list[str]
    lines: list[int]
    others: dict[str, list[str]]
    headed: bool


def _titles_numbers(cell: str, column: list[str]) -> bool:
    worded = cell.strip()[:1].isalpha() and cell.strip().lower() not in ("na", "nan")
    return worded and bool(column) and all(map(is_number, column))


def _find_header(start: list[Row], genes: GeneIndex, wanted: list[str]) -> int | None:
    for at, (_, cells) in enumerate(start[:20]):
        below = [row for _, row in start[at + 1 :] if len(row) >= len(trimmed(cells))]
        if wanted and set(wanted) <= set(map(column_name, cells)):
            return at
        if filled(cells) < 2 or (start[at + 1 :] and not below):
            continue
        columns = [[row[i] for row in below] for i in range(len(trimmed(cells)))]
        titles = sum(heads(cell, column, genes) for cell, column in zip(cells, columns, strict=False))
        over_numbers = any(map(_titles_numbers, cells[2:], columns[2:], strict=False))
        opens_file = at == 0 and filled(cells) >= len(columns) - 1
        if titles >= 2 or (opens_file and (titles or over_numbers) and not genes.recognized(cells[:2])):
            return at
    return None


def _gene_columns(header: list[str], rows: list[Row], genes: GeneIndex) -> tuple[int, int]:
    """Of the columns named like the two ends of an edge, choose the pair that holds the most known genes."""
    options = [
        (i, header.index(twin))
        for i, name in enumerate(header)
        for one, other in _ENDS
        if is_heading(name)
        and (twin := re.sub(rf"^{one}(?![a-z])|{one}$", other, name, count=1)) != name
        and twin in header
    ]
    skip = int(header[0] in ("", "unnamed:_0") and len(header) > 2)  # row numbers

    def known(option: tuple[int, int]) -> int:
        return genes.recognized([cells[i] for _, cells in rows for i in option if i < len(cells)])

    between = _has_relations([cells[skip:] for _, cells in rows], genes)
    return max(options, key=known, default=(skip, skip + 1 + between))


def _has_relations(rows: list[list[str]], genes: GeneIndex) -> bool:
    """Tell whether the second column says how the first is related to the third, as in Cytoscape's SIF."""
    rows = [cells for cells in rows if filled(cells) > 1 and not cells[0].startswith("#")]
    triples = [[cell.strip() for cell in cells[:3]] for cells in rows if filled(cells[:3]) == 3]
    if 2 * len(triples) <= len(rows):
        return False
    _, middle, last = (list(set(column)) for column in zip(*triples, strict=True))
    if all(_RELATION.fullmatch(cell) for cell in middle):
        return True
    few = 3 * len(middle) <= len(last) and not any(map(is_number, middle + last))
    worded = all(map(str.islower, middle)) and not any(map(str.islower, last))
    return few and 2 * genes.recognized(last) > len(last) and (worded or 2 * genes.recognized(middle) <= len(middle))


def _read_sif(table: Table, rows: Iterable[Row]) -> Pairs:
    """Read lines of a gene, a relation and one or more partners. A gene alone on its line has no partner."""
    pairs, alone = Pairs(table.error, table, [], [], [], {}, headed=False), []
    for line, row in rows:
        cells = [cell.strip() for cell in trimmed(row)]
        if cells[0].startswith("#"):
            continue
        if len(cells) == 1:
            alone.append(cells[0])
        elif len(cells) == 2:
            raise table.error(f"expected a gene, a relation and a gene, found only {listing(cells)!r}.", line)
        for partner in filter(None, cells[2:]):
            pairs.first.append(cells[0])
            pairs.second.append(partner)
            pairs.lines.append(line)
    if not pairs.lines:
        raise table.error("it lists no pairs of genes.")
    log.info("%s: read as SIF, with genes in column 1, relations in column 2 and partners after them.", table)
    if alone:
        log.warning("%s: %d lines name no pair, and were skipped: %s.", table, len(alone), listing(alone, 3))
    return pairs


def read_pairs(table: Table, genes: GeneIndex, columns: list[str] | None = None) -> Pairs:
    """Read two columns of genes: those that `columns` names, else those that the titles and the cells point to."""
    wanted = [column_name(name) for name in columns or []]
    rows = table.rows()
    start = list(islice(rows, 200))
    at = 0 if table.has_titles and start else _find_header(start, genes, wanted)
    related = at is None and not wanted and _has_relations([cells for _, cells in start], genes)
    if at is None and not wanted and (related or (table.file and table.file.suffix == ".sif")):
        fourth = [cells[3].strip() for _, cells in start if filled(cells[3:4])]
        if genes.bare:
            partners = not all(map(is_number, fourth)) or any(is_number(cells[0]) for _, cells in start)
        else:
            fractions = any("." in cell and is_number(cell) for cell in fourth)
            partners = 2 * genes.recognized(fourth) >= len(fourth) and not fractions
        if partners or 2 * len(fourth) <= len(start):  # else the later columns hold scores or remarks
            return _read_sif(table, chain(start, rows))
        wanted = ["1", "3"]
    width = Counter(len(trimmed(cells)) for _, cells in start).most_common(1)[0][0] if start else 0
    if at is None:
        header = [str(i + 1) for i in range(max(width, 2))]
        skip = next((i for i, (_, cells) in enumerate(start) if filled(cells) >= 2 and not cells[0].startswith("#")), 0)
    else:
        header, skip = [column_name(cell) for cell in trimmed(start[at][1])], at + 1
        header = [""] * (width == len(header) + 1) + header  # R leaves the row names without a title
    if above := [cells[0] for _, cells in start[: skip if at is None else at] if not cells[0].startswith("#")]:
        log.info("%s: skipped the lines above the table: %s.", table, listing(above, 3))
    if not set(wanted) <= set(header):
        raise table.error(f"it has no columns {listing(wanted)}; there are: {listing(header, 20)}.")
    i, j = map(header.index, wanted) if wanted else (0, 1) if at is None else _gene_columns(header, start[skip:], genes)

    rest = [k for k in range(len(header)) if k not in (i, j) and header[k]]
    rest = [k for n, k in enumerate(rest) if n < 3 or re.search("pubmed|pmid|support|label|score|count", header[k])]
    pairs = Pairs(table.error, table, [], [], [], {header[k]: [] for k in rest}, at is not None)
    others = [(k, pairs.others[header[k]]) for k in rest]
    names: dict[str, str] = {}  # one object for each distinct text
    for line, cells in chain(start[skip:], rows):
        if cells[0].startswith("#"):
            continue
        if len(cells) <= max(i, j):
            raise table.error(f"expected two genes, found only {listing(cells)!r}.", line)
        pairs.first.append(names.setdefault(cells[i], cells[i]))
        pairs.second.append(names.setdefault(cells[j], cells[j]))
        pairs.lines.append(line)
        for k, values in others:
            values.append(names.setdefault(cells[k], cells[k]) if k < len(cells) else "")
    if not pairs.lines:
        raise table.error("it lists no pairs of genes.")
    return pairs
