"""Whole columns as text, spelled as Python spells each value, but without a Python call for each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_TEXT = pa.large_string()
_PLAIN_FROM, _PLAIN_BELOW = 2e-4, {4: 1e3, 8: 1e9}
"""Where neither Arrow nor Python writes an exponent, for floats of 4 and of 8 bytes."""


def text_column(values: Any) -> pa.Array:
    """Return strings as one Arrow array, with null for those that are missing."""
    column = pa.array(values, _TEXT, from_pandas=True)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def text(value: str) -> pa.Scalar:
    """Return one string in the type that Arrow can combine with our columns."""
    return pa.scalar(value, _TEXT)


def replaced(column: pa.Array, chosen: Any, others: Any) -> pa.Array:
    """Put `others`, in order, in the places where `chosen` is true."""
    return pc.replace_with_mask(column, pa.array(chosen), text_column(others)) if len(others) else column


def numbers(values: pd.Series[Any]) -> pa.Array:
    """Spell integers, or floats with the fewest digits that give the same number again. NaN becomes null."""
    column = text_column(pa.array(values, from_pandas=True).cast(_TEXT))
    if values.dtype.kind != "f":
        return column
    floats = values.to_numpy(na_value=np.nan)
    size = np.abs(floats)
    plain = (size == 0) | ((size >= _PLAIN_FROM) & (size < _PLAIN_BELOW[floats.itemsize]))
    if (whole := plain & (size == np.floor(size))).any():
        column = pc.if_else(whole, side_by_side([column, ".0"]), column)
    others = floats[extreme := ~plain & ~np.isnan(floats)]
    return replaced(column, extreme, list(map(str, others.tolist() if floats.itemsize == 8 else others)))


def truths(values: pd.Series[Any], true: str, false: str) -> pa.Array:
    """Spell booleans with the two words given."""
    return text_column(pc.if_else(pa.array(values), text(true), text(false)))


def escaped(values: pd.Series[Any], special: str, escape: Callable[[str], str]) -> pa.Array:
    """Apply `escape` to the strings in which the regular expression `special` finds something, once for each."""
    coded = text_column(values).dictionary_encode()
    found = pc.match_substring_regex(coded.dictionary, special)
    safe = replaced(coded.dictionary, found, list(map(escape, coded.dictionary.filter(found).to_pylist())))
    return safe.take(coded.indices)


def side_by_side(parts: Sequence[pa.Array | str], separator: str = "") -> pa.Array:
    """Join columns and constant strings, row by row."""
    columns = (text(part) if isinstance(part, str) else part for part in parts)
    return pc.binary_join_element_wise(*columns, text(separator))


def joined(rows: pa.Array, separator: str) -> str:
    """Join a column's strings into one."""
    return str(pc.binary_join(pa.LargeListArray.from_arrays([0, len(rows)], rows), text(separator))[0].as_py())


def lines(rows: pa.Array) -> str:
    """Return a column's strings, each with a line break after it."""
    return joined(rows, "\n") + "\n" if len(rows) else ""
