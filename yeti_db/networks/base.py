"""What can be asked of any network, functional or from knockdowns, while the warehouse is open.

Genes are keys here. `yeti_db.Network` offers the same to users, by gene name.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError, StaleError
from yeti_db.genes.index import symbols
from yeti_db.parallel import require_memory
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, run, scalar

DEFAULT_TOP, UNLIMITED = 20, 2**31
_STRONGEST_FIRST = "weight DESC, gene_a, gene_b"
_BYTES_IN_A_FRAME = 100
"""For each edge: DuckDB's result, the frame, and the genes' names."""


@dataclass(frozen=True)
class EdgeQuery:
    """A choice of edges: those from `min_weight` up, at most `top` for each gene, and only around `keys` if given."""

    min_weight: float | None = None
    top: int | None = None
    keys: Array | None = None

    def __post_init__(self) -> None:
        if not (0 <= (self.min_weight or 0) <= 1 and (self.top is None or self.top >= 1)):
            raise InputError("The least weight must be from 0 to 1, and the number of top edges 1 or more.")

    @property
    def unbounded(self) -> bool:
        """Whether the user gave neither a least weight nor a number of edges."""
        return self.min_weight is None and self.top is None

    @property
    def per_gene(self) -> int:
        """How many edges each of `keys` may have."""
        return min(self.top or (DEFAULT_TOP if self.unbounded else UNLIMITED), UNLIMITED)


@dataclass
class Edges:
    """The answer to an `EdgeQuery`. `rows` has gene_a, gene_b, weight and known, and for knockdowns direction.

    It holds every edge from `complete_from` up, and the best `per_gene` of each gene from `floor` up.
    """

    rows: pd.DataFrame
    complete_from: float | None
    per_gene: int
    floor: float


@dataclass
class ChosenEdges:
    """`Edges` whose rows stay in DuckDB, as the table or subquery `source`, until the connection's next choice."""

    con: Connection
    source: str
    complete_from: float | None
    per_gene: int
    floor: float

    def __len__(self) -> int:
        return int(scalar(self.con, f"SELECT count(*) FROM {self.source}"))

    def genes(self) -> Array:
        """Return the keys of the genes that have an edge, ascending."""
        return arrays(self.con, f"SELECT DISTINCT unnest([gene_a, gene_b]) FROM {self.source} ORDER BY 1")[0]

    def strongest(self, count: int) -> pd.DataFrame:
        """Return that many of the edges, strongest first."""
        return self.con.execute(f"FROM {self.source} ORDER BY {_STRONGEST_FIRST} LIMIT {count}").df()

    def pieces(self, order: str = _STRONGEST_FIRST) -> Iterator[pd.DataFrame]:
        """Yield the edges as one or more small frames. Until the last, the connection can do nothing else."""
        self.con.execute(f"FROM {self.source} ORDER BY {order}")
        yield (frame := self.con.fetch_df_chunk(32))
        while len(frame) and len(frame := self.con.fetch_df_chunk(32)):
            yield frame

    def whole(self) -> Edges:
        """Return the edges in memory, strongest first, if they fit."""
        require_memory((count := len(self)) * _BYTES_IN_A_FRAME, f"Holding {count:,} edges")
        rows = self.con.execute(f"FROM {self.source} ORDER BY {_STRONGEST_FIRST}").df()
        return Edges(rows, self.complete_from, self.per_gene, self.floor)


@dataclass(frozen=True)
class OpenNetwork(ABC):
    """A network on an open connection. `network_id` is None for a generic or source network that is not stored."""

    directed: ClassVar[bool]
    con: Connection
    name: str
    kind: str
    method_name: str
    network_id: int | None = None
    complete_from: float | None = None
    per_gene: int = 0
    stale: bool = False

    @abstractmethod
    def genes(self) -> Array:
        """Return the keys of the genes that the network spans, ascending."""

    @abstractmethod
    def weights(self, a: Array, b: Array) -> Array:
        """Return the exact weight of each pair (a[k], b[k])."""

    @abstractmethod
    def weights_with_all(self, keys: Array, genes: int) -> Callable[..., Array]:
        """Return a function that scores some of the ascending `keys`, by position, with all of them."""

    @abstractmethod
    def shares(self, a: Array, b: Array) -> list[list[tuple[str, str, float]]]:
        """Split each pair's log-odds into parts that add up to it, the prior first: name, detail and amount."""

    @abstractmethod
    def describe(self) -> str:
        """Say in a sentence or two what the network is."""

    @abstractmethod
    def central_genes(self) -> Array:
        """Choose a few genes on which to centre a picture when the user names none."""

    @abstractmethod
    def module_edges(self, keys: Array | None, top: int | None) -> pd.DataFrame:
        """Return the edges in which to look for modules, of the whole network or only among `keys`."""

    @abstractmethod
    def paired_weights(self, other: OpenNetwork) -> tuple[pd.DataFrame, float]:
        """Return gene_a, gene_b, first and second for the edges worth comparing, and the weight below all others."""

    @abstractmethod
    def _explanation(self, a: int, b: int) -> pd.DataFrame:
        """Return the rows of `explain`, without their running weight."""

    @abstractmethod
    def _around(self, query: EdgeQuery, keys: Array, everyone: Array, *, among: bool) -> pd.DataFrame:
        """Return the edges at `keys`, all of which the network spans."""

    @abstractmethod
    def _edge_table(self, query: EdgeQuery) -> tuple[str, float | None, int]:
        """Make a temporary table with at least the edges asked for; return its name, complete_from and per_gene."""

    def off_genes(self) -> Array:
        """Return the keys of the genes that are not among `genes` because the network's study does not express them."""
        return np.empty(0, np.int32)

    def with_gain(self, edges: pd.DataFrame) -> pd.DataFrame:
        """Add to gene_a, gene_b and weight the `gain` over the generic network, if this network has such a thing."""
        return edges

    def explain(self, a: int, b: int) -> pd.DataFrame:
        """Return the parts of an edge's log-odds. The column `weight` is the weight up to each row."""
        self.require_fresh()
        if a == b:
            raise InputError("A gene has no edge with itself. Give two different genes.")
        rows = self._explanation(a, b)
        return rows.assign(weight=np.exp(-np.logaddexp(0, -rows.log_odds.cumsum())))

    def neighborhood(self, query: EdgeQuery, *, among: bool) -> pd.DataFrame:
        """Return the edges at the query's genes, strongest first, and with `among` those between their neighbors.

        `gene_a` is the gene asked for, the earlier one if both were; in a knockdown network it is the regulator.
        """
        everyone = self.genes()
        return self._around(query, self.covered(np.asarray(query.keys), everyone), everyone, among=among)

    def edges(self, query: EdgeQuery) -> Edges:
        """Return the edges that `query` chooses; those that are stored if it has neither bounds nor genes."""
        return self.choose(query).whole()

    def choose(self, query: EdgeQuery) -> ChosenEdges:
        """Choose as `edges` does, and leave the rows in DuckDB, which moves them to disk if they are many."""
        floor = float(query.min_weight or 0)
        if query.keys is not None:
            self.con.register("around", self.neighborhood(query, among=True))
            return ChosenEdges(self.con, "around", None if query.top else query.min_weight, query.per_gene, floor)
        table, complete_from, per_gene = self._edge_table(query)
        if query.top and complete_from is None and per_gene == query.top and not self.directed:
            return ChosenEdges(self.con, table, None, query.top, floor)  # swept for this very query
        if query.top:
            bounds: dict[str, Any] = {"min_weight": query.min_weight, "top": query.top}
            create = "CREATE OR REPLACE TEMP TABLE top_edge AS"
            run(self.con, "edges_around", create, edges=table, genes=None, among=False, **bounds)
            return ChosenEdges(self.con, "top_edge", None, query.top, floor)
        if query.unbounded:
            return ChosenEdges(self.con, table, complete_from, per_gene, 0)
        return ChosenEdges(self.con, f"(FROM {table} WHERE weight >= '{floor!r}'::DOUBLE)", floor, UNLIMITED, floor)

    def covered(self, keys: Array, everyone: Array) -> Array:
        """Return those of `keys` that are among the network's genes, once each. The user hears of the others."""
        keys = pd.unique(keys)
        if len(absent := keys[~np.isin(keys, everyone)]):
            off = np.isin(absent, self.off_genes())
            causes = {"No dataset covers": absent[~off], f"The study {self.name} does not express": absent[off]}
            message = " ".join(
                f"{cause} {', '.join(symbols(self.con)[genes])}, so there are no edges to show."
                for cause, genes in causes.items()
                if len(genes)
            )
            message += " The network generic has edges for every gene." if off.any() else ""
            if len(absent) == len(keys):
                raise InputError(message)
            log.warning(message)
        return np.asarray(keys[np.isin(keys, everyone)])

    def with_symbols(self, edges: pd.DataFrame) -> pd.DataFrame:
        """Return edges with gene symbols in place of keys."""
        names = symbols(self.con)
        return edges.assign(gene_a=names[edges.gene_a.to_numpy(int)], gene_b=names[edges.gene_b.to_numpy(int)])

    def recorded(self, column: str) -> dict[str, Any]:
        """Return the network's stored `summary` or `parameters`."""
        text = scalar(self.con, f"SELECT {column} FROM stored_network WHERE network_id = ?", self.network_id)
        return dict(json.loads(text or "{}"))

    def study_id(self) -> int:
        """Return the ID of the load that holds the network's study. Only an analysis has one."""
        raise InputError(f"{self.name} is not an analysis, so it has no study and no selected processes.")

    def require_fresh(self) -> None:
        """Refuse to compute anything new for a network whose build is gone."""
        if self.stale:
            raise StaleError(
                f"{self.name} is stale: the compendium or the build changed after it was made, and only its "
                "stored edges can be read. Run `yeti-db build`, then `yeti-db refresh`."
            )

    def warn_if_stale(self) -> None:
        """Tell the user if stored results no longer follow from what is loaded."""
        if self.stale:
            log.warning("%s is stale: this is as it stood before the compendium or the build changed.", self.name)
