"""Each step beside a library on the same work, warm and with both free to use every core."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dcor
import numpy as np
from sklearn.impute import KNNImputer
from sklearn.linear_model import lars_path
from sklearn.mixture import GaussianMixture
from sklearn.naive_bayes import CategoricalNB

from benchmarks.measure import Scales, header, row, timed
from yeti_db import Warehouse
from yeti_db.arrays import Array
from yeti_db.arrays.best import upper_tiles
from yeti_db.arrays.binning import Correlations
from yeti_db.arrays.correlation import Z_EDGES, edges_in_r, fisher_moments, unit_profiles
from yeti_db.arrays.impute import impute_knn
from yeti_db.arrays.kernel import listed_weights
from yeti_db.arrays.mcdc import mcdc
from yeti_db.compendium.bins import load_tables
from yeti_db.compendium.datasets import context_members
from yeti_db.methods import distance_correlation, select_sources
from yeti_db.parallel import ordered_map, spans
from yeti_db.simulation.compendium import Simulation
from yeti_db.storage.database import Database
from yeti_db.storage.states import state_tables
from yeti_db.storage.tables import all_contexts, arrays
from yeti_db.training.counts import count_states
from yeti_db.training.posteriors import store_source_weights


def compare(step: str, size: str, ours: Callable[[], Any], peer: str, theirs: Callable[[], Any]) -> tuple[Any, Any]:
    ours()
    (mine, result), (other, expected) = timed(ours), timed(theirs, 2)
    row(step, size, mine, peer, other, other / mine)
    return result, expected


def _binning(random: np.random.Generator, scale: int) -> None:
    values = random.normal(size=(genes := int(4000 * scale**0.5), 23))

    def ours() -> Array:
        profiles, states = unit_profiles(values), np.zeros((genes, genes), np.uint8)
        data = Correlations(7, np.arange(genes), profiles, edges_in_r(*fisher_moments(profiles)))

        def fill(tile: tuple[slice, slice]) -> None:
            out = np.zeros(states[tile].shape, np.uint8)
            data.add_tile(np.arange(genes)[tile[0]], tile[1], 1, out)
            states[tile] = out

        list(ordered_map(fill, upper_tiles(spans(genes, 384))))
        return states

    upper = np.triu(np.ones((genes, genes), bool), 1)

    def theirs() -> Array:
        z = np.arctanh(np.corrcoef(values)[upper])
        return np.digitize(z, z.mean() + z.std() * Z_EDGES)

    states, bins = compare("Correlate and bin", f"{genes:,} genes", ours, "corrcoef, digitize", theirs)
    assert np.mean(states[upper] - 1 != bins) < 1e-4


def _naive_bayes(folder: Path, scale: int) -> None:
    """The peer starts from arrays in memory; SQL reads its tables and writes its results."""
    genes, processes, largest = (2000, 60, 60) if scale == 1 else (6000, 200, 150)
    warehouse = Warehouse(folder / "peers.duckdb")
    warehouse.ingest("manifest", Simulation(genes, processes, (10, largest), datasets=30).write(folder))
    warehouse.build("paper", regularize=False, generic=False)
    with Database(warehouse.path).writing() as con:
        ids, tables, prior = load_tables(con, "paper", all_contexts(con))
        (table,) = state_tables(con, 0)
        a, b, label, *columns = arrays(
            con, f"SELECT gene_a, gene_b, label, {', '.join(f'd{d}' for d in ids)} FROM {table}"
        )
        states, members = np.column_stack(columns), context_members(con)
        known, size = states[label == 1], f"{len(ids)} datasets, {processes} contexts"

        def fit() -> list[CategoricalNB]:
            inside = [np.isin(np.arange(genes), keys) for keys in members]
            chosen = (np.where(label == 1, held[a] & held[b], held[a] | held[b]) for held in inside)
            return [CategoricalNB(min_categories=9).fit(states[rows], label[rows]) for rows in chosen]

        def count() -> None:
            con.execute("DELETE FROM state_count")
            count_states(con)

        def predict() -> list[Array]:
            return [model.predict_proba(known) for model in models]

        _, models = compare("Bin counts, SQL", f"{len(a):,} pairs, {size}", count, "CategoricalNB.fit", fit)
        size, by_dataset = f"{len(known):,} pairs, {size}", list(np.ascontiguousarray(known.T))
        compare("Posteriors, SQL", size, lambda: store_source_weights(con, "paper", 0), "predict_proba", predict)
        compare(
            "Posteriors, kernel",
            size,
            lambda: listed_weights(by_dataset, tables, prior, mean=True),
            "predict_proba",
            predict,
        )


def _distance(random: np.random.Generator, samples: int, count: int) -> None:
    x, pairs = random.normal(size=(2000, samples)), random.integers(2000, size=(count, 2))
    ours, theirs = compare(
        "Distance correlation",
        f"{count:,} pairs, {samples:,} samples",
        lambda: distance_correlation(x, pairs),
        "dcor.rowwise",
        lambda: dcor.rowwise(dcor.distance_correlation, x[pairs[:, 0]], x[pairs[:, 1]]),
    )
    assert np.allclose(ours, theirs, atol=1e-6)


def _lasso(random: np.random.Generator, scale: int) -> None:
    x = random.normal(size=(40_000 * scale, 237)) + random.normal(size=(40_000 * scale, 1))
    y = x[:, :40] @ random.normal(size=40) + random.normal(0, 20, len(x))

    def theirs() -> Any:
        centred = x - x.mean(axis=0)
        centred /= np.linalg.norm(centred, axis=0)
        return lars_path(centred, y - y.mean(), Gram="auto", method="lasso", max_iter=100)

    name, size = "Lasso path with its tests", f"{len(x):,} x 237"
    ours, (_, _, path) = compare(name, size, lambda: select_sources(x, y), "lars_path, no tests", theirs)
    assert np.array_equal(ours.path[30] != 0, path[:, 31] != 0)


def _imputation(random: np.random.Generator, scale: int) -> None:
    x = random.normal(size=(int(3000 * scale**0.5), 100))
    x[random.random(x.shape) < 0.02] = np.nan
    peer = KNNImputer(n_neighbors=10).fit_transform
    compare("KNN imputation", f"{len(x):,} x 100", lambda: impute_knn(x), "KNNImputer", lambda: peer(x))


def bead_pairs(random: np.random.Generator, count: int, wells: int) -> list[Array]:
    """One to four clusters each, with 8% of the wells swapped."""
    found = []
    for clusters in random.integers(1, 5, count):
        y = random.uniform(4, 12, (clusters, 2))[random.integers(clusters, size=wells)] + random.normal(
            0, 0.3, (wells, 2)
        )
        found.append(np.where(random.random((wells, 1)) < 0.08, y[:, ::-1], y))
    return found


def _mixtures(random: np.random.Generator, scale: int) -> None:
    pairs = bead_pairs(random, 4 * scale, 2000)
    compare(
        "MCDC, 1 to 9 clusters",
        f"{len(pairs)} pairs, 2,000 wells",
        lambda: list(ordered_map(mcdc, pairs)),
        "GaussianMixture, no swaps",
        lambda: [min(GaussianMixture(k, random_state=0).fit(y).bic(y) for k in range(1, 10)) for y in pairs],
    )


def run(work: Path, scales: Scales, _data: Path) -> None:
    warnings.simplefilter("ignore")
    header("Step", "Size", "Ours, s", "Peer", "Peer, s", "Ratio")
    random = np.random.default_rng(1)
    for scale in scales:
        _binning(random, scale)
        _naive_bayes(work / str(scale), scale)
        _distance(random, 23, 50_000 * scale)
        _distance(random, 100, 10_000 * scale)
        _distance(random, 1100, 2_000 * scale)
        _lasso(random, scale)
        _imputation(random, scale)
        _mixtures(random, scale)
