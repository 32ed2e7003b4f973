"""Weights from stored tables of log ratios, added up by the compiled kernel."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.kernel import Scorer, listed_weights
from yeti_db.arrays.numbering import renumber
from yeti_db.arrays.shares import context_shares
from yeti_db.compendium.bins import bins_in_words, load_tables
from yeti_db.compendium.datasets import DATASETS_AT_ONCE, load_evidence
from yeti_db.compendium.discretize import pair_states
from yeti_db.parallel import spans
from yeti_db.storage.database import Connection


@dataclass
class BinnedPairs:
    """Pairs of genes, by position in the ascending `keys`, which remember their state in each dataset."""

    con: Connection
    keys: Array
    a: Array
    b: Array
    _states: dict[int, Array] = field(default_factory=dict)

    def states(self, dataset_ids: list[int]) -> list[Array]:
        """Bin the pairs a few datasets at a time, so that the compendium is never in memory as a whole."""
        missing = sorted(set(dataset_ids) - self._states.keys())
        for some in (missing[span] for span in spans(len(missing), DATASETS_AT_ONCE)):
            found = pair_states(load_evidence(self.con, some, self.keys), self.a, self.b)
            self._states |= zip(some, found, strict=True)
        return [self._states[dataset_id] for dataset_id in dataset_ids]


class LogRatios:
    """One network's tables. Its weight is the mean of its contexts' posteriors, or else their third quartile."""

    def __init__(self, con: Connection, method: str, context_ids: list[int], *, mean: bool) -> None:
        self.con, self.mean = con, mean
        self.dataset_ids, self.tables, self.prior = load_tables(con, method, context_ids)

    def scorer(self, keys: Array) -> Scorer:
        """Load all datasets for the genes with the ascending `keys`."""
        return Scorer(load_evidence(self.con, self.dataset_ids, keys), self.tables, self.prior, mean=self.mean)

    def weights(self, pairs: BinnedPairs, rows: Array | slice = slice(None)) -> Array:
        """Return the weights of some or all of `pairs`."""
        states = [found[rows] for found in pairs.states(self.dataset_ids)]
        return listed_weights(states, self.tables, self.prior, mean=self.mean)

    def few_rows(self, rows: Array, keys: Array) -> Array:
        """Score a few of the ascending `keys` with all of them, giving -1 for a gene with itself."""
        a, b = np.repeat(rows, len(keys)), np.tile(np.arange(len(keys)), len(rows))
        return np.where(a == b, -1, self.weights(BinnedPairs(self.con, keys, a, b))).reshape(len(rows), -1)

    def _parts(self, a: Array, b: Array) -> tuple[list[str], Array, Array]:
        """Return the datasets' names; and for each pair its states, and the log-odds of the prior and each dataset."""
        keys, i, j = renumber(a, b)
        named = dict(self.con.execute("SELECT dataset_id, name FROM dataset").fetchall())
        states = np.column_stack(pair_states(load_evidence(self.con, self.dataset_ids, keys), i, j))
        stacked, starts, parts = np.concatenate(self.tables), np.cumsum([0, *map(len, self.tables[:-1])]), []
        for state in states:
            terms = np.vstack([self.prior, stacked[starts + state]])
            parts.append(terms @ context_shares(terms.sum(axis=0), mean=self.mean))
        return [named[d] for d in self.dataset_ids], states, np.array(parts)

    def shares(self, a: Array, b: Array) -> list[list[tuple[str, str, float]]]:
        """List for each pair the prior and each dataset that covers it: name, bin in words, and log-odds."""
        (names, states, parts), words = self._parts(a, b), bins_in_words(self.con)
        return [
            [("(prior)", "", prior)] + [(names[d], words[names[d]][state[d]], rest[d]) for d in state.nonzero()[0]]
            for state, (prior, *rest) in zip(states, parts, strict=True)
        ]

    def explain(self, a: int, b: int) -> pd.DataFrame:
        """Return the prior, then each dataset by falling effect, with the pair's score and bin in it."""
        names, (states,), (parts,) = self._parts(np.array([a]), np.array([b]))
        score = dict(self.con.execute("SELECT dataset, score FROM key_states(?, ?)", [a, b]).fetchall())
        rows = pd.DataFrame({"dataset": ["(prior)", *names], "score": np.array([None, *map(score.get, names)], float)})
        rows["bin"] = pd.Series([0, *states], dtype="Int64").replace(0, pd.NA) - 1
        order = np.append(0, 1 + np.argsort(-np.abs(parts[1:]), kind="stable"))
        return rows.assign(log_odds=parts).iloc[order].reset_index(drop=True)
