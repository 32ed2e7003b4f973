"""`evaluate diseases`: how tightly each kind of network links the genes of its dataset's disease."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.activity import Measured, measure
from yeti_db.arrays.distance import distance_correlation
from yeti_db.arrays.kernel import listed_weights
from yeti_db.compendium.datasets import load_evidence
from yeti_db.compendium.discretize import pair_states
from yeti_db.errors import InputError, raise_together
from yeti_db.evaluation.retraining import Compendia, Tables
from yeti_db.evaluation.scores import DiseasePairs
from yeti_db.explore.search import narrower_terms
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.kinds.expression import read_expression
from yeti_db.ingest.kinds.gene_sets import GeneSets, is_loaded, loaded_sets, read_gene_sets
from yeti_db.ingest.loading.expand import local_file
from yeti_db.ingest.provenance import provenance
from yeti_db.ingest.report import Report
from yeti_db.naming import suggestion
from yeti_db.networks.names import network_genes
from yeti_db.networks.scoring import load_tables, own_tables
from yeti_db.networks.tailoring import Tailor
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import column, scalar
from yeti_db.training.builds import all_contexts

RANDOM_DRAWS, FEWEST_GENES = 5, 5


@dataclass
class _Case:
    """`stored_as` is the dataset's ID if the compendium holds the same file."""

    entry: ExpressionEntry
    disease: int
    data: Measured
    stored_as: int | None


def _disease_sets(con: Connection, sets: str | None, keys: Array) -> GeneSets:
    if sets is None:
        loaded = column(con, "SELECT name FROM input WHERE decisions ->> 'role' = 'disease' ORDER BY name")
        if len(loaded) != 1:
            raise InputError(f"Give --sets: a GMT of disease genes{''.join(f', or {name}' for name in loaded)}.")
        found = loaded_sets(con, loaded[0])
    elif is_loaded(con, sets):
        if scalar(con, "SELECT count(feeds) FROM input WHERE name = ?", sets):
            raise InputError(f"The networks were trained on {sets}, so it cannot judge them. Give other gene sets.")
        found = loaded_sets(con, sets)
    else:
        found = read_gene_sets(str(local_file(sets)), GeneIndex(con), report := Report(), admit=False)
        report.tell(sets)
    inside = np.isin(found.keys, keys)
    found = GeneSets(found.identifiers, found.names, found.sets[inside], found.keys[inside])
    if (found.sizes >= FEWEST_GENES).sum() < 3:
        raise InputError(f"DSS compares diseases: it needs three sets with {FEWEST_GENES} or more network genes.")
    return found.where(found.sizes >= FEWEST_GENES)


def _cases(con: Connection, entries: list[ExpressionEntry], sets: GeneSets) -> list[_Case]:
    number = {name.lower(): k for names in (sets.identifiers, sets.names) for k, name in enumerate(names)}
    genes, cases, unmatched = GeneIndex(con), [], []
    for entry in track(entries, "Reading datasets", len(entries)):
        if matches := [number[term.lower()] for term in entry.mesh if term.lower() in number]:
            source = provenance(entry, genes)
            data = read_expression(source.entry, genes, admit=False)
            data.report.tell(str(entry.name))
            same = "SELECT dataset_id FROM dataset JOIN input_file ON input_id = dataset_id WHERE sha256 = ?"
            cases.append(
                _Case(entry, matches[0], measure(data.keys, data.values), scalar(con, same, source.files[0][2]))
            )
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


class _Networks:
    """Each method gives FAS and DSS for every disease."""

    def __init__(self, con: Connection, keys: Array, pairs: DiseasePairs) -> None:
        self.keys, self.pairs = keys, pairs
        ids = column(con, "SELECT dataset_id FROM dataset")
        self.states = dict(zip(ids, pair_states(load_evidence(con, ids, keys), pairs.a, pairs.b), strict=True))

    def generic(self, trained: Tables) -> Array:
        ids, tables, prior = trained
        return self.pairs.scores(listed_weights([self.states[d] for d in ids], tables, prior, mean=True))

    def coexpression(self, data: Measured) -> Array:
        rows = data.rows(self.keys)[np.column_stack([self.pairs.a, self.pairs.b])]
        weights, measured = np.full(len(rows), np.nan), (rows >= 0).all(axis=1)
        weights[measured] = distance_correlation(data.profiles, rows[measured])
        return self.pairs.scores(weights)

    def tailored(self, tailor: Tailor, trained: Tables, data: Measured, seed: int) -> tuple[Array, Array]:
        """With the selected contexts, and with as many random ones. `trained` starts with the global classifier."""
        (ids, tables, prior), found = trained, tailor(data)
        own = pair_states([one.binned(self.keys) for one in found.own], self.pairs.a, self.pairs.b)
        states, tables = [self.states[d] for d in ids] + own, tables + own_tables(found.own, len(prior))
        random = np.random.default_rng(seed)
        draws = [1 + random.permutation(len(prior) - 1)[: len(found.context_ids)] for _ in range(RANDOM_DRAWS)]
        selected, *drawn = (
            self.pairs.scores(listed_weights(states, [t[:, contexts] for t in tables], prior[contexts], mean=False))
            for contexts in (np.array(found.context_ids), *draws)
        )
        return selected, np.exp(np.log(drawn).mean(axis=0))


def _with_and_without(con: Connection, networks: _Networks, cases: list[_Case]) -> dict[str, list[Array]]:
    compendia = Compendia(con, [(case.entry, case.data) for case in cases if not case.stored_as])
    added = pair_states(compendia.evidence(networks.keys), networks.pairs.a, networks.pairs.b)
    networks.states |= zip(compendia.added, added, strict=True)
    as_built, new_ids, found = networks.generic(compendia.tables(compendia.stored)), iter(compendia.added), []
    for case in track(cases, "Training with and without each dataset", len(cases)):
        changed = networks.generic(compendia.tables(list({*compendia.stored} ^ {case.stored_as or next(new_ids)})))
        found.append((as_built, changed) if case.stored_as else (changed, as_built))
    return {"generic with dataset": [f[0] for f in found], "generic without dataset": [f[1] for f in found]}


def _coverage(con: Connection, disease: str) -> int:
    """The compendium's datasets that are labelled with the disease, or with a narrower one."""
    terms = narrower_terms(con, disease)
    labelled = "list_has_any(list_transform(mesh, lambda term: lower(term)), ?)"
    return int(scalar(con, f"SELECT count(*) FROM study JOIN dataset ON dataset_id = input_id WHERE {labelled}", terms))


def disease_scores(
    con: Connection, entries: list[ExpressionEntry], sets_name: str | None, methods: list[str], seed: int
) -> pd.DataFrame:
    """A row for each dataset and network. `swap` is its DSS over that of its disease in other diseases' networks."""
    keys = network_genes(con)
    sets = _disease_sets(con, sets_name, keys)
    cases = _cases(con, entries, sets)
    diseases = np.array([case.disease for case in cases])
    members = [np.searchsorted(keys, sets.keys[sets.sets == k]) for k in range(len(sets.names))]
    networks = _Networks(con, keys, DiseasePairs.of(members, set(diseases), len(keys), seed))
    about = pd.DataFrame(
        {
            "dataset": [case.entry.name for case in cases],
            "group": [case.entry.details.get("group", "") for case in cases],
            "disease": [sets.names[k] for k in diseases],
            "samples": [case.data.profiles.shape[1] for case in cases],
            "coverage": [_coverage(con, sets.names[k]) for k in diseases],
        }
    )
    found = {("coexpression", ""): [networks.coexpression(case.data) for case in cases]}
    for method in methods:
        found["generic", method] = [networks.generic(load_tables(con, method, all_contexts(con)))] * len(cases)
        tailor, trained = Tailor(con, method, many=True), load_tables(con, method, [0, *all_contexts(con)])
        steps = enumerate(track(cases, f"Tailoring by the method {method}", len(cases)))
        both = [networks.tailored(tailor, trained, case.data, seed + k) for k, case in steps]
        found["yeti", method], found["random contexts", method] = map(list, zip(*both, strict=True))
    if "paper" in methods:
        found |= {(name, "paper"): scores for name, scores in _with_and_without(con, networks, cases).items()}

    frames = []
    for (network, method), scores in found.items():
        fas, dss = np.array(scores)[:, :, diseases].swapaxes(0, 1)  # networks x their datasets' diseases
        elsewhere = np.exp(pd.DataFrame(np.log(dss)).where(diseases[:, None] != diseases).mean())
        own = {"fas": fas.diagonal(), "dss": dss.diagonal(), "swap": dss.diagonal() / elsewhere}
        frames.append(about.assign(network=network, method=method, **own))
    return pd.concat(frames, ignore_index=True)
