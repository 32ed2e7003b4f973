"""What a user asks of a study, and the notation of `--contrast`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from yeti_db.errors import InputError
from yeti_db.ingest.report import listing
from yeti_db.ingest.text.table import Source
from yeti_db.studies.labels import Label, Labels, level_key


def column_list(typed: str | Sequence[str] | None) -> tuple[str, ...]:
    """Split the titles of columns that a user gave in a list, with commas between them, or both."""
    listed = [typed] if isinstance(typed, str) else list(() if typed is None else typed)
    return tuple(title.strip() for titles in listed for title in str(titles).split(",") if title.strip())


@dataclass(frozen=True)
class Question:
    """The options of `analyze` that describe the samples, and say what to compare."""

    samples: Source | None = None
    contrast: str | None = None
    covariates: tuple[str, ...] = ()
    formula: str | None = None

    def __post_init__(self) -> None:
        if self.contrast is None and (self.covariates or self.formula is not None):
            raise InputError(f"--{'covariates' if self.covariates else 'formula'} has no effect without --contrast.")
        if self.covariates and self.formula is not None:
            raise InputError("--covariates conflicts with --formula. Add the covariates to the formula with +.")
        if self.contrast is not None and not (isinstance(self.contrast, str) and self.contrast.strip()):
            raise InputError("Write the contrast as COLUMN:CASE,CONTROL, such as group:infected,mock.")


@dataclass
class Part:
    """One column's part in a contrast: two levels to compare, one level to look within, or none for a slope."""

    label: Label
    levels: tuple[str, ...]

    def __str__(self) -> str:
        if len(self.levels) == 2:
            return f"{self.label.title} {self.levels[0]} against {self.levels[1]}"
        return f"within {self.label.title} {self.levels[0]}" if self.levels else f"per unit of {self.label.title}"


def _unknown_level(label: Label, typed: str) -> InputError:
    return InputError(
        f"The column {label.title!r} has no level {typed.strip()!r}. It has: {listing(label.levels, 20)}."
    )


def _two_levels(label: Label, typed: str) -> Part:
    """Read `CASE,CONTROL`, where the levels may hold commas themselves."""
    splits = [(typed[: comma.start()], typed[comma.end() :]) for comma in re.finditer(",", typed)]
    # Letter case counts only if the contrast rests on it, as with the genotypes AA and aa.
    for column, (case, control) in product((label.with_one_spelling(), label), splits):
        first, second = column.level(case), column.level(control)
        if first and second and first != second:
            return Part(column, (first, second))
    if len(splits) != 1:
        raise InputError(
            f"Give two levels, as in {label.title}:CASE,CONTROL. The column has: {listing(label.levels, 20)}."
        )
    for level in splits[0]:
        if not label.level(level):
            raise _unknown_level(label, level)
    raise InputError(f"The contrast compares {level_key(splits[0][0])!r} with itself. Give two different levels.")


def _part(typed: str, labels: Labels) -> Part:
    marks = list(re.finditer("[:=]", typed))
    if not marks or labels.get(typed):
        label = labels.require(typed)
        if label.words or not label.levels:
            raise InputError(
                f"The column {label.title!r} does not hold only numbers, but {listing(label.words, 10) or 'nothing'}. "
                f"To compare two of its levels, write {label.title}:CASE,CONTROL."
            )
        return Part(label, ())
    mark = next((mark for mark in reversed(marks) if labels.get(typed[: mark.start()])), marks[0])
    label, rest = labels.require(typed[: mark.start()]), typed[mark.end() :]
    if mark[0] == ":":
        return _two_levels(label, rest)
    label = label.with_one_spelling()
    if not (level := label.level(rest)):
        raise _unknown_level(label, rest)
    return Part(label, (level,))


def parse_contrast(typed: str, labels: Labels) -> list[Part]:
    """Read a contrast: parts such as `group:case,control`, `age` or `genotype=KO`, with ` * ` between them."""
    pieces: list[str] = []
    for piece in typed.split("*"):  # a star that no column follows belongs to a level, such as HLA-B*27
        if pieces and not labels.get(re.split("[:=]", piece)[0]) and not piece.startswith(" "):
            pieces[-1] += f"*{piece}"
        else:
            pieces.append(piece)
    parts = [_part(piece.strip(), labels) for piece in pieces]
    if len({part.label.title for part in parts}) < len(parts):
        raise InputError("The contrast names one column twice.")
    if all(len(part.levels) == 1 for part in parts):
        raise InputError(f"The contrast compares nothing. Write it as {parts[0].label.title}:CASE,CONTROL.")
    return parts
