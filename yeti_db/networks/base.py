"""What can be asked of any network, functional or from knockdowns, while the warehouse is open.

Genes are keys here. `yeti_db.Network` offers the same to users, by gene name.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError, StaleError
from yeti_db.genes.index import symbols
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import run, scalar

DEFAULT_TOP, UNLIMITED = 20, 2**31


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
        floor = query.min_weight or 0.0
        if query.keys is not None:
            complete_from = None if query.top else query.min_weight
            return Edges(self.neighborhood(query, among=True), complete_from, query.per_gene, floor)
        table, complete_from, per_gene = self._edge_table(query)
        if query.top:
            bounds: dict[str, Any] = {"min_weight": query.min_weight, "top": query.top}
            rows = run(self.con, "edges_around", edges=table, genes=None, among=False, **bounds).df()
            return Edges(rows, None, query.top, floor)
        rows = self.con.execute(f"FROM {table} WHERE weight >= ? ORDER BY weight DESC, gene_a, gene_b", [floor]).df()
        return Edges(rows, complete_from, per_gene, 0) if query.unbounded else Edges(rows, floor, UNLIMITED, floor)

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
