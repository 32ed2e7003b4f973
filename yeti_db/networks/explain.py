"""Why an edge has its weight."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.shares import context_shares
from yeti_db.compendium.datasets import renumber
from yeti_db.compendium.discretize import pair_states
from yeti_db.errors import InputError
from yeti_db.knockdown.queries import regulation_parts
from yeti_db.networks.names import Network
from yeti_db.networks.scoring import load_model
from yeti_db.storage.database import Connection


def explain(con: Connection, network: Network, a: int, b: int) -> pd.DataFrame:
    """The prior, then each dataset by falling effect. `weight` is the weight up to that row."""
    network.require_fresh()
    if a == b:
        raise InputError("A gene has no edge with itself. Give two different genes.")
    rows = regulation_parts(con, network, a, b) if network.directed else _dataset_parts(con, network, a, b)
    return rows.assign(weight=np.exp(-np.logaddexp(0, -rows.log_odds.cumsum())))


def edge_evidence(con: Connection, network: Network, a: Array, b: Array) -> tuple[list[str], list[int], Array, Array]:
    """The datasets and their numbers of bins; and for each pair its states, and the log-odds of prior and datasets."""
    keys, i, j = renumber(a, b)
    names, evidence, tables, prior = load_model(con, network, keys)
    states, starts = np.column_stack(pair_states(evidence, i, j)), np.cumsum([0, *map(len, tables[:-1])])
    stacked, parts = np.concatenate(tables), []
    for state in states:
        terms = np.vstack([prior, stacked[starts + state]])
        parts.append(terms @ context_shares(terms.sum(axis=0), mean=network.kind == "generic"))
    return names, [dataset.bins for dataset in evidence], states, np.array(parts)


def _dataset_parts(con: Connection, network: Network, a: int, b: int) -> pd.DataFrame:
    names, _, (states,), (parts,) = edge_evidence(con, network, np.array([a]), np.array([b]))
    scores = (
        "SELECT dataset, score FROM key_states($1, $2) UNION ALL SELECT dataset, score FROM key_own_states($3, $1, $2)"
    )
    score = dict(con.execute(scores, [a, b, network.network_id]).fetchall())
    rows = pd.DataFrame({"dataset": ["(prior)", *names], "score": np.array([None, *map(score.get, names)], float)})
    rows["bin"] = pd.Series([0, *states], dtype="Int64").replace(0, pd.NA) - 1
    order = np.append(0, 1 + np.argsort(-np.abs(parts[1:]), kind="stable"))
    return rows.assign(log_odds=parts).iloc[order].reset_index(drop=True)
