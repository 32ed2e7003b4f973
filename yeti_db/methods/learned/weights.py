"""Loading what scores a network: the model of the build, and what the network emphasizes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from yeti_db.arrays import Array
from yeti_db.arrays.calibration import Calibration
from yeti_db.arrays.learned import LEAST_MEMBERSHIP, Emphasis, LearnedScorer, PairSums
from yeti_db.arrays.numbering import places
from yeti_db.arrays.scoring import weight_rows
from yeti_db.arrays.stored_sums import StoredSums
from yeti_db.methods.base import Recipe, Tailoring
from yeti_db.methods.learned.rows import gene_rows
from yeti_db.methods.learned.stored_sums import load_sums
from yeti_db.methods.learned.terms import PROCESSES
from yeti_db.parallel import ordered_map, spans
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, scalar

_LINE = "intercept, slope, knots, bends"


@dataclass
class UnsavedTailoring(Tailoring):
    """A tailoring with its emphasis, whose rows are the genes with the ascending `keys`.

    `expressed` is 1 for a gene that the study expresses, 0 for one that is off, and -1 if it was not measured.
    """

    keys: Array
    expressed: Array
    emphasis: Emphasis

    @property
    def off_genes(self) -> list[int]:
        return list(self.keys[self.expressed == 0].tolist())


def calibration_columns(line: Calibration) -> dict[str, Any]:
    """Return a calibration as the columns of a table."""
    return {
        "intercept": line.intercept,
        "slope": line.slope,
        "knots": line.knots.tolist(),
        "bends": line.bends.tolist(),
    }


def _calibration(intercept: float, slope: float, knots: list[float], bends: list[float]) -> Calibration:
    return Calibration(intercept, slope, np.array(knots), np.array(bends))


def load_membership(con: Connection, keys: Array, column: str = "membership") -> Array:
    """Load P, the genes x contexts predicted membership, of the genes with the ascending `keys`."""
    contexts = scalar(con, "SELECT count(*) FROM context")
    return gene_rows(con, f"SELECT gene_key, {column} FROM gene_model", keys, fill=LEAST_MEMBERSHIP, width=contexts)


def process_coefficient(con: Connection) -> float:
    """Return the coefficient of the term for shared processes."""
    return float(scalar(con, "SELECT coefficient FROM model_term WHERE name = ?", PROCESSES))


def _plain_emphasis(con: Connection, context_ids: list[int] | None, genes: int) -> Emphasis:
    """Give the weight 1 to the listed contexts, or to all."""
    every = np.arange(scalar(con, "SELECT count(*) FROM context")) + 1
    weights = np.isin(every, every if context_ids is None else context_ids) * 1.0
    (line,) = con.execute(f"SELECT {_LINE} FROM generic_calibration").fetchall()
    return Emphasis.plain(weights, genes, _calibration(*line))


def is_tailored(recipe: Recipe) -> bool:
    """Tell whether a recipe is that of an analysis."""
    return recipe.tailoring is not None or recipe.network_id is not None


def load_emphasis(con: Connection, recipe: Recipe, keys: Array) -> Emphasis:
    """Load what a network emphasizes, for the genes with the ascending `keys`."""
    if isinstance(recipe.tailoring, UnsavedTailoring):
        whole, rows = recipe.tailoring.emphasis, places(recipe.tailoring.keys, keys)
        terms, profiles = whole.gene_terms[rows] * (rows >= 0), whole.profiles[rows] * (rows >= 0)[:, None]
        return replace(whole, gene_terms=terms, profiles=profiles)
    if recipe.network_id is None:
        return _plain_emphasis(con, recipe.context_ids, len(keys))
    query = f"SELECT context_weights, coexpression, {_LINE} FROM tailoring WHERE network_id = ?"
    ((weights, coexpression, *line),) = con.execute(query, [recipe.network_id]).fetchall()
    stored, terms = arrays(con, "SELECT gene_key, term FROM tailored_gene WHERE network_id = ?", recipe.network_id)
    query = "SELECT gene_key, profile FROM tailored_gene WHERE network_id = ? AND profile IS NOT NULL"
    profiles = gene_rows(con, query, keys, recipe.network_id)
    terms = np.append(terms, 0)[places(stored, keys)]
    return Emphasis(np.array(weights), terms, profiles, coexpression, _calibration(*line))


def load_pair_sums(con: Connection, method: str, keys: Array, around: Array | None = None) -> PairSums:
    """Load the stored sums; or, for a model that `evaluate` trained and that has none, what they are made of."""
    if scalar(con, "SELECT block FROM pair_sum LIMIT 1") is None:
        from yeti_db.methods.learned.sums import load_pair_evidence

        return load_pair_evidence(con, method, keys)
    return load_sums(con, keys, around)


def load_scorer(con: Connection, recipe: Recipe, keys: Array, sums: PairSums) -> LearnedScorer:
    """Load a network for the genes with the ascending `keys`, whose `sums` are given."""
    generic = _plain_emphasis(con, None, len(keys)) if is_tailored(recipe) else None
    emphasis = load_emphasis(con, recipe, keys)
    return LearnedScorer(sums, load_membership(con, keys), process_coefficient(con), emphasis, generic)


class RowWeigher:
    """Scores some genes with all of the ascending `keys`. With `few`, it reads only the sums at the genes asked for."""

    def __init__(self, con: Connection, method: str, recipe: Recipe, keys: Array, *, few: bool) -> None:
        self.load_sums, self.few, self.genes = partial(load_pair_sums, con, method, keys), few, len(keys)
        self.scorer = load_scorer(con, recipe, keys, StoredSums.none() if few else self.load_sums())

    def __call__(self, rows: Array, first: int = 0) -> Array:
        if self.few:
            self.scorer.sums = self.load_sums(rows)
        return weight_rows(self.scorer, rows, self.genes, first)

    def generic_pairs(self, a: Array, b: Array) -> Array | None:
        """Return the generic weights of pairs at the genes that were last asked for, if the network is tailored."""
        return self.scorer.generic_pairs(a, b)


def pair_weigher(con: Connection, method: str, keys: Array, a: Array, b: Array) -> Callable[..., Array]:
    """Return `weigh(recipe, rows)` for pairs of positions in `keys`, whose sums are found only once."""
    source = load_pair_sums(con, method, keys)
    sums = np.concatenate(list(ordered_map(lambda some: source.pairs(a[some], b[some]), spans(len(a), 1 << 16))))
    scorer = load_scorer(con, Recipe([], generic=True), keys, StoredSums.none())

    def weigh(recipe: Recipe, rows: Array | slice = slice(None)) -> Array:
        emphasis = load_emphasis(con, recipe, keys)
        return emphasis.calibration.weights(scorer.scores(a[rows], b[rows], sums[rows], emphasis))

    return weigh
