"""Rows of text cells from any table: delimited text, a workbook, Parquet or a pandas frame."""

import csv
import re
import sys
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.ingest import limits
from yeti_db.ingest.text.files import InputFile

Row = tuple[int, list[str]]
"""A line number and its cells."""
Source = str | Path | pd.DataFrame

csv.field_size_limit(limits.LINE_BYTES)


def split_line(line: str, delimiter: str) -> list[str]:
    """Return the cells of one line. A quote that does not enclose a whole cell is an ordinary character."""
    line = line.rstrip("\r\n")
    if delimiter == " ":
        line = line.strip().replace("\t", " ")
    if '"' in line:
        try:
            return next(csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True))
        except csv.Error:
            pass
    return line.split(None if delimiter == " " else delimiter)


def _choose_delimiter(lines: list[str]) -> str:
    """Choose the separator: tabs if most lines have one; else whatever gives the most lines one and the same number of
    cells.
    """
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    if 2 * sum("\t" in line.strip() for line in lines) >= len(lines):
        return "\t"

    def has_spaced_numbers(line: str) -> bool:
        cells = line.split()
        numbers = sum(bool(re.fullmatch(r"-?\d+([.,]\d+)?(e[-+]?\d+)?", cell)) for cell in cells[:200])
        return numbers > max(1, len(cells[:200]) / 2)

    if 2 * sum(map(has_spaced_numbers, lines)) > len(lines):
        return " "  # any other separator is then a part of the identifiers

    def agreement(delimiter: str) -> float:
        widths = Counter(len(split_line(line, delimiter)) for line in lines if delimiter in line.strip())
        del widths[1]
        if 2 * widths.total() <= len(lines):
            return 0
        return max(widths.values()) + widths.total() * (delimiter != " ")  # names hold spaces too

    return max("\t;,| ", key=lambda delimiter: agreement(delimiter) * (0.4 if delimiter == "|" else 1))


def as_text(value: object) -> str:
    """Return a typed cell as a text file would have it."""
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


class Table:
    """A table from any source. `frame` is set if the source has typed columns."""

    def __init__(self, source: Source | InputFile, *, sheet: str | None = None) -> None:
        self.file: InputFile | None = None
        self.frame: pd.DataFrame | None = None
        self.sheet, self.delimiter = sheet, "\t"
        if isinstance(source, pd.DataFrame):
            self.frame = source
            return
        self.file = source if isinstance(source, InputFile) else InputFile(source)
        if sheet is not None and self.file.kind != "workbook":
            raise self.error("--sheet has no effect, as this is not a workbook.")
        if self.file.kind == "parquet":
            self.frame = self._parquet(self.file)
        elif self.file.kind != "workbook":
            sample, size = [], 0
            for line in islice(filter(str.strip, self.file.lines()), 200):
                sample.append(line)
                if (size := size + len(line)) > 2**22 and len(sample) > 10:
                    break
            self.delimiter = _choose_delimiter(sample)

    def __str__(self) -> str:
        return str(self.file or "the data frame")

    def error(self, problem: str, line: int | None = None) -> InputError:
        return self.file.error(problem, line) if self.file else InputError(f"The data frame: {problem}")

    def check_size(self, rows: int, columns: int) -> None:
        if rows > limits.MATRIX_ROWS or rows * columns > limits.CELLS:
            raise self.error(
                f"{rows:,} rows of {columns:,} cells pass the limit of {limits.MATRIX_ROWS:,} rows "
                f"or {limits.CELLS:,} cells."
            )

    def _parquet(self, file: InputFile) -> pd.DataFrame:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with file.seekable() as stream:
                stored = pq.ParquetFile(stream)
                if stored.metadata.num_rows * stored.metadata.num_columns > limits.CELLS:
                    raise self.error(f"it has more than the limit of {limits.CELLS:,} cells.")
                return pd.DataFrame(stored.read().to_pandas())
        except (pa.ArrowException, OSError) as error:
            raise self.error(f"cut off or damaged Parquet ({error}).") from None

    def _check_sheet_sizes(self, file: InputFile) -> None:
        """Refuse a workbook whose sheets are too large.

        The reader sets aside memory for a sheet's whole rectangle, however empty.
        """
        with file.seekable() as stream:
            if not zipfile.is_zipfile(stream):
                return
            with zipfile.ZipFile(stream) as archive:
                for name in (n for n in archive.namelist() if n.startswith("xl/worksheets/sheet")):
                    with archive.open(name) as sheet:
                        corner = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', sheet.read(4096))
                    if corner:
                        width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(corner[1])))
                        self.check_size(int(corner[2]), width)

    def _sheet_rows(self, file: InputFile) -> Iterable[Iterable[object]]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            self._check_sheet_sizes(file)
            with file.seekable() as stream:
                book = CalamineWorkbook.from_filelike(stream)
            names = [name for name in book.sheet_names if self.sheet in (None, name)]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        except (CalamineError, zipfile.BadZipFile) as error:
            raise self.error(f"not a readable workbook ({error}).") from None
        largest = max((sheet.height * sheet.width for sheet in sheets), default=0)
        large = [sheet for sheet in sheets if 0 < largest <= 10 * sheet.height * sheet.width]
        if not names:
            raise self.error(f"it has no sheet {self.sheet!r}; there are: {', '.join(book.sheet_names)}.")
        if len(large) != 1:
            raise self.error(f"choose a sheet with --sheet, or save it alone: {', '.join(book.sheet_names)}.")
        self.sheet = large[0].name
        return large[0].to_python(skip_empty_area=False)

    def _delimited(self, file: InputFile) -> Iterator[Row]:
        lines = enumerate(file.lines(), 1)
        for number, line in lines:
            if self.delimiter not in ",;" or '"' not in line or line.startswith("#"):
                yield number, split_line(line, self.delimiter)
                continue
            whole = chain([line], (more for _, more in lines))  # a quoted cell may hold line breaks
            try:
                yield number, next(csv.reader(whole, delimiter=self.delimiter, strict=True, skipinitialspace=True))
            except csv.Error:
                raise self.error("a quote is not closed where its cell ends.", number) from None

    @property
    def has_titles(self) -> bool:
        """Whether the first row is known to be a header, because it holds a frame's column names."""
        return self.frame is not None and not isinstance(self.frame.columns, pd.RangeIndex)

    def rows(self) -> Iterator[Row]:
        """Return the rows that are not empty."""
        if self.file and self.file.kind == "text":
            rows = self._delimited(self.file)
        else:
            if self.frame is not None:
                cells: Iterable[Iterable[object]] = self.frame.itertuples(index=False, name=None)
                if self.has_titles:
                    cells = chain([self.frame.columns], cells)
            elif self.file:
                cells = self._sheet_rows(self.file)
            rows = ((number, list(map(as_text, row))) for number, row in enumerate(cells, 1))
        return (row for row in rows if any(map(str.strip, row[1])))

    def records(self, *required: str, only: Collection[str] | None = None) -> pd.DataFrame:
        """Return the rows under the first header that has a column for each of `required`, as text.

        Each is one name or several joined by `|`. Column names become lower case; the index is the line.
        `only` names the columns to keep.
        """
        rows = self.rows()
        for _, cells in islice(rows, 50):
            header = [column_name(cell) for cell in cells]
            if filled(cells) > (len(required) > 1) and all(set(names.split("|")) & set(header) for names in required):
                break
        else:
            wanted = ", ".join(names.replace("|", " or ") for names in required)
            raise self.error(f"expected a table with a header that has the columns: {wanted}.")
        width, body = len(trimmed(header)), {}
        kept = [i for i in range(width) if header.index(header[i]) == i and (only is None or header[i] in only)]
        for line, cells in rows:
            if filled(cells) == 1 < width and cells[0].startswith("#"):
                continue
            if any(map(str.strip, cells[width:])):
                raise self.error(f"{len(trimmed(cells))} cells under a header of {width}.", line)
            body[line] = tuple(sys.intern(cells[i].strip()) if i < len(cells) else "" for i in kept)
        return pd.DataFrame(list(body.values()), index=list(body), columns=[header[i] for i in kept], dtype=object)


def column_name(cell: str) -> str:
    """Return a header cell without case, a leading `#`, or variety in its separators."""
    return re.sub(r"[\s_.]+", "_", cell.strip().lstrip("#").strip().lower())


def filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def trimmed(cells: list[str]) -> list[str]:
    """Drop the empty cells that a spreadsheet adds at the end."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]
