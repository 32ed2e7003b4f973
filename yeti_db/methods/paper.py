"""The method `paper`: YETI exactly as published (Lee et al. 2018).

Each context has a naive Bayes classifier, whose counts and tables are made in SQL. A study selects contexts by a
lasso regression of its distance correlations on their source networks.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from yeti_db.methods.base import Parameters, Tailoring
from yeti_db.methods.binned import BinnedMethod

if TYPE_CHECKING:
    from yeti_db.arrays.selection import Selection
    from yeti_db.storage.database import Connection
    from yeti_db.studies.study import Study

_BRANCHES = {
    "significant": "the last step with P < 0.01",
    "fallback": "the most significant of steps 20 to 80, as no significant step had 20 sources",
    "short path": "the path ended before step 20",
}


@dataclass
class _LassoTailoring(Tailoring):
    """A selection together with the lasso path that led to it, which reports draw."""

    lasso: Selection

    def save(self, con: Connection, network_id: int) -> None:
        import numpy as np
        import pyarrow as pa

        from yeti_db.storage.tables import arrays, insert

        (identifiers,) = arrays(con, "SELECT identifier FROM context ORDER BY context_id")
        path = [[(identifiers[j], row[j]) for j in np.flatnonzero(row)] for row in self.lasso.path]
        steps = {
            "step": np.arange(1, len(path) + 1),
            "context": identifiers[self.lasso.columns],
            "entered": self.lasso.entered,
            "penalty": self.lasso.penalties,
            "statistic": pa.array(self.lasso.statistics, from_pandas=True),
            "pvalue": pa.array(self.lasso.pvalues, from_pandas=True),
            "r_squared": self.lasso.explained,
            "coefficients": pa.array(path, pa.map_(pa.string(), pa.float64())),
        }
        insert(con, "lasso_step", steps, network_id=network_id)


def _tailoring(lasso: Selection, figures: dict[str, Any]) -> Tailoring:
    chosen = lasso.selected
    sources = {
        "coefficient": lasso.coefficients[chosen],
        "standardized": (lasso.coefficients * lasso.scales)[chosen],
        "entered_at": [(lasso.columns[: lasso.step] == j).nonzero()[0][-1] + 1 for j in chosen],
    }
    summary = figures | {
        "negative": int((lasso.coefficients < 0).sum()),
        "r_squared": lasso.r_squared,
        "branch": lasso.branch,
        "step": lasso.step,
        "rank": lasso.rank,
    }
    return _LassoTailoring(chosen, sources, summary, lasso)


class Paper(BinnedMethod):
    """The published method."""

    name = "paper"
    about = "as published"
    defaults: ClassVar[Parameters] = {"regularize": True}
    tables = ("redundancy", "state_likelihood", "source_weight")
    source_columns = ("standardized", "genes", "entered_at")
    summary_columns = ("r_squared", "branch")
    fits_from_counts = True

    @property
    def suffix(self) -> str:
        return ""

    def bytes_to_build(self, con: Connection, parameters: Parameters) -> float:
        from yeti_db.storage.tables import scalar

        return float(scalar(con, "SELECT 4 * sum(bins) ^ 2 FROM dataset")) * bool(parameters["regularize"])

    def prepare(self, con: Connection, parameters: Parameters, resume_folder: Path | None) -> None:
        from yeti_db.training.counts import measure_shared_information

        if parameters["regularize"]:
            measure_shared_information(con, resume_folder)

    def fit(self, con: Connection, parameters: Parameters) -> None:
        from yeti_db.storage.tables import run

        if parameters["regularize"]:
            run(con, "redundancy", "INSERT INTO redundancy")
        run(con, "likelihoods", "INSERT INTO state_likelihood")
        run(con, "priors", "INSERT INTO prior", method=self.name)
        run(con, "log_ratios", "INSERT INTO log_ratio", method=self.name)

    def store_pairs(self, con: Connection, part: int) -> None:
        from yeti_db.training.posteriors import store_source_weights

        store_source_weights(con, self.name, part)

    def tailor(self, con: Connection, *, many: bool = False) -> Callable[[Study], Tailoring]:
        from yeti_db.training.known_pairs import KnownPairs

        known = KnownPairs(con, keep=many)
        return lambda study: _tailoring(*known.select(study.measured, study.values))

    def describe(self, summary: dict[str, Any]) -> str:
        doubt = " That fit is no better than one to shuffled data, so these processes are no finding."
        return (
            f"{summary['sources']} source networks ({summary['negative']} with a negative coefficient), "
            f"R squared {summary['r_squared']:.4f} on {summary['known_pairs']:,} known interactions. "
            f"Branch of the rule: {summary['branch']}, step {summary['step']} ({_BRANCHES[summary['branch']]})."
        ) + ("" if summary.get("better_than_shuffled", True) else doubt)
