"""The processes that an analysis selected."""

import json

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.networks.names import Network
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import scalar

_BRANCHES = {
    "significant": "the last step with P < 0.01",
    "fallback": "the most significant of steps 20 to 80, as no significant step had 20 sources",
    "short path": "the path ended before step 20",
}


def sources(con: Connection, network: Network) -> pd.DataFrame:
    """By falling coefficient. Figures about the whole fit are in `attrs`, and in the log."""
    if network.kind != "yeti":
        raise InputError(f"{network.name} is not an analysis, so it has no selected processes.")
    network.warn_if_stale()
    found = con.execute(
        'SELECT context, name, coefficient, standardized, genes, entered_at, process_group AS "group" '
        "FROM network_source "
        "WHERE network_id = ? ORDER BY coefficient DESC, context",
        [network.network_id],
    ).df()
    found.attrs = fit = json.loads(
        scalar(con, "SELECT summary FROM stored_network WHERE network_id = ?", network.network_id)
    )
    log.info(
        "%s: %d source networks (%d with a negative coefficient), R squared %.4f on %s known interactions. "
        "Branch of the rule: %s, step %d (%s).",
        network.name,
        fit["sources"],
        fit["negative"],
        fit["r_squared"],
        f"{fit['known_pairs']:,}",
        fit["branch"],
        fit["step"],
        _BRANCHES[fit["branch"]],
    )
    return found.assign(r_squared=fit["r_squared"], branch=fit["branch"])
