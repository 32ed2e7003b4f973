"""`sources`: the processes that an analysis selected."""

import pandas as pd

from yeti_db.methods.registry import method_named
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log


def sources(network: OpenNetwork) -> pd.DataFrame:
    """List the selected processes by falling coefficient. Figures about the whole fit are in `attrs` and the log."""
    network.study_id()
    network.warn_if_stale()
    method, summary = method_named(network.method_name), network.recorded("summary")
    found = network.con.execute(
        f'SELECT context, name, coefficient, {", ".join(method.source_columns)}, process_group AS "group" '
        "FROM network_source WHERE network_id = ? ORDER BY coefficient DESC, context",
        [network.network_id],
    ).df()
    found.attrs.update(summary.items())
    log.info("%s: %s", network.name, method.describe(summary))
    return found.assign(**{name: summary[name] for name in method.summary_columns})
