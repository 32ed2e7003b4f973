"""The options that say how to read an expression file, which several commands share."""

from typing import Annotated

import typer

READING_OPTIONS = {
    key: (Annotated[str | None, typer.Option(help=about, rich_help_panel="Reading expression")], None)
    for key, about in {
        "platform": "The probes' GPL file or accession, or a table of probes and genes.",
        "scale": "counts, linear or log; else inferred.",
        "genes_in": "rows or columns; else inferred.",
        "decimal": "The decimal mark, where a file leaves it in doubt.",
        "sheet": "The sheet of a workbook.",
    }.items()
}
