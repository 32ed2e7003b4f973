"""Why an edge has its weight, from the stored SQL macros."""

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.knockdown.queries import regulation_parts
from yeti_db.methods.shares import context_shares
from yeti_db.networks.names import Network
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays


def explain(con: Connection, network: Network, a: int, b: int) -> pd.DataFrame:
    """The prior, then each dataset by falling effect. `weight` is the weight up to that row."""
    network.require_fresh()
    if a == b:
        raise InputError("A gene has no edge with itself. Give two different genes.")
    rows = regulation_parts(con, network, a, b) if network.directed else _dataset_parts(con, network, a, b)
    return rows.assign(weight=np.exp(-np.logaddexp(0, -rows.log_odds.cumsum())))


def _dataset_parts(con: Connection, network: Network, a: int, b: int) -> pd.DataFrame:
    states = con.execute(
        "FROM key_states(?, ?) WHERE dataset_id > 0 OR ? ORDER BY dataset", [a, b, network.method == "plus"]
    ).df()
    chosen = "method = $1 AND context_id IN (SELECT unnest($2))"
    (prior,) = arrays(
        con, f"SELECT log_odds FROM prior WHERE {chosen} ORDER BY context_id", network.method, network.context_ids
    )
    (ratios,) = arrays(
        con,
        "SELECT log_ratio FROM (SELECT unnest($3) AS dataset_id, "
        "unnest($4) AS state) JOIN log_ratio USING (dataset_id, state) "
        f"JOIN dataset USING (dataset_id) WHERE {chosen} ORDER BY name, context_id",
        network.method,
        network.context_ids,
        states.dataset_id.tolist(),
        states.state.tolist(),
    )
    ratios = ratios.reshape(len(states), -1)
    if network.kind == "yeti" and network.method == "plus":
        own = con.execute("FROM key_own_states(?, ?, ?) ORDER BY dataset", [network.network_id, a, b]).df()
        states = pd.concat([states, own], ignore_index=True)
        ratios = np.vstack([ratios, np.tile(own[["log_ratio"]].to_numpy(), len(prior))])
    shares = context_shares(prior + ratios.sum(axis=0), mean=network.kind == "generic")
    rows = states[["dataset", "score"]].assign(
        bin=(states.state - 1).astype("Int64").where(states.state > 0), log_odds=ratios @ shares
    )
    rows = rows.iloc[np.argsort(-np.abs(rows.log_odds.to_numpy()), kind="stable")]
    rows = pd.concat([pd.DataFrame({"dataset": ["(prior)"], "log_odds": [prior @ shares]}), rows], ignore_index=True)
    return rows[["dataset", "score", "bin", "log_odds"]]
