"""Knockdown networks, whose edges lead from a regulator to a target and are all stored."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError, YetiError
from yeti_db.genes.index import symbols
from yeti_db.networks.base import ChosenEdges, EdgeQuery, OpenNetwork
from yeti_db.networks.priors import features, find_prior
from yeti_db.progress import log
from yeti_db.storage.tables import arrays, run, scalar, visible_as_table

LIKELY = 0.5
"""The posterior from which an edge counts where the user gives no bound."""


@dataclass(frozen=True)
class KnockdownNetwork(OpenNetwork):
    """A regulatory network. Its weights are posteriors, and `method_name` is the form of inference that made it."""

    directed = True

    def _all_edges(self) -> str:
        """Make a temporary table of gene_a, gene_b, weight, known and direction, and return its name."""
        run(self.con, "regulation_edges", "CREATE OR REPLACE TEMP TABLE chosen_edge AS", network_id=self.network_id)
        return "chosen_edge"

    def _edge_table(self, query: EdgeQuery) -> tuple[str, float | None, int]:
        return self._all_edges(), self.complete_from, self.per_gene

    def _around(self, query: EdgeQuery, keys: Array, everyone: Array, *, among: bool) -> pd.DataFrame:
        choice = {"genes": keys.tolist(), "min_weight": query.min_weight, "top": query.per_gene, "among": among}
        return run(self.con, "edges_around", edges=self._all_edges(), **choice).df()

    def choose(self, query: EdgeQuery) -> ChosenEdges:
        return super().choose(replace(query, min_weight=LIKELY) if query.unbounded else query)

    def genes(self) -> Array:
        ends = "SELECT DISTINCT unnest([regulator, target]) FROM regulation_edge WHERE network_id = ? ORDER BY 1"
        return arrays(self.con, ends, self.network_id)[0]

    def weights(self, a: Array, b: Array) -> Array:
        """Return the posterior that each of `a` regulates its `b`, or NaN where the experiment cannot say."""
        with visible_as_table(self.con, "asked", {"gene_a": a, "gene_b": b, "line": np.arange(len(a))}):
            joined = f"asked LEFT JOIN {self._all_edges()} USING (gene_a, gene_b)"
            (weights,) = arrays(self.con, f"SELECT coalesce(weight, 'NaN') FROM {joined} ORDER BY line")
        if blank := int(np.isnan(weights).sum()):
            log.warning(
                "%d pairs have no weight: the first gene was not knocked down, or the second not measured.", blank
            )
        return weights

    def weights_with_all(self, keys: Array, genes: int) -> Callable[..., Array]:
        raise InputError(f"{self.name} is a knockdown network. `yeti-db neighbors` lists its regulators.")

    def describe(self) -> str:
        return f"Regulatory network from knockdowns, in the {self.method_name} form. Weights are posteriors."

    def central_genes(self) -> Array:
        """Choose the ten regulators with the most expected targets."""
        query = f"SELECT gene_a FROM {self._all_edges()} GROUP BY ALL ORDER BY sum(weight) DESC, 1 LIMIT 10"
        return arrays(self.con, query)[0]

    def module_edges(self, keys: Array | None, top: int | None) -> pd.DataFrame:
        if top is not None:
            raise InputError(
                f"--top has no effect on a knockdown network, whose modules use all edges from {LIKELY} up."
            )
        edges = self.con.execute(f"FROM {self._all_edges()} WHERE weight >= ? ORDER BY ALL", [LIKELY]).df()
        return edges if keys is None else edges[edges.gene_a.isin(keys) & edges.gene_b.isin(keys)]

    def paired_weights(self, other: OpenNetwork) -> tuple[pd.DataFrame, float]:
        first, second = (n.edges(EdgeQuery(0)).rows.set_index(["gene_a", "gene_b"]).weight for n in (self, other))
        both = pd.concat({"first": first, "second": second}, axis=1, join="inner").reset_index()
        if not len(both):
            raise InputError("The two experiments have no regulator and target in common.")
        return both, 0

    def _stored_parts(self, a: Array, b: Array) -> list[tuple[float, float, float, int]]:
        """Return the prior log-odds, log Bayes factor, effect and wells of those pairs that are edges, in order."""
        with visible_as_table(self.con, "asked", {"regulator": a, "target": b, "line": np.arange(len(a))}):
            return self.con.execute(
                "SELECT prior_log_odds, log_bayes_factor, effect, wells "
                "FROM asked JOIN regulation_edge USING (regulator, target) WHERE network_id = ? ORDER BY line",
                [self.network_id],
            ).fetchall()

    def shares(self, a: Array, b: Array) -> list[list[tuple[str, str, float]]]:
        return [
            [("(prior)", "", prior), ("knockdown", f"{wells} wells, effect {effect:.2f}", factor)]
            for prior, factor, effect, wells in self._stored_parts(a, b)
        ]

    def _prior_parts(self, a: int, b: int) -> list[tuple[str, float, float]]:
        """List each feature's value and log-odds, as long as the learned prior is still stored unchanged."""
        settings = self.recorded("parameters")
        screened = scalar(self.con, "SELECT count(direct) FROM regulation_edge WHERE network_id = ?", self.network_id)
        if "offset" not in settings or screened:  # there the learned prior is no part of the posterior
            return []
        try:
            prior = find_prior(self.con, settings["prior"])
        except YetiError:
            return []
        if prior.fingerprint != settings["prior_fingerprint"]:
            return []
        values = features(self.con, prior.input_id, np.array([a]), np.array([b])).iloc[0]
        return list(zip(values.index, values, values * prior.coefficients, strict=True))

    def _explanation(self, a: int, b: int) -> pd.DataFrame:
        regulator, target = symbols(self.con)[[a, b]]
        if not (found := self._stored_parts(np.array([a]), np.array([b]))):
            raise InputError(f"{self.name} has no edge from {regulator} to {target}. Give the knocked-down gene first.")
        (prior_log_odds, factor, effect, wells), parts = found[0], self._prior_parts(a, b)
        verb = "activates" if effect > 0 else "represses"
        rows = [
            ("(prior)", np.nan, prior_log_odds - sum(log_odds for *_, log_odds in parts)),
            *parts,
            (f"{regulator} {verb} {target}: {wells} wells, {self.method_name}", effect, factor),
        ]
        return pd.DataFrame(rows, columns=["dataset", "score", "log_odds"])
