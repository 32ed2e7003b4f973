"""The cells of a table under their header. What each row and column is for is left to `roles`."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from operator import itemgetter

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.lists import heads, is_heading
from yeti_db.ingest.text.numerals import MISSING, decimal_mark, is_number, is_text, to_number, to_numbers
from yeti_db.ingest.text.table import Row, Table, as_text, column_name, filled, trimmed
from yeti_db.ingest.text.titles import titles_identifiers, words

_CELLS_AT_ONCE = 16_384
_EXPECTED = "expected a table of numbers, with a name on each row and column."


@dataclass
class Grid:
    """A table with a column of `values` for each of its `titles`, in which text and gaps are NaN."""

    table: Table
    titles: list[str]
    values: Array
    texts: dict[int, list[str | None]] = field(default_factory=dict)
    """The cells as written, of columns that hold text or identifiers. None stands for the cell in `values`."""
    worded: dict[int, list[int]] = field(default_factory=dict)
    """For each column with cells that are no numbers, the rows of those cells."""
    lines: list[int] = field(default_factory=list)
    label_rows: list[Row] = field(default_factory=list)
    """Rows of text across the columns of numbers, such as each sample's group."""
    header_line: int | None = None
    counted: bool = False
    """Whether a counting program says that it wrote the table, with genes in rows."""
    decimal: str = "."
    marks: str = ""
    """Which of the point and the comma its first numbers are written with."""

    def cells(self, column: int) -> list[str]:
        """Return a column as text."""
        written = self.texts.get(column) or [None] * len(self.values)
        numbers = self.values[:, column].tolist()
        return [as_text(number) if cell is None else cell for cell, number in zip(written, numbers, strict=True)]

    def is_text(self, column: int) -> bool:
        """Tell whether a column holds more words than numbers."""
        return column in self.worded and len(self.worded[column]) > np.isfinite(self.values[:, column]).sum()

    def text_error(self, column: int, row: int) -> InputError:
        """Return the error for a cell that should be a number."""
        cell = self.cells(column)[row]
        style = f" with the decimal mark {self.decimal!r}" if is_number(cell) else ""
        return self.table.error(
            f"column {self.titles[column]!r} holds {cell[:40]!r}, which is not a number{style}. If it marks a gap, "
            "give it as --missing; to leave the column out, give --ignore.",
            self.lines[row] if self.lines else None,
        )


def _is_note(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "!")) and cells[0].strip().upper() not in MISSING


def _spans_table(cells: list[str], width: int) -> bool:
    """Tell whether a row is mostly filled, or whole with many gaps. A title fills one cell."""
    if 2 * filled(cells) > width and len(cells) >= width - 1:
        return True
    return len(cells) >= width and sum(map(is_number, cells)) > 1


def _is_remark(cells: list[str]) -> bool:
    comment = cells[0].startswith("#") and not any(map(is_number, cells[1:]))
    return comment or (" " in cells[0].strip() and filled(cells) == 1)


def _columns_of_numbers(rows: list[list[str]], width: int) -> list[int]:
    """Return the columns after the first in which numbers are at least as many as words."""
    some = rows[:: len(rows) // 60 + 1]
    columns = ([cells[i] for cells in some if i < len(cells)] for i in range(1, width))
    return [i for i, cells in enumerate(columns, 1) if sum(map(is_number, cells)) >= sum(map(is_text, cells))]


def _numbers_samples(cells: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row of numbers names samples: they count up, or are distinct whole numbers above fractions."""
    if len(set(cells)) < max(4, len(cells)) or not all(cell.isdecimal() for cell in cells):
        return False
    counting = list(map(int, cells)) == list(range(int(cells[0]), int(cells[0]) + len(cells)))
    return counting or (len(below) > 10 and all(re.search(r"\d\.\d", "\t".join(row[1:])) for row in below[:20]))


def _find_header(table: Table, start: list[Row], width: int) -> tuple[int | None, int, list[int]]:
    """Return the places of the header, if there is one, and of the first row of numbers; and the columns of numbers."""
    wide = [at for at, (_, cells) in enumerate(start) if _spans_table(cells, width)]
    plain = [at for at in wide if not _is_note(start[at][1])]
    numeric = _columns_of_numbers([start[at][1] for at in plain[len(plain) // 2 :]], width)

    def is_data(cells: list[str]) -> bool:
        own = [cells[i] for i in numeric if i < len(cells)]
        return sum(map(is_number, own)) > sum(map(is_text, own))

    data = next((at for at in plain if is_data(start[at][1])), None)
    if data is None:
        raise table.error(_EXPECTED, start[0][0] if start else None)
    cells, below = start[data][1], [row for _, row in start[data + 1 :]]
    if above := [at for at in wide if at < data]:  # of several header rows, the one that tells the columns apart
        best = max(above, key=lambda at: (len(set(start[at][1][1:])), not _is_note(start[at][1]), at))
        return best, data, numeric
    short = len(cells) == width - 1 and all(len(row) >= width for row in below[:20])
    if (
        short
        or _numbers_samples(cells[1:width], below)
        or not cells[0].strip()
        or heads(cells[0], (row[0] for row in below))
    ):
        return data, data + 1, numeric  # samples named by numbers
    return None, data, numeric


def _titles(cells: list[str], width: int, numeric: list[int]) -> list[str]:
    """Return a title for each column.

    R leaves the row names without one, and a spreadsheet then adds a blank at the end.
    """
    header = [cell.strip() for cell in cells]
    in_place = any(is_heading(title) and i not in numeric for i, title in enumerate(header))
    short = len(header) == width - 1 or (len(trimmed(header)) == width - 1 and header[0] and not in_place)
    header = [""] * bool(short) + header
    return header[:width] if not filled(header[width:]) else trimmed(header)


def _whole_rows(table: Table, rows: Iterator[Row], titles: list[str], report: Report) -> Iterator[Row]:
    """Yield the rows at the width of the header, without remarks and the weights of a PCL file."""
    ragged = "gweight" in map(column_name, titles) and bool(table.file and table.file.ends_with_newline)
    width, notes = len(titles), []
    for line, cells in rows:
        if _is_remark(cells):
            notes.append(cells[0])
        elif cells[0].strip().upper() in ("EWEIGHT", "EORDER"):
            continue
        elif len(cells) == width:
            yield line, cells
        elif (len(cells) > width and not filled(cells[width:])) or (len(cells) < width and ragged):
            yield line, (cells + [""] * width)[:width]
        else:
            cut = "; is the file cut off?" if len(cells) < width else "."
            raise table.error(f"{len(cells)} cells under a header of {width}{cut}", line)
    if notes:
        report.note(f"lines of text in or below the table were skipped: {listing(notes, 3)}.")


def _number(cell: str, mark: str) -> float | None:
    try:
        return to_number(cell, mark)
    except ValueError:
        return None


def _read_words(grid: Grid, column: int, cells: list[str], first_row: int) -> list[float]:
    """Keep some cells of a column as they are written, and return the numbers among them."""
    numbers = [_number(cell, grid.decimal) for cell in cells]
    grid.texts.setdefault(column, [None] * first_row).extend(cells)
    if rows := [first_row + i for i, number in enumerate(numbers) if number is None]:
        grid.worded.setdefault(column, []).extend(rows)
    return [np.nan if number is None else number for number in numbers]


def _read_block(grid: Grid, block: list[Row]) -> Array:
    """Return the numbers of some rows. A column is kept as text too from the block in which it first has a word."""
    rows, first_row = [cells for _, cells in block], len(grid.lines)
    values = np.empty((len(rows), len(grid.titles)))

    def convert(columns: list[int]) -> None:
        cells = [row[i] for row in rows for i in columns]
        values[:, columns] = to_numbers(cells, grid.decimal).reshape(len(rows), len(columns))

    written, plain = list(grid.texts), [i for i in range(len(grid.titles)) if i not in grid.texts]
    try:
        convert(plain)
    except ValueError:
        found = {i for i in plain if any(_number(row[i], grid.decimal) is None for row in rows)}
        written += found
        convert([i for i in plain if i not in found])
    for i in written:
        values[:, i] = _read_words(grid, i, [row[i].strip() for row in rows], first_row)
    grid.lines += [line for line, _ in block]
    return values


def _without_labels(grid: Grid, rows: Iterator[Row], numeric: list[int]) -> Iterator[Row]:
    """Yield the rows, less those with words and no number in the columns of numbers, which go to `grid.label_rows`."""
    for line, cells in rows:
        numbered = len(numeric) < 2 or any(is_number(cells[i]) for i in numeric)
        if not numbered and 2 * sum(is_text(cells[i]) for i in numeric) > len(numeric):
            grid.label_rows.append((line, [cell.strip() for cell in cells]))
        else:
            yield line, cells


def read_grid(table: Table, rows: Iterator[Row], report: Report, decimal: str | None = None) -> Grid:
    """Read rows of text. Title rows, R's short header and decimal commas all give the plain table's result."""
    start = list(islice(rows, 30))
    start += islice(rows, min(1000, 100_000 // max((len(cells) for _, cells in start), default=1)))
    body = [cells for _, cells in start if not _is_note(cells) and filled(cells) > 1] or [[""]]
    padded = not any(cells[-1].strip() for cells in body[1:] or body)  # the header may lack the last separator
    width = max(Counter(len(cells) for cells in body).items(), key=itemgetter(1, 0))[0]
    width = min(width, max(len(trimmed(cells)) for cells in body)) if padded else width
    header, first, numeric = _find_header(table, start, width)
    if header is None:
        titles = ["", *(f"sample_{i}" for i in range(1, width))]
        report.note("there is no header, so the samples were numbered.")
    else:
        titles = _titles(start[header][1], width, numeric)
    if table.file:
        table.check_size(table.file.line_count, len(titles))
    grid = Grid(table, titles, np.empty(0), header_line=None if header is None else start[header][0])
    grid.texts = {i: [] for i, title in enumerate(titles) if i == 0 or titles_identifiers(title)}

    numeric = [i for i in numeric if i < len(titles) and i not in grid.texts]
    early: list[Row] = []
    skipped = []
    for at, (line, cells) in enumerate(start[:first]):
        if at == header or _is_note(cells):
            continue
        below_header = header is not None and at > header and not _is_remark(cells)
        if header is not None and len(cells) >= len(titles) and (below_header or _spans_table(cells, width)):
            (early if below_header else grid.label_rows).append((line, cells[: len(titles)]))
        else:
            skipped.append(cells[0])
    if skipped:
        report.note(f"lines above the table were skipped: {listing(skipped, 3)}.")
    rows = _without_labels(grid, _whole_rows(table, chain(early, start[first:], rows), titles, report), numeric)
    sample = list(islice(rows, len(start)))
    if not sample:
        raise table.error("there are no rows under the header.")
    # The positions of exons are listed with commas, which are no decimal marks.
    measured = [i for i in numeric if not re.search(r"(start|end)s?$", words(titles[i]))] or numeric
    cells = [row[i] for _, row in sample for i in measured]
    try:
        grid.decimal = decimal or decimal_mark(cells, table.delimiter)
    except InputError as doubt:
        raise table.error(f"{doubt}.") from None
    grid.marks = "".join(mark for mark in ".," if mark in "".join(cells))

    blocks, rows = [], chain(sample, rows)
    while block := list(islice(rows, _CELLS_AT_ONCE // len(titles) + 1)):
        blocks.append(_read_block(grid, block))
    grid.values = np.concatenate(blocks)
    return grid


def frame_grid(table: Table, frame: pd.DataFrame) -> Grid:
    """Read a data frame. Its index counts as a first column, unless it only numbers the rows."""
    table.check_size(*frame.shape)
    if frame.empty:
        raise table.error(_EXPECTED)
    typed = [dtype.kind in "iuf" for dtype in frame.dtypes]
    levels = frame.index.nlevels if not isinstance(frame.index, pd.RangeIndex) or all(typed) else 0
    if levels and isinstance(frame.index, pd.RangeIndex) and any(titles_identifiers(str(t)) for t in frame.columns):
        levels = 0
    titles = [as_text(name).strip() for name in [*frame.index.names[:levels], *frame.columns]]
    grid = Grid(table, titles, np.empty((len(frame), len(titles))))
    numeric = np.flatnonzero(typed)
    grid.values[:, levels + numeric] = frame.iloc[:, numeric].to_numpy(float, na_value=np.nan)
    written = {i: frame.index.get_level_values(i).tolist() for i in range(levels)}
    written |= {levels + i: frame.iloc[:, i].tolist() for i, is_typed in enumerate(typed) if not is_typed}
    for i, cells in written.items():
        grid.values[:, i] = _read_words(grid, i, [as_text(cell).strip() for cell in cells], 0)
    numbered = np.isfinite(grid.values[:, 1:])
    with_numbers = np.flatnonzero(numbered.any(axis=0)) + 1
    worded = Counter(row for i in with_numbers.tolist() for row in grid.worded.get(i, []))
    labels = [row for row, n in sorted(worded.items()) if 2 * n > len(with_numbers) > 1 and not numbered[row].any()]
    if labels and levels:
        columns = [grid.cells(i) for i in range(len(titles))]
        grid = frame_grid(table, frame.iloc[np.delete(np.arange(len(frame)), labels)])
        grid.label_rows += [(0, [cells[row] for cells in columns]) for row in labels]
    return grid


def blank_words(grid: Grid, marks: Collection[str]) -> set[str]:
    """Turn the cells that hold one of the words in `marks` into gaps, and return the marks that were found."""
    wanted, found = {mark.upper(): mark for mark in marks if mark.upper() not in MISSING}, set()
    for column, rows in list(grid.worded.items()) if wanted else []:
        cells = {row: str(grid.texts[column][row]).upper() for row in rows}
        found |= {wanted[word] for word in cells.values() if word in wanted}
        grid.worded[column] = [row for row, word in cells.items() if word not in wanted]
        if not grid.worded[column]:
            del grid.worded[column]
    return found
