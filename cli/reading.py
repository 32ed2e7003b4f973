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
    "species": "human or mouse; else inferred from the genes' names.",
    "layer": "The matrix of an h5ad to read: X, raw or a layer; else the one with the counts.",
    "pseudobulk": "Add up single cells into samples by these columns of obs, such as donor,condition.",
}
_REPEATED = {
    "value_columns": "Read only these columns: a name, or a pattern such as '*_TPM'. May be repeated.",
    "include": "A row or column to read as values, whatever it looks like. May be a pattern, and repeated.",
    "ignore": "A row or column to leave out. May be a pattern, and repeated.",
    "missing": "A word or number that marks a gap, or none. May be repeated.",
    "subset": "Read only the cells with COLUMN=VALUE in obs. May be repeated.",
}
_SWITCHES = {"single_cells": "Whether the data is of single cells, which are pooled; else inferred."}

READING_OPTIONS = {
    key: (Annotated[kind, typer.Option(help=about, rich_help_panel="Reading expression")], None)
    for kind, options in ((str | None, _SINGLE), (list[str] | None, _REPEATED), (bool | None, _SWITCHES))
    for key, about in options.items()
}
