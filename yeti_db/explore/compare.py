"""`compare`: where two networks differ most, and which of those differences exceed chance.

A network leans on the genes that are high and variable in its study. So a difference is marked if the two studies
differ that way, in the same direction, by more than random splits of their pooled samples do.
"""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from yeti_db.arrays import Array
from yeti_db.arrays.exchange import Differences, exchange_test
from yeti_db.arrays.gene_ranking import normal_ranks
from yeti_db.compendium.datasets import context_members
from yeti_db.errors import InputError
from yeti_db.explore.studied import holds_cells, study_behind
from yeti_db.genes.index import symbols
from yeti_db.networks.base import OpenNetwork
from yeti_db.progress import log
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column
from yeti_db.studies.findings import FDR
from yeti_db.studies.study import Study

_COLUMNS = ["kind", "name", "partner", "first", "second", "change", "verdict", "fdr"]
_FEWEST_SHARED_GENES, _SAME_SAMPLE = 50, 1 - 1e-6


def _processes(con: Connection, one: OpenNetwork, other: OpenNetwork) -> pd.DataFrame:
    return con.execute(
        "SELECT 'process' AS kind, name, a.coefficient AS first, b.coefficient AS second, "
        "coalesce(second, 0) - coalesce(first, 0) AS change, "
        "CASE WHEN second IS NULL THEN 'only ' || $3 WHEN first IS NULL THEN 'only ' || $4 "
        "WHEN first * second < 0 THEN 'opposite signs' ELSE 'shared' END AS verdict, "
        "coalesce(a.context, b.context) AS context "
        "FROM (FROM network_source WHERE network_id = $1) a FULL JOIN (FROM network_source WHERE network_id = $2) b "
        "USING (name) ORDER BY first IS NULL, second IS NULL, greatest(first, second) DESC, name",
        [one.network_id, other.network_id, one.name, other.name],
    ).df()


def _stronger_in(change: pd.Series[float], names: tuple[str, str]) -> Array:
    return np.where(change < 0, *(f"stronger in {name}" for name in names))


def _extremes(rows: pd.DataFrame, top: int, names: tuple[str, str]) -> pd.DataFrame:
    change = rows["second"] - rows["first"]
    rows = rows.assign(change=change, verdict=_stronger_in(change, names))
    return pd.concat([rows[change < 0].nsmallest(top, "change"), rows[change > 0].nlargest(top, "change")])


def _scores(study: Study, keys: Array) -> Array:
    """Rank the genes within each sample, so that units do not matter. A gene that was zero throughout ranks last."""
    rows = study.measured.rows(keys)
    values = np.where(rows[:, None] >= 0, study.values[rows], study.values.min())
    return np.apply_along_axis(normal_ranks, 0, values)


def _comparable(one: OpenNetwork, other: OpenNetwork) -> list[Study] | str:
    """Return the studies of two networks, or else why there can be no test."""
    studies = []
    for network in (one, other):
        if isinstance(study := study_behind(network), str):
            return study
        if study.values is study.measured.profiles:
            return f"the compendium does not keep the levels of {network.name} (analyze its file to test it)"
        if holds_cells(network):
            return f"{network.name} holds pools of cells, which are not independent (analyze it with --pseudobulk)"
        studies.append(study)
    return studies


def shared_scores(one: Study, other: Study) -> tuple[Array, Array, Array] | str:
    """Return the genes that two studies measured and each study's scores for them, or else why they do not compare."""
    keys = np.intersect1d(np.union1d(one.keys, one.silent), np.union1d(other.keys, other.silent))
    keys = np.intersect1d(keys, np.union1d(one.keys, other.keys))
    if len(keys) < _FEWEST_SHARED_GENES:
        return f"the two studies have only {len(keys)} genes in common"
    first, second = _scores(one, keys), _scores(other, keys)
    likeness = first.T @ second / np.outer(np.linalg.norm(first, axis=0), np.linalg.norm(second, axis=0)).clip(1e-9)
    if shared := int((likeness.max(axis=1) > _SAME_SAMPLE).sum()):
        return f"{shared} samples are in both studies"
    return keys, first, second


def process_matrix(contexts: Iterable[Array], keys: Array) -> sparse.csr_array:
    """Return which of the genes with `keys` each of the `contexts` holds, as processes x genes."""
    return sparse.csr_array(np.array([np.isin(keys, members) for members in contexts]), dtype=float)


def _supported(found: Differences, tested: Array, asked: Array, change: Array) -> Array:
    """Give each asked row the lower FDR of its tests that point the way of its `change`; NaN if it had no test."""
    rows = pd.Index(tested).get_indexer(pd.Index(asked))
    agreeing = np.where(found.z[rows] * change[:, None] < 0, 1.0, found.fdr[rows])
    return np.where(rows < 0, np.nan, agreeing.min(axis=1))


def _test(
    contexts: dict[str, Array],
    data: tuple[Array, Array, Array],
    processes: pd.DataFrame,
    edges: pd.DataFrame,
    genes: pd.DataFrame,
) -> float:
    """Add `fdr` to the three tables, and return the P of the studies differing at all.

    Every gene and every process is tested, because the rows on show were chosen for their differences.
    """
    keys, first, second = data
    of_genes, of_sets, overall = exchange_test(first, second, process_matrix(contexts.values(), keys))
    size = processes[["first", "second"]].fillna(0).abs()
    growth = (size["second"] - size["first"]).where(processes.verdict != "opposite signs", 0)
    processes["fdr"] = _supported(of_sets, np.array(list(contexts)), processes.context.to_numpy(), growth.to_numpy())
    genes["fdr"] = _supported(of_genes, keys, genes.index.to_numpy(), genes.change.to_numpy())
    a, b = (_supported(of_genes, keys, edges[end].to_numpy(), edges.change.to_numpy()) for end in ("gene_a", "gene_b"))
    edges["fdr"] = np.minimum(2 * np.fmin(a, b), np.fmax(a, b))  # Simes's rule for either of two genes
    return overall


def _with_verdicts(rows: pd.DataFrame, names: tuple[str, str]) -> pd.DataFrame:
    """Let only the differences that exceed the null keep their verdict."""
    shared, found = rows.verdict == "shared", rows.fdr <= FDR
    growth = rows["second"].abs() - rows["first"].abs()
    verdict = rows.verdict.mask(shared & found, _stronger_in(growth, names)).where(shared | found, "within chance")
    return rows.assign(verdict=verdict.mask(rows.fdr.isna() & ~shared, "not measured in both"))


def read_comparison(one: OpenNetwork, other: OpenNetwork, top: int) -> Callable[[], pd.DataFrame]:
    """Read all that `compare` needs, and return the rest of its work, for which the warehouse can be closed."""
    con = one.con
    if one.directed != other.directed:
        raise InputError("A knockdown network compares only with another. See `yeti-db graph regulators`.")
    if one.name == other.name or top < 1:
        raise InputError("Give two different networks, and a --top of 1 or more.")
    one.require_fresh()
    other.require_fresh()
    if one.method_name != other.method_name:
        log.warning("The methods differ (%s, %s), and so do their scales.", one.method_name, other.method_name)
    (both, floor), names, symbol = one.paired_weights(other), (one.name, other.name), symbols(con)
    processes, studies = _processes(con, one, other), _comparable(one, other)
    identifiers = column(con, "SELECT identifier FROM context ORDER BY context_id")
    contexts = dict(zip(identifiers, context_members(con), strict=True))

    def finish() -> pd.DataFrame:
        edges = _extremes(both.sort_values(["gene_a", "gene_b"]), top, names)
        if (edges.change.abs() < floor).any():
            log.info("Edges under %.3f in both networks were not compared.", floor)
        sums = [both.groupby(end)[["first", "second"]].sum() for end in ("gene_a", "gene_b")]
        genes = _extremes(sums[0].add(sums[1], fill_value=0), top, names)
        data = studies if isinstance(studies, str) else shared_scores(*studies)
        overall = None if isinstance(data, str) else _test(contexts, data, processes, edges, genes)
        sections = [
            processes,
            edges.assign(kind="edge", name=symbol[edges.gene_a.to_numpy()], partner=symbol[edges.gene_b.to_numpy()]),
            genes.assign(kind="gene", name=symbol[genes.index.to_numpy()]),
        ]
        rows = pd.concat(sections, ignore_index=True).reindex(columns=_COLUMNS)
        if overall is None:
            log.warning("These differences cannot be tested against chance: %s.", data)
            return rows
        rows = _with_verdicts(rows, names)
        rows.attrs.update(pvalue=overall, after=_conclusion(rows, overall))
        return rows

    return finish


def compare(one: OpenNetwork, other: OpenNetwork, top: int) -> pd.DataFrame:
    """List the processes of two networks, then the `top` edges and genes that are most stronger in each.

    `attrs` has the conclusion in words as `after`, and if there was a test, its overall `pvalue`.
    """
    return read_comparison(one, other, top)()


def _conclusion(rows: pd.DataFrame, overall: float) -> str:
    if overall > FDR:
        return f"No difference exceeds chance: random splits of the pooled samples differ as much (P = {overall:.2g})."
    return (
        f"The studies differ by more than random splits of their pooled samples (P = {overall:.2g}), and "
        f"{(rows.fdr <= FDR).sum()} of these {len(rows)} rows do so at an FDR of {FDR}. "
        "Platform and batch count as differences too."
    )
