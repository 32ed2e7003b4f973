"""`evaluate sets` and `evaluate later`: accuracy on truths that never train."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from yeti_db.arrays import Array
from yeti_db.arrays.measures import LabelledPairs, later_pairs, set_pairs
from yeti_db.compendium.datasets import context_members
from yeti_db.errors import InputError
from yeti_db.evaluation.intervals import interval_table, ranking
from yeti_db.evaluation.peers import Peer
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.checksums import checksum
from yeti_db.ingest.entries import OntologyEntry, validated
from yeti_db.ingest.kinds.gene_sets import GeneSets, is_loaded, loaded_sets, read_gene_sets
from yeti_db.ingest.kinds.ontology import read_obo, store_terms
from yeti_db.ingest.loading.expand import local_file
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.files import stem
from yeti_db.methods.base import Method
from yeti_db.networks.functional import network_genes
from yeti_db.networks.names import find_functional
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection
from yeti_db.storage.tables import arrays, column, scalar

FEWEST_PAIRS = 10
"""Of each label, without which a truth is not measured."""


def untrained_sets(con: Connection, name: str) -> GeneSets:
    """Read a GMT file or loaded sets, within the networks' genes. Sets that the build used are refused."""
    if is_loaded(con, name):
        found, trained = loaded_sets(con, name), scalar(con, "SELECT count(feeds) FROM input WHERE name = ?", name)
    else:
        path, report = local_file(name), Report()
        found = read_gene_sets(str(path), GeneIndex(con), report, admit=False)
        report.tell(stem(name))
        same_file = "SELECT count(feeds) FROM input JOIN input_file USING (input_id) WHERE sha256 = ?"
        trained = scalar(con, same_file, checksum(path))
    if trained:
        raise InputError(f"The networks were trained on {name}, so it cannot judge them. Give other gene sets.")
    inside = np.isin(found.keys, network_genes(con))
    return GeneSets(found.identifiers, found.names, found.sets[inside], found.keys[inside])


def members_of(sets: GeneSets) -> list[Array]:
    """List the gene keys of each set."""
    order = np.argsort(sets.sets, kind="stable")
    return np.split(sets.keys[order], np.searchsorted(sets.sets[order], np.arange(1, len(sets.names))))


def _measure(
    con: Connection, truths: dict[str, LabelledPairs], methods: list[Method], peers: list[Peer], seed: int
) -> pd.DataFrame:
    """Measure each method's generic network and each peer on each truth's pairs of gene keys."""
    networks = {method.name: find_functional(con, "generic", method.name).weights for method in methods}
    networks |= {peer.name: peer.weights for peer in peers}
    found = {}
    for name, pairs in track(truths.items(), "Measuring", len(truths)):
        related = int(pairs.labels.sum())
        if min(related, len(pairs.labels) - related) < FEWEST_PAIRS:
            raise InputError(f"{name} gives {related} related pairs of {len(pairs.labels):,}: too few to measure.")
        log.info("%s: %s of %s pairs are related.", name, f"{related:,}", f"{len(pairs.labels):,}")
        found[name] = {title: ranking(pairs, weigh(pairs.a, pairs.b), seed) for title, weigh in networks.items()}
    return interval_table("truth", found, [method.name for method in methods])


def evaluate_sets(
    con: Connection, names: Sequence[str], methods: list[Method], peers: list[Peer], seed: int
) -> pd.DataFrame:
    """Measure on the pairs of 1,200 seeded genes of each collection, which are related if they share a small set."""
    if len({stem(name) for name in names}) < max(len(names), 1):
        raise InputError("Give one or more collections of gene sets, each with a name of its own.")
    truths = {stem(name): set_pairs(members_of(untrained_sets(con, name)), seed) for name in names}
    return _measure(con, truths, methods, peers, seed)


def _later_members(con: Connection, obo: str, annotations: Sequence[str]) -> list[Array]:
    """List each context's genes in another release, which is read with the options of the loaded one."""
    codes = scalar(con, "SELECT (options -> 'evidence_codes')::VARCHAR[] FROM input WHERE kind = 'ontology'")
    files = {"obo": local_file(obo), "annotations": [local_file(name) for name in annotations]}
    entry = validated(OntologyEntry, files | {"evidence_codes": codes})
    ontology, report = read_obo(entry.obo), Report()
    for table in ("term", "term_gene"):  # temporary tables hide the warehouse's own while the release is read
        con.execute(f"CREATE TEMP TABLE {table} AS FROM {table} WHERE false")
    store_terms(con, 0, entry, ontology, GeneIndex(con), report)
    report.tell(stem(annotations[0]))
    query = "SELECT gene_key FROM term_gene SEMI JOIN network_gene USING (gene_key) WHERE term = ? ORDER BY 1"
    identifiers = column(con, "SELECT identifier FROM context ORDER BY context_id")
    members = [arrays(con, query, ontology.current(identifier))[0] for identifier in identifiers]
    con.execute("DROP TABLE temp.term; DROP TABLE temp.term_gene")
    return members


def evaluate_later(
    con: Connection, obo: str, annotations: Sequence[str], methods: list[Method], peers: list[Peer], seed: int
) -> pd.DataFrame:
    """Measure on the genes that a later release of the annotations adds to the contexts."""
    if not scalar(con, "SELECT count(*) FROM context JOIN term ON term = identifier"):
        raise InputError("The contexts are not terms of a loaded ontology, so no later release can add to them.")
    pairs = later_pairs(context_members(con), _later_members(con, obo, annotations), seed)
    return _measure(con, {stem(annotations[0]): pairs}, methods, peers, seed)
