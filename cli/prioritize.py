"""The commands for those who come with a list of genes, or with a tissue in mind."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from yeti_db import Warehouse
from yeti_db.cli.common import NetworkName, QueryMethod, command
from yeti_db.cli.networks import chosen_genes
from yeti_db.errors import InputError

app = typer.Typer()

_PREVIEW = 25


@command(app, "prioritize generic --genes schizophrenia.genes.out --top 50")
def prioritize(
    warehouse: Warehouse,
    network: NetworkName,
    genes: Annotated[Path, Option(help="A hit list, or a table of scores as MAGMA, MAGeCK, DESeq2 or limma write it.")],
    score: Annotated[str | None, Option(metavar="COLUMN", help="The column to use; else the table's Z or P.")] = None,
    best: Annotated[
        str | None, Option(help="Which scores are good: low, high, or far from 0; else by the column's name.")
    ] = None,
    top: Annotated[int | None, Option(help="This many genes, or 0 for all.")] = None,
    accuracy: Annotated[bool, Option("--accuracy", help="Print the cross-validation in place of the genes.")] = False,
    method: QueryMethod = None,
) -> Any:
    """Rank the genome from a hit list, a GWAS or a screen, and say how far to trust the ranking."""
    import pandas as pd

    if accuracy and top is not None:
        raise InputError("--top has no effect with --accuracy. Leave one out.")
    typed = not os.path.lexists(genes) and "," in genes.name
    given = chosen_genes(None, genes) if typed else genes
    ranked = warehouse.prioritize(network, given, score, 1 if accuracy else top, best=best, method=method)
    if accuracy:
        return pd.DataFrame(ranked.attrs["accuracy"]).assign(**{k: ranked.attrs[k] for k in ("pvalue", "informative")})
    if top is None:
        ranked.attrs["preview"] = _PREVIEW
    return ranked


@command(app, "tissues cortex")
def tissues(warehouse: Warehouse, text: Annotated[str, Argument(help="A part of a name; else all.")] = "") -> Any:
    """List the tissues and cell lines for which `analyze --tissue` can make a network."""
    return warehouse.tissues(text)
