"""The association of each module's eigengene with each column of the sample sheet."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from yeti_db.arrays import Array
from yeti_db.arrays.associations import associate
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


def _traits_of(label: Label) -> Iterator[Trait]:
    """Read a column as a number, as each level against the others, or as one factor if it has many levels."""
    label = label.with_one_spelling()
    (positions,) = np.nonzero(label.cells.notna().to_numpy())
    cells, nothing = label.cells.to_numpy(str)[positions], np.empty((len(positions), 0))
    levels = sorted(label.levels)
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


def _test(eigengenes: Array, trait: Trait, donors: Array | None) -> tuple[str, int, Array, Array] | None:
    """Test one trait, if it can be. With `donors`, that is within them if it varies there, else on their averages."""
    arrays = [eigengenes[trait.positions], trait.values, trait.covariates]
    if donors is not None:
        own = _indicators(donors[trait.positions])
        averages = [(own / own.sum(axis=0)).T @ values for values in arrays]
        arrays = averages if np.allclose(own @ averages[1], trait.values) else [*arrays[:2], own]
    found = associate(*arrays)
    return (trait.name, len(arrays[0]), *found) if found else None


def trait_table(samples: pd.DataFrame, design: Design | None, eigengenes: Array) -> pd.DataFrame | None:
    """Test samples x modules `eigengenes` against a contrast's `design` and each usable column of `samples`, if any.

    One FDR covers all rows. A module whose eigengene is NaN has none.
    """
    (known,) = np.nonzero(~np.isnan(eigengenes[0]))
    labels, eigengenes, unused = Labels(samples), eigengenes[:, known], []
    tests: list[tuple[str, int, Array, Array]] = []
    donor = _donor_column(labels)
    donors = donor.cells.fillna(donor.cells.index.to_series()).to_numpy(str) if donor else None
    with serial_blas():
        if design:
            contrast = Trait(CONTRAST, design.positions, design.matrix[:, -1:], design.matrix[:, :-1])
            tests += filter(None, [_test(eigengenes, contrast, None)])
        for title, label in labels.columns.items():
            own = None if donor and title == donor.title else donors
            tests += (found := [test for trait in _traits_of(label) if (test := _test(eigengenes, trait, own))])
            unused += [] if found else [title]
    if unused:
        log.info("These columns are not tested, as they hold neither numbers nor groups: %s.", listing(unused))
    if not tests:
        return None
    table = pd.concat(
        pd.DataFrame({"module": known + 1, "trait": name, "samples": count, "correlation": r, "pvalue": pvalue})
        for name, count, r, pvalue in tests
    ).sort_values("module", kind="stable", ignore_index=True)
    return table.assign(fdr=stats.false_discovery_control(table.pvalue))
