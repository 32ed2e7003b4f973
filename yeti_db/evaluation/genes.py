"""`evaluate genes`: accuracy on the pairs of genes that training never saw."""

import numpy as np
import pandas as pd
from scipy.special import expit

from yeti_db.arrays import Array
from yeti_db.arrays.accuracy import MEASURES, Ranking, matching_weights
from yeti_db.arrays.activity import ranks
from yeti_db.arrays.kernel import listed_weights
from yeti_db.compendium.datasets import context_members
from yeti_db.errors import InputError
from yeti_db.evaluation.retraining import Tables, train_without
from yeti_db.parallel import ordered_map
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection
from yeti_db.storage.states import state_tables
from yeti_db.storage.tables import arrays, column, run, visible_as_table

TABLES = ("summary", "contexts", "calibration", "curves")
RESAMPLES, FEWEST_POSITIVES = 200, 10
_COVERAGE_STRATA, _DEGREE_STRATA = 4, 6


def held_out(con: Connection, seed: int) -> Array:
    """A third of the gold standard's genes."""
    (keys,) = arrays(con, "SELECT DISTINCT unnest([gene_a, gene_b]) FROM stored_pair WHERE part = 0 ORDER BY 1")
    return np.sort(np.random.default_rng(seed).permutation(keys)[: len(keys) // 3])


def _test_pairs(con: Connection, held: Array) -> tuple[Array, Array, Array, dict[int, Array]]:
    """Both genes as positions in `held`, the label, and the states by dataset."""
    states: dict[int, Array] = {}
    with visible_as_table(con, "held", {"gene_key": held}):
        for table, datasets in state_tables(con, 0, derived=True).items():
            a, b, label, *found = arrays(
                con,
                f"SELECT gene_a, gene_b, label, {', '.join(f'd{d}' for d in datasets)} FROM {table} "
                "WHERE gene_a IN (FROM held) AND gene_b IN (FROM held) ORDER BY pair",
            )
            states |= zip(datasets, found, strict=True)
    return np.searchsorted(held, a), np.searchsorted(held, b), label.astype(float), states


def _study_strata(con: Connection, held: Array) -> Array:
    """Genes of one stratum are in about as many datasets, and have about as many interactions and gene sets."""
    found = run(con, "gene_degrees").df().set_index("gene_key").reindex(held, fill_value=0)
    coverage = (ranks(found.datasets.to_numpy()) * _COVERAGE_STRATA).astype(int)
    degree = (ranks(ranks(found.interactions.to_numpy()) + ranks(found.sets.to_numpy())) * _DEGREE_STRATA).astype(int)
    return np.asarray(coverage * _DEGREE_STRATA + degree)


def _summary(rankings: dict[str, Ranking], a: Array, b: Array, base: dict[str, Array], seed: int) -> pd.DataFrame:
    """95% intervals come from resampling genes, as the pairs of one gene are not independent."""
    genes = max(a.max(), b.max()) + 1
    draws = [np.ones(genes), *np.random.default_rng(seed).multinomial(genes, [1 / genes] * genes, RESAMPLES)]
    rows = []
    for pairs, weights in track(base.items(), "Resampling genes", len(base)):
        found = {}
        for method, ranking in rankings.items():
            i, j, w = a[ranking.order], b[ranking.order], weights[ranking.order]
            found[method] = np.array(list(ordered_map(ranking.measures, (w * n[i] * n[j] for n in draws))))
        if len(found) == 2:
            with np.errstate(divide="ignore", invalid="ignore"):
                found["plus / paper"] = found["plus"] / found["paper"]
        for k, measure in enumerate(MEASURES):
            for method, values in found.items():
                resampled = pd.Series(values[1:, k]).quantile([0.025, 0.975], interpolation="nearest")
                rows.append((pairs, measure, method, values[0, k], *resampled))
    return pd.DataFrame(rows, columns=["pairs", "measure", "method", "value", "low", "high"])


def _by_context(
    con: Connection, held: Array, pairs: tuple[Array, Array, Array, dict[int, Array]], trained: dict[str, Tables]
) -> pd.DataFrame:
    """Each source network on its own kind of pairs: positives inside it, negatives that touch it."""
    (a, b, labels, states), names = pairs, column(con, "SELECT name FROM context ORDER BY context_id")
    related, found = labels > 0, []
    for c, members in enumerate(track(context_members(con), "Measuring contexts", len(names))):
        inside = np.isin(held, members)
        rows = np.flatnonzero(np.where(related, inside[a] & inside[b], inside[a] | inside[b]))
        if FEWEST_POSITIVES <= (positives := int(labels[rows].sum())) < len(rows):
            for method, (ids, tables, prior) in trained.items():
                log_odds = prior[c] + sum(table[:, c][states[d][rows]] for d, table in zip(ids, tables, strict=True))
                measures = Ranking(expit(log_odds), labels[rows]).measures(np.ones(len(rows)))
                found.append((names[c], method, positives, len(rows) - positives, *measures))
    return pd.DataFrame(found, columns=["context", "method", "positives", "negatives", *MEASURES])


def evaluate_genes(con: Connection, methods: list[str], seed: int) -> dict[str, pd.DataFrame]:
    held = held_out(con, seed)
    pairs = a, b, labels, states = _test_pairs(con, held)
    if min(labels.sum(), (1 - labels).sum()) < FEWEST_POSITIVES:
        raise InputError(f"A third of the genes have under {FEWEST_POSITIVES} pairs of each label: too few to measure.")
    counts = f"{len(held):,}", f"{len(labels):,}", labels.mean()
    log.info("Holding out %s genes. Of their %s pairs the share %.4f is related.", *counts)
    strata = _study_strata(con, held)
    cells = np.minimum(strata[a], strata[b]) * (strata.max() + 1) + np.maximum(strata[a], strata[b])
    trained = train_without(con, held, methods)
    rankings = {
        method: Ranking(listed_weights([states[d] for d in ids], tables, prior, mean=True), labels)
        for method, (ids, tables, prior) in trained.items()
    }
    base = {"all": np.ones(len(labels)), "degree-matched": matching_weights(cells, labels)}
    return {
        "summary": _summary(rankings, a, b, base, seed),
        "contexts": _by_context(con, held, pairs, trained),
        "calibration": pd.concat(
            [pd.DataFrame({"method": m, **r.calibration()}) for m, r in rankings.items()], ignore_index=True
        ),
        "curves": pd.concat([pd.DataFrame({"method": m, **r.curve()}) for m, r in rankings.items()], ignore_index=True),
    }
