"""Words and numbers, such as -999, that stand for a missing value."""

import numpy as np

from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report
from yeti_db.ingest.roles.choices import Choices
from yeti_db.ingest.text.grid import Grid, blank_words
from yeti_db.ingest.text.numerals import MISSING, label_number

_NEGATIVE_CODES = [-99, -666, -777, -888, -999, -999.9, -999.99, -9999, -99999, -999999]
_POSITIVE_CODES = [999, 9999, 99999, 999999]


def blank_stated(source: Grid | Matrix, choices: Choices, report: Report) -> None:
    """Turn what the option `missing` lists into gaps. Its value `none` only stops `blank_codes`."""
    marks = [mark for mark in choices.entry.missing if mark.lower() != "none"]
    found = blank_words(source, marks) if isinstance(source, Grid) else set()
    for mark in marks:
        if mark.upper() in MISSING:
            raise choices.error(f"--missing {mark!r} has no effect, as that always marks a gap.")
        hits = source.values == label_number(mark)
        if hits.any():
            source.values[hits] = np.nan
        elif mark not in found:
            raise choices.error(f"--missing {mark!r} is in no cell.")
    if marks:
        report.decisions["missing"] = marks


def blank_codes(matrix: Matrix, choices: Choices, report: Report) -> None:
    """Turn a customary code for a gap into one, if it lies far from every other value and no marks were stated."""
    values = matrix.values
    if choices.entry.missing or not values.size:
        return
    finite = np.isfinite(values)
    lowest, highest = values.min(initial=0, where=finite), values.max(initial=0, where=finite)
    if lowest > -99 and highest not in _POSITIVE_CODES:
        return
    rest = finite & ~np.isin(values, _NEGATIVE_CODES + _POSITIVE_CODES)
    low, high = values.min(initial=0, where=rest), values.max(initial=0, where=rest)
    for code in [c for c in _NEGATIVE_CODES if c < 3 * low] + [c for c in _POSITIVE_CODES if high < 30]:
        if (hits := np.argwhere(values == code)).size:
            row, column = hits[0]
            report.note(
                f"{code} lies far from all other values, and was taken to mark a gap in {len(hits):,} cells (such as "
                f"{matrix.names[matrix.id_column][row]} in {matrix.columns[column]}). If it is a value, give "
                "--missing none."
            )
            values[values == code] = np.nan
