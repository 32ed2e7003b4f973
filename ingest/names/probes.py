"""Which gene each row of a matrix measures."""

from collections.abc import Collection

import numpy as np

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.formats.cell_samples import describe_sums, pool_table
from yeti_db.ingest.formats.cells import is_cells
from yeti_db.ingest.formats.gaps import blank_codes, blank_stated
from yeti_db.ingest.formats.geo import SEVERAL, one_gene, read_platform
from yeti_db.ingest.formats.recognize import read_matrix
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.names.mapping import map_names
from yeti_db.ingest.names.species import index_for_study, keep_one_ortholog
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.roles.choices import Choices, label_of
from yeti_db.ingest.roles.decide import assign_roles


def _on_platform(label: str, probes: list[str], platform: dict[str, str], report: Report) -> Array:
    absent = np.array([probe not in platform for probe in probes])
    if absent.mean() > 0.5:
        raise InputError(
            f"{label}: most rows (such as {listing([probes[i] for i in np.flatnonzero(absent)], 3)}) are not probes of "
            "that platform. Give another --platform, or none if the rows are genes."
        )
    report.drop("probe not on the platform", [probes[i] for i in np.flatnonzero(absent)])
    return ~absent


def read_rows(
    entry: ExpressionEntry,
    genes: GeneIndex,
    report: Report,
    *,
    admit: bool,
    columns: Collection[str] | None = None,
    rows: Collection[str] | None = None,
) -> tuple[Matrix, list[str], Array]:
    """Read the matrix of genes by samples, and return it with each row's own name and its gene's key or -1."""
    label, choices = label_of(entry), Choices(entry)
    source = read_matrix(choices, report, columns, rows)
    blank_stated(source, choices, report)
    expected = source.study.platform if isinstance(source, Matrix) else None
    platform = read_platform(entry.platform, expected, genes, report) if entry.platform else {}
    genes = index_for_study(source, platform, genes, choices)
    matrix = assign_roles(source, genes, platform, choices, report)
    blank_codes(matrix, choices, report)
    if entry.KIND == "expression" and not is_cells(entry.path):
        matrix = pool_table(matrix, choices, report)
    report.decisions["layout"] += describe_sums(report)

    ids = matrix.names[matrix.id_column]
    if platform:
        names, usable = [platform.get(probe, "") for probe in ids], _on_platform(label, ids, platform, report)
    else:
        names = [one_gene(name) if "//" in name or name[:2] == "--" else name for name in ids]
        usable = np.ones(len(ids), bool)
    for reason, mark in (("names several genes", SEVERAL), ("no identifier", "")):
        lost = usable & np.array([name == mark for name in names])
        report.drop(reason, [ids[i] for i in np.flatnonzero(lost)])
        usable &= ~lost
    keys = np.full(len(ids), -1, np.int32)
    least = 0 if genes.bare else 0.1
    keys[usable] = map_names(
        label, [names[i] for i in np.flatnonzero(usable)], genes, report, admit=admit, rows=True, least=least
    )
    if genes.mouse:
        keep_one_ortholog(matrix, names, keys, genes, report)
    return matrix, ids, keys
