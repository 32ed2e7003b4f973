"""Which gene each row of a matrix measures."""

from collections.abc import Collection

import numpy as np

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.formats.geo import SEVERAL, one_gene, read_platform
from yeti_db.ingest.formats.matrix import Matrix
from yeti_db.ingest.formats.recognize import label_of, orient, read_matrix
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.lists import is_heading
from yeti_db.ingest.text.numerals import is_number

_TALLIES = {
    "N_UNMAPPED",
    "N_MULTIMAPPING",
    "N_NOFEATURE",
    "N_AMBIGUOUS",
    "TOTAL",
    "SUM",
    "NO_FEATURE",
    "AMBIGUOUS",
    "TOO_LOW_AQUAL",
    "NOT_ALIGNED",
    "ALIGNMENT_NOT_UNIQUE",
}


def _counts_rows(names: list[str]) -> bool:
    return names[0] in ("0", "1") and all(name == str(int(names[0]) + i) for i, name in enumerate(names))


def _through_platform(label: str, matrix: Matrix, platform: dict[str, str], report: Report) -> tuple[list[str], Array]:
    probes = max(matrix.names.values(), key=lambda names: sum(name in platform for name in names))
    absent = np.array([probe not in platform for probe in probes])
    if absent.mean() > 0.5:
        raise InputError(
            f"{label}: most rows (such as {listing([probes[i] for i in np.flatnonzero(absent)], 3)}) are not probes of "
            "that platform."
        )
    report.drop("probe not on the platform", [probes[i] for i in np.flatnonzero(absent)])
    return probes, ~absent


def _own_names(label: str, matrix: Matrix, genes: GeneIndex, report: Report) -> list[str]:
    """The column that names the most known genes; the first one, unless another is clearly better."""
    options = dict(list(matrix.names.items())[matrix.probes :])
    if not options and genes.bare:
        report.note("no platform was given, so the probes are taken as genes.")
        options = matrix.names
    if not options:
        accession = matrix.study.platform or "its GPL file"
        raise InputError(
            f"{label}: its rows are probes. Give --platform {accession} to download the platform, or that file's path."
        )
    first, *others = options
    if _counts_rows(options[first]) and len(options[first]) > 10 and (others or not genes.bare):
        if not others:
            raise InputError(f"{label}: its rows are numbered, not named. Add a column of genes, or give --platform.")
        del options[first]
        first, *others = options
    # Other columns of numbers are positions and lengths, unless their title says that they are IDs.
    titles = [first, *(t for t in others if is_heading(t.removeprefix("pr_")) or not options[t][0].isdigit())]
    step = len(options[first]) // 2000 + 1
    known = [genes.recognized(list(set(options[title][::step]))) * (1.2 if title == first else 1) for title in titles]
    report.decisions["gene_column"] = chosen = titles[int(np.argmax(known))]
    if chosen != first and all(map(is_number, options[first][::step])):
        report.note(f"the first column, {first!r}, was taken for IDs. If it is a sample, put the genes first.")
    return options[chosen]


def read_rows(
    entry: ExpressionEntry,
    genes: GeneIndex,
    report: Report,
    *,
    admit: bool,
    columns: Collection[str] | None = None,
    rows: Collection[str] | None = None,
) -> tuple[Matrix, list[str], Array]:
    """The matrix without a counting program's tallies, each row's own name, and its gene's key or -1."""
    label = label_of(entry)
    matrix = read_matrix(entry, report, columns, rows)
    platform = read_platform(entry.platform, matrix.study.platform, genes, report) if entry.platform else {}
    matrix = orient(matrix, entry, genes, platform, report)
    first = next(iter(matrix.names.values()))
    report.read += len(first)
    tally = np.array([name.startswith("__") or name.upper() in _TALLIES for name in first], dtype=bool)
    if tally.all():
        raise InputError(f"{label}: no row is a gene.")
    if tally.any():
        report.drop("a tally, not a gene", [first[i] for i in np.flatnonzero(tally)])
        matrix.values = matrix.values[~tally]
        matrix.names = {title: [cells[i] for i in np.flatnonzero(~tally)] for title, cells in matrix.names.items()}

    if platform:
        ids, usable = _through_platform(label, matrix, platform, report)
        names = [platform.get(probe, "") for probe in ids]
    else:
        ids = _own_names(label, matrix, genes, report)
        names, usable = (
            [one_gene(name) if "//" in name or name[:2] == "--" else name for name in ids],
            np.ones(len(ids), bool),
        )
    for reason, mark in (("names several genes", SEVERAL), ("no identifier", "")):
        lost = usable & np.array([name == mark for name in names])
        report.drop(reason, [ids[i] for i in np.flatnonzero(lost)])
        usable &= ~lost
    keys = np.full(len(ids), -1, np.int32)
    least = 0 if genes.bare else 0.1
    keys[usable] = map_names(
        label, [names[i] for i in np.flatnonzero(usable)], genes, report, admit=admit, rows=True, least=least
    )
    return matrix, ids, keys
