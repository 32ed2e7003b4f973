"""Numbers as people write them. One file has one decimal mark; a file that leaves it in doubt is refused."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from yeti_db.arrays import Array
from yeti_db.errors import InputError

MISSING = {"", "NA", "N/A", "#N/A", "NAN", "NULL", "NONE", "<NA>", "-", "--", "?", ".", "#NUM!", "#DIV/0!", "#VALUE!"}
_GAPS = pa.array([spelled for gap in MISSING for spelled in (gap, gap.lower(), gap.title())])
_NUMBER = re.compile(
    r"[-+\u2212]?(?:(?:\d[\d.,'\u2019 \xa0\u202f]*|[.,]\d+)(?:e[-+]?\d+)?|inf|infinity)", re.IGNORECASE
)
_GROUPED = {mark: re.compile(rf"[-+\u2212]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[^{mark}\d]\d*)?") for mark in ".,"}
_SPACED = re.compile(r"(?<=\d)['\u2019 \xa0\u202f](?=\d{3}(?!\d))")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def is_text(cell: str) -> bool:
    """Tell whether a cell is neither a number nor a missing value."""
    return not is_number(cell) and cell.strip().upper() not in MISSING


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """Decide whether the decimal mark is `.` or `,`, from a sample of value cells. `1,234` alone proves neither."""
    cells = list(cells)
    if delimiter != ";" and "," not in "".join(cells):
        return "."
    numbers = {cell.strip() for cell in set(cells) if is_number(cell)}
    marked = {mark: [cell for cell in numbers if mark in cell] for mark in ".,"}
    decimal = {mark: sum(not _GROUPED[mark].fullmatch(cell) for cell in marked[mark]) for mark in ".,"}
    if decimal["."] or decimal[","]:
        return "," if decimal[","] > decimal["."] else "."
    for mark, other in (".,", ",."):
        if any(cell.count(mark) > 1 for cell in marked[mark]):
            return other
    if delimiter == ";" and marked[","]:
        return ","
    doubtful = marked[","] or (marked["."] if delimiter == ";" and len(marked["."]) < len(numbers) else [])
    if doubtful and len(doubtful) == len(numbers) > 20 and delimiter != ",":
        return ","  # three decimals throughout; grouped counts would include some below 1,000
    if doubtful:
        raise InputError(
            f"{min(doubtful)!r} may have a decimal mark or a thousands separator. "
            "Save the file without separators, or give --decimal"
        )
    return "."


def to_number(cell: str, mark: str) -> float:
    """Read a cell as a number. A missing value gives NaN, and text a ValueError."""
    text = _SPACED.sub("", cell.strip())
    if text.upper() in MISSING:
        return np.nan
    separator = "," if mark == "." else "."
    if "_" in text or (separator in text and not _GROUPED[separator].fullmatch(text)):
        raise ValueError(cell)
    return float(text.replace(separator, "").replace(mark, ".").replace("\u2212", "-"))


def label_number(cell: str) -> float:
    """Read a small number with either decimal mark, such as a 0 or 1 label; NaN for anything else."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def to_numbers(cells: list[str], mark: str) -> Array:
    """Apply `to_number` to many cells, which are usually plain."""
    text = pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
    text = pc.if_else(pc.is_in(text, _GAPS), None, text)
    if mark == ",":
        text = pc.replace_substring(pc.replace_substring(text, ".", "thousands"), ",", ".")
    try:
        return np.asarray(text.cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return np.array([to_number(cell, mark) for cell in cells])
