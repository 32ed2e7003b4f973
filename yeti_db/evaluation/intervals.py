"""Tables of measured values with their 95% intervals."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.measures import LabelledPairs, accuracy_draws, calibration_draws, interval

STRONG = 0.5
"""The weight from which an edge counts as a prediction, whose calibration is measured apart."""
type Draws = dict[str, Array]
"""For each measure its value, followed by its value in each resample."""


def calibration(pairs: LabelledPairs, weights: Array, seed: int) -> Draws:
    """Measure the mean weight and the share of related pairs: over all pairs, and over the strong ones."""
    return {
        f"{title}{suffix}": draws
        for suffix, least in (("", 0), (f"_from_{STRONG}", STRONG))
        for title, draws in zip(
            ("mean_weight", "share_related"), calibration_draws(pairs, weights, least, seed), strict=True
        )
    }


def ranking(pairs: LabelledPairs, weights: Array, seed: int, importance: Array | None = None) -> Draws:
    """Measure how well weights rank pairs, for a network or a truth for which calibration means nothing."""
    draws = accuracy_draws(pairs, weights, seed, importance)
    return {measure: values for measure, values in draws.items() if measure != "calibration_error"}


def interval_table(title: str, groups: dict[str, dict[str, Draws]], methods: list[str]) -> pd.DataFrame:
    """Lay out the draws of each network in each group as rows, with each later method's ratio to the first.

    The groups go in the column `title`. Ratios are taken within resamples, which all networks share.
    """
    rows = []
    for group, networks in groups.items():
        for measure in dict.fromkeys(measure for draws in networks.values() for measure in draws):
            found = {name: draws[measure] for name, draws in networks.items() if measure in draws}
            with np.errstate(divide="ignore", invalid="ignore"):
                for other in methods[1:] if not measure.startswith(("mean_weight", "share_related")) else ():
                    found[f"{other} / {methods[0]}"] = found[other] / found[methods[0]]
            rows += [(group, measure, name, *interval(values)) for name, values in found.items()]
    return pd.DataFrame(rows, columns=[title, "measure", "method", "value", "low", "high"])
