"""A user's dataset as evidence in its own network: two more datasets, binned and added like any other."""

from dataclasses import dataclass

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured, ranks
from yeti_db.arrays.binning import Correlations
from yeti_db.arrays.correlation import dot_products, on_grid

STRENGTH = 0.6
"""Log-odds for one SD of each score, in a fully reliable dataset."""
HALF_RELIABLE = 0.03
"""The dataset counts half if known interactions are this many SDs more co-expressed in it than unrelated pairs."""
_RANDOM_PAIRS, _FULL_AGREEMENT = 200_000, 0.2
_CUTS = {
    "(own prominence)": [0.3, 0.55, 0.75, 0.88, 0.95, 0.985],
    "(own coexpression)": [0.02, 0.12, 0.75, 0.9, 0.96, 0.99],
}


@dataclass
class OwnEvidence:
    """A pair's score is the dot product of its genes' `profiles`. `log_ratios` is by state."""

    name: str
    keys: Array
    profiles: Array
    edges: Array
    log_ratios: Array

    def binned(self, keys: Array) -> Correlations:
        """For the genes `keys`, numbered from 0."""
        position = np.full(max(self.keys.max(), keys.max()) + 1, -1, np.int32)
        position[self.keys] = np.arange(len(self.keys))
        return Correlations(len(self.edges) + 1, position[keys], self.profiles, self.edges)


def reliability(data: Measured, a: Array, b: Array, related: Array) -> float:
    """From 0 to 1, by how much the dataset's positive correlations favour the `related` ones of some pairs."""
    i, j = data.rows(a), data.rows(b)
    covered = (i >= 0) & (j >= 0)
    r, related = dot_products(data.profiles, i[covered], j[covered]).clip(0), related[covered]
    if min(related.sum(), (~related).sum()) < 2 or not r.std():
        return 0.0
    noise = np.sqrt(1 / related.sum() + 1 / (~related).sum())
    gap = max((r[related].mean() - r[~related].mean()) / r.std() - 2 * noise, 0)
    return float(gap**2 / (gap**2 + HALF_RELIABLE**2))


def _unusual(values: Array, usual: Array) -> tuple[Array, float]:
    """The ranks of what `usual` leaves unexplained, and the correlation of the two."""
    x, y = usual - usual.mean(), values - values.mean()
    if min(np.ptp(usual), np.ptp(values)) == 0:
        return ranks(values), 0.0
    return ranks(y - x * (x * y).sum() / (x * x).sum()), float(np.corrcoef(x, y)[0, 1])


def prominence(data: Measured, usual_level: Array, usual_variability: Array) -> Array:
    """From 0 to 1: how much more a gene is expressed, and varies, here than it usually does.

    Levels count only as far as they follow the usual ones; those of log ratios do not.
    """
    level, agreement = _unusual(data.level.astype(float), usual_level)
    variability, _ = _unusual(ranks(data.variability), usual_variability)
    return ranks(variability + np.clip(agreement / _FULL_AGREEMENT, 0, 1) * level)


def own_evidence(data: Measured, prominent: Array, reliable: float) -> list[OwnEvidence]:
    """A bin adds its mean absolute score, standardized over random pairs, whose mean odds stay as they were."""
    random = np.random.default_rng(0)
    a = random.integers(len(data.keys), size=_RANDOM_PAIRS)
    b = (a + random.integers(1, len(data.keys), size=_RANDOM_PAIRS)) % len(data.keys)
    found = []
    for (name, cuts), shape in zip(_CUTS.items(), (1.0, data.profiles), strict=True):
        profiles = on_grid(prominent[:, None] * shape)
        scores = dot_products(profiles, a, b)
        edges, size = np.quantile(scores, cuts), np.abs(scores)
        bins = np.searchsorted(edges, scores, side="right")
        counts = np.bincount(bins, minlength=len(edges) + 1)
        z = np.bincount(bins, size - size.mean(), len(counts)) / counts.clip(1) / max(size.std(), 1e-9)
        log_ratios = STRENGTH * reliable * z
        log_ratios -= np.log(np.average(np.exp(log_ratios), weights=counts))
        found.append(OwnEvidence(name, data.keys, profiles, edges, np.append(0, log_ratios)))
    return found
