"""Why an edge has its weight: a few sentences, and shares that add up to its log-odds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.learned import Emphasis, weighted_products
from yeti_db.arrays.numbering import renumber
from yeti_db.arrays.stored_sums import LARGEST, STEPS, StoredSums
from yeti_db.compendium.bins import bins_in_words, load_tables
from yeti_db.methods.base import Recipe
from yeti_db.methods.learned.terms import COVERAGE, FUNCTION, PARTNERS, PROCESSES, SETS
from yeti_db.methods.learned.weights import is_tailored, load_scorer
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column, run, scalar

PRIOR, RELEVANCE, COEXPRESSION = "(prior)", "(relevance to this study)", "(co-expression in this study)"
_LIKELY = 0.1
"""A process is named if both genes have at least this predicted membership."""


def _graded(value: float, cuts: tuple[float, ...], words: tuple[str, ...]) -> str:
    return words[int(np.searchsorted(cuts, value))]


def _listed(names: list[str], most: int = 4) -> str:
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


@dataclass
class Observed:
    """What the compendium shows of some pairs: their state in each dataset by name, and each likeness and its term."""

    states: list[Array]
    cosines: dict[str, Array]
    terms: dict[str, Array]


def observe_many(con: Connection, method: str, a: Array, b: Array) -> Observed:
    """Observe pairs of gene keys with the kernels."""
    from yeti_db.compendium.discretize import pair_states
    from yeti_db.methods.learned.sums import load_pair_evidence

    keys, i, j = renumber(a, b)
    evidence = load_pair_evidence(con, method, keys)
    cosines = {likeness.name: likeness.cosines(i, j) for likeness in evidence.likenesses}
    terms = {likeness.name: likeness.steps(cosines[likeness.name]) / STEPS for likeness in evidence.likenesses}
    return Observed(pair_states(evidence.datasets, i, j), cosines, terms)


def _observe_one(con: Connection, a: int, b: int) -> tuple[Observed, dict[str, float | None]]:
    """Observe one pair with the macros, which is over before the kernels would have loaded. Give its scores too."""
    rows = con.execute(f"SELECT dataset, score, state FROM key_states({a:d}, {b:d}) ORDER BY dataset").fetchall()
    cosines, terms = ({name: np.zeros(1) for name in (PARTNERS, SETS, FUNCTION)} for _ in range(2))
    for name, cosine, term in con.execute(f"FROM key_likeness({a:d}, {b:d})").fetchall():
        cosines[name][0], terms[name][0] = cosine, term
    states = [np.array([state]) for _, _, state in rows]
    return Observed(states, cosines, terms), {name: score for name, score, _ in rows}


class Explanations:
    """The parts of some pairs' log-odds.

    Each part is a term of the score less what it is for an average pair, times the slope of the calibration
    between that pair and this one. The prior is the log-odds of the average pair.
    """

    def __init__(self, con: Connection, method: str, recipe: Recipe, a: Array, b: Array, seen: Observed) -> None:
        keys, self.a, self.b = renumber(a, b)
        self.tailored = is_tailored(recipe)
        self.scorer = scorer = load_scorer(con, recipe, keys, StoredSums.none())
        self.contexts = column(con, "SELECT name FROM context ORDER BY context_id")
        self.words = bins_in_words(con)
        typical = dict(con.execute("SELECT name, score FROM typical_score").fetchall())
        emphasis, pairs = scorer.emphasis, (self.a, self.b)
        self.states = dict(zip(self.words, seen.states, strict=True))
        self.measures = seen.cosines | {
            PROCESSES: weighted_products(scorer.membership, emphasis.context_weights, *pairs)
        }

        entries = [
            table[states, 0] for states, table in zip(seen.states, load_tables(con, method, [0])[1], strict=True)
        ]
        self.sums = np.rint(STEPS * np.sum([*entries, *seen.terms.values()], axis=0)).clip(-LARGEST, LARGEST)
        parts = {
            name: entry - typical[name] * (states > 0)
            for (name, states), entry in zip(self.states.items(), entries, strict=True)
        }
        terms = dict(seen.terms)
        terms[PROCESSES] = scorer.coefficient * np.log(self.measures[PROCESSES])
        terms[COVERAGE] = np.sum([typical[name] * (states > 0) for name, states in self.states.items()], axis=0)
        parts |= {name: values - typical[name] for name, values in terms.items()}
        if self.tailored:
            self.measures[RELEVANCE] = parts[RELEVANCE] = emphasis.gene_terms[self.a] + emphasis.gene_terms[self.b]
            self.measures[COEXPRESSION] = emphasis.correlations(*pairs)
            parts[COEXPRESSION] = emphasis.coexpression * self.measures[COEXPRESSION]
        self.prior = float(emphasis.calibration.log_odds(np.array([sum(typical[name] for name in terms)]))[0])
        self.log_odds = emphasis.calibration.log_odds(scorer.scores(*pairs, self.sums, emphasis))
        total = np.sum(list(parts.values()), axis=0)
        slope = np.divide(self.log_odds - self.prior, total, np.ones(len(total)), where=np.abs(total) > 1e-9)
        self.parts = {name: slope * values + 0.0 for name, values in parts.items()}

    def weights(self, emphasis: Emphasis) -> Array:
        """Return the pairs' weights under an emphasis."""
        return emphasis.calibration.weights(self.scorer.scores(self.a, self.b, self.sums, emphasis))

    def processes(self, pair: int) -> list[tuple[str, float, float]]:
        """List the processes that both genes are likely in, by falling effect, with each gene's membership."""
        one, other = self.scorer.membership[[self.a[pair], self.b[pair]]]
        effect = self.scorer.emphasis.context_weights * one * other * (np.minimum(one, other) >= _LIKELY)
        order = np.argsort(-effect, kind="stable")[: np.count_nonzero(effect)]
        return [(self.contexts[c], min(one[c], 1), min(other[c], 1)) for c in order]

    def detail(self, name: str, pair: int) -> str:
        """Say in a few words what one dataset or term shows for a pair."""
        if name in self.states:
            return self.words[name][int(self.states[name][pair])]
        if name == COVERAGE:
            return "which datasets have both genes"
        if name == PROCESSES:
            return next((process for process, _, _ in self.processes(pair)), "none is likely")
        value = self.measures[name][pair]
        if name == COEXPRESSION:
            both = self.scorer.emphasis.profiles[[self.a[pair], self.b[pair]]].any(axis=1).all()
            return f"r = {value:.2f}" if both else "a gene is off or was not measured"
        cuts, words = {
            PARTNERS: ((0, 0.02, 0.1), ("no overlap", "a slight overlap", "a clear overlap", "a large overlap")),
            SETS: ((0, 0.2), ("no small set has both", "some small sets have both", "much the same small sets")),
            FUNCTION: ((0.25, 0.5, 0.75), ("unlike", "somewhat alike", "alike", "very alike")),
            RELEVANCE: ((-1, 1), ("low", "ordinary", "high")),
        }[name]
        return _graded(value, cuts, words)

    def shares(self, pair: int) -> list[tuple[str, str, float]]:
        """List the prior and each part that applies to a pair: its name, its detail and its log-odds."""
        names = [name for name in self.parts if name not in self.states or self.states[name][pair]]
        return [(PRIOR, "an average pair", self.prior)] + [
            (name, self.detail(name, pair), self.parts[name][pair]) for name in names
        ]


def _evidence_sentences(con: Connection, rows: pd.DataFrame, a: int, b: int) -> list[str]:
    """Put the interactions and the compendium's co-expression into words."""
    kinds = dict(con.execute("SELECT name, kind FROM input JOIN dataset USING (name)").fetchall())
    said, kind = [], rows.dataset.map(kinds)
    if listing := rows.dataset[(kind == "interactions") & (rows.bin.fillna(0) > 0)].tolist():
        said.append(f"Interaction: listed in {_listed(listing, 8)}.")
    if partners := [row[0] for row in run(con, "common_partners", a=a, b=b).fetchall()]:
        said.append(f"Shared interaction partners: {_listed(partners)}.")
    measured = rows[(kind == "expression") & rows.bin.notna()].sort_values(["bin", "score"], ascending=False)
    if len(high := measured[measured.bin >= 4]):
        best = f"most of all in {high.dataset.iloc[0]} (r = {high.score.iloc[0]:.2f})"
        said.append(f"In the compendium: clearly co-expressed in {len(high)} of {len(measured)} datasets, {best}.")
    return said


def _sentences(con: Connection, found: Explanations, rows: pd.DataFrame, recipe: Recipe, a: int, b: int) -> list[str]:
    names = [scalar(con, "SELECT symbol FROM gene WHERE gene_key = ?", key) for key in (a, b)]
    weight, generic = found.weights(found.scorer.emphasis)[0], found.scorer.generic
    beside = f", against {found.weights(generic)[0]:.2f} in the generic network" if generic else ""
    base_rate = scalar(con, "SELECT base_rate FROM generic_calibration")
    said = [f"{names[0]} and {names[1]}: weight {weight:.2f}{beside}, if {base_rate:.1%} of all pairs are related."]
    annotated = column(
        con,
        "SELECT name FROM context JOIN context_gene USING (context_id) WHERE gene_key IN (?, ?) "
        "GROUP BY name HAVING count(*) = 2",
        a,
        b,
    )
    for process, one, other in found.processes(0)[:2]:
        known = "; both are annotated to it" if process in annotated else ""
        said.append(f"Shared process: {process} (predicted {one:.0%} and {other:.0%}{known}).")
    if not found.processes(0):
        said.append("No process is predicted for both genes.")
    said += _evidence_sentences(con, rows, a, b)
    if found.tailored:
        query = "SELECT expressed FROM tailored_gene WHERE network_id = ? AND gene_key = ?"
        states = [scalar(con, query, recipe.network_id, key) for key in (a, b)]
        lacking = [
            f"{name} {'was not measured' if state is None else 'is not expressed'}"
            for name, state in zip(names, states, strict=True)
            if not state
        ]
        own = f"their expression correlates at {found.detail(COEXPRESSION, 0)}"
        relevance = f"their relevance is {found.detail(RELEVANCE, 0)}"
        said.append(f"In this study: {_listed(lacking or [own, relevance])}.")
    return said


def explain(con: Connection, method: str, recipe: Recipe, a: int, b: int) -> pd.DataFrame:
    """Return the prior, then each part by falling effect. `attrs["summary"]` holds the sentences."""
    seen, scores = _observe_one(con, a, b)
    found = Explanations(con, method, recipe, np.array([a]), np.array([b]), seen)
    scores |= {name: values[0] for name, values in found.measures.items()}
    names = sorted(found.parts, key=lambda name: -abs(found.parts[name][0]))
    bins = {name: int(states[0]) - 1 for name, states in found.states.items() if states[0]}
    rows = pd.DataFrame(
        {
            "dataset": [PRIOR, *names],
            "score": np.array([None, *map(scores.get, names)], float),
            "bin": pd.array([None, *map(bins.get, names)], dtype="Int64"),
            "detail": ["an average pair", *(found.detail(name, 0) for name in names)],
            "log_odds": [found.prior, *(found.parts[name][0] for name in names)],
        }
    )
    rows.attrs["summary"] = _sentences(con, found, rows, recipe, a, b)
    return rows
