"""The commands and options about a study's samples, contrast and genes."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from yeti_db import Warehouse
from yeti_db.cli.common import command

app = typer.Typer()


def _option(about: str, metavar: str) -> Any:
    return Option(help=about, metavar=metavar, rich_help_panel="Comparing samples")


Samples = Annotated[
    str | None, _option("A table with a row for each sample to use, and a column for each label.", "SHEET")
]
Contrast = Annotated[str | None, _option("What to compare: COLUMN:CASE,CONTROL, or a column of numbers.", "TEXT")]
Covariates = Annotated[list[str] | None, _option("Columns to adjust for, such as donor for paired samples.", "A,B")]
Formula = Annotated[str | None, _option("The whole model, such as 'batch + genotype:treatment'.", "TEXT")]


@command(app, "genes flu --top 0 --format csv")
def genes(
    warehouse: Warehouse,
    name: Annotated[str, Argument(help="An analysis.")],
    top: Annotated[int, Option(help="This many genes, or 0 for all.")] = 50,
) -> Any:
    """Print each gene's expression and relevance, and with a contrast its log fold change, t, P and FDR."""
    return warehouse.genes(name, top)
