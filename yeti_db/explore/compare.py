"""`compare`: what two networks share, and where they differ most."""

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.genes.index import symbols
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log
from yeti_db.storage.database import Connection

_COLUMNS = ["kind", "name", "partner", "first", "second", "change", "verdict"]


def _processes(con: Connection, one: OpenNetwork, other: OpenNetwork) -> pd.DataFrame:
    return con.execute(
        "SELECT 'process' AS kind, name, a.coefficient AS first, b.coefficient AS second, "
        "coalesce(second, 0) - coalesce(first, 0) AS change, "
        "CASE WHEN second IS NULL THEN 'only ' || $3 WHEN first IS NULL THEN 'only ' || $4 "
        "WHEN first * second < 0 THEN 'opposite signs' ELSE 'shared' END AS verdict "
        "FROM (FROM network_source WHERE network_id = $1) a FULL JOIN (FROM network_source WHERE network_id = $2) b "
        "USING (name) ORDER BY first IS NULL, second IS NULL, greatest(first, second) DESC, name",
        [one.network_id, other.network_id, one.name, other.name],
    ).df()


def _extremes(rows: pd.DataFrame, top: int, names: tuple[str, str]) -> pd.DataFrame:
    change = rows["second"] - rows["first"]
    rows = rows.assign(change=change, verdict=np.where(change < 0, *(f"stronger in {name}" for name in names)))
    return pd.concat([rows[change < 0].nsmallest(top, "change"), rows[change > 0].nlargest(top, "change")])


def compare(one: OpenNetwork, other: OpenNetwork, top: int) -> pd.DataFrame:
    """List the processes of two networks, then the `top` edges and genes that are most stronger in each."""
    con = one.con
    if type(one) is not type(other):
        raise InputError("A knockdown network compares only with another. See `yeti-db graph regulators`.")
    if one.name == other.name or top < 1:
        raise InputError("Give two different networks, and a --top of 1 or more.")
    one.require_fresh()
    other.require_fresh()
    if one.method_name != other.method_name:
        log.warning("The methods differ (%s, %s), and so do their scales.", one.method_name, other.method_name)
    (both, floor), names, symbol = one.paired_weights(other), (one.name, other.name), symbols(con)
    edges = _extremes(both.sort_values(["gene_a", "gene_b"]), top, names)
    if (edges.change.abs() < floor).any():
        log.info("Edges under %.3f in both networks were not compared.", floor)
    sums = [both.groupby(end)[["first", "second"]].sum() for end in ("gene_a", "gene_b")]
    genes = _extremes(sums[0].add(sums[1], fill_value=0), top, names)
    sections = [
        _processes(con, one, other),
        edges.assign(kind="edge", name=symbol[edges.gene_a.to_numpy()], partner=symbol[edges.gene_b.to_numpy()]),
        genes.assign(kind="gene", name=symbol[genes.index.to_numpy()]),
    ]
    return pd.concat(sections, ignore_index=True)[_COLUMNS]
