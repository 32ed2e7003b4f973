"""`evaluate genes`: accuracy on the pairs of genes that training never saw."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.accuracy import MEASURES, Ranking, matching_weights
from yeti_db.arrays.activity import ranks
from yeti_db.arrays.measures import LabelledPairs, accuracy_draws
from yeti_db.compendium.datasets import context_members
from yeti_db.errors import InputError
from yeti_db.evaluation.intervals import calibration, interval_table, ranking
from yeti_db.evaluation.peers import Peer
from yeti_db.evaluation.retraining import train_without
from yeti_db.methods.base import Method, Recipe
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import all_contexts, arrays, column, run, visible_as_table

TABLES = ("summary", "contexts", "calibration", "curves")
FEWEST_POSITIVES = 10
_COVERAGE_STRATA, _DEGREE_STRATA = 4, 6


def held_out(con: Connection, seed: int) -> Array:
    """Choose a seeded third of the gold standard's genes."""
    (keys,) = arrays(con, "SELECT DISTINCT unnest([gene_a, gene_b]) FROM stored_pair WHERE part = 0 ORDER BY 1")
    return np.sort(np.random.default_rng(seed).permutation(keys)[: len(keys) // 3])


def pairs_among(con: Connection, held: Array) -> LabelledPairs:
    """Return the gold standard's pairs among `held`: both genes as positions in it, and the label."""
    with visible_as_table(con, "held", {"gene_key": held}):
        among = "part = 0 AND gene_a IN (FROM held) AND gene_b IN (FROM held)"
        a, b, label = arrays(con, f"SELECT gene_a, gene_b, label FROM stored_pair WHERE {among} ORDER BY ALL")
    return LabelledPairs(np.searchsorted(held, a), np.searchsorted(held, b), label.astype(float))


def _study_strata(con: Connection, held: Array) -> Array:
    """Group genes by how well studied they are: by their numbers of datasets, interactions and gene sets."""
    found = run(con, "gene_degrees").df().set_index("gene_key").reindex(held, fill_value=0)
    coverage = (ranks(found.datasets.to_numpy()) * _COVERAGE_STRATA).astype(int)
    degree = (ranks(ranks(found.interactions.to_numpy()) + ranks(found.sets.to_numpy())) * _DEGREE_STRATA).astype(int)
    return np.asarray(coverage * _DEGREE_STRATA + degree)


def _by_context(
    contexts: dict[str, Array], pairs: LabelledPairs, weighers: dict[str, Callable[..., Array]]
) -> pd.DataFrame:
    """Measure each source network on its own kind of pairs: positives inside it, and negatives that touch it.

    `contexts` says for each context which of the held-out genes it has.
    """
    a, b, labels, found = pairs.a, pairs.b, pairs.labels, []
    related = labels > 0
    for context_id, (name, inside) in enumerate(track(contexts.items(), "Measuring contexts", len(contexts)), 1):
        rows = np.flatnonzero(np.where(related, inside[a] & inside[b], inside[a] | inside[b]))
        if FEWEST_POSITIVES <= (positives := int(labels[rows].sum())) < len(rows):
            for method, weigh in weighers.items():
                measures = Ranking(weigh(Recipe([context_id]), rows), labels[rows]).measures(np.ones(len(rows)))
                found.append((name, method, positives, len(rows) - positives, *measures))
    return pd.DataFrame(found, columns=["context", "method", "positives", "negatives", *MEASURES])


def evaluate_genes(con: Connection, methods: list[Method], peers: list[Peer], seed: int) -> dict[str, pd.DataFrame]:
    """Train each method again without a third of the genes, and return the tables of its accuracy on their pairs."""
    held = held_out(con, seed)
    pairs = pairs_among(con, held)
    a, b, labels = pairs.a, pairs.b, pairs.labels
    if min(labels.sum(), (1 - labels).sum()) < FEWEST_POSITIVES:
        raise InputError(f"A third of the genes have under {FEWEST_POSITIVES} pairs of each label: too few to measure.")
    counts = f"{len(held):,}", f"{len(labels):,}", labels.mean()
    log.info("Holding out %s genes. Of their %s pairs the share %.4f is related.", *counts)
    strata = _study_strata(con, held)
    cells = np.minimum(strata[a], strata[b]) * (strata.max() + 1) + np.maximum(strata[a], strata[b])
    names = column(con, "SELECT name FROM context ORDER BY context_id")
    contexts = {name: np.isin(held, members) for name, members in zip(names, context_members(con), strict=True)}
    train_without(con, held, methods)
    weighers = {method.name: method.pair_weigher(con, held, a, b) for method in methods}
    generic = Recipe(all_contexts(con), generic=True)
    weights = {name: weigh(generic) for name, weigh in weighers.items()}
    rankings = {name: Ranking(values, labels) for name, values in weights.items()}
    groups = {}
    for title, importance in track(
        [("all", None), ("degree-matched", matching_weights(cells, labels))], "Resampling", 2
    ):
        groups[title] = {name: accuracy_draws(pairs, values, seed, importance) for name, values in weights.items()}
        groups[title] |= {peer.name: ranking(pairs, peer.weights(held[a], held[b]), seed, importance) for peer in peers}
    for name, values in weights.items():
        groups["all"][name] |= calibration(pairs, values, seed)
    if peers:
        log.info("The peers were not trained again, so any that learned from these annotations is flattered.")
    return {
        "summary": interval_table("pairs", groups, list(weights)),
        "contexts": _by_context(contexts, pairs, weighers),
        "calibration": pd.concat(
            [pd.DataFrame({"method": m, **r.calibration()}) for m, r in rankings.items()], ignore_index=True
        ),
        "curves": pd.concat([pd.DataFrame({"method": m, **r.curve()}) for m, r in rankings.items()], ignore_index=True),
    }
