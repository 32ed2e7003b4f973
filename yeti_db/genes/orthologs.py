"""Mouse names for the warehouse's human genes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from yeti_db.arrays import Array
from yeti_db.genes.spellings import lookups
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, scalar, visible_as_table

SEVERAL_HUMAN, NOT_CLOSEST = "several human orthologs, none the closest", "another mouse gene is the closer ortholog"
CLOSER_HUMAN = "another human gene is the closer ortholog"
NOT_IN_STUDY = "another mouse gene stands for its human ortholog in this study"
MOUSE_PROBLEMS = (SEVERAL_HUMAN, NOT_CLOSEST, CLOSER_HUMAN, NOT_IN_STUDY)
LOAD_ORTHOLOGS = "load a table of orthologs first, with `yeti-db ingest orthologs hcop` or a file of your own"


class MouseGene(NamedTuple):
    """A mouse gene and the key of its human gene. If there is a `problem`, that gene does not stand for it."""

    symbol: str
    key: int
    problem: str
    one_to_one: bool


def has_orthologs(con: Connection) -> bool:
    """Tell whether a table of orthologs is loaded."""
    return bool(scalar(con, "SELECT count(*) FROM input WHERE kind = 'orthologs'"))


def without_mouse_gene(con: Connection) -> Array:
    """Return the keys of the human genes that stand for no mouse gene."""
    query = "SELECT gene_key FROM gene ANTI JOIN (FROM ortholog WHERE problem = '') USING (gene_key) WHERE in_scope"
    return arrays(con, query)[0]


def store_mouse_genes(con: Connection, input_id: int, measured: Sequence[str]) -> None:
    """Record a mouse study's name for each human gene. Of several orthologs, a `measured` one is taken."""
    con.execute(
        "INSERT INTO study_mouse_gene SELECT DISTINCT ON (gene_key) ?, gene_key, mouse_gene, "
        "coalesce(mouse_entrez, mouse_ensembl, mouse_gene) FROM ortholog WHERE problem = '' "
        "ORDER BY gene_key, mouse_gene IN (SELECT unnest(?::VARCHAR[])) DESC, support DESC, mouse_gene, mouse_entrez",
        [input_id, list(measured)],
    )


def use_mouse_names(con: Connection, input_id: int) -> None:
    """If this is a mouse study, give genes its names in all that is read or asked on this connection from now on.

    A temporary table `gene`, which only this connection sees, hides the warehouse's. So no command can miss it.
    """
    if scalar(con, "SELECT count(*) FROM study_mouse_gene WHERE input_id = ?", input_id):
        con.execute(
            "CREATE TEMP TABLE IF NOT EXISTS gene AS SELECT g.* REPLACE (coalesce(m.gene_id, g.gene_id) AS gene_id, "
            "coalesce(m.symbol, g.symbol || ' (human)') AS symbol) FROM gene g "
            "LEFT JOIN study_mouse_gene m ON m.gene_key = g.gene_key AND m.input_id = ? ORDER BY g.gene_key",
            [input_id],
        )


def uses_mouse_names(con: Connection) -> bool:
    """Tell whether `use_mouse_names` has renamed the genes on this connection."""
    return bool(scalar(con, "SELECT count(*) FROM duckdb_tables() WHERE temporary AND table_name = 'gene'"))


def find_mouse_genes(con: Connection, names: Sequence[str]) -> dict[str, MouseGene]:
    """Return the mouse gene of each name that is one's symbol, Entrez ID or Ensembl ID, in any letter case."""
    keys = {name: lookups(name.strip()) for name in names}
    pairs = "SELECT [mouse_gene, mouse_entrez, mouse_ensembl] AS names, mouse_gene, gene_key, problem, one_to_one"
    pairs += " FROM ortholog"
    if uses_mouse_names(con):
        pairs = f"""
            SELECT o.* REPLACE (if(problem = '' AND mouse_gene <> symbol, '{NOT_IN_STUDY}', problem) AS problem)
            FROM ({pairs}) o JOIN gene USING (gene_key)
            UNION ALL SELECT [symbol, if(symbol LIKE '% (human)', NULL, gene_id)], symbol, gene_key, '', true FROM gene
        """
    with visible_as_table(con, "wanted", {"lookup": ["", *(key for some in keys.values() for key in some)]}):
        rows = con.execute(
            f"FROM (SELECT upper(unnest(names)) AS lookup, * EXCLUDE (names) FROM ({pairs})) "
            "SEMI JOIN wanted USING (lookup) ORDER BY problem <> '', problem = ?, mouse_gene, gene_key",
            [CLOSER_HUMAN],
        ).fetchall()
    known = defaultdict(list)
    for lookup, *gene in rows:
        known[lookup].append(MouseGene(*gene))
    found = {name: next((known[key] for key in some if key in known), None) for name, some in keys.items()}
    return {name: min(genes, key=lambda gene: gene.symbol != name) for name, genes in found.items() if genes}
