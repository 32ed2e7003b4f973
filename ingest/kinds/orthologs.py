"""A table of mouse and human orthologs: HCOP's, MGI's report, or two columns of genes."""

import re
from itertools import chain, islice

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.genes.index import GeneIndex
from yeti_db.genes.orthologs import CLOSER_HUMAN, NOT_CLOSEST, SEVERAL_HUMAN
from yeti_db.genes.spellings import NO_NAME, NOT_AVAILABLE
from yeti_db.ingest.entries import OrthologsEntry
from yeti_db.ingest.names.species import species_votes
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.table import Table, column_name, filled, trimmed
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, insert

MAX_PAIRS = 1_000_000
_NAMES_GENES = re.compile(r"symbol|entrez|ensembl|stable_id$|gene_(id|name)$|^(human|mouse)(_gene|_id)?$")
_MOUSE, _HUMAN = re.compile(r"mouse|mgi|musculus"), re.compile(r"human|hgnc|sapiens")
_EXPECTED = "expected HCOP's table, MGI's report HOM_MouseHumanSequence.rpt, or a column each of mouse and human genes."


def _read_columns(table: Table, genes: GeneIndex) -> pd.DataFrame:
    """Read the rows as text, under the header if there is one. Lines above it that hold one cell are titles."""
    rows = ([cell.strip() for cell in cells] for _, cells in table.rows())
    start = [cells for cells in islice(rows, 50) if filled(cells) > 1]
    if not start:
        raise table.error(_EXPECTED)
    width = len(trimmed(start[0]))
    titles = [column_name(cell) for cell in start[0][:width]]
    if table.has_titles or any(map(_NAMES_GENES.search, titles)) or not genes.recognized(start[0]):
        start = start[1:]
    else:
        titles = [f"column_{i + 1}" for i in range(width)]
    body = [(cells + [""] * width)[:width] for cells in islice(chain(start, rows), MAX_PAIRS + 1) if filled(cells)]
    if not 0 < len(body) <= MAX_PAIRS:
        raise table.error(f"it must have from 1 to {MAX_PAIRS:,} rows.")
    columns = pd.DataFrame(body, columns=titles, dtype=object).loc[:, ~pd.Index(titles).duplicated()]
    return columns.map(lambda cell: "" if cell.upper() in NO_NAME | NOT_AVAILABLE else cell.removesuffix(".0"))


def _pairs_of_classes(table: Table, rows: pd.DataFrame, report: Report) -> pd.DataFrame:
    """Pair each mouse gene of MGI's report with each human gene of its homology class."""
    group = next((title for title in ("db_class_key", "homologene_id") if title in rows), None)
    if not (group and "symbol" in rows):
        raise table.error(_EXPECTED)
    rows = rows.reindex(columns=[group, "ncbi_taxon_id", "symbol", "entrezgene_id"], fill_value="")
    rows = rows.set_axis(["group", "taxon", "symbol", "entrez"], axis=1)
    mouse, human = (rows[rows.taxon == taxon].set_index("group")[["symbol", "entrez"]] for taxon in ("10090", "9606"))
    others = rows.symbol[~rows.taxon.isin(["10090", "9606"])]
    report.read += len(others)
    report.drop("another taxon", others.tolist())
    size = int((mouse.index.value_counts() * human.index.value_counts()).sum())
    if size > MAX_PAIRS:
        raise table.error(f"its classes give {size:,} pairs, past the limit of {MAX_PAIRS:,}.")
    return mouse.add_prefix("mouse_").join(human.add_prefix("human_"), how="outer").fillna("").reset_index(drop=True)


def _sides(table: Table, rows: pd.DataFrame, genes: GeneIndex) -> tuple[list[str], list[str]]:
    """Return the titles of the columns of mouse genes, and of human genes. If titles do not say, the genes do."""
    titles = [title for title in rows.columns if len(rows.columns) == 2 or _NAMES_GENES.search(title)]
    if len(titles) < 2:
        raise table.error(f"{_EXPECTED} Its columns are: {listing(rows.columns.tolist(), 8)}.")

    def is_human(title: str) -> bool:
        if bool(_MOUSE.search(title)) != bool(_HUMAN.search(title)):
            return bool(_HUMAN.search(title))
        votes = species_votes([name for name in rows[title] if name], genes)
        return votes.human > max(votes.mouse, 0.3 * votes.names)

    human = list(filter(is_human, titles))
    if not 0 < len(human) < len(titles):
        raise table.error("its columns are not of one mouse and one human gene. Give them the titles mouse and human.")
    return [title for title in titles if title not in human], human


def _first_of(columns: pd.DataFrame, pattern: str) -> pd.Series[str]:
    """Return each row's first cell that matches `pattern`, or an empty one."""
    found = pd.Series("", columns.index, dtype=object)
    for title in reversed(columns.columns):
        found = found.mask(columns[title].str.fullmatch(pattern), columns[title])
    return found.astype(str)


def _human_keys(columns: pd.DataFrame, genes: GeneIndex) -> tuple[pd.Series[int], pd.Series[str]]:
    """Return each row's human gene or -1, and its name. IDs go first, as symbols change."""
    keys, shown = pd.Series(-1, columns.index), pd.Series("", columns.index, dtype=object)
    for pattern in (r"\d+", r"ENS.+", r"(?!\d+$|ENS[A-Z]*\d{11}).+"):
        names = _first_of(columns, pattern)
        found = [-1 if match.problem else match.key for match in genes.match(names.tolist())]
        keys, shown = keys.mask(keys < 0, pd.Series(found, columns.index)), shown.mask(names != "", names)
    return keys, shown.astype(str)


def _support(rows: pd.DataFrame) -> pd.Series[int]:
    """Count the databases that support each pair. HCOP lists them by name."""
    cells = next((rows[title] for title in ("support_n", "support") if title in rows), pd.Series("", rows.index))
    return cells.map(lambda cell: int(cell[:6]) if cell.isdecimal() else len(set(re.split(r"[,|]", cell)))).astype(int)


def _problems(pairs: pd.DataFrame, human_symbols: pd.Series[str]) -> pd.Series[str]:
    """Say of each pair why mouse studies do not use it, or nothing if they do.

    A mouse gene takes the human gene with its own symbol if that has at least half the support of the best, and
    else the best. A human gene keeps the mouse gene with its own symbol, or else all with at least half the support
    of the best.
    """
    namesake = pairs.mouse_gene.str.upper() == human_symbols.str.upper()
    namesake &= 2 * pairs.support >= pairs.support.groupby(pairs.mouse_gene).transform("max")
    merit = pairs.support + namesake * (pairs.support.max() + 1)
    best = merit == merit.groupby(pairs.mouse_gene).transform("max")
    tied = pairs.gene_key.where(best).groupby(pairs.mouse_gene).transform("nunique") > 1
    weak = 2 * pairs.support < pairs.support.groupby(pairs.gene_key).transform("max")
    outranked = ~namesake & (weak | (best & ~tied & namesake).groupby(pairs.gene_key).transform("any"))
    reasons = np.select([~best, tied, outranked], [CLOSER_HUMAN, SEVERAL_HUMAN, NOT_CLOSEST], "")
    return pd.Series(reasons, pairs.index)


def load_orthologs(con: Connection, input_id: int, entry: OrthologsEntry, genes: GeneIndex) -> Report:
    """Store the pairs of a table of orthologs, each with the reason why mouse studies do not use it, if any."""
    if genes.bare or genes.taxon == "10090":
        raise InputError("Orthologs lead from mouse genes to human ones, so they need a table of human genes first.")
    table, report = Table(entry.path), Report()
    rows = _read_columns(table, genes)
    rows = _pairs_of_classes(table, rows, report) if "ncbi_taxon_id" in rows else rows
    mouse, human = (rows[titles] for titles in _sides(table, rows, genes))
    keys, human_names = _human_keys(human, genes)
    ensembl = _first_of(mouse, r"(?i)ENSMUSG\d{11}(\.\d+)?").str.upper().str[:18]
    entrez, symbols = _first_of(mouse, r"\d+"), _first_of(mouse, r"(?i)(?!\d+$|ENS[A-Z]*\d{11}|MGI:).+")
    names = symbols.mask(symbols == "", entrez.mask(entrez == "", ensembl))
    pairs = pd.DataFrame({"gene_key": keys, "mouse_gene": names, "mouse_entrez": entrez, "mouse_ensembl": ensembl})
    pairs["support"] = _support(rows)
    report.read += len(pairs)
    report.drop("no mouse gene", human_names[names == ""].tolist())
    report.drop("no human gene", names[(names != "") & (human_names == "")].tolist())
    report.drop("human gene not kept here", human_names[(names != "") & (human_names != "") & (keys < 0)].tolist())
    pairs = pairs[(names != "") & (keys >= 0)].sort_values("support", ascending=False, kind="stable")
    if pairs.empty:
        raise table.error(f"no row pairs a mouse gene with a human gene of this warehouse; {_EXPECTED}")
    repeated = pairs.duplicated(["gene_key", "mouse_gene", "mouse_entrez", "mouse_ensembl"])
    report.merge("repeated pair", pairs.mouse_gene[repeated].tolist())
    pairs = pairs[~repeated].sort_index()
    (all_symbols,) = arrays(con, "SELECT symbol FROM gene ORDER BY gene_key")
    pairs["problem"] = _problems(pairs, pd.Series(all_symbols[pairs.gene_key.to_numpy()], pairs.index, str))
    pairs["one_to_one"] = (pairs.groupby("mouse_gene").gene_key.transform("nunique") == 1) & (
        pairs.groupby("gene_key").mouse_gene.transform("nunique") == 1
    )
    for problem, lost in pairs[pairs.problem != ""].groupby("problem").mouse_gene:
        report.drop(str(problem), lost.tolist())
    used = pairs[pairs.problem == ""]
    report.decisions |= {"mouse_genes": used.mouse_gene.nunique(), "human_genes": used.gene_key.nunique()}
    report.decisions["one_to_one"] = used.mouse_gene[used.one_to_one].nunique()
    columns = {
        str(title): [None if cell == "" and title != "problem" else cell for cell in pairs[title]] for title in pairs
    }
    insert(con, "ortholog", columns, input_id=input_id)
    return report
