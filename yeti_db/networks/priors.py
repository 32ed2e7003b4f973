"""A stored supervised prior, and the features of any regulator-target pair."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError, StaleError
from yeti_db.naming import suggestion
from yeti_db.networks.names import find_functional
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, arrow, column, matrix, scalar


def _trained_method(con: Connection, input_id: int) -> str | None:
    """Return the method of the network that a stored prior learned from, which `generic` alone does not fix."""
    query = "SELECT method FROM build, input WHERE input_id = ? AND build_key = (decisions ->> '$.network_version[0]')"
    method: str | None = scalar(con, query, input_id)
    return method


def network_version(con: Connection, name: str, method: str | None = None) -> Any:
    """Return a value that changes whenever the weights of a functional network do."""
    network = find_functional(con, name, method)
    network.require_fresh()
    dataset = scalar(con, "SELECT fingerprint FROM input WHERE input_id = ?", network.network_id)
    return [scalar(con, "SELECT build_key FROM build WHERE method = ?", network.method_name), dataset]


def _feature(con: Connection, input_id: int, name: str, kind: str, a: Array, b: Array) -> Array:
    from scipy import sparse

    if kind == "network":
        network = find_functional(con, name.removeprefix("network "), _trained_method(con, input_id))
        weights = network.weights(a, b).clip(1e-9, 1 - 1e-9)
        return np.asarray(np.log(weights / (1 - weights)))
    genes = scalar(con, "SELECT count(*) FROM gene")
    (rows, i), (columns, j) = np.unique(a, return_inverse=True), np.unique(b, return_inverse=True)
    own = "WHERE input_id = ? AND feature = ?"
    if kind == "correlation":  # 0 for a gene that the panel lacks
        stored = arrow(con, f"SELECT gene_key, profile FROM prior_profile {own}", input_id, name)
        place = np.full(genes, -1)
        place[stored["gene_key"].to_numpy()] = np.arange(len(stored))
        profiles = np.pad(matrix(stored["profile"]).astype(float), ((0, 1), (0, 0)))
        return np.asarray((profiles[place[rows]] @ profiles[place[columns]].T)[i, j])
    sets, keys = arrays(con, f"SELECT set_id, gene_key FROM prior_member {own}", input_id, name)
    members = sparse.csr_array((np.ones(len(sets), bool), (keys, sets)), (genes, max(genes, sets.max(initial=0) + 1)))
    linked = members[columns][:, rows].T if kind == "binding" else members[rows] @ members[columns].T
    return np.asarray(linked.toarray()[i, j] * 1.0)


def features(con: Connection, input_id: int, a: Array, b: Array) -> pd.DataFrame:
    """Return a column for each feature of the regulators `a` with the targets `b`."""
    listed = con.execute("SELECT feature, kind FROM prior_feature WHERE input_id = ? ORDER BY 1", [input_id]).fetchall()
    return pd.DataFrame({name: _feature(con, input_id, name, kind, a, b) for name, kind in listed})


@dataclass
class Prior:
    """A prior that was learned by logistic regression. `offset` is what the balanced sample added to its log-odds."""

    con: Connection
    input_id: int
    name: str
    fingerprint: str
    intercept: float
    offset: float

    @property
    def coefficients(self) -> Array:
        return arrays(
            self.con, "SELECT coefficient FROM prior_feature WHERE input_id = ? ORDER BY feature", self.input_id
        )[0]

    def log_odds(self, a: Array, b: Array) -> Array:
        values = features(self.con, self.input_id, a, b).to_numpy()
        return np.asarray(self.intercept - self.offset + (values * self.coefficients).sum(axis=1))

    def knows(self, a: Array, b: Array) -> Array:
        known = "SELECT regulator::BIGINT << 32 | target FROM prior_pair WHERE input_id = ? AND label = 1"
        return np.isin(a.astype(np.int64) << 32 | b, arrays(self.con, known, self.input_id)[0])


def find_prior(con: Connection, name: str) -> Prior:
    rows = con.execute("SELECT input_id, fingerprint, decisions FROM input WHERE kind = 'prior' AND name = ?", [name])
    for input_id, fingerprint, text in rows.fetchall():
        fit = json.loads(text)
        method = _trained_method(con, input_id)
        if fit["network"] and network_version(con, fit["network"], method) != fit["network_version"]:
            raise StaleError(f"The prior {name} is stale: the network {fit['network']} has changed. Train it again.")
        return Prior(con, input_id, name, fingerprint, fit["intercept"], fit["offset"])
    hint = suggestion(name, column(con, "SELECT name FROM input WHERE kind = 'prior'"))
    raise InputError(f"No prior is called {name!r}.{hint} Give a probability, or run `yeti-db knockdown prior`.")
