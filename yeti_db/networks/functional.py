"""Functional networks. What one does not store is computed, never cut short."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import duckdb
import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError
from yeti_db.methods.base import Method, Recipe
from yeti_db.methods.registry import method_named
from yeti_db.networks.base import UNLIMITED, EdgeQuery, OpenNetwork
from yeti_db.parallel import memory_share, require_memory, resources, spans
from yeti_db.spool import spooled
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import all_contexts, arrays, column, run, scalar, visible_as_table

if TYPE_CHECKING:
    from yeti_db.arrays.scoring import PairScorer

MAX_NEIGHBOR_EDGES = 50_000_000
_BYTES_OF_A_NEIGHBOR = 200
_MODULE_EDGES = 10
_ENDS = ["gene_a", "gene_b"]
_LEADING_PROCESSES, _GENES_OF_THE_FIRST, _GENES_OF_THE_OTHERS = 3, 10, 2


def network_genes(con: Connection) -> Array:
    """Return the keys of the genes that functional networks span, ascending."""
    return arrays(con, "SELECT gene_key FROM network_gene ORDER BY ALL")[0]


def _without_caching[T](con: Connection, load: Callable[[], T]) -> T:
    """Load arrays. Under a budget that the user gave, DuckDB keeps no copy of them, if it can read them that way."""
    if resources().memory:
        usual = scalar(con, "SELECT current_setting('memory_limit')")
        try:
            with suppress(duckdb.OutOfMemoryException):
                con.execute(f"SET memory_limit = '{memory_share(0.025)}B'")
                return load()
        finally:
            con.execute(f"SET memory_limit = '{usual}'")
    return load()


@dataclass(frozen=True)
class FunctionalNetwork(OpenNetwork):
    """An analysis (of the kind `yeti`), a generic network or a source network. Its method computes its weights."""

    directed = False
    recipe: Recipe = field(kw_only=True)

    @property
    def method(self) -> Method:
        """The method that made the network."""
        return method_named(self.method_name)

    def genes(self) -> Array:
        return np.setdiff1d(network_genes(self.con), self.off_genes())

    def off_genes(self) -> Array:
        return np.array(self.method.off_genes(self.con, self.recipe), np.int32)

    @property
    def has_gain(self) -> bool:
        """Whether the network's edges come with their gain over the generic network."""
        return self.kind == "yeti" and self.method.gives_gain and not self.stale

    def with_gain(self, edges: pd.DataFrame) -> pd.DataFrame:
        from yeti_db.arrays.scoring import gains

        if not self.has_gain:
            return edges
        generic = replace(self, recipe=Recipe(all_contexts(self.con), generic=True))
        return edges.assign(gain=gains(edges.weight.to_numpy(), generic.weights(*edges[_ENDS].to_numpy(int).T)))

    def scorer(self, keys: Array) -> PairScorer:
        """Load what scores pairs of the genes with the ascending `keys`."""
        self.require_fresh()
        return self.method.scorer(self.con, self.recipe, keys)

    def weights(self, a: Array, b: Array) -> Array:
        from yeti_db.arrays.numbering import renumber

        keys, i, j = renumber(a, b)
        order = np.argsort(i, kind="stable")  # the kernels reuse what they loaded for the first gene
        weights = np.empty(len(a))
        weights[order] = self.scorer(keys).pairs(i[order], j[order])
        return weights

    def weights_with_all(self, keys: Array, genes: int) -> Callable[..., Array]:
        self.require_fresh()
        return self.method.weights_with_all(self.con, self.recipe, keys, genes)

    def shares(self, a: Array, b: Array) -> list[list[tuple[str, str, float]]]:
        self.require_fresh()
        return self.method.shares(self.con, self.recipe, a, b)

    def _explanation(self, a: int, b: int) -> pd.DataFrame:
        return self.method.explain(self.con, self.recipe, a, b)

    def describe(self) -> str:
        if self.kind != "yeti":
            return f"Functional network from the compendium alone, by the method {self.method_name}."
        summary = self.recorded("summary")
        where = summary.get("tissue") or f"{summary['samples']} samples"
        return (
            f"Functional network tailored to {summary['genes']:,} genes in {where}, "
            f"by the method {self.method_name}. {self.method.describe(summary)}"
        )

    def study_id(self) -> int:
        if self.kind != "yeti":
            return super().study_id()
        query = "SELECT coalesce(dataset_id, network_id) FROM stored_network WHERE network_id = ?"
        return int(scalar(self.con, query, self.network_id))

    def holds(self, min_weight: float) -> bool:
        """Tell whether every edge from `min_weight` up is stored."""
        return self.complete_from is not None and min_weight >= self.complete_from

    def _computed_edges(self, keys: Array, partners: Array, min_weight: float, top: int) -> dict[str, Array]:
        """Compute the `top` edges from `min_weight` up of each of `keys`, to the ascending `partners`."""
        from yeti_db.arrays.scoring import ComparingScorer, gains

        weigh, found = self.weights_with_all(partners, len(keys)), []
        gained: list[Array] = []
        for some in spans(len(keys), 256):
            rows, batch = np.searchsorted(partners, keys[some]), []
            for number, row in zip(rows, weigh(rows), strict=True):
                (best,) = np.nonzero(row >= min_weight)
                best = best[np.argsort(-row[best], kind="stable")[:top]]
                batch.append((np.full(len(best), number), best, row[best]))
            a, b, weights = map(np.concatenate, zip(*batch, strict=True))
            found.append((partners[a], partners[b], weights))
            if isinstance(weigh, ComparingScorer) and (generic := weigh.generic_pairs(a, b)) is not None:
                gained.append(gains(weights, generic))
        edges = dict(zip((*_ENDS, "weight"), map(np.concatenate, zip(*found, strict=True)), strict=True))
        return edges | {"gain": np.concatenate(gained)} if gained else edges

    def _best_edges(self, keys: Array, partners: Array, min_weight: float, top: int) -> pd.DataFrame:
        """Return what `_computed_edges` would, from the stored edges if those are sure to hold it all."""
        if self.network_id and (self.holds(min_weight) or top <= max(self.per_gene, len(partners))):
            bounds: dict[str, Any] = {"min_weight": min_weight, "top": top}
            stored = run(self.con, "stored_edges_of", network_id=self.network_id, genes=keys.tolist(), **bounds).df()
            stored = stored[stored.gene_b.isin(partners)]
            strong = stored[stored.weight >= (2 if self.complete_from is None else self.complete_from)]
            if self.holds(min_weight) or top <= self.per_gene or len(strong) == top * len(keys):
                self.warn_if_stale()
                return stored if self.has_gain else stored.drop(columns="gain")
        if len(keys) * min(top, len(partners)) > MAX_NEIGHBOR_EDGES:
            raise InputError(
                f"That could be over {MAX_NEIGHBOR_EDGES:,} edges. Give fewer genes or --top, or use `yeti-db export`."
            )
        if not min_weight:  # so the number is known
            count = len(keys) * min(top, len(partners))
            require_memory(count * _BYTES_OF_A_NEIGHBOR, f"Listing {count:,} edges")
        with visible_as_table(self.con, "found", self._computed_edges(keys, partners, min_weight, top)) as name:
            edges = run(self.con, "mark_known", edges=name).df()
        return edges.assign(gain=edges.pop("gain")) if "gain" in edges else edges

    def _around(self, query: EdgeQuery, keys: Array, everyone: Array, *, among: bool) -> pd.DataFrame:
        edges = self._best_edges(keys, everyone, query.min_weight or 0.0, query.per_gene)
        edges = edges.iloc[np.argsort(pd.Index(keys).get_indexer(pd.Index(edges.gene_a)), kind="stable")]
        if among and len(edges):
            shown = pd.Index(np.append(keys, np.setdiff1d(edges.gene_b, keys)))  # the genes asked for come first
            least = edges.weight.min() if query.min_weight is None else query.min_weight
            between = self._best_edges(np.sort(shown), np.sort(shown), least, UNLIMITED)
            first, second = (shown.get_indexer(pd.Index(between[end])) for end in _ENDS)
            edges = pd.concat([edges, between[first < second]])
        pairs = pd.DataFrame(np.sort(edges[_ENDS].to_numpy(), axis=1))
        edges = edges[~pairs.duplicated().to_numpy()]
        return edges.sort_values(["weight", *_ENDS], ascending=[False, True, True], ignore_index=True)

    def _edge_table(self, query: EdgeQuery) -> tuple[str, float | None, int]:
        create = "CREATE OR REPLACE TEMP TABLE chosen_edge AS"
        if self.holds(1 if query.unbounded else query.min_weight or 0) or (query.top or UNLIMITED) <= self.per_gene:
            self.warn_if_stale()
            unwanted = "network_id" if self.has_gain else "network_id, gain"
            stored = f"SELECT * EXCLUDE ({unwanted}) FROM network_edge WHERE network_id = ?"
            self.con.execute(f"{create} {stored}", [self.network_id])
            return "chosen_edge", self.complete_from, self.per_gene
        import pyarrow as pa

        from yeti_db.networks.sweeping import EdgeLimits, sweep_in_pieces, sweep_network

        keys, least = self.genes(), query.min_weight or 0.0
        if query.unbounded:
            found = sweep_network(self.scorer(keys), keys, limits := EdgeLimits())
            with visible_as_table(self.con, "swept", found.columns()):
                run(self.con, "mark_known", create, edges="swept")
            return "chosen_edge", found.complete_from, limits.per_gene
        # The edges wait on disk until the scorer is gone, as DuckDB will fill its whole share of the memory.
        swept = sweep_in_pieces(_without_caching(self.con, lambda: self.scorer(keys)), keys, least, query.top)
        pa.default_memory_pool().release_unused()
        pieces = spooled(pa.record_batch(found.columns()) for found in swept)
        first = next(pieces)
        self.con.register("swept", pa.RecordBatchReader.from_batches(first.schema, chain([first], pieces)))
        run(self.con, "mark_known", create, edges="swept")
        self.con.unregister("swept")
        return "chosen_edge", None if query.top else least, query.top or UNLIMITED

    def module_edges(self, keys: Array | None, top: int | None) -> pd.DataFrame:
        top = top or _MODULE_EDGES
        if keys is None:
            return self.edges(EdgeQuery(top=top)).rows
        keys = np.sort(self.covered(keys, self.genes()))
        found = pd.DataFrame(self._computed_edges(keys, keys, 0, top), columns=[*_ENDS, "weight"])
        found[_ENDS] = np.sort(found[_ENDS].to_numpy(), axis=1)
        return found.drop_duplicates(_ENDS)

    def paired_weights(self, other: OpenNetwork) -> tuple[pd.DataFrame, float]:
        networks = {"first": self, "second": other}
        strong = {title: network.edges(EdgeQuery()) for title, network in networks.items()}
        both = pd.concat({title: edges.rows.set_index(_ENDS).weight for title, edges in strong.items()}, axis=1)
        both = both.reset_index()
        for title, network in networks.items():
            if (lacking := both[title].isna()).any():
                both.loc[lacking, title] = network.weights(*both.loc[lacking, _ENDS].to_numpy().T)
        return both, max(edges.complete_from or 0 for edges in strong.values())

    def _best_linked(self, keys: Array, count: int) -> Array:
        """Return those of `keys` whose ten best edges to the others weigh most."""
        keys = np.intersect1d(keys, self.genes())
        if not len(keys := keys[:: len(keys) // 2000 + 1]):
            return keys
        weights = self.weights_with_all(keys, len(keys))(np.arange(len(keys)))
        return np.asarray(keys[np.argsort(-np.sort(weights)[:, -10:].sum(axis=1), kind="stable")[:count]])

    def central_genes(self) -> Array:
        """Choose the best-linked genes of the strongest groups of processes, else the best-linked genes of all."""
        leading = column(
            self.con,
            "SELECT members FROM network_source WHERE network_id = ? AND coefficient > 0 AND name = process_group "
            "ORDER BY standardized DESC LIMIT ?",
            self.network_id,
            _LEADING_PROCESSES,
        )
        found = [
            self._best_linked(np.array(keys), _GENES_OF_THE_OTHERS if rank else _GENES_OF_THE_FIRST)
            for rank, keys in enumerate(leading or [self.genes()])
        ]
        return pd.unique(np.concatenate(found))
