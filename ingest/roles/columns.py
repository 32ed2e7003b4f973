"""Which columns are samples, in a table with genes in rows.

A title alone decides only where it cannot be a sample's name. Otherwise the evidence is whether other columns are
named alike, as replicates are, and whether the values rise and fall from gene to gene as the samples' do.
"""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.ingest import limits
from yeti_db.ingest.report import listing
from yeti_db.ingest.roles.choices import ANNOTATION, IGNORED, OTHER_UNIT, SAMPLE, STATISTIC, Choices
from yeti_db.ingest.roles.identifiers import counts_rows
from yeti_db.ingest.text import titles as vocabulary
from yeti_db.ingest.text.grid import Grid
from yeti_db.ingest.text.titles import PREFERRED_UNITS, pattern_of, titles_identifiers, unit_of, words

_SUSPECT = "suspect"
"""A passing role, for a title such as `HeLa_total` that the values must explain."""
_FEWEST_ROWS = 20
"""With fewer rows, the values say too little about a column."""


def are_whole(values: Array) -> bool:
    """Tell whether all the values that are there are whole numbers."""
    seen = values[np.isfinite(values)]
    return bool(np.all(seen == np.rint(seen)))


def _samples(roles: list[str]) -> list[int]:
    return [i for i, role in enumerate(roles) if role == SAMPLE]


def _by_titles(grid: Grid, values: Array) -> list[str]:
    """Return the roles that text and titles give."""
    texts = list(map(words, grid.titles))
    alike = Counter(map(pattern_of, grid.titles))
    numeric = {pattern_of(title) for i, title in enumerate(grid.titles) if i not in grid.worded}
    has_tests = any(vocabulary.TEST.search(text) or vocabulary.CHANGE.search(text) for text in texts)
    has_means = any(map(vocabulary.MEAN.search, texts))
    sample_names = {rest for _, rest in map(unit_of, grid.titles) if re.search("[a-z]", rest)}
    lettered = any(len(text) == 1 and text in "acde" for text in texts)  # samples called A, B, C

    def role(i: int, title: str, text: str) -> str:
        replicate = alike[pattern_of(title)] > 1 and "#" in pattern_of(title)
        if grid.is_text(i) and not (replicate and pattern_of(title) in numeric and np.isfinite(values[:, i]).any()):
            return ANNOTATION
        if vocabulary.TEST.search(text) or vocabulary.CHANGE.search(text):
            return STATISTIC
        if vocabulary.SHORT_STATISTIC.fullmatch(text) and (len(text) > 2 or (has_tests and not lettered)):
            return STATISTIC
        if vocabulary.PROPERTY.search(text) or (titles_identifiers(title) and are_whole(values[:, i])):
            return ANNOTATION
        if not title and counts_rows(grid.cells(i)):
            return ANNOTATION
        if vocabulary.MEAN.search(unit_of(title)[1]) or (
            vocabulary.SPREAD.search(text) and (has_means or not replicate)
        ):
            return STATISTIC
        likely = vocabulary.LIKELY_PROPERTY
        if likely.fullmatch(unit_of(title)[1]) or title in ("min", "Min", "max", "Max"):  # MAX is a gene
            return ANNOTATION
        if not (word := likely.search(text)):
            return SAMPLE
        rest = " ".join(likely.sub("", text).split())
        if rest in sample_names and word[0] != "total":
            return ANNOTATION  # such as length.ctl_1 beside counts.ctl_1
        is_rare = sum(word[0] in other.split() for other in texts[:500]) < 3
        return _SUSPECT if is_rare and not replicate else SAMPLE

    roles = [role(i, title, text) for i, (title, text) in enumerate(zip(grid.titles, texts, strict=True))]
    plain = values[:, [i for i in _samples(roles) if i][:200]]
    for i in (i for i, found in enumerate(roles) if found == _SUSPECT):
        roles[i] = SAMPLE if _passes_for_sample(values[:, i], plain) else ANNOTATION
    return roles


def _rank_correlation(one: Array, other: Array) -> float:
    return float(pd.DataFrame({"one": one, "other": other}).corr("spearman").to_numpy()[0, 1])


def _passes_for_sample(column: Array, samples: Array) -> bool:
    """Tell whether a column follows the `samples` closely, with values of their sort, without being
    computed from them.
    """
    follows = _rank_correlation(column, pd.DataFrame(samples).median(axis=1).to_numpy()) > 0.7
    return follows and not _differs_in_kind(column, samples) and not _is_summary(column, samples)


def _first_is_sample(grid: Grid, values: Array, roles: list[str]) -> bool:
    """Tell whether the first column holds measurements, with the names standing further to the right."""
    others = _samples(roles)[1:]
    named = any(map(grid.is_text, grid.worded)) or any(map(titles_identifiers, grid.titles))
    if not grid.titles[0] or 0 in grid.worded or not others or not named:
        return False
    if not are_whole(values[:, 0]) or pattern_of(grid.titles[0]) in {pattern_of(grid.titles[i]) for i in others}:
        return True
    return _rank_correlation(values[:, 0], values[:, others[0]]) > 0.5 and not counts_rows(grid.cells(0))


def _restore_contrasts(grid: Grid, roles: list[str]) -> None:
    """Where there are no samples but many fold changes or many group means, those are the values."""
    if len(_samples(roles)) > 1:
        return
    for kind in (vocabulary.CHANGE, vocabulary.MEAN):
        texts = {i: words(title) for i, title in enumerate(grid.titles) if roles[i] == STATISTIC}
        found = [i for i, text in texts.items() if kind.search(text) and not vocabulary.TEST.search(text)]
        if len(found) >= limits.FEWEST_SAMPLES:
            for i in found:
                roles[i] = SAMPLE
            return


def _keep_one_unit(grid: Grid, roles: list[str], choices: Choices) -> None:
    """Where the same samples appear in several units, keep the best unit."""
    units: dict[str, dict[int, str]] = defaultdict(dict)
    for i in _samples(roles):
        unit, rest = unit_of(grid.titles[i])
        units[unit][i] = rest
    names = {unit: set(columns.values()) for unit, columns in units.items()}
    twice = [
        unit
        for unit, own in names.items()
        if any(2 * len(own & other) > max(len(own), len(other)) for name, other in names.items() if name != unit)
    ]
    if not twice:
        return
    best = min(twice, key=lambda unit: (-len(names[unit] - {""}), PREFERRED_UNITS.index(unit)))
    choices.unit = best or "the columns that name no unit"
    for unit, columns in units.items():
        for i, rest in columns.items():
            if unit != best and (unit in twice or rest in names[best] or (unit and not rest)):
                roles[i] = OTHER_UNIT
            elif unit == best and not rest and len(columns) > 1:
                roles[i] = STATISTIC  # the total over the samples


def _keep_counts(grid: Grid, values: Array, roles: list[str], choices: Choices) -> None:
    """Where each sample has a column of whole numbers and a like-named one of fractions, keep the whole numbers."""
    samples = _samples(roles)
    whole = [i for i in samples if are_whole(values[:, i])]
    others = sorted(set(samples) - set(whole))
    if len(whole) == len(others) > 1 and all(
        grid.titles[i] in grid.titles[j] for i, j in zip(whole, others, strict=True)
    ):
        choices.unit = "counts"
        for i in others:
            roles[i] = OTHER_UNIT


def _is_summary(column: Array, group: Array) -> bool:
    """Tell whether a column is the mean, sum or median of a `group` of others, up to rounding."""
    whole = np.isfinite(column) & np.isfinite(group).all(axis=1)
    column, group = column[whole], group[whole]
    if len(column) < 5:
        return False
    spread = np.abs(group - group.mean(axis=1, keepdims=True)).mean()
    summaries = (group.mean(axis=1), group.sum(axis=1), np.median(group, axis=1))
    return any(np.abs(column - summary).mean() < 0.03 * spread for summary in summaries)


def _differs_in_kind(column: Array, others: Array) -> bool:
    """Tell whether a column's values are of another sort than the `others`: not whole as they are,
    or of another range.
    """
    seen, rest = column[np.isfinite(column)], others[np.isfinite(others)]
    if are_whole(seen) != are_whole(rest) or len(np.unique(seen)) <= min(10, len(seen) // 5):
        return True
    low, high = np.quantile(seen, [0.1, 0.9])
    return bool(np.mean((rest >= low) & (rest <= high)) < 0.3 or np.mean(rest < low) + np.mean(rest > high) < 0.02)


def _by_values(grid: Grid, values: Array, roles: list[str], choices: Choices, settled: set[int]) -> None:
    """Set aside the columns that are named like no other, and are computed from the samples or unrelated to them."""
    samples = _samples(roles)
    families: dict[str, list[int]] = defaultdict(list)
    for i in samples:
        families[pattern_of(grid.titles[i])].append(i)
    groups = [family[:200] for family in families.values() if len(family) > 1]
    loners = [family[0] for family in families.values() if len(family) == 1 and family[0] not in settled]
    for i in [i for i in loners if not np.isfinite(grid.values[:, i]).any()]:
        roles[i] = ANNOTATION
        loners.remove(i)
        samples.remove(i)
    if not loners or len(samples) < 4:
        return
    replicates = [i for group in groups for i in group]
    for i in loners if len(loners) <= len(replicates) < 200 else []:
        if any(_is_summary(values[:, i], values[:, group]) for group in [replicates, *groups]):
            roles[i] = STATISTIC
    core = replicates if len(replicates) >= max(4, len(samples) / 3) else samples
    core = core[:: len(core) // 200 + 1]
    ranks = pd.DataFrame(values[:, core]).rank(pct=True)
    total, present = ranks.sum(axis=1), ranks.count(axis=1)

    def likeness(i: int) -> tuple[float, int]:
        """Return the rank correlation of a column with the other samples, and the rows that it rests on."""
        own = pd.Series(values[:, i]).rank(pct=True)
        pair = pd.DataFrame({"own": own, "rest": (total - own) / (present - 1) if i in core else total / present})
        return float(np.nan_to_num(pair.corr().to_numpy()[0, 1])), len(pair.dropna())

    typical = min(float(np.median([likeness(i)[0] for i in core[:: len(core) // 15 + 1]])), 0.99)
    # Annotations stand before or after the samples, so in a wide table only the outer columns are looked at.
    for i in (i for i in loners if roles[i] == SAMPLE and i in samples[:25] + samples[-25:]):
        r, rows = likeness(i)
        apart = (np.arctanh(typical) - np.arctanh(min(r, 0.99) if r > -0.99 else -0.99)) * np.sqrt(max(rows - 3, 0))
        unrelated = rows >= _FEWEST_ROWS and typical > 0.6 and r < 0.35 and apart > 4
        others = values[:, [other for other in core if other != i]]
        if not np.isfinite(others).any() or not np.nanmax(np.abs(values[:, i])):
            continue  # an empty sample is reported as one
        if not unrelated:
            # Log ratios are unrelated to each other, so there only the sort of number tells.
            if typical <= 0.6 and core[0] in replicates and are_whole(values[:, i]) and not are_whole(others):
                roles[i] = ANNOTATION
        elif _differs_in_kind(values[:, i], others):
            roles[i] = ANNOTATION
        else:
            raise choices.error(
                f"the column {grid.titles[i]!r} may be a sample or an annotation: its values are in the samples' "
                f"range but do not follow them (rank correlation {r:.2f}, against {typical:.2f}). "
                "Name it in --include or in --ignore."
            )


def column_roles(grid: Grid, choices: Choices, id_column: int | None) -> list[str]:
    """Return the role of each column. The identifiers are still among the annotations."""
    values = grid.values[:: len(grid.values) // 2000 + 1]
    kept, ignored = choices.kept_and_ignored(grid.titles)
    roles = _by_titles(grid, values)
    if roles[0] == SAMPLE and not _first_is_sample(grid, values, roles):
        roles[0] = ANNOTATION
    if id_column is not None:
        roles[id_column] = ANNOTATION
    if choices.entry.value_columns:
        kept |= {i for i in choices.named("value_columns", grid.titles) - ignored if not grid.is_text(i)} - {id_column}
        roles = [IGNORED if role == SAMPLE else role for role in roles]
    else:
        roles = [IGNORED if i in ignored else role for i, role in enumerate(roles)]
        _restore_contrasts(grid, roles)
        _keep_one_unit(grid, roles, choices)
        _keep_counts(grid, values, roles, choices)
        _by_values(grid, values, roles, choices, kept)
    return [SAMPLE if i in kept else IGNORED if i in ignored else role for i, role in enumerate(roles)]


def require_samples(grid: Grid, roles: list[str], choices: Choices) -> None:
    """Refuse a table of one sample in several units, or of test results, saying which it is."""
    samples = [grid.titles[i] for i in _samples(roles)]
    units = [title for i, title in enumerate(grid.titles) if roles[i] in (SAMPLE, OTHER_UNIT)]
    if len(samples) == 1 < len(units) and unit_of(samples[0])[0]:
        raise choices.error(
            f"it holds one sample in {len(units)} units ({listing(units, 6)}). "
            "Give the folder that has such a file for each sample."
        )
    tests = [title for title, role in zip(grid.titles, roles, strict=True) if role == STATISTIC]
    if tests and len(samples) < limits.FEWEST_SAMPLES and not choices.entry.value_columns:
        rest = f"only {listing(samples)} beside them" if samples else "no other values"
        raise choices.error(
            f"it is a table of test results ({listing(tests)}) with {rest}, so it has fewer than "
            f"{limits.FEWEST_SAMPLES} samples. Give the table of each sample's values, or name them in --value-columns."
        )
    if len(samples) < limits.FEWEST_SAMPLES and 0 < len(set(grid.cells(0))) <= len(grid.values) / limits.FEWEST_SAMPLES:
        raise choices.error(
            "the names in its first column repeat, as in a long table with one value on each row. "
            "Pivot it to a row for each gene and a column for each sample."
        )
    if not samples:
        raise choices.error(f"no column holds a sample's numbers; its columns are {listing(grid.titles, 8)}.")
