"""A network as users hold it in Python."""

import html
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from yeti_db.session import Session, edge_query

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.gene_lists import Genes
    from yeti_db.ingest.text.table import Source


class Network:
    """A functional or knockdown network, from `Warehouse.network(name)`.

    It holds no connection and no copy: each call reads the warehouse as it then is.

    Attributes:
        name: The name under which the warehouse knows it.
        kind: `yeti` for an analysis, else `generic`, `source` or `knockdown`.
        method: The method that made it; for a knockdown network, the form of inference.
        directed: Whether edges lead from a regulator, `gene_a`, to its target, `gene_b`.
    """

    def __init__(self, session: Session, name: str, method: str | None = None) -> None:
        with session.network(name, method) as found:
            self.name, self.kind, self.method = found.name, found.kind, found.method_name
            self.directed = found.directed
        self._session = session
        self._build = self.method if self.kind in ("generic", "source") else None

    @property
    def genes(self) -> list[str]:
        """The symbols of the genes that the network spans."""
        from yeti_db.genes.index import symbols

        with self._session.network(self.name, self._build) as network:
            return list(symbols(network.con)[network.genes()])

    def weights(self, pairs: Source | Sequence[Sequence[str]], *, lenient: bool = False) -> pd.DataFrame:
        """Return gene_a, gene_b and the exact weight for each pair, in the order given.

        Args:
            pairs: A list of pairs of genes, or a file or data frame with two columns of genes.
            lenient: Leave the weight empty where a gene is unknown, instead of failing.
        """
        import pandas as pd

        from yeti_db.networks.pairs import score

        source = pairs if isinstance(pairs, str | Path | pd.DataFrame) else pd.DataFrame(list(pairs))
        with self._session.network(self.name, self._build) as network:
            return score(network, source, lenient=lenient)

    def edges(
        self,
        genes: Genes | None = None,
        min_weight: float | None = None,
        top: int | None = None,
        *,
        among: bool = False,
    ) -> pd.DataFrame:
        """Return edges, strongest first. With no arguments: those stored, or a knockdown network's from 0.5 up.

        Args:
            genes: Only the edges at these genes; 20 for each if there is no other bound.
            min_weight: Every edge of at least this weight.
            top: At most this many edges for each gene.
            among: Add the edges between the neighbors of `genes`.
        """
        with self._session.network(self.name, self._build) as network:
            query = edge_query(network, genes, min_weight, top)
            rows = network.edges(query).rows if genes is None else network.neighborhood(query, among=among)
            return network.with_symbols(rows)

    def explain(self, gene_a: str, gene_b: str) -> pd.DataFrame:
        """Return the parts that add up to an edge's log-odds. The last row's `weight` is the edge's.

        Args:
            gene_a: One gene; in a knockdown network, the regulator.
            gene_b: The other gene.
        """
        from yeti_db.genes.index import GeneIndex

        with self._session.network(self.name, self._build) as network:
            return network.explain(*GeneIndex(network.con).require([str(gene_a), str(gene_b)]).tolist())

    def __repr__(self) -> str:
        return f"<Network {self.name!r}: {self.kind}, {self.method}>"

    def _repr_html_(self) -> str:
        """Show in a notebook what the network is, its size and its leading processes."""
        with self._session.network(self.name, self._build) as network:
            leading = network.con.execute(
                "SELECT name FROM network_source WHERE network_id = ? ORDER BY coefficient DESC LIMIT 5",
                [network.network_id],
            ).fetchall()
            about = network.describe()
            facts = {
                "Genes": f"{len(network.genes()):,}",
                "Stored edges": f"{network.recorded('summary').get('edges', 0):,}",
                "Leading processes": "; ".join(name for (name,) in leading),
                "State": "stale: run build, then refresh" if network.stale else "fresh",
            }
        rows = "".join(
            f"<tr><th>{title}</th><td>{html.escape(text)}</td></tr>" for title, text in facts.items() if text
        )
        return f"<div><strong>{html.escape(self.name)}</strong><p>{html.escape(about)}</p><table>{rows}</table></div>"
