"""The columns of a table of samples, read as categories or as numbers."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.ingest.report import listing
from yeti_db.ingest.text.table import column_name

_GAPS = {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "?"}
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)
_INDIVIDUALS = "donor|patient|subject|individual|ind|participant|person|animal|mouse|pair"
_SUFFIX = r"(_?(id|no|nr|num|number|name|code))?"
DONOR_TITLE = re.compile(rf"({_INDIVIDUALS}){_SUFFIX}")
"""Matches the plain title of a column that says whom a sample came from."""
_CODE_TITLE = re.compile(
    rf"(.*_)?({_INDIVIDUALS}|batch|block|replicate|rep|lane|run|plate|site|centre|center|litter|cluster|id){_SUFFIX}"
)


def plain_title(title: str) -> str:
    """Spell a column's title in lower case, with underscores for all else than letters and digits."""
    return re.sub(r"[\W_]+", "_", column_name(title)).strip("_")


def _number(cell: str) -> float:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else np.nan


def level_key(cell: str) -> str:
    """Spell a level so that `Control` equals `control`, and `1.0` equals `1`."""
    cell = " ".join(unicodedata.normalize("NFKC", cell).split())
    return repr(_number(cell)) if re.fullmatch(r"[-+]?\d{1,9}(\.\d*)?", cell) else cell.casefold()


@dataclass
class Label:
    """One column of the samples' table. `cells` is indexed by sample, and is missing where a sample has no value."""

    title: str
    cells: pd.Series[str]

    @property
    def levels(self) -> list[str]:
        """The distinct values, in the order of the samples."""
        return list(self.cells.dropna().unique())

    @property
    def numbers(self) -> pd.Series[float]:
        """The values as numbers, which are NaN for words."""
        return self.cells.map(_number, na_action="ignore").astype(float)

    @property
    def words(self) -> list[str]:
        """The distinct values that are not numbers."""
        return [level for level in self.levels if np.isnan(_number(level))]

    def holds_amounts(self) -> bool:
        """Say whether a covariate holds amounts, such as age, rather than categories, such as numbered patients."""
        title = plain_title(self.title)
        if _CODE_TITLE.fullmatch(title):
            return False
        if self.words:
            if len(self.levels) - len(self.words) > max(4, 2 * len(self.words)):
                raise InputError(
                    f"The column {self.title!r} holds numbers, and also {listing(self.words, 3)}. Correct those cells, "
                    f"or leave them empty. For categories, write C({title}) in --formula."
                )
            return False
        numbers = self.numbers.dropna()
        numbered = (numbers % 1 == 0).all() and numbers.value_counts().min() > 1
        return not numbered or "age" in title.split("_")

    def with_one_spelling(self) -> Label:
        """Return the column with each level spelled as it first is."""
        first = {level_key(level): level for level in reversed(self.levels)}
        return Label(self.title, self.cells.map(lambda cell: first[level_key(cell)], na_action="ignore"))

    def level(self, typed: str) -> str | None:
        """Find a level as the user typed it."""
        exact = [level for level in self.levels if level == typed.strip()]
        return next(iter(exact or [level for level in self.levels if level_key(level) == level_key(typed)]), None)


class Labels:
    """The labels of a study's samples, found by title in any letter case."""

    def __init__(self, samples: pd.DataFrame) -> None:
        self.columns: dict[str, Label] = {}
        for title in map(str, samples.columns):
            cells = samples[title].astype("str").str.strip()
            self.columns[title] = Label(title, cells.mask(cells.str.lower().isin(_GAPS)))

    def get(self, typed: str) -> Label | None:
        """Return the column of that title, if there is one."""
        alike = (label for title, label in self.columns.items() if plain_title(title) == plain_title(typed))
        return self.columns.get(typed.strip()) or next(alike, None)

    def require(self, typed: str) -> Label:
        """Return the column of that title, or say which there are."""
        if label := self.get(typed):
            return label
        if not self.columns:
            raise InputError(f"The samples have no labels. Give a sheet with a column {typed!r} as --samples.")
        raise InputError(f"The samples have no column {typed.strip()!r}. There are: {listing(list(self.columns), 20)}.")
