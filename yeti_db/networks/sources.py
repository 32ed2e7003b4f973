"""The processes that an analysis selected."""

import json
from typing import Any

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


def describe(fit: dict[str, Any]) -> str:
    """An analysis's summary in words."""
    if "branch" in fit:
        return (
            f"{fit['sources']} source networks ({fit['negative']} with a negative coefficient), "
            f"R squared {fit['r_squared']:.4f} on {fit['known_pairs']:,} known interactions. "
            f"Branch of the rule: {fit['branch']}, step {fit['step']} ({_BRANCHES[fit['branch']]})."
        )
    found = f"{fit['sources']} of {fit['scored']} processes stand out"
    nothing = f"Nothing stands out among {fit['scored']} processes, so the network rests on the global table"
    return f"{found if fit['sources'] else nothing}. Its reliability as evidence is {fit['reliability']:.2f} of 1."


def sources(con: Connection, network: Network) -> pd.DataFrame:
    """By falling coefficient. Figures about the whole fit are in `attrs`, and in the log."""
    if network.kind != "yeti":
        raise InputError(f"{network.name} is not an analysis, so it has no selected processes.")
    network.warn_if_stale()
    paper = network.method == "paper"
    found = con.execute(
        f"SELECT context, name, coefficient, {'standardized, genes, entered_at' if paper else 'stability, genes'}, "
        'process_group AS "group" FROM network_source WHERE network_id = ? ORDER BY coefficient DESC, context',
        [network.network_id],
    ).df()
    found.attrs = fit = json.loads(
        scalar(con, "SELECT summary FROM stored_network WHERE network_id = ?", network.network_id)
    )
    log.info("%s: %s", network.name, describe(fit))
    return found.assign(r_squared=fit["r_squared"], branch=fit["branch"]) if paper else found
