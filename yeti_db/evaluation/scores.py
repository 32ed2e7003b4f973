"""The paper's functional accuracy score (FAS) and dataset specificity score (DSS), as means over pairs."""

from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.measures import pairs_within

RANDOM_PAIRS, STUDIED_PAIRS, OTHER_PAIRS = 200_000, 100_000, 1_000
"""The most pairs scored: of the genome, of a dataset's own disease, and of each other disease."""


@dataclass
class DiseasePairs:
    """Pairs within each disease's genes, and last those of the whole genome. `group` says which a pair is of."""

    a: Array
    b: Array
    group: Array

    @classmethod
    def of(cls, diseases: list[Array], studied: set[int], genes: int, seed: int) -> DiseasePairs:
        limits = [STUDIED_PAIRS if k in studied else OTHER_PAIRS for k in range(len(diseases))] + [RANDOM_PAIRS]
        parts = [
            pairs_within(members, most, np.random.default_rng([seed, k]))
            for k, (members, most) in enumerate(zip([*diseases, np.arange(genes)], limits, strict=True))
        ]
        a, b = np.ascontiguousarray(np.concatenate(parts).T)
        return cls(a, b, np.repeat(np.arange(len(parts)), [len(part) for part in parts]))

    def scores(self, weights: Array) -> Array:
        """Return FAS and DSS (rows) for every disease (columns). Pairs with a weight of NaN are not in the network."""
        held = ~np.isnan(weights)
        with np.errstate(invalid="ignore"):
            means = np.bincount(self.group, np.where(held, weights, 0)) / np.bincount(self.group, held)
        return np.array([means[:-1] / means[-1], means[:-1] / np.nanmedian(means[:-1])])
