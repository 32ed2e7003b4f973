"""`export --out FILE.xlsx`: a network's genes, processes, modules, edges and methods as one Excel workbook."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from yeti_db.errors import InputError
from yeti_db.explore.methods_text import methods_rows
from yeti_db.explore.modules import NoEdgesError, find_modules
from yeti_db.explore.studied import study_behind
from yeti_db.genes.index import symbols
from yeti_db.networks.base import EdgeQuery, OpenNetwork
from yeti_db.networks.gene_table import gene_table
from yeti_db.networks.sources import sources
from yeti_db.progress import log

USUAL_EDGES, MOST_ROWS = 100_000, 1_048_575
_WIDEST, _PARAGRAPH_WIDTH = 60, 140


def _chosen_edges(edges: pd.DataFrame, query: EdgeQuery) -> tuple[pd.DataFrame, str]:
    """Cut the stored edges to a number that opens quickly, and say in a sentence which edges are left."""
    if query.keys is None and query.unbounded:
        if len(edges) <= USUAL_EDGES:
            return edges, f"The sheet of edges has the {len(edges):,} that the network lists by default."
        log.info("The workbook takes the strongest %s of those.", f"{USUAL_EDGES:,}")
        return edges.nlargest(USUAL_EDGES, "weight"), f"The sheet of edges has the strongest {USUAL_EDGES:,}."
    if len(edges) > MOST_ROWS:
        raise InputError(f"{len(edges):,} edges do not fit Excel's {MOST_ROWS:,} rows. Choose fewer, or export .tsv.")
    said = [f"The sheet of edges has {len(edges):,}"]
    said += [] if query.keys is None else [f"around {len(query.keys):,} chosen genes"]
    said += [] if query.min_weight is None else [f"of weight {query.min_weight:g} or more"]
    said += [] if query.top is None else [f"from each gene's best {query.top}"]
    return edges, ", ".join(said) + "."


def _result_sheets(network: OpenNetwork) -> dict[str, pd.DataFrame]:
    """Collect the genes, the processes and the tables of `modules`."""
    try:
        tables = find_modules(network, None, None, None)
    except NoEdgesError:
        tables = {"modules": pd.DataFrame(columns=["module"]), "genes": pd.DataFrame(columns=["gene", "module"])}
    try:
        processes, genes = sources(network), gene_table(network, 0)
    except InputError:  # only an analysis has these
        processes, genes = pd.DataFrame(columns=["context", "name", "coefficient"]), pd.DataFrame()
    if genes.empty:
        genes = pd.DataFrame({"gene": symbols(network.con)[network.genes()]})
    genes = genes.merge(tables.pop("genes").drop_duplicates("gene"), on="gene", how="left")
    return {"genes": genes, "processes": processes} | tables


def _write_sheet(book: Any, name: str, table: pd.DataFrame) -> Any:
    """Write each cell as its own type. Text is also formatted as text, so that editing does not make it a date."""
    sheet, text = book.add_worksheet(name), book.add_format({"num_format": "@"})
    title = book.add_format({"num_format": "@", "bold": True})
    for k, (heading, values) in enumerate(table.items()):
        longest = max((len(value) for value in values.head(200) if isinstance(value, str)), default=9)
        sheet.set_column(k, k, min(max(longest, len(str(heading))) + 3, _WIDEST))
        sheet.write_string(0, k, str(heading), title)
        for row, value in enumerate(values.tolist(), 1):
            if isinstance(value, bool):
                sheet.write_boolean(row, k, value)
            elif isinstance(value, int | float) and np.isfinite(value):
                sheet.write_number(row, k, value)
            elif not pd.isna(value):
                sheet.write_string(row, k, str(value), text)
    sheet.freeze_panes(1, 0)
    return sheet


def _write_methods(book: Any, rows: list[tuple[str, str]]) -> None:
    sheet = _write_sheet(book, "methods", pd.DataFrame(columns=["part", "text"]))
    wrapped = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, 26)
    sheet.set_column(1, 1, _PARAGRAPH_WIDTH)
    for row, cells in enumerate(rows, 1):
        for k, cell in enumerate(cells):
            sheet.write_string(row, k, cell, wrapped)


def write_workbook(network: OpenNetwork, edges: pd.DataFrame, query: EdgeQuery, path: Path) -> dict[str, int]:
    """Write the workbook with the `edges` that `query` chose, and return the numbers of genes and edges in it."""
    edges, about_edges = _chosen_edges(edges, query)
    study = None if isinstance(found := study_behind(network), str) else found
    sheets = _result_sheets(network) | {"edges": edges}
    try:
        with xlsxwriter.Workbook(path, {"tmpdir": str(path.parent)}) as book:
            for name, table in sheets.items():
                _write_sheet(book, name, table)
            _write_methods(book, methods_rows(network, study, about_edges))
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps, such as a full disk
    return {"genes": len(sheets["genes"]), "edges": len(edges)}
