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
    """Where a method takes `genes`, `min_weight` and `top`, they choose edges as in `neighbors` with `among`.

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
        """Edges at `genes`, strongest first: all from `min_weight` up, and at most `top` for each gene.

        With neither, 20 for each gene. `among` adds the edges between the neighbors. `plot` names an SVG, PDF or PNG.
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
        """The processes of two networks, then the `top` edges and genes that are most stronger in each."""
        from yeti_db.explore.compare import compare
        from yeti_db.networks.lookup import find_network

        with self._session.reading() as con:
            return compare(find_network(con, first), find_network(con, second), top)

    def similar(self, network: str, genes: Genes, *, method: str | None = None) -> pd.DataFrame:
        """Every other gene, ranked by its connection to `genes` beyond what its own degree explains."""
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
    ) -> pd.DataFrame:
        """Leiden modules of a network, or among `genes`: the table modules, genes or enrichment."""
        from yeti_db.explore.modules import TABLES, find_modules

        check_tables(table, TABLES, None)
        with self._opened(network, method, genes) as (found, query):
            return find_modules(found, query.keys, top, resolution)[table]

    def catalog(
        self, *datasets: Source, method: str | None = None, replace: bool = False, **options: Any
    ) -> pd.DataFrame:
        """Select processes for many datasets, else for the compendium's. `options` are those of loading expression."""
        from yeti_db.explore.catalog import catalog
        from yeti_db.ingest.loading.load import expression_entries

        if not datasets and any(options.values()):
            raise InputError("Options for reading files need files. The compendium's datasets are read already.")
        with self._session.working() as db:
            return catalog(db, expression_entries(datasets, options) if datasets else [], method, replace=replace)

    def search(self, text: str = "", *, like: str | None = None) -> pd.DataFrame:
        """Datasets by words, accession or MeSH term; or those most `like` an analysis's, most alike first."""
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
        """Write .tsv, .csv, .parquet, .graphml, .cx2, .dat or .dab. With `ids`, genes are named by ID."""
        import pandas as pd

        from yeti_db.explore.export import export

        self._session.check_outputs(out)
        with self._opened(network, method, genes, min_weight, top) as (found, query):
            return pd.DataFrame([{"file": str(out), **export(found, Path(out), query, ids=ids)}])

    def _gathered(self, network: str, genes: Genes | None, min_weight: float | None, top: int | None) -> Export:
        from yeti_db.explore.export import gather

        with self._opened(network, None, genes, min_weight, top) as (found, query):
            return gather(found, query, ids=False)

    def to_networkx(
        self, network: str, genes: Genes | None = None, min_weight: float | None = None, top: int | None = None
    ) -> nx.Graph:
        """A graph on gene symbols, directed for a knockdown network. Edges have `weight` and `known`."""
        import networkx as nx

        found = self._gathered(network, genes, min_weight, top)
        kind = nx.DiGraph if found.network.directed else nx.Graph
        return nx.from_pandas_edgelist(found.frame(), "gene_a", "gene_b", True, kind(name=found.network.name))

    def to_sparse(
        self, network: str, genes: Genes | None = None, min_weight: float | None = None, top: int | None = None
    ) -> tuple[sparse.csr_array, Array]:
        """A matrix of weights and the symbols of its rows and columns: symmetric, or regulators by targets."""
        from scipy import sparse

        found = self._gathered(network, genes, min_weight, top)
        edges, count = found.edges, len(found.genes)
        matrix = sparse.csr_array((edges.weight, (edges.gene_a, edges.gene_b)), shape=(count, count))
        return matrix if found.network.directed else matrix + matrix.T, found.genes.name.to_numpy()
