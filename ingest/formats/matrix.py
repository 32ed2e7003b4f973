"""A numeric table with named rows and columns, whatever stands above, beside or inside it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.lists import heads, is_heading
from yeti_db.ingest.text.numerals import decimal_mark, is_number, is_text, to_number, to_numbers
from yeti_db.ingest.text.table import Row, Table, column_name, filled, trimmed

_CELLS_AT_ONCE = 16_384
_NOT_A_SAMPLE = re.compile(
    r"gweight|gorder|description|gene_?(description|title|type|biotype|length)|biotype|chr|chrom|chromosome|start|end|stop|"
    r"strand|length|width|eff(ective)?_?length|basemean|log2?_?fc|log2_?fold_?change|lfcse|stat|p_?val(ue)?|p-value|padj|"
    r"adj_p_val|fdr|q_?value|aveexpr|logcpm|mean|average|total|sum|.*detection_?p_?val(ue)?"
)
_NAME_COLUMN = re.compile(r"(?!sample|time|well|[vx]\d*$|col)(?!.*[\d_][ab]?$)")


@dataclass
class Study:
    """What a file says about its experiment. `labels` maps a sample to its attributes."""

    title: str | None = None
    summary: str | None = None
    accession: str | None = None
    platform: str | None = None
    mesh: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    samples: list[str] = field(default_factory=list)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)


@dataclass
class Matrix:
    """`names` holds the columns that may name the rows, the first column first."""

    names: dict[str, list[str]]
    columns: list[str]
    values: Array
    header_line: int | None = None
    study: Study = field(default_factory=Study)
    genes_in_rows: bool = False
    """The format says so."""
    probes: bool = False
    """The first column holds probes, whatever they look like."""
    scale: str | None = None
    set_aside: list[str] = field(default_factory=list)
    """The later columns of `names` that a plain table had among its numbers."""
    decimal: str = "."


def _is_note(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "!"))


def _spans_table(cells: list[str], width: int) -> bool:
    """Mostly filled, or whole with many gaps; a title fills one cell."""
    if 2 * filled(cells) > width and len(cells) >= width - 1:
        return True
    return len(cells) >= width and sum(map(is_number, cells)) > 1


def _is_data(cells: list[str]) -> bool:
    numeric = 2 * sum(map(is_number, cells[1:])) > sum(map(is_text, cells[1:]))
    return numeric and not _is_note(cells) and any(map(is_number, cells[-3:] + trimmed(cells)[-1:]))


def _is_row_of_gaps(cells: list[str], width: int) -> bool:
    named = " " not in cells[0].strip() and not _is_note(cells)
    return named and len(cells) >= width and not any(map(is_text, cells[1:]))


def _is_remark(cells: list[str]) -> bool:
    comment = cells[0].startswith("#") and not any(map(is_number, cells[1:]))
    return comment or (" " in cells[0].strip() and filled(cells) == 1)


def _find_header(table: Table, start: list[Row], width: int) -> tuple[Row | None, int]:
    """The header, if there is one, and where the data start."""
    wide = [at for at, (_, cells) in enumerate(start) if _spans_table(cells, width)]
    data = next((at for at in wide if _is_data(start[at][1])), None)
    if data is None:
        raise table.error(
            "expected a table of numbers, with a name on each row and column.", start[0][0] if start else None
        )
    cells = start[data][1]
    above = [at for at in wide if at < data]
    if above:  # of several header rows, the one that tells the columns apart
        best = max(above, key=lambda at: (len(set(start[at][1][1:])), not _is_note(start[at][1]), at))
        blank = [at for at in range(above[-1] + 1, data) if _is_row_of_gaps(start[at][1], width)]
        return start[best], min([data, *blank])
    below = [row for _, row in start[data + 1 :]]
    short = len(cells) == width - 1 and all(len(row) >= width for row in below[:20])
    if short or not cells[0].strip() or heads(cells[0], (row[0] for row in below)):
        return start[data], data + 1  # samples named by numbers
    return None, data


def _rows_below(table: Table, rows: Iterator[Row], header: list[str], report: Report, *, ragged: bool) -> Iterator[Row]:
    width, notes = len(header), []
    for line, cells in rows:
        if _is_remark(cells):
            notes.append(cells[0])
        elif cells[0].strip().upper() in ("EWEIGHT", "EORDER"):
            continue
        elif len(cells) == width or (len(cells) > width and not filled(cells[width:])):
            yield line, cells
        elif len(cells) < width and ragged:
            yield line, cells + [""] * (width - len(cells))
        else:
            cut = "; is the file cut off?" if len(cells) < width else "."
            raise table.error(f"{len(cells)} cells under a header of {width}{cut}", line)
    if notes:
        report.note(f"lines of text in or below the table were skipped: {listing(notes, 3)}.")


def _is_label_column(name: str) -> bool:
    key = column_name(name)
    return bool(_NOT_A_SAMPLE.fullmatch(key) or (is_heading(name) and _NAME_COLUMN.match(key)))


def _starts_with_sample(header: list[str], rows: list[list[str]], labels: list[int]) -> bool:
    """Whether the names stand to the right, and the first column is no ID: it has fractions, or follows the second."""
    titled = not header[0] or _is_label_column(header[0]) or (header[0].isalpha() and is_heading(header[0]))
    if titled or 1 in labels or any(is_text(row[0]) for row in rows):
        return False
    if 2 * sum(bool(re.search(r"[.,]\d*[1-9]", row[0])) for row in rows) > len(rows):
        return True
    whole = [(float(row[0]), float(row[1])) for row in rows if row[0].isdecimal() and row[1].isdecimal()]
    return len(whole) > 2 and bool(pd.DataFrame(whole).rank().corr().to_numpy()[0, 1] > 0.5)


def parse_matrix(table: Table, rows: Iterator[Row], report: Report, decimal: str | None = None) -> Matrix:
    """Title rows, R's short header, label columns and decimal commas all give the plain table's result."""
    start = list(islice(rows, 30))
    start += islice(rows, min(1000, 100_000 // max((len(cells) for _, cells in start), default=1)))
    body = [cells for _, cells in start if not _is_note(cells) and filled(cells) > 1] or [[""]]
    padded = not any(cells[-1].strip() for cells in body[1:] or body)  # the header may lack the last separator
    width = max(Counter(len(cells) for cells in body).items(), key=itemgetter(1, 0))[0]
    width = min(width, max(len(trimmed(cells)) for cells in body)) if padded else width
    found, first = _find_header(table, start, width)
    if found:
        header = [cell.strip() for cell in found[1]]
        # R leaves the row names without a title.
        short = len(header) == width - 1 or (
            len(trimmed(header)) == width - 1 and header[0] and not is_heading(header[0])
        )
        header = [""] * bool(short) + header
        header = header[:width] if not filled(header[width:]) else trimmed(header)
    else:
        header = ["", *(f"sample_{i}" for i in range(1, width))]
        report.note("there is no header, so the samples were numbered.")
    if table.file:
        table.check_size(table.file.line_count, len(header))
    if skipped := [
        cells[0] for line, cells in start[:first] if (not found or line != found[0]) and not _is_note(cells)
    ]:
        report.note(f"lines above the table were skipped: {listing(skipped, 3)}.")

    ragged = "gweight" in map(column_name, header) and bool(table.file and table.file.ends_with_newline)
    rows = _rows_below(table, chain(start[first:], rows), header, report, ragged=ragged)
    sample = list(islice(rows, len(start)))
    if not sample:
        raise table.error("there are no rows under the header.")
    labels = [0]
    for i in range(1, len(header)):
        cells = [row[i] for _, row in sample]
        wordy = len(cells) > 1 and not is_number(cells[0]) and 2 * sum(map(is_text, cells)) > len(cells)
        if wordy or _is_label_column(header[i]):
            labels.append(i)
    if labels[1:] and _starts_with_sample(header, [cells for _, cells in sample], labels):
        del labels[0]
    numeric = sorted(set(range(len(header))) - set(labels))
    if not numeric:
        raise table.error("no column holds a sample's numbers.", sample[0][0])
    try:
        mark = decimal or decimal_mark((row[i] for _, row in sample for i in numeric), table.delimiter)
    except InputError as doubt:
        raise table.error(f"{doubt}.") from None

    run = slice(numeric[0], numeric[-1] + 1)
    take = itemgetter(run) if len(header[run]) == len(numeric) else lambda row: [row[i] for i in numeric]
    names: list[list[str]] = [[] for _ in labels]
    values, rows = [], chain(sample, rows)
    while block := list(islice(rows, _CELLS_AT_ONCE // len(header) + 1)):
        lines, cells_by_row = zip(*block, strict=True)
        try:
            values.append(to_numbers(list(chain.from_iterable(map(take, cells_by_row))), mark))
        except ValueError:
            raise _text_error(table, take(header), zip(lines, map(take, cells_by_row), strict=True), mark) from None
        for column, i in zip(names, labels, strict=True):
            column += [row[i].strip() for row in cells_by_row]
    titles = [header[i] + " " * (i != labels[0] and header[i] == header[labels[0]]) for i in labels]
    return Matrix(
        dict(zip(titles, names, strict=True)),
        [header[i] for i in numeric],
        np.concatenate(values).reshape(-1, len(numeric)),
        found[0] if found else None,
        set_aside=titles[1:],
        decimal=mark,
    )


def _text_error(table: Table, columns: list[str], rows: Iterator[Row], mark: str) -> InputError:
    for line, cells in rows:
        for column, cell in zip(columns, cells, strict=True):
            try:
                to_number(cell, mark)
            except ValueError:
                style = f" with the decimal mark {mark!r}" if is_number(cell) else ""
                return table.error(f"column {column!r} holds {cell[:40]!r}, which is not a number{style}.", line)
    return table.error("a cell is not a number.")


def frame_matrix(table: Table, frame: pd.DataFrame) -> Matrix:
    """Rows are named by the index, or by a column of names."""
    titles = [str(name) for name in frame.columns]
    labels = [i for i, name in enumerate(titles) if _is_label_column(name) or frame.dtypes.iloc[i].kind not in "iuf"]
    numeric = sorted(set(range(len(titles))) - set(labels))
    names = {titles[i]: frame.iloc[:, i].fillna("").astype(str).str.strip().tolist() for i in labels}
    for title, cells in names.items():
        text = [cell for cell in cells if is_text(cell)]
        if not _is_label_column(title) and len(text) < len(cells) / 2:
            raise table.error(f"column {title!r} is not of a numeric type{f': it holds {text[0]!r}' if text else ''}.")
    if not isinstance(frame.index, pd.RangeIndex) or not names:
        names = {str(frame.index.name or ""): [str(name).strip() for name in frame.index]} | names
    if not numeric or not len(frame):
        raise table.error("expected a table of numbers, with a name on each row and column.")
    values = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan, copy=True)
    return Matrix(names, [titles[i] for i in numeric], values, set_aside=list(names)[1:])
