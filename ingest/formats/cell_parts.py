"""The parts of a file of single cells, before one of its matrices is chosen."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from yeti_db.ingest.text.table import as_text


@dataclass
class Layer:
    """One matrix of cells by genes, with the columns that name its genes.

    `matrix` is an array, a sparse matrix, or either of them still on disk.
    """

    matrix: Any
    genes: dict[str, list[str]]


@dataclass
class CellParts:
    """A file's matrices by name (`X`, `raw` or a layer's), and the table with a row for each cell."""

    format: str
    layers: dict[str, Layer]
    obs: pd.DataFrame
    notes: list[str] = field(default_factory=list)


def column_texts(column: pd.Series[Any] | pd.Index[Any]) -> list[str]:
    """Return a typed column as text, in which a missing value is empty."""
    codes, distinct = pd.factorize(column)
    texts = [*(as_text(value).strip() for value in distinct.tolist()), ""]
    return [texts[code] for code in codes.tolist()]
