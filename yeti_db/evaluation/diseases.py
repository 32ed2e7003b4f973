"""`evaluate diseases`: how tightly each kind of network links the genes of its dataset's disease."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured
from yeti_db.arrays.distance import distance_correlation
from yeti_db.errors import InputError, raise_together
from yeti_db.evaluation.retraining import Compendia
from yeti_db.evaluation.scores import DiseasePairs
from yeti_db.evaluation.truths import untrained_sets
from yeti_db.explore.search import narrower_terms
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.gene_sets import GeneSets
from yeti_db.methods.base import Method, Recipe
from yeti_db.naming import suggestion
from yeti_db.networks.functional import network_genes
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import all_contexts, column, scalar
from yeti_db.studies.study import Study, read_study

RANDOM_DRAWS, FEWEST_GENES = 5, 5


@dataclass
class Case:
    """A study with the number of its disease. `stored_as` is its ID if the compendium holds the same file."""

    entry: ExpressionEntry
    disease: int
    study: Study
    stored_as: int | None


def disease_sets(con: Connection, sets: str | None) -> GeneSets:
    """Read the diseases' genes: from a GMT file or loaded sets, else from those that were loaded as diseases."""
    if sets is None:
        loaded = column(con, "SELECT name FROM input WHERE decisions ->> 'role' = 'disease' ORDER BY name")
        if len(loaded) != 1:
            raise InputError(f"Give --sets: a GMT of disease genes{''.join(f', or {name}' for name in loaded)}.")
        sets = loaded[0]
    found = untrained_sets(con, str(sets))
    if (found.sizes >= FEWEST_GENES).sum() < 3:
        raise InputError(f"DSS compares diseases: it needs three sets with {FEWEST_GENES} or more network genes.")
    return found.where(found.sizes >= FEWEST_GENES)


def read_cases(con: Connection, entries: list[ExpressionEntry], sets: GeneSets) -> list[Case]:
    """Read the studies whose disease is among `sets`. The user hears of the others."""
    number = {name.lower(): k for names in (sets.identifiers, sets.names) for k, name in enumerate(names)}
    genes, cases, unmatched = GeneIndex(con), [], []
    for entry in track(entries, "Reading datasets", len(entries)):
        if matches := [number[term.lower()] for term in entry.mesh if term.lower() in number]:
            file = read_study(entry, genes)
            same = "SELECT dataset_id FROM dataset JOIN input_file ON input_id = dataset_id WHERE sha256 = ?"
            cases.append(Case(entry, matches[0], file.study, scalar(con, same, file.source.files[0][2])))
        elif entry.mesh:
            unmatched.append(
                f"{entry.name}: no gene set is called {entry.mesh[0]!r}.{suggestion(entry.mesh[0], sets.names)}"
            )
        else:
            unmatched.append(f"{entry.name}: it has no disease. Give --disease, or --metadata with that column.")
    if not cases:
        raise_together(unmatched)
    for reason in unmatched:
        log.warning("Left out %s", reason)
    return cases


def _coexpression(data: Measured, keys: Array, pairs: DiseasePairs) -> Array:
    """Score the study's own distance correlations as a network."""
    rows = data.rows(keys)[np.column_stack([pairs.a, pairs.b])]
    weights, measured = np.full(len(rows), np.nan), (rows >= 0).all(axis=1)
    weights[measured] = distance_correlation(data.profiles, rows[measured])
    return pairs.scores(weights)


class _Networks:
    """One method's networks. Each function gives FAS and DSS for every disease."""

    def __init__(self, con: Connection, method: Method, keys: Array, pairs: DiseasePairs) -> None:
        self.con, self.method, self.pairs = con, method, pairs
        self.weigh, self.tailor = method.pair_weigher(con, keys, pairs.a, pairs.b), method.tailor(con, many=True)
        self.contexts = all_contexts(con)

    def generic(self) -> Array:
        return self.pairs.scores(self.weigh(Recipe(self.contexts, generic=True)))

    def tailored(self, study: Study, seed: int) -> tuple[Array, Array]:
        """Score the study's network with the contexts that it selects, and with as many random ones."""
        found, random = self.tailor(study), np.random.default_rng(seed)
        draws = [found.with_random_contexts(len(self.contexts), random) for _ in range(RANDOM_DRAWS)]
        selected, *drawn = (
            self.pairs.scores(self.weigh(Recipe(one.context_ids, tailoring=one))) for one in (found, *draws)
        )
        return selected, np.exp(np.log(drawn).mean(axis=0))

    def with_and_without(self, cases: list[Case]) -> dict[str, list[Array]]:
        """Score the generic network with and without each study in the compendium. This takes over the connection."""
        as_built, found = self.generic(), []
        compendia = Compendia(self.con, [(case.entry, case.study.measured) for case in cases if not case.stored_as])
        new_ids = iter(compendia.added)
        for case in track(cases, "Training with and without each dataset", len(cases)):
            compendia.train(self.method, list({*compendia.stored} ^ {case.stored_as or next(new_ids)}))
            found.append((as_built, self.generic()) if case.stored_as else (self.generic(), as_built))
        return {"generic with dataset": [f[0] for f in found], "generic without dataset": [f[1] for f in found]}


def _coverage(con: Connection, disease: str) -> int:
    """Count the compendium's datasets that are labelled with the disease, or with a narrower one."""
    terms = narrower_terms(con, disease)
    labelled = "list_has_any(list_transform(mesh, lambda term: lower(term)), ?)"
    return int(scalar(con, f"SELECT count(*) FROM study JOIN dataset ON dataset_id = input_id WHERE {labelled}", terms))


def disease_scores(
    con: Connection, entries: list[ExpressionEntry], sets_name: str | None, methods: list[Method], seed: int
) -> pd.DataFrame:
    """Return a row for each dataset and network.

    `swap` is its DSS over that of its disease in other diseases' networks.
    """
    keys = network_genes(con)
    sets = disease_sets(con, sets_name)
    cases = read_cases(con, entries, sets)
    diseases = np.array([case.disease for case in cases])
    members = [np.searchsorted(keys, sets.keys[sets.sets == k]) for k in range(len(sets.names))]
    pairs = DiseasePairs.of(members, set(diseases), len(keys), seed)
    about = pd.DataFrame(
        {
            "dataset": [case.entry.name for case in cases],
            "group": [case.entry.details.get("group", "") for case in cases],
            "disease": [sets.names[k] for k in diseases],
            "samples": [len(case.study.samples) for case in cases],
            "coverage": [_coverage(con, sets.names[k]) for k in diseases],
        }
    )
    found = {("coexpression", ""): [_coexpression(case.study.measured, keys, pairs) for case in cases]}
    by_method = {method.name: _Networks(con, method, keys, pairs) for method in methods}
    for name, networks in by_method.items():
        found["generic", name] = [networks.generic()] * len(cases)
        steps = enumerate(track(cases, f"Tailoring by the method {name}", len(cases)))
        both = [networks.tailored(case.study, seed + k) for k, case in steps]
        found["yeti", name], found["random contexts", name] = map(list, zip(*both, strict=True))
    if name := next((method.name for method in methods if method.fits_from_counts), ""):
        found |= {(network, name): scores for network, scores in by_method[name].with_and_without(cases).items()}

    frames = []
    for (network, method), scores in found.items():
        fas, dss = np.array(scores)[:, :, diseases].swapaxes(0, 1)  # networks x their datasets' diseases
        elsewhere = np.exp(pd.DataFrame(np.log(dss)).where(diseases[:, None] != diseases).mean())
        own = {"fas": fas.diagonal(), "dss": dss.diagonal(), "swap": dss.diagonal() / elsewhere}
        frames.append(about.assign(network=network, method=method, **own))
    return pd.concat(frames, ignore_index=True)
