"""The association of each module's eigengene with each column of the sample sheet."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.associations import adds_to, associate, fdr_by_family
from yeti_db.errors import InputError
from yeti_db.ingest.report import listing
from yeti_db.parallel import serial_blas
from yeti_db.progress import log
from yeti_db.studies.design import Design
from yeti_db.studies.labels import DONOR_TITLE, Label, Labels, plain_title

CONTRAST = "(contrast)"
_MOST_LEVELS = 12


@dataclass
class Trait:
    """Something to test eigengenes against. `values` and `covariates` have a row for each sample at `positions`."""

    name: str
    positions: Array
    values: Array
    covariates: Array


def _indicators(categories: Array) -> Array:
    return np.asarray(categories[:, None] == np.unique(categories), float)


def _traits_of(label: Label, *, as_one: bool) -> Iterator[Trait]:
    """Read a column as a number, as each level against the others, or as one factor: `as_one`, or with many levels."""
    label = label.with_one_spelling()
    (positions,) = np.nonzero(label.cells.notna().to_numpy())
    cells, nothing = label.cells.to_numpy(str)[positions], np.empty((len(positions), 0))
    levels = sorted(label.levels)
    if as_one:
        yield Trait(label.title, positions, _indicators(cells), nothing)
        return
    try:
        amounts = len(levels) > 2 and label.holds_amounts()
    except InputError:  # a few words stand among its numbers
        return
    if amounts:
        yield Trait(label.title, positions, label.numbers.to_numpy()[positions, None], nothing)
    elif len(levels) > _MOST_LEVELS:
        if len(levels) <= len(cells) / 2:
            yield Trait(label.title, positions, _indicators(cells), nothing)
    else:
        for level in levels[:1] if len(levels) == 2 else levels:
            if 2 <= (cells == level).sum() <= len(cells) - 2:
                yield Trait(f"{label.title}: {level}", positions, (cells == level)[:, None] * 1.0, nothing)


def _donor_column(labels: Labels) -> Label | None:
    """Find the column that says whom the samples came from, if several came from one."""
    for label in labels.columns.values():
        if DONOR_TITLE.fullmatch(plain_title(label.title)) and 1 < len(label.levels) < label.cells.count():
            return label.with_one_spelling()
    return None


def _test(eigengenes: Array, trait: Trait, donors: Array | None) -> pd.DataFrame | None:
    """Test one trait, if it can be. With `donors`, that is within them if it varies there, else on their averages."""
    arrays = [eigengenes[trait.positions], trait.values, trait.covariates]
    if donors is not None:
        own = _indicators(donors[trait.positions])
        averages = [(own / own.sum(axis=0)).T @ values for values in arrays]
        arrays = averages if np.allclose(own @ averages[1], trait.values) else [*arrays[:2], own]
    if not (found := associate(*arrays)):
        return None
    return pd.DataFrame({"trait": trait.name, "samples": len(arrays[0]), "correlation": found[0], "pvalue": found[1]})


def _repeats_contrast(traits: list[Trait], design: Design, donors: Array | None) -> bool:
    """Tell whether a column asks what the contrast does. It does not if only its own test allows for the donors."""
    if len(traits) != 1 or not np.isin(design.positions, traits[0].positions).all():
        return False
    if donors is not None and adds_to(_indicators(donors[design.positions]), design.matrix):
        return False
    values = traits[0].values[np.searchsorted(traits[0].positions, design.positions)]
    return values.shape[1] == 1 and adds_to(values, design.matrix[:, :-1]) and not adds_to(values, design.matrix)


def _column_tests(labels: Labels, design: Design | None, eigengenes: Array) -> list[pd.DataFrame]:
    """Test each usable column of the sheet, except that of the contrast, and return a table for each."""
    donor, tables, unused = _donor_column(labels), [], []
    donors = donor.cells.fillna(donor.cells.index.to_series()).to_numpy(str) if donor else None
    for title, label in labels.columns.items():
        is_donor = donor is not None and title == donor.title
        traits, own = list(_traits_of(label, as_one=is_donor)), None if is_donor else donors
        if design and _repeats_contrast(traits, design, own):
            continue
        if found := [test for trait in traits if (test := _test(eigengenes, trait, own)) is not None]:
            tables.append(pd.concat(found))
        else:
            unused.append(title)
    if unused:
        log.info("These columns are not tested, as they hold neither numbers nor groups: %s.", listing(unused))
    return tables


def _with_fdr(tables: list[pd.DataFrame]) -> list[pd.DataFrame]:
    adjusted = fdr_by_family([table.pvalue.to_numpy() for table in tables]) if tables else []
    return [table.assign(fdr=fdr) for table, fdr in zip(tables, adjusted, strict=True)]


def trait_table(samples: pd.DataFrame, design: Design | None, eigengenes: Array) -> pd.DataFrame | None:
    """Test samples x modules `eigengenes` against a contrast's `design` and each usable column of `samples`, if any.

    The contrast was asked for beforehand, so it has an FDR of its own. The other columns share one, each as a family.
    A module whose eigengene is NaN has no rows.
    """
    (known,) = np.nonzero(~np.isnan(eigengenes[0]))
    eigengenes, asked = eigengenes[:, known], None
    with serial_blas():
        if design:
            contrast = Trait(CONTRAST, design.positions, design.matrix[:, -1:], design.matrix[:, :-1])
            asked = _test(eigengenes, contrast, None)
        columns = _column_tests(Labels(samples), design, eigengenes)
    if not (tables := _with_fdr([] if asked is None else [asked]) + _with_fdr(columns)):
        return None
    table = pd.concat(tables)
    table.insert(0, "module", known[table.index] + 1)
    return table.sort_values("module", kind="stable", ignore_index=True)
