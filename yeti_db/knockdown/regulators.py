"""`regulators`: which regulators' signed targets explain a study's contrast."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse, special, stats

from yeti_db.arrays import Array
from yeti_db.arrays.moderated import GeneTests
from yeti_db.arrays.set_test import competitive_tests
from yeti_db.errors import InputError
from yeti_db.genes.index import symbols
from yeti_db.ingest.text.table import Source
from yeti_db.knockdown.reference import read_reference
from yeti_db.networks.directed import LIKELY
from yeti_db.networks.lookup import find_network
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.studies.changed_sets import FEWEST_GENES
from yeti_db.studies.findings import FDR
from yeti_db.studies.study import stored_study

_LEADING = 5


def signed_tests(genes: GeneTests, tested: Array, signs: sparse.csr_array) -> tuple[Array, Array]:
    """Return each regulator's t and P for whether its targets move as regulators x `tested` genes of `signs` say.

    Each gene stands twice in the test of gene sets, once with its sign turned, and a repressed target is the twin.
    """
    z = genes.z[tested] - genes.z[tested].mean()
    both, residuals = np.append(z, -z), genes.residuals[tested]
    twins = replace(genes, t=both, pvalue=2 * special.ndtr(-abs(both)), residuals=np.vstack([residuals, -residuals]))
    shift = competitive_tests(twins, sparse.hstack([signs > 0, signs < 0], format="csr").astype(np.float64)).shift
    return shift, 2 * special.stdtr(min(genes.df, 2 * genes.residual_df), -abs(shift))


def _signed_targets(
    con: Connection, knockdowns: str | None, reference: Source | None
) -> tuple[pd.DataFrame, Array | None]:
    """Return regulator, target and sign; and of a knockdown network, the genes that could have been targets."""
    if reference is not None:
        pairs = read_reference(con, reference)[1].query("label == 1")
        if unsigned := int((pairs.sign == 0).sum()):
            log.info("%s of %s pairs have no sign, and count as activation.", f"{unsigned:,}", f"{len(pairs):,}")
        return pairs.assign(sign=pairs.sign.replace(0, 1)), None
    network = find_network(con, str(knockdowns))
    if not network.directed:
        raise InputError(f"{network.name} is not a knockdown network.")
    query = (
        "SELECT regulator, target, CASE WHEN effect > 0 THEN 1 ELSE -1 END AS sign FROM regulation_edge "
        "WHERE network_id = ? AND prior_log_odds + log_bayes_factor >= ? ORDER BY ALL"
    )
    return con.execute(query, [network.network_id, special.logit(LIKELY)]).df(), network.genes()


def rank_regulators(
    con: Connection, name: str, knockdowns: str | None, reference: Source | None, top: int
) -> pd.DataFrame:
    """Test each regulator with enough targets among the study's tested genes, and list them by rising P value."""
    if (knockdowns is None) == (reference is None):
        raise InputError("Give either --knockdowns or --reference, to say which genes each regulator controls.")
    if top < 0:
        raise InputError("--top must be at least 1, or 0 for all regulators.")
    study = stored_study(con, find_network(con, name).study_id())
    if study is None or study.contrast is None:
        raise InputError(f"{name} has no contrast. Analyze it again with --samples and --contrast.")
    genes, keys = study.contrast.genes, study.contrast.keys
    pairs, possible = _signed_targets(con, knockdowns, reference)
    tested = np.arange(len(keys)) if possible is None else np.flatnonzero(np.isin(keys, possible))
    pairs = pairs.assign(column=pd.Index(keys[tested]).get_indexer(pd.Index(pairs.target))).query("column >= 0")
    pairs = pairs[pairs.groupby("regulator").target.transform("size") >= FEWEST_GENES]
    if pairs.empty:
        raise InputError(f"No regulator has {FEWEST_GENES} targets among the genes that {name} tested.")
    regulators, row = np.unique(pairs.regulator, return_inverse=True)
    signs = sparse.csr_array((pairs.sign.to_numpy(float), (row, pairs.column)), (len(regulators), len(tested)))
    shift, pvalue = signed_tests(genes, tested, signs)

    names = symbols(con)
    support = genes.t[tested][pairs.column] * pairs.sign * np.sign(shift)[row]
    best = pairs.assign(support=support, gene=names[pairs.target]).sort_values(
        "support", ascending=False, kind="stable"
    )
    leading = best.groupby("regulator").gene.agg(lambda targets: " ".join(targets[:_LEADING]))
    found = {
        "regulator": names[regulators],
        "direction": np.where(shift > 0, "up", "down"),
        "t": shift,
        "pvalue": pvalue,
        "fdr": stats.false_discovery_control(pvalue),
        "targets": np.bincount(row),
        "leading_targets": leading.to_numpy(),
    }
    ranked = pd.DataFrame(found).sort_values(["pvalue", "regulator"], ignore_index=True)
    if passing := int((ranked.fdr <= FDR).sum()):
        log.info("%s: %d of %d regulators pass an FDR of %g.", name, passing, len(ranked), FDR)
    else:
        log.warning(
            "%s: none of %d regulators passes an FDR of %g, so the order is no finding.", name, len(ranked), FDR
        )
    return ranked.head(top or len(ranked))
