"""`evaluate studies`: whether tailored networks are particular to their studies, and still mean what they say."""

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.measures import disease_draws, disease_pairs, mean_draws, specificity_gains
from yeti_db.errors import InputError
from yeti_db.evaluation.diseases import Case, disease_sets, read_cases
from yeti_db.evaluation.genes import held_out, pairs_among
from yeti_db.evaluation.intervals import Draws, calibration, interval_table
from yeti_db.evaluation.retraining import train_without
from yeti_db.evaluation.truths import members_of
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.methods.base import Method, Recipe, Tailoring
from yeti_db.networks.functional import network_genes
from yeti_db.networks.sweeping import EdgeLimits, sweep_network
from yeti_db.progress import track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import all_contexts
from yeti_db.studies.study import Study

SHUFFLES = 5


def _recipe(tailoring: Tailoring) -> Recipe:
    return Recipe(tailoring.context_ids, tailoring=tailoring)


def _tailorings(con: Connection, method: Method, cases: list[Case]) -> list[Tailoring]:
    tailor = method.tailor(con, many=True)
    return [tailor(case.study) for case in track(cases, f"Tailoring by the method {method.name}", len(cases))]


def _specificity(
    con: Connection, method: Method, tailorings: list[Tailoring], members: list[Array], disease: Array, seed: int
) -> Draws:
    """Measure the specificity gain with the studies' own contexts, and with contexts that are shuffled."""
    keys, contexts, random = network_genes(con), len(all_contexts(con)), np.random.default_rng(seed)
    a, b, group = disease_pairs([np.searchsorted(keys, genes) for genes in members], seed)
    weigh = method.pair_weigher(con, keys, a, b)

    def gains(chosen: list[Tailoring]) -> Array:
        return specificity_gains(np.array([weigh(_recipe(one)) for one in chosen]), group, disease)

    shuffled = [gains([one.with_random_contexts(contexts, random) for one in tailorings]) for _ in range(SHUFFLES)]
    return {
        "specificity_gain": disease_draws(gains(tailorings), disease, seed),
        "specificity_gain_shuffled": disease_draws(np.mean(shuffled, axis=0), disease, seed),
    }


def unexpressed_genes(study: Study) -> Array:
    """Return the keys of genes under 1 count per million on average, or else in the study's lowest quarter.

    The rule is simpler than any method's own on purpose, so that no method judges itself.
    """
    if study.scale == "counts":
        return np.asarray(study.keys[(2**study.values - 1).mean(axis=1) < 1])
    return study.keys[study.measured.level <= 0.25]


def _unexpressed_ends(con: Connection, method: Method, study: Study, tailoring: Tailoring) -> float:
    """Give the share of unexpressed genes among the ends of the edges that `analyze` would store."""
    keys = np.setdiff1d(network_genes(con), tailoring.off_genes)
    edges = sweep_network(method.scorer(con, _recipe(tailoring), keys), keys, EdgeLimits())
    return float(np.isin([edges.a, edges.b], unexpressed_genes(study)).mean())


def evaluate_studies(
    con: Connection,
    entries: list[ExpressionEntry],
    sets_name: str | None,
    methods: list[Method],
    seed: int,
    *,
    edges: bool,
) -> pd.DataFrame:
    """Measure each method's networks of studies on several diseases. With `edges`, every network is swept too."""
    sets = disease_sets(con, sets_name)
    cases = read_cases(con, entries, sets)
    studied, disease = np.unique([case.disease for case in cases], return_inverse=True)
    if len(studied) < 2:
        raise InputError("Specificity compares diseases: give studies of at least two.")
    members = [members_of(sets)[number] for number in studied]
    found: dict[str, Draws] = {}
    for method in methods:
        tailorings = _tailorings(con, method, cases)
        found[method.name] = _specificity(con, method, tailorings, members, disease, seed)
        if edges:
            shares = [_unexpressed_ends(con, method, c.study, t) for c, t in zip(cases, tailorings, strict=True)]
            found[method.name]["unexpressed_ends"] = mean_draws(np.array(shares), seed)

    held = held_out(con, seed)
    pairs = pairs_among(con, held)
    train_without(con, held, methods)
    for method in methods:
        if not method.sums_pairs_once:  # its tailoring reads the source weights of the known interactions
            method.store_pairs(con, 0)
        weigh = method.pair_weigher(con, held, pairs.a, pairs.b)
        each = [calibration(pairs, weigh(_recipe(one)), seed) for one in _tailorings(con, method, cases)]
        found[method.name] |= {name: pd.DataFrame([one[name] for one in each]).mean().to_numpy() for name in each[0]}
    title = f"{len(cases)} studies of {len(studied)} diseases"
    return interval_table("studies", {title: found}, [method.name for method in methods])
