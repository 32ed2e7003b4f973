"""Means, tests and trends over the datasets of `evaluate diseases`."""

import warnings
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

TABLES = ("summary", "scores", "tests", "trends")
SCORES = ("fas", "dss", "swap")
Side = tuple[str, str]


def _geometric(values: pd.Series[float]) -> tuple[float, float, float]:
    """Return the geometric mean and its 95% t interval."""
    logs = np.log(values.dropna().to_numpy())
    half = stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    return np.exp(logs.mean()), np.exp(logs.mean() - half), np.exp(logs.mean() + half)


def _comparisons(methods: list[str]) -> Iterator[tuple[str, Side, Side]]:
    """Yield the score and the two networks of each test: the publication's three for each method, then controls."""
    for method in methods:
        yield "dss", ("yeti", method), ("generic", method)
        yield from ((score, ("yeti", method), ("coexpression", "")) for score in ("fas", "dss"))
        yield from ((score, ("yeti", method), ("random contexts", method)) for score in SCORES)
        yield "swap", ("yeti", method), ("generic", method)
        yield "dss", ("generic with dataset", method), ("generic without dataset", method)
    for method in methods[1:]:
        yield from ((score, ("yeti", method), ("yeti", methods[0])) for score in SCORES)


def _rows(group: str, scores: pd.DataFrame, methods: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    sides = {side: rows.set_index("dataset") for side, rows in scores.groupby(["network", "method"], sort=False)}
    for (network, method), rows in sides.items():
        about = {"group": group, "network": network, "method": method, "datasets": len(rows)}
        titles = [f"{score}{end}" for score in SCORES for end in ("", "_low", "_high")]
        yield "summary", about | dict(zip(titles, np.ravel([_geometric(rows[s]) for s in SCORES]), strict=True))
        for score, against in product(("fas", "dss"), ("samples", "coverage")) if network == "yeti" else ():
            rho, pvalue = stats.spearmanr(rows[against], rows[score])
            yield "trends", about | {"score": score, "against": against, "spearman": rho, "pvalue": pvalue}
    for score, one, other in _comparisons(methods):
        if one not in sides:  # only a method that fits from counts is trained with and without each dataset
            continue
        x, y = sides[one][score], sides[other][score]
        test = {"group": group, "score": score, "network": " ".join(one), "over": " ".join(other).strip()}
        ratio = dict(zip(("ratio", "low", "high"), _geometric(x / y), strict=True))
        yield "tests", test | ratio | {"pvalue": stats.ttest_rel(x, y, nan_policy="omit", alternative="greater").pvalue}


def summarize(scores: pd.DataFrame, methods: list[str]) -> dict[str, pd.DataFrame]:
    """Summarize the scores over all datasets, then over each group.

    Tests are paired, one-tailed t-tests. Too few datasets give NaN.
    """
    groups = [("all", scores), *((str(name), rows) for name, rows in scores.groupby("group") if name)]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        rows = [row for name, some in groups for row in _rows(name, some, methods)]
    tables = {name: pd.DataFrame([row for table, row in rows if table == name]) for name in TABLES}
    return tables | {"scores": scores}
