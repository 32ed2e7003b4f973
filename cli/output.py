"""Rows on standard output."""

import json
import math
import re
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    table = "table"
    tsv = "tsv"
    csv = "csv"
    json = "json"


def printable(text: str) -> str:
    """Replace the control characters that would let a file's text steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def _plain(value: Any) -> Any:
    """Convert `value` to the types that JSON has, with None for anything missing."""
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if str(value) in ("<NA>", "NaT") else str(value)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, str):
        return printable(re.sub(r"[\t\n]", " ", value))
    return "" if value is None else printable(json.dumps(value, ensure_ascii=False))


def _print_table(frame: pd.DataFrame) -> None:
    columns = []
    for name, values in frame.items():
        cells = [_cell(str(name)), *(_cell(_plain(value)) for value in values.tolist())]
        width = min(max(map(len, cells)), 70)
        cells.insert(1, "-" * width)
        columns.append([cell.rjust(width) if values.dtype.kind in "iuf" else cell.ljust(width) for cell in cells])
    sys.stdout.writelines("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def print_rows(frame: pd.DataFrame, style: Format) -> None:
    if summary := frame.attrs.get("summary"):
        print(*map(printable, summary), "", sep="\n", file=sys.stdout if style is Format.table else sys.stderr)
    if style is Format.table:
        shown = frame.head(frame.attrs.get("preview", len(frame)))
        _print_table(shown)
        if len(shown) < len(frame):
            print(f"The first {len(shown)} of {len(frame):,} rows; --format tsv prints all.", file=sys.stderr)
    elif style is Format.json:
        names = [str(name) for name in frame.columns]
        rows = zip(*(map(_plain, values.tolist()) for _, values in frame.items()), strict=True)
        print(json.dumps([dict(zip(names, row, strict=True)) for row in rows]))
    else:
        from yeti_db.delimited import write_delimited

        nested = frame.select_dtypes(include=["object"], exclude=["string"]).columns
        frame = frame.assign(**{name: frame[name].map(_as_text) for name in nested})
        write_delimited(frame, sys.stdout, "\t" if style is Format.tsv else ",")


def _as_text(value: Any) -> Any:
    plain = _plain(value)
    return json.dumps(plain, ensure_ascii=False) if isinstance(plain, list | dict) else plain
