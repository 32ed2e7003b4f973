"""Values with named rows and columns, and what a file says about its study."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from yeti_db.arrays import Array
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.grid import read_grid
from yeti_db.ingest.text.table import Row, Table


@dataclass
class Study:
    """What a file says about its experiment. `labels` maps a sample to its attributes."""

    title: str | None = None
    summary: str | None = None
    accession: str | None = None
    platform: str | None = None
    mesh: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    samples: list[str] = field(default_factory=list)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    mouse_genes: list[str] = field(default_factory=list)
    """In a mouse study, the genes that were read as their human orthologs."""


@dataclass
class Matrix:
    """Values for each row and sample. `names` holds the columns that name or describe the rows, in their order."""

    names: dict[str, list[str]]
    columns: list[str]
    values: Array
    header_line: int | None = None
    study: Study = field(default_factory=Study)
    genes_in_rows: bool = False
    """Whether the format puts genes in rows."""
    probes: bool = False
    """Whether the first column holds probes, whatever they look like."""
    scale: str | None = None
    """The scale, where the format or the columns' titles state it."""
    id_column: str = ""
    """The key in `names` of the rows' identifiers, once the roles are decided."""


def parse_matrix(table: Table, rows: Iterator[Row], report: Report, decimal: str | None = None) -> Matrix:
    """Read the table of a format such as GEO's, in which all but the first column and those of text are samples."""
    grid = read_grid(table, rows, report, decimal)
    for line, cells in grid.label_rows[:1]:
        raise table.error(f"the row {cells[0]!r} holds text where numbers were expected.", line)
    named = [i for i, title in enumerate(grid.titles) if i == 0 or grid.is_text(i) or title.upper() == "IDENTIFIER"]
    samples = [i for i in range(len(grid.titles)) if i not in named]
    for i in samples:
        if i in grid.worded:
            raise table.error(
                f"column {grid.titles[i]!r} holds {grid.cells(i)[grid.worded[i][0]][:40]!r}, which is not a number.",
                grid.lines[grid.worded[i][0]],
            )
    names = {grid.titles[i]: grid.cells(i) for i in named}
    return Matrix(names, [grid.titles[i] for i in samples], grid.values.take(samples, axis=1), grid.header_line)
