"""Which processes stand out in a dataset: those whose genes vary much, and together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.correlation import unit_profiles
from yeti_db.parallel import serial_blas

FEWEST_GENES = 5
"""Of a process, in the dataset. With fewer it gets no score."""
HALVES, HALF_BAR, STABLE = 100, 2.0, 0.9
"""A process is stable if it scores `HALF_BAR` in the share `STABLE` of `HALVES` random halves of its genes."""
_STRATA, _MOST_VARIABILITY, _POOL, _MOST_GENES = 20, 4.0, 1500, 2000


@dataclass
class Measured:
    """A dataset's genes, with unit profiles and what those leave out.

    `level` ranks a gene's mean from 0 to 1. `variability` is its SD over the median SD of genes of that level.
    """

    keys: Array
    profiles: Array
    level: Array
    variability: Array

    def rows(self, keys: Array) -> Array:
        """Return the row of each gene key, or -1."""
        row = np.full(max(self.keys.max(), keys.max(initial=0)) + 1, -1)
        row[self.keys] = np.arange(len(self.keys))
        return np.asarray(row[keys])


def ranks(values: Array) -> Array:
    """Rank values on a scale from 0 to 1, both excluded."""
    return np.asarray(pd.Series(values).rank().to_numpy() / (len(values) + 1))


def measure(keys: Array, values: Array) -> Measured:
    """Measure each gene's profile, level and variability.

    Genes that were centred, or scaled too, differ only by rounding, and count as alike.
    """
    means, sds = values.mean(axis=1), values.std(axis=1)
    centred = means.std() < 0.02 * np.median(sds)
    variability = np.ones(len(keys))
    if sds.std() > 0.02 * sds.mean():
        strata = 1 if centred else min(_STRATA, len(keys) // 100 + 1)
        for stratum in np.array_split(np.argsort(means, kind="stable"), strata):
            variability[stratum] = sds[stratum] / np.median(sds[stratum])
    level = ranks(means * (not centred))
    profiles = unit_profiles(values) if values.shape[1] > 1 else np.zeros(values.shape, np.float32)
    return Measured(keys, profiles, level.astype(np.float32), variability.astype(np.float32))


class Activity:
    """A z-score for a set of genes: its pairs' mean r^2 beyond chance, weighted by both genes' variability.

    It is measured against random sets of the `annotated` genes, or against unrelated genes of the set's own
    variability where those would scatter more. So neither shuffled names nor shuffled samples score.
    """

    def __init__(self, data: Measured, annotated: Array) -> None:
        self.data, self.weights = data, data.variability.clip(0, _MOST_VARIABILITY).astype(float)
        self.random = np.random.default_rng(0)
        pool = self._rows(annotated, _POOL)
        self.mean = self.between_genes = self.between_pairs = 0.0
        if (n := len(pool)) >= FEWEST_GENES:
            with serial_blas():
                scores = self._pair_scores(pool)
            self.mean = scores.sum() / (n * (n - 1))
            self.between_genes = (scores.sum(axis=1) / (n - 1)).var()
            self.between_pairs = (scores**2).sum() / (n * (n - 1)) - self.mean**2

    def _rows(self, keys: Array, most: int) -> Array:
        rows = self.data.rows(keys)
        rows = np.sort(rows[rows >= 0])
        return self.random.choice(rows, most, replace=False) if len(rows) > most else rows

    def _pair_scores(self, rows: Array) -> Array:
        profiles = self.data.profiles[rows].astype(float)
        scores = (profiles @ profiles.T) ** 2 - 1 / (profiles.shape[1] - 1)
        scores *= np.outer(self.weights[rows], self.weights[rows])
        np.fill_diagonal(scores, 0)
        return np.asarray(scores)

    def scores(self, keys: Array, halves: int = 0) -> Array:
        """Score a set of genes, and then some random halves of it. NaN if the dataset has too few of its genes."""
        rows = self._rows(keys, _MOST_GENES)
        if len(rows) < FEWEST_GENES:
            return np.full(1 + halves, np.nan)
        half = np.tile(np.arange(len(rows)) < (len(rows) + 1) // 2, (halves, 1))
        chosen = np.vstack([np.ones(len(rows)), np.random.default_rng(len(rows)).permuted(half, axis=1)])
        n, squares = chosen.sum(axis=1), self.weights[rows] ** 2
        pairs = n * (n - 1)
        mean = ((chosen @ self._pair_scores(rows)) * chosen).sum(axis=1) / pairs
        random_genes = 2 * (2 * (n - 2) * self.between_genes + self.between_pairs) / pairs
        unrelated = ((chosen @ squares) ** 2 - chosen @ squares**2) * (2 / self.data.profiles.shape[1] / pairs) ** 2
        return np.asarray((mean - self.mean) / np.sqrt(np.maximum(random_genes, unrelated)))


def process_scores(data: Measured, processes: list[Array], halves: int = 0) -> Array:
    """Score processes, given as gene keys: a row for each, with the whole first and then its random `halves`."""
    activity = Activity(data, np.unique(np.concatenate(processes)))
    with serial_blas():
        return np.array([activity.scores(keys, halves) for keys in processes])


def standing_out(scores: Array, usual: Array) -> tuple[Array, Array]:
    """Return each process's score less its `usual` one, and its stability. Half the genes give about half the score."""
    return scores[:, 0] - usual, (scores[:, 1:] - usual[:, None] / 2 >= HALF_BAR).mean(axis=1)
