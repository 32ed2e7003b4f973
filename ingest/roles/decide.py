"""The one place that gives each row and column its role: identifier, sample, annotation, statistic or trait.

The decision is recorded as a line in the report. The options `genes_in`, `id_column`, `value_columns`, `include` and
`ignore` overrule it.
"""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.roles.choices import ANNOTATION, IGNORED, OTHER_UNIT, SAMPLE, STATISTIC, TRAIT, Choices
from yeti_db.ingest.roles.columns import are_whole, column_roles, require_samples
from yeti_db.ingest.roles.identifiers import counts_rows, gene_column, genes_in_columns
from yeti_db.ingest.roles.traits import find_traits
from yeti_db.ingest.text.grid import Grid
from yeti_db.ingest.text.table import as_text
from yeti_db.ingest.text.titles import SAMPLE_NAMES, titles_identifiers, unit_of, words

_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|median|sd|stdev")
_TALLIES = {
    *("N_UNMAPPED", "N_MULTIMAPPING", "N_NOFEATURE", "N_AMBIGUOUS", "TOTAL", "SUM"),
    *("NO_FEATURE", "AMBIGUOUS", "TOO_LOW_AQUAL", "NOT_ALIGNED", "ALIGNMENT_NOT_UNIQUE"),
}


def _named_columns(grid: Grid, columns: list[int]) -> dict[str, list[str]]:
    """Return some columns as text. A repeated title gets spaces after it."""
    found: dict[str, list[str]] = {}
    for i in columns:
        title = grid.titles[i]
        while title in found:
            title += " "
        found[title] = grid.cells(i)
    return found


def _add_trait(matrix: Matrix, name: str, cells: list[str], choices: Choices) -> None:
    choices.set_aside[TRAIT].append(name)
    for sample, cell in zip(matrix.columns, cells, strict=True):
        if cell.strip() and cell.strip() != "NA":
            matrix.study.labels.setdefault(sample, {})[name.strip() or "label"] = cell.strip()


def _is_symbol(name: str, genes: GeneIndex) -> bool:
    return bool(name) and genes.match([name])[0].detail.upper() == name.upper()


def _join_unit_row(grid: Grid) -> None:
    """Where samples are repeated and a second header row gives each column's unit, add the unit to the title."""
    if len(set(grid.titles)) < len(grid.titles):
        for row in grid.label_rows:
            if len({unit_of(cell)[0] for cell in row[1][1:]} - {""}) > 1:
                grid.titles[1:] = [f"{a} {b}".strip() for a, b in zip(grid.titles[1:], row[1][1:], strict=True)]
                grid.label_rows.remove(row)
                return


def _samples_in_columns(grid: Grid, genes: GeneIndex, choices: Choices) -> Matrix:
    _join_unit_row(grid)
    id_column = choices.id_column(grid.titles)
    roles = column_roles(grid, choices, id_column)
    require_samples(grid, roles, choices)
    samples = [i for i, role in enumerate(roles) if role == SAMPLE]
    described = [i for i, role in enumerate(roles) if role == ANNOTATION] if id_column is None else [id_column]
    if not described:
        raise choices.error("no column names its rows. Add a column of genes, or name it in --id-column.")
    names = _named_columns(grid, described)
    ignored_rows = choices.named("ignore", next(iter(names.values())))
    strays = [(row, i) for i in samples for row in grid.worded.get(i, []) if row not in ignored_rows]
    if strays:
        raise grid.text_error(*min(strays)[::-1])
    for i, role in enumerate(roles):
        if role != SAMPLE and i not in described:
            choices.set_aside[role].append(grid.titles[i])
    matrix = Matrix(names, [grid.titles[i] for i in samples], grid.values.take(samples, axis=1), grid.header_line)
    for line, cells in grid.label_rows:
        name = cells[described[0]]
        if not choices.named("ignore", [name]) and name.isupper() and _is_symbol(name, genes):
            raise choices.error(f"the gene {name} has {cells[samples[0]][:40]!r}, which is not a number.", line)
        _add_trait(matrix, name, [cells[i] for i in samples], choices)
    if grid.counted or (choices.unit == "counts" and np.nanmin(matrix.values) >= 0 and np.nanmax(matrix.values) > 30):
        matrix.scale = "counts"  # estimated counts have fractions
    return matrix


def _sample_column(grid: Grid, genes: GeneIndex, candidates: list[int]) -> int | None:
    """In a table with samples in rows, find the column that tells them apart best, if one does."""

    def merit(i: int) -> tuple[int, bool, bool]:
        cells = grid.cells(i)
        return len(set(cells)), not counts_rows(cells), bool(SAMPLE_NAMES.search(words(grid.titles[i])))

    candidates = [i for i in candidates if grid.is_text(i) or not _is_symbol(grid.titles[i], genes)]
    best = max(candidates, key=merit, default=None)
    if best is None or (2 * merit(best)[0] <= len(grid.values) and not merit(best)[2]):
        return None
    return best


def _samples_in_rows(grid: Grid, genes: GeneIndex, choices: Choices, report: Report) -> tuple[Matrix, str]:
    """Return the table turned so that genes are in rows, and the title of the column that named the samples."""
    titles, width = grid.titles, len(grid.titles)
    kept, ignored = choices.kept_and_ignored(titles)
    id_column = choices.id_column(titles)
    labels = {i for i in grid.worded if grid.is_text(i) and not (titles[i].isupper() and _is_symbol(titles[i], genes))}
    labels |= {i for i in grid.worded if not np.isfinite(grid.values[:, i]).any()}
    numbered = [i for i in grid.texts if titles_identifiers(titles[i]) and are_whole(grid.values[:, i])]
    labels |= {i for i in numbered if not _is_symbol(titles[i], genes)}
    if id_column is None:
        id_column = _sample_column(grid, genes, sorted({0} | labels))
    rest = [i for i in range(width) if i not in labels and i != id_column]
    if choices.entry.value_columns:
        chosen = choices.named("value_columns", titles)
        ignored |= set(rest) - chosen - kept
    else:
        found = find_traits([titles[i] for i in rest], grid.values.T[rest], genes, in_columns=True)
        labels |= {rest[i] for i in found}
        labels |= {i for i in grid.worded if not genes.bare and not genes.recognized([titles[i]])}
    labels -= kept | ignored | {id_column}
    measured = [i for i in range(width) if i not in labels and i not in ignored and i != id_column]
    if not measured:
        raise choices.error("no column holds a gene's numbers.")
    if id_column is None:
        report.note("no column tells the samples apart, so they were numbered.")
    samples = [f"sample_{i + 1}" for i in range(len(grid.values))] if id_column is None else grid.cells(id_column)
    left_out = choices.named("ignore", samples)
    for i in measured:
        for row in set(grid.worded.get(i, [])) - left_out:
            raise grid.text_error(i, row)
    if grid.label_rows:
        report.note(f"rows of text were skipped: {listing([cells[0] for _, cells in grid.label_rows], 3)}.")
    choices.set_aside[IGNORED] += [titles[i] for i in sorted(ignored)]
    matrix = Matrix({"": [titles[i] for i in measured]}, samples, grid.values.T[measured])
    for i in sorted(labels):
        if titles[i] or not counts_rows(grid.cells(i)):
            _add_trait(matrix, titles[i], grid.cells(i), choices)
    summaries = {i for i, name in enumerate(samples) if _SUMMARY.fullmatch(words(name))} - left_out
    summaries -= choices.named("include", samples)
    _leave_out_samples(matrix, dict.fromkeys(left_out, IGNORED) | dict.fromkeys(summaries, STATISTIC), choices)
    return matrix, "" if id_column is None else titles[id_column]


def _leave_out_samples(matrix: Matrix, roles: dict[int, str], choices: Choices) -> None:
    """Take out the columns at the places that `roles` gives another role."""
    if roles:
        kept = [i for i in range(len(matrix.columns)) if i not in roles]
        if not kept:
            raise choices.error("no sample is left to read.")
        for i, role in sorted(roles.items()):
            choices.set_aside[role].append(matrix.columns[i])
        matrix.columns, matrix.values = [matrix.columns[i] for i in kept], matrix.values[:, kept]


def _as_declared(matrix: Matrix, choices: Choices, *, turned: bool) -> Matrix:
    """Apply the options to a format that says itself which columns are samples."""
    if turned:
        samples = max(matrix.names.values(), key=lambda names: len(set(names)))
        matrix.study.labels = {}
        matrix.names, matrix.columns, matrix.values = {"": matrix.columns}, samples, matrix.values.T
    if (at := choices.id_column(titles := list(matrix.names))) is not None:
        matrix.id_column = titles[at]
    kept, ignored = choices.kept_and_ignored(matrix.columns)
    if choices.entry.value_columns:
        ignored |= set(range(len(matrix.columns))) - choices.named("value_columns", matrix.columns) - kept
    _leave_out_samples(matrix, dict.fromkeys(ignored, IGNORED), choices)
    return matrix


def _keep_rows_of_genes(matrix: Matrix, genes: GeneIndex, choices: Choices, report: Report, *, traits: bool) -> None:
    """Take out a counting program's tallies, the rows that the user ignores and, with `traits`, rows of traits."""
    ids, first = matrix.names[matrix.id_column], next(iter(matrix.names.values()))
    kept, ignored = choices.kept_and_ignored(ids)
    ignored |= choices.named("ignore", first)
    tallies = {i for i, name in enumerate(first) if name.startswith("__") or name.upper() in _TALLIES} - kept - ignored
    found = find_traits(ids, matrix.values, genes, in_columns=False) - tallies - kept - ignored if traits else set()
    for i in sorted(found):
        _add_trait(matrix, ids[i], list(map(as_text, matrix.values[i].tolist())), choices)
    report.read += len(ids)
    for reason, rows in (("a tally, not a gene", tallies), ("a trait, not a gene", found), (IGNORED, ignored)):
        report.drop(reason, [ids[i] or first[i] for i in sorted(rows)])
    if lost := tallies | found | ignored:
        rest = [i for i in range(len(ids)) if i not in lost]
        if not rest:
            raise choices.error("no row is a gene.")
        matrix.values = matrix.values[rest]
        matrix.names = {title: [cells[i] for i in rest] for title, cells in matrix.names.items()}


def _check_sample_names(matrix: Matrix, choices: Choices, axis: str) -> None:
    for name, times in Counter(matrix.columns).items():
        if name and times > 1:
            places = [str(i + 2) for i, other in enumerate(matrix.columns) if other == name]
            raise choices.error(
                f"the sample name {name!r} is repeated ({axis} {listing(places)}). Give each sample its own name.",
                matrix.header_line,
            )
    matrix.columns = [name or f"column_{i + 2}" for i, name in enumerate(matrix.columns)]


def _describe(matrix: Matrix, where: str, choices: Choices) -> str:
    samples = matrix.columns
    shown = listing(samples) if len(samples) < 4 else f"{samples[0][:60]} to {samples[-1][:60]}"
    parts = [where, f"{len(samples):,} samples ({shown})" + f", using {choices.unit}" * bool(choices.unit)]
    for role, names in choices.set_aside.items():
        if names:
            heading = role if role in (IGNORED, OTHER_UNIT) else f"{role}s"
            parts.append(f"{heading}: {listing([name.strip() for name in names], 8)}")
    return "; ".join(parts)


def assign_roles(
    source: Grid | Matrix, genes: GeneIndex, probes: Collection[str], choices: Choices, report: Report
) -> Matrix:
    """Return the values with genes in rows and samples in columns. Traits become the labels of the matrix's study.

    `source` is a plain table, or the matrix of a format that declares its samples. `probes` are a platform's.
    """
    if isinstance(source, Grid):
        titles = source.titles
        named = [i for i, title in enumerate(titles) if not i or source.is_text(i) or titles_identifiers(title)]
        numeric = [title for i, title in enumerate(titles) if i and not source.is_text(i)]
        declared, names = source.counted, _named_columns(source, named)
    else:
        titles = numeric = source.columns
        declared, names = source.genes_in_rows, source.names
    turned = not (declared and not choices.entry.genes_in) and genes_in_columns(numeric, names, genes, probes, choices)
    where = "genes in columns, so the table was transposed"
    if not isinstance(source, Grid):
        matrix = _as_declared(source, choices, turned=turned)
    elif turned:
        matrix, sample_column = _samples_in_rows(source, genes, choices, report)
        where += f"; samples named by the column {sample_column!r}" * bool(sample_column)
    else:
        matrix = _samples_in_columns(source, genes, choices)
    if turned or choices.entry.id_column is None:
        matrix.id_column = gene_column(matrix, genes, probes, choices, report)
    elif isinstance(source, Grid):
        matrix.id_column = next(iter(matrix.names))
    report.decisions["gene_column"] = title = matrix.id_column.strip()
    if not turned:
        where = f"{'probes' if probes else 'genes'} in rows, named by the "
        where += f"column {title!r}" if title else "column without a title"
    plain = isinstance(source, Grid) and not turned
    if plain:
        choices.set_aside[ANNOTATION] += [other for other in matrix.names if other != matrix.id_column]
    _check_sample_names(matrix, choices, "rows" if turned else "columns")
    _keep_rows_of_genes(matrix, genes, choices, report, traits=plain and not probes)
    choices.require_matched(titles)
    report.decisions["layout"] = _describe(matrix, where, choices)
    return matrix
