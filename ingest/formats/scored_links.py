"""STRING's links with their channels, as its downloads and its web pages give them."""

import re
from dataclasses import dataclass, field
from itertools import chain, islice
from math import prod

from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.files import InputFile
from yeti_db.ingest.text.numerals import label_number
from yeti_db.ingest.text.table import Table, column_name

CONFIDENCES = (0.15, 0.4, 0.7, 0.9)
"""The least confidence of each bin, which STRING calls low, medium, high and highest."""
_COMBINED, _LEAST_COMBINED, _PRIOR = "combined_score", 0.4, 0.041
_CHANNELS = {
    "neighborhood": "neighbou?rhood",
    "fusion": "fusion",
    "cooccurrence": "co_?occurr?ence",
    "coexpression": "co_?expression",
    "experiments": "experiment",
    "database": "database",
    "textmining": "text_?mining",
}


@dataclass
class Links:
    """Pairs of names, each with a confidence from 0 to 1."""

    first: list[str] = field(default_factory=list)
    second: list[str] = field(default_factory=list)
    confidences: list[float] = field(default_factory=list)


def is_string(table: Table) -> bool:
    """Tell whether a table has STRING's header."""
    return any(_COMBINED in map(column_name, cells) for _, cells in islice(table.rows(), 20))


def has_text_mining(head: bytes) -> bool:
    """Tell from the start of a file whether it has STRING's text mining beside other channels."""
    lines = head.lower().splitlines()[:20]
    return any(
        all(re.search(form, line) for form in (b"combined.score", b"text.?mining", b"experiment")) for line in lines
    )


def _channel_columns(table: Table, header: list[str], wanted: list[str]) -> list[int]:
    """Find the columns of the named channels, with those transferred from other species."""
    present = {
        name: [i for i, title in enumerate(header) if re.search(form, title)] for name, form in _CHANNELS.items()
    }
    present = {name: columns for name, columns in present.items() if columns}
    chosen: set[int] = set()
    for channel in (column_name(one).replace("-", "_") for some in wanted for one in some.split(",")):
        found = [n for n in present if re.search(_CHANNELS[n], channel) or (channel == "data" and n != "textmining")]
        if not found:
            choices = f"Choose from: {', '.join(present)}, data" if present else "Use STRING's detailed or full links"
            raise table.error(f"it has no channel {channel!r}. {choices}.")
        chosen.update(*(present[name] for name in found))
    return sorted(chosen)


def _combined(confidences: list[float]) -> float:
    """Combine channels as STRING does, so that the prior which each of them includes counts only once."""
    return round(1 - (1 - _PRIOR) * prod(min((1 - value) / (1 - _PRIOR), 1) for value in confidences), 6)


def read_links(table: Table, channels: list[str], ends: list[str] | None, report: Report) -> Links:
    """Read the links of medium confidence or more, each with its combined score or with that of the `channels`."""
    rows = table.rows()
    titles = ([column_name(cell) for cell in cells] for _, cells in rows)
    header, start = next(row for row in titles if _COMBINED in row), list(islice(rows, 200))
    others = [t for t in header if t and not re.search("|".join([*_CHANNELS.values(), "score|homology|unnamed"]), t)]
    named = [column_name(end) for end in ends] if ends else others[:2]
    if len(named) < 2 or not set(named) <= set(header) - {_COMBINED}:
        raise table.error(f"it has no columns {listing(named)} of genes; there are: {listing(header, 20)}.")
    (a, b), last = map(header.index, named), header.index(_COMBINED)
    columns = _channel_columns(table, header, channels) or [last]
    unit = 1000 if any(label_number(cells[last]) > 1 for _, cells in start if len(cells) > last) else 1

    def score(line: int, cells: list[str], column: int) -> float:
        if not 0 <= (value := label_number(cells[column]) / unit) <= 1:
            raise table.error(f"{cells[column][:40]!r} under {header[column]} is not a score from 0 to {unit}.", line)
        return value

    links, weak, names = Links(), 0, dict[str, str]()  # one object for each distinct name
    for line, cells in chain(start, rows):
        if cells[0].startswith("#"):
            continue
        if len(cells) <= max(a, b, last, columns[-1]):
            raise table.error(f"{len(cells)} cells under a header of {len(header)}.", line)
        report.read += 1
        if score(line, cells, last) < _LEAST_COMBINED:
            weak += 1
        elif (confidence := _combined([score(line, cells, i) for i in columns])) >= CONFIDENCES[0]:
            links.first.append(names.setdefault(cells[a], cells[a]))
            links.second.append(names.setdefault(cells[b], cells[b]))
            links.confidences.append(confidence)
    report.drop(f"combined score under {_LEAST_COMBINED}", [], weak)
    report.drop("rests on other channels", [], report.read - weak - len(links.first))
    report.decisions["channels"] = ", ".join(header[i] for i in columns)
    if not links.first:
        raise table.error(f"no link of medium confidence has evidence in {report.decisions['channels']}.")
    return links


def read_protein_genes(path: str, genes: GeneIndex) -> dict[str, str]:
    """Read the gene of each protein from STRING's protein.info, or from any table of a protein and its gene."""
    table, found = Table(InputFile(path)), dict[str, str]()
    for line, cells in table.rows():
        protein, gene = (*(cell.strip() for cell in cells), "")[:2]
        if gene and found.setdefault(protein, gene) != gene and column_name(protein) != "string_protein_id":
            raise table.error(f"{protein} has several names. Give STRING's protein.info, not its aliases.", line)
    if not (genes.bare or genes.recognized(list(found.values())[:: len(found) // 200 + 1])):
        raise table.error("expected proteins in the first column and known genes in the second.")
    return found
