"""NCBI's gene_info, and tables that map further identifiers to its genes."""

from collections import Counter

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.genes.index import MAX_GENES, GeneIndex
from yeti_db.ingest.entries import GenesEntry
from yeti_db.ingest.report import Report, listing
from yeti_db.ingest.text.table import Table, column_name, filled
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import run, scalar, visible_as_table

_COLUMNS = {
    "geneid": "gene_id",
    "symbol": "symbol",
    "symbol_from_nomenclature_authority": "authority_symbol",
    "locustag": "locus_tag",
    "synonyms": "synonyms",
    "dbxrefs": "xrefs",
    "description": "description",
    "type_of_gene": "gene_type",
}


def _read_genes(entry: GenesEntry, report: Report) -> pd.DataFrame:
    table = Table(entry.path)
    records = table.records("geneid", "symbol")
    report.read = len(records)
    if not len(records):
        raise table.error("there are no genes under the header.")
    if "tax_id" in records:
        taxa = Counter(records.tax_id)
        taxon = str(entry.taxon or taxa.most_common(1)[0][0])
        if not entry.taxon and taxa[taxon] < 0.8 * len(records) and "9606" not in taxa:
            raise table.error(f"it mixes species ({listing(list(taxa))}). Choose one with --taxon.")
        taxon = "9606" if not entry.taxon and taxa[taxon] < 0.8 * len(records) else taxon
        report.drop("another taxon", records.symbol[records.tax_id != taxon].tolist())
        records = records[records.tax_id == taxon]
    else:
        taxon = str(entry.taxon or "")
    report.decisions["taxon"] = taxon or None
    for name, problem in (
        ("geneid", "no GeneID"),
        ("symbol", "no Symbol"),
        ("type_of_gene", "no type_of_gene; is it cut off?"),
    ):
        if name in records and (records[name] == "").any():
            raise table.error(f"this row has {problem}", int(records.index[records[name] == ""][0]))
    records = records.reindex(columns=list(_COLUMNS), fill_value="-").rename(columns=_COLUMNS)
    records["gene_id"] = records.gene_id.str.removesuffix(".0")
    report.drop("placeholder record", records.symbol[records.symbol == "NEWENTRY"].tolist())
    records = records[records.symbol != "NEWENTRY"]
    report.merge("repeated GeneID", records.gene_id[records.gene_id.duplicated()].tolist())
    records = records.drop_duplicates("gene_id")
    types = {name.lower() for name in entry.types}
    records["in_scope"] = records.gene_type.str.lower().isin(types | {"-"}) | ("all" in types)
    if not 0 < records.in_scope.sum() <= MAX_GENES:
        raise table.error(
            f"{records.in_scope.sum():,} genes of taxon {taxon} have the type {listing(entry.types)}; "
            f"a warehouse needs 1 to {MAX_GENES:,}. The file has: {listing(sorted(set(records.gene_type)), 12)}."
        )
    if "all" in types and len(types) > 1:
        raise table.error("--type all conflicts with other types.")
    if "types" in entry.model_fields_set and (absent := types - {"all", *records.gene_type.str.lower()}):
        present = listing(sorted(set(records.gene_type)), 12)
        raise table.error(f"no gene has the type {listing(sorted(absent))}. The file has: {present}.")
    return records


def _load_id_map(con: Connection, path: str, known: set[str], report: Report) -> None:
    """Load further names from a table of two columns, one of them gene IDs."""
    table = Table(path)
    rows = [
        [cell.strip().removesuffix(".0") for cell in cells[:2]] for _, cells in table.rows() if filled(cells[:2]) == 2
    ]
    pairs = np.array(rows, dtype=object).reshape(-1, 2)
    hits = np.array([[cell in known for cell in row] for row in rows], dtype=bool).reshape(-1, 2)
    if not hits.any():
        raise table.error("expected two columns: an identifier, and a GeneID of the gene table.")
    side = int(hits[:, 1].sum() >= hits[:, 0].sum())
    if hits[:, 1 - side].mean() > 0.2:
        raise table.error("both columns hold plain numbers, which would pass for GeneIDs. For probes use --platform.")
    header = int(not hits[0, side] and not column_name(pairs[0, side]).isdigit())
    report.read += len(pairs) - header
    report.drop("ID map: GeneID not in the gene table", pairs[header:][~hits[header:, side], side].tolist())
    pairs = pairs[hits[:, side]]
    with visible_as_table(con, "id_map", {"name": pairs[:, 1 - side], "gene_id": pairs[:, side]}):
        con.execute(
            "INSERT INTO gene_name SELECT DISTINCT upper(short), short, gene_key, 3 FROM gene JOIN ("
            r"SELECT gene_id, regexp_replace(name, '^(ENS[A-Z]*\d{11}|[NX][MRP]_\d+)\.\d+$', '\1') AS short FROM id_map"
            ") USING (gene_id) ORDER BY ALL"
        )


def load_genes(con: Connection, _input_id: int, entry: GenesEntry, genes: GeneIndex) -> Report:
    """Load NCBI's gene table. A newer table keeps each gene's key, so data that is already loaded keeps its meaning."""
    report = Report()
    records = _read_genes(entry, report)
    if scalar(con, "SELECT count(*) FROM input WHERE kind <> 'genes'"):
        if genes.bare:
            raise InputError(
                "This warehouse already holds data under identifiers taken as they were. "
                "Load the gene table first, into a new warehouse."
            )
        if genes.taxon != report.decisions["taxon"]:
            raise InputError(f"This warehouse holds data of taxon {genes.taxon}. Use a new one for another species.")
    else:
        con.execute("DELETE FROM gene")
    with visible_as_table(con, "records", {str(name): cells.to_numpy() for name, cells in records.items()}):
        con.execute("""
            CREATE TEMP TABLE renewed AS
            SELECT coalesce(gene_key, (SELECT count(*) FROM gene) - 1 + row_number() OVER (
                       PARTITION BY gene_key IS NULL ORDER BY r.in_scope DESC, r.symbol, gene_id)) AS gene_key,
                   gene_id, coalesce(r.symbol, g.symbol), coalesce(r.description, g.description),
                   coalesce(r.gene_type, 'withdrawn'), coalesce(r.in_scope, false)
            FROM records r FULL JOIN gene g USING (gene_id);
            DELETE FROM gene; INSERT INTO gene FROM renewed ORDER BY gene_key; DROP TABLE renewed;
            DELETE FROM gene_name;
            INSERT INTO gene_name SELECT upper(name), name, gene_key, 4
            FROM (SELECT unnest([gene_id, symbol]) AS name, gene_key FROM gene WHERE gene_type = 'withdrawn')
        """)
        run(con, "gene_names", "INSERT INTO gene_name", records="records")
    for path in entry.id_maps:
        _load_id_map(con, path, set(records.gene_id), report)
    report.decisions["genes"] = int(records.in_scope.sum())
    return report
