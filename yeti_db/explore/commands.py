"""The methods of `Warehouse` that show and use networks."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.errors import InputError
from yeti_db.outputs import check_tables, check_target
from yeti_db.session import Session, edge_query

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from scipy import sparse

    from yeti_db.arrays import Array
    from yeti_db.explore.export import Export
    from yeti_db.gene_lists import Genes
    from yeti_db.ingest.text.table import Source
    from yeti_db.networks.base import EdgeQuery, OpenNetwork


class Exploring:
    """The commands that show and use networks, which `Warehouse` inherits.

    Where a method takes `genes`, `min_weight` and `top`, they choose edges as in `neighbors` with `among`.
    Without `genes` they apply to the whole network, and with none of the three the stored edges are taken.
    """

    _session: Session

    @contextmanager
    def _opened(
        self,
        network: str,
        method: str | None,
        genes: Genes | None,
        min_weight: float | None = None,
        top: int | None = None,
    ) -> Iterator[tuple[OpenNetwork, EdgeQuery]]:
        with self._session.network(network, method) as found:
            yield found, edge_query(found, genes, min_weight, top)

    def neighbors(
        self,
        network: str,
        genes: Genes,
        min_weight: float | None = None,
        top: int | None = None,
        *,
        among: bool = False,
        method: str | None = None,
        plot: str | Path | None = None,
    ) -> pd.DataFrame:
        """Return the edges at some genes, strongest first: 20 for each gene if there is no other bound.

        Args:
            network: A network's name, `generic`, or `source:CONTEXT`.
            genes: The genes' names, or a file that lists them.
            min_weight: Every edge of at least this weight.
            top: At most this many edges for each gene.
            among: Add the edges between the neighbors.
            method: Which build's generic or source network; else the default's.
            plot: An SVG, PDF or PNG file in which to draw the neighborhood.
        """
        import numpy as np

        from yeti_db.genes.index import symbols

        if plot:
            check_target(Path(plot), ".svg", ".pdf", ".png")
            self._session.check_outputs(plot)
        with self._opened(network, method, genes, min_weight, top) as (found, query):
            edges = found.neighborhood(query, among=among)
            if plot:
                from yeti_db.explore.figure import draw_neighborhood

                draw_neighborhood(Path(plot), found.name, edges, np.asarray(query.keys), symbols(found.con))
            return found.with_symbols(edges)

    def report(
        self,
        network: str,
        out: str | Path,
        genes: Genes | None = None,
        min_weight: float | None = None,
        top: int | None = None,
        *,
        method: str | None = None,
    ) -> pd.DataFrame:
        """Write one HTML file that works offline, centred on `genes` or else on the strongest processes."""
        import pandas as pd

        from yeti_db.explore.pages.view import Choice
        from yeti_db.explore.report import write_report
        from yeti_db.gene_lists import gene_names

        check_target(Path(out), ".html", ".htm")
        self._session.check_outputs(out)
        names = [] if genes is None else gene_names(genes)
        with self._opened(network, method, None, min_weight, top) as (found, _):
            choice = Choice(network=network, genes=names, top=top, min_weight=min_weight)
            return pd.DataFrame([{"file": str(out), **write_report(found, Path(out), choice)}])

    def compare(self, first: str, second: str, top: int = 15) -> pd.DataFrame:
        """Return the processes of two networks, then the edges and genes that differ most, each with a verdict.

        For two analyses, `fdr` tests each row against random splits of their pooled samples, and a row that does
        not pass is `within chance`. For other networks `fdr` is empty.

        Args:
            first: A network's name.
            second: Another network's name. `change` is its value less the first one's.
            top: How many edges, and how many genes, to list for each side.
        """
        from yeti_db.explore.compare import compare
        from yeti_db.networks.lookup import find_network

        with self._session.reading() as con:
            return compare(find_network(con, first), find_network(con, second), top)

    def similar(self, network: str, genes: Genes, *, method: str | None = None) -> pd.DataFrame:
        """Return every other gene, ranked by its connection to `genes` beyond what its own degree explains."""
        from yeti_db.explore.similar import similar_genes

        with self._opened(network, method, genes) as (found, query):
            return similar_genes(found, query)

    def modules(
        self,
        network: str,
        genes: Genes | None = None,
        *,
        top: int | None = None,
        resolution: float | None = None,
        table: str = "modules",
        method: str | None = None,
        plot: str | Path | None = None,
    ) -> pd.DataFrame:
        """Find the modules of a network. For an analysis, those are linked genes that vary together in its study.

        Args:
            network: A network's name, `generic`, or `source:CONTEXT`.
            genes: Only divide these genes, by their edges alone.
            top: How many edges of each gene to use; else 25 for a whole analysis, and 10 otherwise.
            resolution: Higher values give smaller modules. If it is given, modules that vary alike are not merged.
            table: `modules`, `genes` or `enrichment`, and for an analysis also `eigengenes` or `traits`.
            method: Which build's generic or source network; else the default's.
            plot: An SVG, PDF or PNG file in which to draw the heat map of modules by traits.
        """
        from yeti_db.explore.modules import TABLES, find_modules, require_table

        check_tables(table, TABLES, None)
        if plot:
            check_target(Path(plot), ".svg", ".pdf", ".png")
            self._session.check_outputs(plot)
        with self._opened(network, method, genes) as (found, query):
            tables = find_modules(found, query.keys, top, resolution)
            wanted = require_table(found, tables, table)
            if plot:
                from yeti_db.explore.heat_map import draw_heat_map

                draw_heat_map(Path(plot), found.name, tables["modules"], require_table(found, tables, "traits"))
            return wanted

    def catalog(
        self, *datasets: Source, method: str | None = None, replace: bool = False, **options: Any
    ) -> pd.DataFrame:
        """Select the processes of many datasets. Each becomes a network whose edges are computed on demand.

        Args:
            datasets: Files, URLs, accessions or data frames; else the compendium's own datasets.
            method: The method to tailor by; else the default.
            replace: Take the place of analyses of the same names that were made from other files.
            options: How to read the files, as for `ingest("expression", ...)`.
        """
        from yeti_db.explore.catalog import catalog
        from yeti_db.ingest.loading.load import expression_entries

        if not datasets and any(options.values()):
            raise InputError("Options for reading files need files. The compendium's datasets are read already.")
        with self._session.working() as db:
            return catalog(db, expression_entries(datasets, options) if datasets else [], method, replace=replace)

    def search(self, text: str = "", *, like: str | None = None) -> pd.DataFrame:
        """Find datasets and analyses by their description, or rank them by likeness to one analysis.

        Args:
            text: Words, an accession or a MeSH term; else everything is listed.
            like: The name of an analysis, in place of `text`.
        """
        from yeti_db.explore.search import search, similar_datasets

        if text and like:
            raise InputError("Give text to search for or --like, not both.")
        if like:
            with self._session.network(like) as found:
                return similar_datasets(found)
        with self._session.reading() as con:
            return search(con, text)

    def export(
        self,
        network: str,
        out: str | Path,
        genes: Genes | None = None,
        min_weight: float | None = None,
        top: int | None = None,
        *,
        ids: bool = False,
        method: str | None = None,
    ) -> pd.DataFrame:
        """Write a network to a file, and return the file's name with its numbers of genes and edges.

        Args:
            network: A network's name, `generic`, or `source:CONTEXT`.
            out: A file ending in .tsv, .csv, .parquet, .graphml, .cx2, .dat or .dab for the edges, or in .xlsx for a
                workbook of genes, processes, modules, edges and methods.
            genes: Only the edges at these genes, and those between their neighbors.
            min_weight: Every edge of at least this weight.
            top: At most this many edges for each gene.
            ids: Name the edges' genes by ID, not by symbol.
            method: Which build's generic or source network; else the default's.
        """
        import pandas as pd

        from yeti_db.explore.export import export

        self._session.check_outputs(out)
        with self._opened(network, method, genes, min_weight, top) as (found, query):
            return pd.DataFrame([{"file": str(out), **export(found, Path(out), query, ids=ids)}])

    def _gathered(self, network: str, genes: Genes | None, min_weight: float | None, top: int | None) -> Export:
        from yeti_db.explore.export import gather

        with self._opened(network, None, genes, min_weight, top) as (found, query):
            return gather(found, query, ids=False, most=None)

    def to_networkx(
        self, network: str, genes: Genes | None = None, min_weight: float | None = None, top: int | None = None
    ) -> nx.Graph:
        """Return a graph on gene symbols, whose edges have `weight` and `known`. A knockdown network's is directed.

        Args:
            network: A network's name, `generic`, or `source:CONTEXT`.
            genes: Only the edges at these genes, and those between their neighbors.
            min_weight: Every edge of at least this weight.
            top: At most this many edges for each gene.
        """
        import networkx as nx

        found = self._gathered(network, genes, min_weight, top)
        kind = nx.DiGraph if found.network.directed else nx.Graph
        return nx.from_pandas_edgelist(found.frame(), "gene_a", "gene_b", True, kind(name=found.network.name))

    def to_sparse(
        self, network: str, genes: Genes | None = None, min_weight: float | None = None, top: int | None = None
    ) -> tuple[sparse.csr_array, Array]:
        """Return a matrix of weights, symmetric or regulators by targets, and the symbols of its rows and columns.

        Args:
            network: A network's name, `generic`, or `source:CONTEXT`.
            genes: Only the edges at these genes, and those between their neighbors.
            min_weight: Every edge of at least this weight.
            top: At most this many edges for each gene.
        """
        from scipy import sparse

        found = self._gathered(network, genes, min_weight, top)
        edges, count = found.edges, len(found.genes)
        matrix = sparse.csr_array((edges.weight, (edges.gene_a, edges.gene_b)), shape=(count, count))
        return matrix if found.network.directed else matrix + matrix.T, found.genes.name.to_numpy()
