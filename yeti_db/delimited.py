"""CSV and TSV that a spreadsheet will not run as formulas."""

import re
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from yeti_db import texts
from yeti_db.parallel import spans

_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]*(?:e[-+]?\d+)?$)")
_MAY_NEED_CARE = r'^[-+=@]|[,"\t\r\n]'
_CELLS_AT_ONCE = 1 << 19


def _cell(value: Any, delimiter: str) -> str:
    cell = f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else str(value)
    return '"' + cell.replace('"', '""') + '"' if any(mark in cell for mark in (delimiter, *'"\r\n')) else cell


def _cells(values: pd.Series[Any], delimiter: str) -> pa.Array:
    cell = partial(_cell, delimiter=delimiter)
    if values.dtype.kind in "iuf":
        return texts.numbers(values)
    if values.dtype.kind == "b":
        return texts.truths(values, "True", "False")
    if values.dtype.kind in "mM":
        return texts.text_column(values.astype(str))
    if isinstance(values.dtype, pd.StringDtype):
        return texts.escaped(values, _MAY_NEED_CARE, cell)
    return texts.text_column([None if gap else cell(value) for value, gap in zip(values, values.isna(), strict=True)])


def delimited_text(frame: pd.DataFrame, delimiter: str, *, header: bool = True) -> Iterator[str]:
    """Yield a frame as CSV or TSV, in pieces. Text that starts like a formula gets a leading apostrophe."""
    if header:
        yield delimiter.join(_cell(name, delimiter) for name in frame.columns) + "\n"
    for some in spans(len(frame), _CELLS_AT_ONCE // frame.shape[1] + 1) if frame.size else ():
        columns = [_cells(values, delimiter).fill_null("") for _, values in frame.iloc[some].items()]
        rows = texts.side_by_side(columns, delimiter)
        if len(columns) == 1:  # readers skip an empty line
            rows = pc.if_else(pc.equal(rows, ""), texts.text('""'), rows)
        yield texts.lines(rows)


def write_delimited(frame: pd.DataFrame, file: IO[str], delimiter: str, *, header: bool = True) -> None:
    """Write what `delimited_text` yields."""
    file.writelines(delimited_text(frame, delimiter, header=header))
