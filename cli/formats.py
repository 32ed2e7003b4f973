"""Rows as the text of each output format. They come as a series of frames, of which there is at least one."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from yeti_db import texts
from yeti_db.cli.styles import Format, printable
from yeti_db.delimited import delimited_text
from yeti_db.parallel import spans

_WIDEST = 70
_MEASURED_ROWS, _MEASURED_BYTES = 100_000, 1 << 25
"""How much of a table is read before its columns get their widths."""
_ROWS_AT_ONCE, _VALUES_AT_ONCE = 1 << 16, 1 << 18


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


def _object_columns(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.loc[:, [dtype == np.dtype(object) for dtype in frame.dtypes]]


def _slices(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Cut frames into slices whose text is small, even where each cell is a long list."""
    for frame in frames:
        cells = _object_columns(frame).to_numpy().ravel()
        values = sum(len(cell) for cell in cells if isinstance(cell, np.ndarray | list | bytes | bytearray))
        rows = min(_ROWS_AT_ONCE, len(frame) * _VALUES_AT_ONCE // (values + 1) + 1)
        yield from (frame.iloc[some] for some in spans(max(len(frame), 1), rows))


def _table_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, str):
        return printable(re.sub(r"[\t\n]", " ", value))
    return "" if value is None else printable(json.dumps(value, ensure_ascii=False))


def _table_cells(values: pd.Series[Any]) -> pa.Array:
    if values.dtype.kind in "iu":
        return texts.numbers(values)
    if values.dtype.kind == "f":
        return texts.text_column(values.astype(float).map(_table_cell, na_action="ignore").astype(object))
    if values.dtype.kind == "b":
        return texts.truths(values, "true", "false")
    if isinstance(values.dtype, pd.StringDtype):
        return texts.escaped(values, r"\p{Cc}", _table_cell)
    return texts.text_column([_table_cell(_plain(value)) for value in values.tolist()])


def _table(frames: Iterator[pd.DataFrame]) -> Iterator[str]:
    """Align the columns. In a very long table, one grows where later rows need more room than the first ones."""
    first = next(frames)
    if not len(first.columns):
        return
    pads = [pc.utf8_lpad if dtype.kind in "iuf" else pc.utf8_rpad for dtype in first.dtypes]
    widths = [0] * len(pads)

    def measured(columns: list[pa.Array]) -> list[pa.Array]:
        for k, cells in enumerate(columns):
            widths[k] = min(max(widths[k], pc.max(pc.utf8_length(cells)).as_py() or 0), _WIDEST)
        return [cells.fill_null("") for cells in columns]

    titles = measured([texts.text_column([_table_cell(str(name))]) for name in first.columns])
    pieces = (measured([_table_cells(values) for _, values in frame.items()]) for frame in chain([first], frames))
    held, rows, size = [], 0, 0
    while rows < _MEASURED_ROWS and size < _MEASURED_BYTES and (piece := next(pieces, None)):
        held.append(piece)
        rows, size = rows + len(piece[0]), size + sum(cells.nbytes for cells in piece)
    rule = [texts.text_column(["-" * width]) for width in widths]
    for piece in chain([titles, rule], held, pieces):
        padded = [pad(cells, width) for pad, cells, width in zip(pads, piece, widths, strict=True)]
        yield texts.lines(pc.utf8_rtrim_whitespace(texts.side_by_side(padded, "  ")))


def _json_cells(values: pd.Series[Any]) -> pa.Array:
    if values.dtype.kind in "iu":
        return texts.numbers(values)
    if values.dtype.kind == "f":
        floats = values.astype(float)
        infinite = np.isinf(floats.to_numpy())
        return texts.replaced(texts.numbers(floats), infinite, [f'"{value}"' for value in floats[infinite]])
    if values.dtype.kind == "b":
        return texts.truths(values, "true", "false")
    if isinstance(values.dtype, pd.StringDtype):
        inner = texts.escaped(values, r'[^ -~]|["\\]', lambda value: json.dumps(value)[1:-1])
        return texts.side_by_side(['"', inner, '"'])
    return texts.text_column([json.dumps(_plain(value)) for value in values.tolist()])


def _json(frames: Iterator[pd.DataFrame]) -> Iterator[str]:
    before = "["
    for frame in (frame for frame in frames if frame.size):
        parts: list[pa.Array | str] = []
        for name, values in frame.items():
            parts += [f"{', ' if parts else '{'}{json.dumps(str(name))}: ", _json_cells(values).fill_null("null")]
        yield before + texts.joined(texts.side_by_side([*parts, "}"]), ", ")
        before = ", "
    yield "[]\n" if before == "[" else "]\n"


def _flat(value: Any) -> Any:
    plain = _plain(value)
    return json.dumps(plain, ensure_ascii=False) if isinstance(plain, list | dict) else plain


def _delimited(frames: Iterator[pd.DataFrame], delimiter: str) -> Iterator[str]:
    for number, frame in enumerate(frames):
        flat = frame.assign(**{str(name): values.map(_flat) for name, values in _object_columns(frame).items()})
        yield from delimited_text(flat, delimiter, header=number == 0)


def formatted(frames: Iterable[pd.DataFrame], style: Format) -> Iterator[str]:
    """Yield the text of all the frames' rows, piece by piece."""
    if style is Format.table:
        return _table(_slices(frames))
    if style is Format.json:
        return _json(_slices(frames))
    return _delimited(_slices(frames), "\t" if style is Format.tsv else ",")
