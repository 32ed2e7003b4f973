"""`sources`: the processes that an analysis selected, or a user's own sets in its contrast."""

import logging

import pandas as pd

from yeti_db.errors import InputError
from yeti_db.methods.registry import method_named
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log
from yeti_db.studies.findings import FDR, GeneFindings, gene_findings

_LEADING_GENES = 5


def _tell(network: OpenNetwork, genes: GeneFindings, changed: int, tested: int, what: str) -> str:
    """Log what the contrast found among the genes and the sets, and return those words."""
    verdict = genes.verdict(changed, tested, what)
    log.info("%s: %s", network.name, genes.summary)
    log.log(logging.INFO if changed or genes.differing else logging.WARNING, "%s: %s", network.name, verdict)
    for caution in genes.cautions:
        log.warning("%s: %s", network.name, caution)
    return " ".join([genes.summary, verdict, *genes.cautions])


def sources(network: OpenNetwork) -> pd.DataFrame:
    """List the selected processes by falling coefficient, and a contrast's mere leads last.

    Figures about the whole fit are in `attrs` and the log.
    """
    genes = gene_findings(network.con, network.study_id())
    network.warn_if_stale()
    method, summary = method_named(network.method_name), network.recorded("summary")
    columns = list(method.source_columns)
    if genes:
        columns = ["direction", "pvalue", "fdr", *(name for name in columns if name != "stability")]
    found = network.con.execute(
        f'SELECT context, name, coefficient, {", ".join(columns)}, process_group AS "group" '
        "FROM network_source WHERE network_id = ? ORDER BY ? AND fdr > ?, coefficient DESC, context",
        [network.network_id, method.uses_contrast, FDR],
    ).df()
    found.attrs.update(summary.items())
    if genes:
        found.attrs["findings"] = _tell(network, genes, summary["changed"], summary["tested"], "processes")
    if genes and not method.uses_contrast:
        log.warning(
            "%s: the method %s ignores the contrast when it selects processes and weighs edges. "
            "`genes`, the columns direction and fdr, and `sources --sets` do show it.",
            network.name,
            method.name,
        )
    log.info("%s: %s", network.name, method.describe(summary))
    return found.assign(**{name: summary[name] for name in method.summary_columns})


def own_sets(network: OpenNetwork, source: str) -> pd.DataFrame:
    """Test the sets of a GMT file, an address or a load in an analysis's contrast, and list them by rising P value."""
    import numpy as np

    from yeti_db.genes.index import GeneIndex
    from yeti_db.ingest.kinds.gene_sets import is_loaded, loaded_sets, read_gene_sets
    from yeti_db.ingest.loading.expand import default_name, local_file
    from yeti_db.ingest.report import Report, listing
    from yeti_db.studies.changed_sets import FEWEST_GENES, changed_sets, leading_genes
    from yeti_db.studies.study import stored_study

    con, study_id = network.con, network.study_id()
    genes = gene_findings(con, study_id)
    if not genes or not (study := stored_study(con, study_id)) or not (contrast := study.contrast):
        raise InputError(f"--sets needs a contrast, and {network.name} has none. Analyze it with --contrast.")
    if is_loaded(con, source):
        sets = loaded_sets(con, source)
    else:
        sets = read_gene_sets(str(local_file(source)), GeneIndex(con), report := Report(), admit=False)
        report.tell(default_name(source))
    members = np.split(sets.keys, np.cumsum(sets.sizes)[:-1])
    tests = changed_sets(contrast, members)
    if left_out := [sets.names[i] for i in np.setdiff1d(range(len(members)), tests.index)]:
        said = f"under {FEWEST_GENES} of the tested genes, or nearly all of them"
        if tests.empty:
            raise InputError(f"{source}: every set has {said}.")
        log.warning("%s sets have %s, and were left out: %s.", f"{len(left_out):,}", said, listing(left_out, 3))
    symbols = dict(con.execute("SELECT gene_key, symbol FROM gene").fetchall())
    leading = leading_genes(contrast, [members[i] for i in tests.index], _LEADING_GENES)
    found = pd.DataFrame({"context": sets.identifiers, "name": sets.names}).loc[tests.index].join(tests)
    found = found.assign(leading_genes=[" ".join(symbols[key] for key in keys) for keys in leading])
    found = found.rename(columns={"tested": "genes"}).reset_index(drop=True)
    found.attrs["findings"] = _tell(network, genes, int((tests.fdr <= FDR).sum()), len(tests), "sets")
    return found
