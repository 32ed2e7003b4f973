"""A sample sheet: one row for each sample of a study, and a column for each of its labels."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import pandas as pd

from yeti_db.ingest import limits
from yeti_db.ingest.report import listing
from yeti_db.ingest.text.table import Row, Source, Table, column_name, filled, trimmed


def _loosely(name: str) -> str:
    """Spell a name without letter case, and without the changes that R makes to the titles of columns."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.strip().lower()))


class _Samples:
    """Finds a study's samples by their exact names, or else by a looser spelling that fits only one."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.exact = names, {name.strip(): name for name in names}
        spellings = Counter(map(_loosely, names))
        self.loose = {_loosely(name): name for name in names if spellings[_loosely(name)] == 1}

    def find(self, cell: str) -> str | None:
        return self.exact.get(cell) or self.loose.get(_loosely(cell))


def _rows(table: Table) -> list[Row]:
    rows = []
    for line, cells in table.rows():
        if filled(cells) > 1 or not cells[0].startswith("#"):
            rows.append((line, [cell.strip() for cell in trimmed(cells)]))
        if len(rows) > limits.MATRIX_ROWS:
            raise table.error(f"a sample sheet may have at most {limits.MATRIX_ROWS:,} rows.")
    return rows


def _header_and_body(table: Table, samples: _Samples) -> tuple[list[str], list[Row]]:
    """Find the header among the rows above the first one that names a sample, as a title may stand above it."""
    rows = _rows(table)
    first = next((i for i, (_, cells) in enumerate(rows) if any(map(samples.find, cells))), None)
    if first is None:
        own = f" Its rows begin with {listing([cells[0] for _, cells in rows], 4)}." if rows else ""
        raise table.error(f"the sample sheet names none of the data's samples ({listing(samples.names, 3)}).{own}")
    if first == 0:
        raise table.error("a sample sheet needs a header, such as `sample,group`, and below it a row for each sample.")
    widths = [len(cells) for _, cells in rows[first:]]
    titled = [i for i in range(first) if "sample" in map(column_name, rows[i][1])]
    at = (titled or [i for i in range(first) if len(rows[i][1]) >= max(widths)] or [first - 1])[0]
    header = rows[at][1]
    if not titled and min(widths) == max(widths) == len(header) + 1:
        header = ["", *header]  # R writes no title for the names of the rows
    for line, cells in rows[at + 1 :]:
        if len(cells) > len(header):
            raise table.error(f"{len(cells)} cells under a header of {len(header)}.", line)
    return header, [(line, cells + [""] * (len(header) - len(cells))) for line, cells in rows[at + 1 :]]


def _naming_column(header: list[str], body: list[Row], samples: _Samples) -> int:
    """Choose the column called `sample`, else the first. If that names no sample, choose the one that names most."""
    titles = list(map(column_name, header))
    named = [len({samples.find(cells[i]) for _, cells in body} - {None}) for i in range(len(header))]
    usual = titles.index("sample") if "sample" in titles else 0
    return usual if named[usual] else named.index(max(named))


def _rows_of_dataset(header: list[str], body: list[Row], naming: int, dataset: Collection[str]) -> list[Row]:
    """Keep one dataset's rows, if the sheet describes several and has a column `dataset` or `name`."""
    for i, title in enumerate(header):
        if i != naming and column_name(title) in ("dataset", "name"):
            wanted = {name.lower() for name in dataset}
            if own := [row for row in body if row[1][i].lower() in wanted]:
                return own
    return body


def read_sample_sheet(source: Source, names: Sequence[str], dataset: Collection[str] = ()) -> dict[str, dict[str, str]]:
    """Return the labels of each sample that the sheet lists, under its name in the data.

    `names` are the data's samples, and `dataset` holds what the study may be called in a sheet of several.
    """
    table, samples = Table(source), _Samples(names)
    if table.frame is not None and not isinstance(table.frame.index, pd.RangeIndex):
        index = table.frame.index
        if index.names != [None] or not pd.api.types.is_integer_dtype(index):  # else what filtering left of row numbers
            table.frame = table.frame.reset_index(drop=index.name in table.frame.columns)
    header, body = _header_and_body(table, samples)
    naming = _naming_column(header, body, samples)
    if twice := [title for title, n in Counter(filter(None, map(column_name, header))).items() if n > 1]:
        raise table.error(f"two columns are called {twice[0]!r}. Rename one.")
    labels: dict[str, dict[str, str]] = {}
    unknown = []
    for line, cells in _rows_of_dataset(header, body, naming, dataset):
        if not cells[naming]:
            raise table.error("this row names no sample.", line)
        own = {title: cells[i] for i, title in enumerate(header) if title and cells[i] and i != naming}
        if (sample := samples.find(cells[naming])) is None:
            unknown.append(cells[naming])
        elif labels.setdefault(sample, own) != own:
            raise table.error(f"the sample {sample!r} is listed twice, with different labels.", line)
    if unknown:
        unlisted = [name for name in names if name not in labels]
        others = f" The data also has {listing(unlisted)}, which the sheet does not list." if unlisted else ""
        raise table.error(
            f"the sheet lists samples that the data lacks: {listing(unknown)}.{others} Correct or remove those rows."
        )
    return labels
