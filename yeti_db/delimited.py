"""CSV and TSV that a spreadsheet will not run as formulas."""

import re
from typing import IO, Any

import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]*(?:e[-+]?\d+)?$)")


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_delimited(frame: pd.DataFrame, file: IO[str], delimiter: str, *, header: bool = True) -> None:
    """Write a frame as CSV or TSV. Text that starts like a formula gets a leading apostrophe."""
    safe = frame.rename(columns=_as_text)
    for i, (_, values) in enumerate(frame.items()):
        if values.dtype.kind == "O" and any(_as_text(value) is not value for value in values.unique().tolist()):
            safe.isetitem(i, values.astype(object).map(_as_text).to_numpy())
    safe.to_csv(file, sep=delimiter, index=False, header=header, lineterminator="\n")
