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


def _require_fit(count: int, about: str = "") -> None:
    if count > MOST_ROWS:
        raise InputError(f"{about}{count:,} edges do not fit Excel's {MOST_ROWS:,} rows. Choose fewer, or export .tsv.")


def most_edges(network: OpenNetwork, query: EdgeQuery) -> int:
    """Return how many edges the workbook takes at most, and refuse a choice that is sure to give too many."""
    if query.top and query.keys is None and not query.min_weight and not network.directed:
        genes = len(network.genes())
        _require_fit(genes * min(query.top, genes - 1) // 2, "At least ")
    return USUAL_EDGES if query.keys is None and query.unbounded else MOST_ROWS


def _about_edges(edges: pd.DataFrame, chosen: int, query: EdgeQuery) -> str:
    """Say in a sentence which edges the sheet has, of the `chosen` ones."""
    if query.keys is None and query.unbounded:
        if chosen <= USUAL_EDGES:
            return f"The sheet of edges has the {len(edges):,} that the network lists by default."
        log.info("The workbook takes the strongest %s of those.", f"{USUAL_EDGES:,}")
        return f"The sheet of edges has the strongest {USUAL_EDGES:,}."
    _require_fit(chosen)
    said = [f"The sheet of edges has {len(edges):,}"]
    said += [] if query.keys is None else [f"around {len(query.keys):,} chosen genes"]
    said += [] if query.min_weight is None else [f"of weight {query.min_weight:g} or more"]
    said += [] if query.top is None else [f"from each gene's best {query.top}"]
    return ", ".join(said) + "."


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
    for row, cells in enumerate(table.itertuples(index=False, name=None), 1):  # each row goes to disk once it is left
        for k, value in enumerate(cell.item() if isinstance(cell, np.generic) else cell for cell in cells):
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


def write_workbook(
    network: OpenNetwork, edges: pd.DataFrame, chosen: int, query: EdgeQuery, path: Path
) -> dict[str, int]:
    """Write the workbook with the strongest `edges` of those `chosen`, and return its numbers of genes and edges."""
    about_edges = _about_edges(edges, chosen, query)
    study = None if isinstance(found := study_behind(network), str) else found
    sheets = _result_sheets(network) | {"edges": edges}
    try:
        with xlsxwriter.Workbook(path, {"tmpdir": str(path.parent), "constant_memory": True}) as book:
            for name, table in sheets.items():
                _write_sheet(book, name, table)
            _write_methods(book, methods_rows(network, study, about_edges))
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps, such as a full disk
    return {"genes": len(sheets["genes"]), "edges": len(edges)}
