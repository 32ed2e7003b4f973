"""`score` and `explain` for knockdown networks, whose edges are all stored."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.errors import InputError, YetiError
from yeti_db.genes.index import symbols
from yeti_db.knockdown.features import features, find_prior
from yeti_db.networks.names import Network
from yeti_db.networks.neighbors import stored_edges
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, scalar, visible_as_table


def directed_weights(con: Connection, network: Network, a: Array, b: Array) -> Array:
    """The posterior that each of `a` regulates its `b`; NaN where the experiment cannot say."""
    with visible_as_table(con, "asked", {"gene_a": a, "gene_b": b, "line": np.arange(len(a))}):
        (weights,) = arrays(
            con,
            f"SELECT coalesce(weight, 'NaN') FROM asked LEFT JOIN {stored_edges(con, network)} USING (gene_a, gene_b) "
            "ORDER BY line",
        )
    if blank := int(np.isnan(weights).sum()):
        log.warning("%d pairs have no weight: the first gene was not knocked down, or the second not measured.", blank)
    return weights


def regulation_parts(con: Connection, network: Network, a: int, b: int) -> pd.DataFrame:
    """The prior, by feature as long as the prior is stored unchanged, then the knockdown with its effect."""
    found = con.execute(
        "SELECT prior_log_odds, log_bayes_factor, effect, wells FROM regulation_edge "
        "WHERE network_id = ? AND regulator = ? AND target = ?",
        [network.network_id, a, b],
    ).fetchall()
    regulator, target = symbols(con)[[a, b]]
    if not found:
        raise InputError(f"{network.name} has no edge from {regulator} to {target}. Give the knocked-down gene first.")
    prior_log_odds, factor, effect, wells = found[0]
    settings = json.loads(scalar(con, "SELECT parameters FROM stored_network WHERE name = ?", network.name))
    parts = []
    with suppress(YetiError):
        if (
            "offset" in settings
            and (prior := find_prior(con, settings["prior"])).fingerprint == settings["prior_fingerprint"]
        ):
            values = features(con, prior.input_id, np.array([a]), np.array([b])).iloc[0]
            parts = list(zip(values.index, values, values * prior.coefficients, strict=True))
    rows = [
        ("(prior)", np.nan, prior_log_odds - sum(part[2] for part in parts)),
        *parts,
        (
            f"{regulator} {'activates' if effect > 0 else 'represses'} {target}: {wells} wells, {network.method}",
            effect,
            factor,
        ),
    ]
    return pd.DataFrame(rows, columns=["dataset", "score", "log_odds"])
