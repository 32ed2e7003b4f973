"""The options that say how to read an expression file, which several commands share."""

from typing import Annotated

import typer

_SINGLE = {
    "platform": "The probes' GPL file or accession, or a table of probes and genes.",
    "scale": "counts, linear or log; else inferred.",
    "genes_in": "rows or columns; else inferred.",
    "id_column": "The title or number of the column that names the rows; else inferred.",
    "decimal": "The decimal mark, where a file leaves it in doubt.",
    "sheet": "The sheet of a workbook.",
}
_REPEATED = {
    "value_columns": "Read only these columns: a name, or a pattern such as '*_TPM'. May be repeated.",
    "include": "A row or column to read as values, whatever it looks like. May be a pattern, and repeated.",
    "ignore": "A row or column to leave out. May be a pattern, and repeated.",
    "missing": "A word or number that marks a gap, or none. May be repeated.",
}

READING_OPTIONS = {
    key: (Annotated[kind, typer.Option(help=about, rich_help_panel="Reading expression")], None)
    for kind, options in ((str | None, _SINGLE), (list[str] | None, _REPEATED))
    for key, about in options.items()
}
