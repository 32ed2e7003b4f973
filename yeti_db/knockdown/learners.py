"""The five learners of Table 1 of Liang et al., compared by cross-validation."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from yeti_db.arrays import Array
from yeti_db.parallel import serial_blas
from yeti_db.progress import track

FOLDS, MOST_PAIRS = 10, 1_000


def logistic() -> Any:
    """Make a logistic regression whose slight penalty only keeps the weight of a separating feature finite."""
    return LogisticRegression(alpha=0.1, solver="newton-cholesky")


def _auroc(learner: Any, x: Array, y: Array, folds: Any) -> float:
    """Return the AUROC of the held-out scores of all folds together."""
    scores = np.empty(len(y))
    for train, test in folds:
        if len(set(y[train])) < 2:
            return np.nan
        fitted = clone(learner).fit(x[train], y[train])
        margin = getattr(fitted, "decision_function", None)
        scores[test] = margin(x[test]) if margin else fitted.predict_proba(x[test])[:, 1]
    return float(roc_auc_score(y, scores))


def compare(features: pd.DataFrame, labels: Array, regulators: Array, rounds: int, seed: int) -> pd.DataFrame:
    """Return each learner's mean AUROC over rounds of 10 folds of pairs, and of regulators, on at most 1,000 seeded
    pairs.
    """
    some = np.sort(np.random.default_rng(seed).permutation(len(labels))[:MOST_PAIRS])
    x, y, groups = features.to_numpy()[some], labels[some], regulators[some]
    learners = {
        "logistic regression": (logistic(), x),
        "SVM": (make_pipeline(StandardScaler(), SVC()), x),
        "5 nearest neighbors": (make_pipeline(StandardScaler(), KNeighborsClassifier(5)), x),
        "AdaBoost": (AdaBoostClassifier(random_state=seed), x),
        "random forest": (RandomForestClassifier(50, random_state=seed), x),
    }
    plain = ~features.columns.str.startswith("network ")
    if plain.any() and not plain.all():
        learners["logistic regression without the network"] = (logistic(), x[:, plain])
    rows, group_folds = [], min(FOLDS, len(set(groups)))
    jobs = [(name, seed + i) for name in learners for i in range(rounds)]
    with serial_blas():
        for name, state in track(jobs, "Cross-validating", len(jobs)):
            by_pair = _auroc(*learners[name], y, StratifiedKFold(FOLDS, shuffle=True, random_state=state).split(x, y))
            by_regulator = np.nan
            if group_folds > 1:
                folds = GroupKFold(group_folds, shuffle=True, random_state=state).split(x, y, groups)
                by_regulator = _auroc(*learners[name], y, folds)
            rows.append((name, by_pair, by_regulator))
    scores = pd.DataFrame(rows, columns=["learner", "pairs", "regulators"]).groupby("learner", sort=False)
    return scores.agg(
        auroc=("pairs", "mean"), auroc_sd=("pairs", "std"), auroc_by_regulator=("regulators", "mean")
    ).reset_index()
