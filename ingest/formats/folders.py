"""A folder with one file for each sample, as HTSeq, STAR, featureCounts, the GDC, RSEM, Salmon and kallisto write."""

import re
from pathlib import Path

import numpy as np

from yeti_db.errors import InputError
from yeti_db.ingest.matrix import Matrix
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.roles.choices import ANNOTATION, IGNORED, SAMPLE, Choices
from yeti_db.ingest.roles.columns import column_roles
from yeti_db.ingest.text.files import dataset_files, stem
from yeti_db.ingest.text.grid import Grid, read_grid
from yeti_db.ingest.text.table import Table
from yeti_db.ingest.text.titles import unit_of

_OUTPUTS = [
    r"\.rna_seq\.(augmented_)?star_gene_counts\.tsv",
    r"\.genes\.results",
    r"quant\.genes\.sf",
    r"ReadsPerGene\.out\.tab",
    r"\.isoforms\.results",
    r"quant\.sf",
    r"abundance\.tsv",
]
"""The names that programs give their tables. Those of genes come before those of transcripts."""
_COMPANION = re.compile(
    r"(^|/)(logs?/|readme|manifest|md5|annotations\.txt|thumbs\.db|desktop\.ini|(gdc_)?sample_?sheet)|"
    r"\.(json|log|summary|parcel|md5?|html|pdf|png|ba[mi]|ya?ml|sh)$",
    re.IGNORECASE,
)
_PROGRAM_SUFFIX = re.compile(r"\.rna_seq\..*|\.(genes|isoforms)$|[._]quant(\.genes)?$|[._]abundance$")


def _sample_files(folder: Path, report: Report) -> list[Path]:
    files = {file: file.relative_to(folder).as_posix() for file in dataset_files(folder)}
    known = ([file for file in files if re.search(rf"{name}(\.gz)?$", file.name)] for name in _OUTPUTS)
    chosen = next(filter(None, known), None) or [file for file, name in files.items() if not _COMPANION.search(name)]
    if not chosen:
        raise InputError(f"{folder}: the folder {'holds no tables' if files else 'is empty'}.")
    if others := [files[file] for file in sorted(files.keys() - chosen)]:
        report.note(f"{len(others):,} files in the folder were not taken for samples: {listing(others, 3)}.")
    return chosen


def _sample_names(folder: Path, files: list[Path]) -> list[str]:
    """Name the samples by their files, or by their folders where those alone tell them apart."""
    own = [_PROGRAM_SUFFIX.sub("", stem(file)) for file in files]
    paths = [file.relative_to(folder) for file in files]
    for names in (own, [path.parts[0] for path in paths], [path.parent.name for path in paths]):
        if len(set(names)) == len(files):
            return names
    return [path.as_posix() for path in paths]


def _one_sample(grid: Grid, choices: Choices) -> tuple[int, list[int]] | None:
    """Return the column of a file's values and those that describe its rows, or None if it has no single sample."""
    roles = column_roles(grid, choices, None)
    samples = [i for i, role in enumerate(roles) if role == SAMPLE]
    if len(samples) == 3 and grid.cells(0)[0] == "N_unmapped":  # STAR: unstranded, then each strand
        samples = samples[:1]
    elif len(samples) > 1 and not choices.entry.value_columns:  # RSEM adds its bounds and estimates to the counts
        samples = [i for i in samples if unit_of(grid.titles[i]) == ("counts", "")]
    described = [i for i, role in enumerate(roles) if role == ANNOTATION and (not i or i in grid.texts)]
    return (samples[0], described) if len(samples) == 1 and described else None


def read_folder(folder: Path, choices: Choices, report: Report) -> Matrix:
    """Read one sample from each file, here or in subfolders. Of several units, the (unstranded) counts are taken."""
    files, entry = _sample_files(folder, report), choices.entry
    own_choices = Choices(entry.model_copy(update={"include": [], "ignore": []}))
    samples = _sample_names(folder, files)
    ignored = choices.named("ignore", samples) | choices.named("ignore", [file.name for file in files])
    names: dict[str, list[str]] = {}
    ids: list[str] = []
    columns, titles = [], []
    for file in (file for i, file in enumerate(files) if i not in ignored):
        table = Table(file)
        grid = read_grid(table, table.rows(), Report(), entry.decimal)
        found = _one_sample(grid, own_choices)
        own_choices.require_matched(grid.titles)
        if not found:
            raise InputError(
                f"{file}: a folder is one dataset, with one sample in each file. Name the column to read in "
                f"--value-columns, or leave the file out with --ignore. To load the files as separate datasets, give "
                f"{folder / '*'}."
            )
        column, described = found
        for row in grid.worded.get(column, []):
            raise grid.text_error(column, row)
        own, values = grid.cells(described[0]), grid.values[:, column].copy()
        if not names:
            names, ids = {grid.titles[i]: grid.cells(i) for i in described}, own
            table.check_size(len(ids), len(files))
        elif sorted(own) != sorted(ids):
            odd = listing(sorted(set(own) ^ set(ids)), 3) or "in how often they are listed"
            raise InputError(f"{file}: a folder needs the same genes in each file, but these differ: {odd}.")
        if own != ids:
            values[np.argsort(ids, kind="stable")] = values[np.argsort(own, kind="stable")]
        columns.append(values)
        titles.append(grid.titles[column])
    if not columns:
        raise choices.error("the options leave no sample.")
    choices.used_up("value_columns")
    choices.set_aside[IGNORED] += [samples[i] for i in sorted(ignored)]
    matrix = Matrix(names, [name for i, name in enumerate(samples) if i not in ignored], np.column_stack(columns))
    matrix.genes_in_rows = True
    if len(set(titles)) == 1 and not titles[0].startswith("sample_"):
        choices.unit = f"the column {titles[0]!r} of each file"
        if unit_of(titles[0]) == ("counts", "") and np.nanmin(matrix.values) >= 0:
            matrix.scale = "counts"  # estimated counts have fractions
    elif len(units := {unit for unit, rest in map(unit_of, titles) if unit and not rest}) > 1:
        raise choices.error(f"its files are in different units: {listing(sorted(units))}.")
    report.decisions["format"] = "one file per sample"
    return matrix
