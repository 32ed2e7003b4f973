"""`compare`: what two networks share, and where they differ most."""

import numpy as np
import pandas as pd

from yeti_db.errors import InputError
from yeti_db.genes.index import symbols
from yeti_db.networks.edges import select_edges
from yeti_db.networks.names import Network
from yeti_db.networks.scoring import pair_weights
from yeti_db.progress import log
from yeti_db.storage.database import Connection

_COLUMNS = ["kind", "name", "partner", "first", "second", "change", "verdict"]


def _processes(con: Connection, one: Network, other: Network) -> pd.DataFrame:
    return con.execute(
        "SELECT 'process' AS kind, name, a.coefficient AS first, b.coefficient AS second, "
        "coalesce(second, 0) - coalesce(first, 0) AS change, "
        "CASE WHEN second IS NULL THEN 'only ' || $3 WHEN first IS NULL THEN 'only ' || $4 "
        "WHEN first * second < 0 THEN 'opposite signs' ELSE 'shared' END AS verdict "
        "FROM (FROM network_source WHERE network_id = $1) a FULL JOIN (FROM network_source WHERE network_id = $2) b "
        "USING (name) ORDER BY first IS NULL, second IS NULL, greatest(first, second) DESC, name",
        [one.network_id, other.network_id, one.name, other.name],
    ).df()


def _weights(con: Connection, one: Network, other: Network) -> tuple[pd.DataFrame, float]:
    """Both exact weights of the edges that are strong in either, and the least change that none other can reach."""
    ends, parts = ["gene_a", "gene_b"], [select_edges(con, n, 0 if n.directed else None, None) for n in (one, other)]
    first, second = (part.edges.set_index(ends).weight for part in parts)
    both = pd.concat(
        {"first": first, "second": second}, axis=1, join="inner" if one.directed else "outer"
    ).reset_index()
    if not len(both):
        raise InputError("The two experiments have no regulator and target in common.")
    for title, network in (("first", one), ("second", other)):
        if (lacking := both[title].isna()).any():
            both.loc[lacking, title] = pair_weights(con, network, *both.loc[lacking, ends].to_numpy().T)
    return both, max(part.complete_from or 0 for part in parts)


def _extremes(rows: pd.DataFrame, top: int, names: tuple[str, str]) -> pd.DataFrame:
    change = rows["second"] - rows["first"]
    rows = rows.assign(change=change, verdict=np.where(change < 0, *(f"stronger in {name}" for name in names)))
    return pd.concat([rows[change < 0].nsmallest(top, "change"), rows[change > 0].nlargest(top, "change")])


def compare(con: Connection, one: Network, other: Network, top: int) -> pd.DataFrame:
    if one.directed != other.directed:
        raise InputError("A knockdown network compares only with another. See `yeti-db graph regulators`.")
    if one.name == other.name or top < 1:
        raise InputError("Give two different networks, and a --top of 1 or more.")
    one.require_fresh()
    other.require_fresh()
    if one.method != other.method:
        log.warning("The methods differ (%s, %s), and so do their scales.", one.method, other.method)
    (both, floor), names, symbol = _weights(con, one, other), (one.name, other.name), symbols(con)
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
