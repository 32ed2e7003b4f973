"""How well scores rank labelled pairs, with weights on the pairs so that one sort serves many resamples."""

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.compiled import compiled

MEASURES = ("auroc", "auprc", "auprc_above_chance", "recall_at_50", "calibration_error")
_CALIBRATION_CUTS = np.array([0.003, 0.01, 0.03, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9])


@compiled
def _areas(scores: Array, labels: Array, weights: Array) -> tuple[float, float, float, float]:
    """Compute AUROC, AUPRC, chance precision and the recall at 50% precision, for falling scores.

    Tied pairs are taken together, as scikit-learn takes them.
    """
    hits = misses = hits_before = misses_before = roc = precision_sum = hits_at_half = 0.0
    for k in range(len(scores)):
        hits += weights[k] * labels[k]
        misses += weights[k] * (1 - labels[k])
        if (k + 1 == len(scores) or scores[k + 1] != scores[k]) and hits + misses > 0:
            roc += (misses - misses_before) * (hits + hits_before) / 2
            precision_sum += (hits - hits_before) * hits / (hits + misses)
            hits_at_half = hits if hits >= misses else hits_at_half
            hits_before, misses_before = hits, misses
    return roc / (hits * misses), precision_sum / hits, hits / (hits + misses), hits_at_half / hits


class Ranking:
    """Probabilities and their 0 or 1 labels. `order` sorts the pairs as its methods expect their weights."""

    def __init__(self, scores: Array, labels: Array) -> None:
        self.order = np.argsort(-scores, kind="stable")
        self.scores, self.labels = scores[self.order], labels[self.order].astype(float)
        self._bins = np.searchsorted(_CALIBRATION_CUTS, self.scores, side="right")

    def measures(self, weights: Array) -> Array:
        """Return the `MEASURES`. Calibration error is the mean gap between weight and outcome over bins of weight."""
        auroc, auprc, chance, recall = _areas(self.scores, self.labels, weights)
        gaps = np.bincount(self._bins, weights * (self.scores - self.labels))
        return np.array([auroc, auprc, auprc - chance, recall, np.abs(gaps).sum() / weights.sum()])

    def calibration(self) -> dict[str, Array]:
        pairs = np.bincount(self._bins)
        (used,) = pairs.nonzero()
        means = {"mean_weight": self.scores, "share_related": self.labels}
        return {"weight_from": np.append(0, _CALIBRATION_CUTS)[used], "pairs": pairs[used]} | {
            name: np.bincount(self._bins, values)[used] / pairs[used] for name, values in means.items()
        }

    def curve(self) -> dict[str, Array]:
        """Return precision and recall at up to 200 cuts, none of which splits a tie."""
        cuts = self.scores[np.geomspace(1, len(self.scores), 200).astype(int) - 1]
        taken = np.unique(np.searchsorted(-self.scores, -cuts, side="right"))
        hits = np.cumsum(self.labels)[taken - 1]
        return {"recall": hits / self.labels.sum(), "precision": hits / taken}


def matching_weights(cells: Array, labels: Array) -> Array:
    """Weigh pairs so that every cell has the same share of positives, so that a pair's cell tells nothing."""
    positives, negatives = np.bincount(cells, labels), np.bincount(cells, 1 - labels)
    scale = positives / negatives.clip(1) * negatives.sum() / positives.sum()
    return np.asarray(np.where(labels > 0, negatives[cells] > 0, scale[cells]))
