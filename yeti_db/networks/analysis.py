"""`analyze`: from one expression dataset to its own network."""

from dataclasses import dataclass, replace

from yeti_db.arrays import Array
from yeti_db.arrays.activity import measure
from yeti_db.errors import InputError, StaleError
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.formats.matrix import Study
from yeti_db.ingest.kinds.expression import read_expression, store_study
from yeti_db.ingest.provenance import Provenance, provenance
from yeti_db.ingest.report import Report
from yeti_db.naming import check_name
from yeti_db.networks.names import Network, claim_name, find_network, network_genes, replaced_id
from yeti_db.networks.scoring import load_scorer
from yeti_db.networks.stored import EdgeLimits, add_network, save_edges, sweep_network
from yeti_db.networks.tailoring import Tailor, Tailoring, save_tailoring
from yeti_db.progress import log
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.tables import insert, scalar
from yeti_db.training.builds import fresh_build_key

PATIENCE = 600.0
"""Seconds that a finished computation waits for other clients to let go of the file."""
_QUICK_GENERIC = 5e12
"""Pairs x datasets x contexts up to which `build` sweeps the generic network unasked: about a minute."""


@dataclass
class _Origin:
    """What is kept of an analyzed file. `genes` has the columns of `analysis_gene`."""

    source: Provenance[ExpressionEntry]
    report: Report
    study: Study
    genes: dict[str, Array]

    def save(self, con: Connection, network_id: int, name: str) -> None:
        self.source.record(con, network_id, "analysis", name, self.report, feeds=None)
        store_study(con, network_id, self.study)
        insert(con, "analysis_gene", self.genes, network_id=network_id)


@dataclass
class Analysis:
    """Computed, and not yet saved. It has an `origin`, or is of the compendium's dataset `dataset_id`."""

    network: Network
    tailoring: Tailoring
    origin: _Origin | None = None
    dataset_id: int | None = None

    def save(self, con: Connection) -> Network:
        name = self.network.name
        network_id = claim_name(con, name, "yeti")
        if self.origin:
            self.origin.save(con, network_id, name)
        add_network(con, self.network, network_id, self.tailoring.summary, self.dataset_id)
        save_tailoring(con, network_id, self.tailoring)
        return replace(self.network, network_id=network_id)


def analysis_of(con: Connection, entry: ExpressionEntry, genes: GeneIndex, tailor: Tailor) -> Analysis:
    name = str(entry.name)
    check_name(name)
    replaced_id(con, name, "yeti")
    source = provenance(entry, genes)
    data = read_expression(source.entry, genes, admit=False)
    data.report.tell(name)
    found = tailor(measured := measure(data.keys, data.values), data.values)
    found.summary["fingerprint"] = source.fingerprint
    kept = {"gene_key": data.keys, "level": measured.level, "variability": measured.variability}
    origin = _Origin(source, data.report, data.study, kept)
    return Analysis(Network(name, "yeti", tailor.method, found.context_ids), found, origin)


def same_build(con: Connection, method: str, build_key: str) -> None:
    if fresh_build_key(con, method) != build_key:
        raise StaleError("The warehouse was rebuilt while this ran, so nothing was saved. Run it again.")


def analyze(db: Database, entry: ExpressionEntry, method: str, keep: EdgeLimits | None) -> None:
    """The file is closed during the sweep, and written in one short transaction. No `keep` stores no edges."""
    with db.reading() as con:
        build_key = fresh_build_key(con, method)
        analysis, keys = analysis_of(con, entry, GeneIndex(con), Tailor(con, method)), network_genes(con)
        scorer = load_scorer(con, analysis.network, keys, analysis.tailoring.own) if keep else None
    identity = [build_key, analysis.tailoring.summary["fingerprint"]]
    edges = sweep_network(scorer, keys, keep, (db.resume_folder, identity)) if scorer and keep else None
    with db.writing(patience=PATIENCE) as con:
        same_build(con, method, build_key)
        network = analysis.save(con)
        if edges and keep:
            save_edges(con, network, edges, keep)


def _identity(con: Connection, network: Network) -> list[str]:
    data = scalar(con, "SELECT summary ->> 'fingerprint' FROM stored_network WHERE name = ?", network.name)
    return [fresh_build_key(con, network.method), data or network.name]


def store(db: Database, name: str, method: str | None, keep: EdgeLimits) -> str:
    """Sweep a network that exists by name, and keep its edges in place of those that it had."""
    with db.reading() as con:
        network, keys = find_network(con, name, method), network_genes(con)
        if network.directed:
            raise InputError(f"{name} is a knockdown network; all its edges are stored already.")
        scorer, identity = load_scorer(con, network, keys), _identity(con, network)
    edges = sweep_network(scorer, keys, keep, (db.resume_folder, identity))
    with db.writing(patience=PATIENCE) as con:
        if _identity(con, current := find_network(con, name, method)) != identity:
            raise StaleError(f"{name} was made anew while this ran, so nothing was saved. Run it again.")
        save_edges(con, current, edges, keep)
    return network.name


def store_generic(db: Database, method: str, wanted: bool | None) -> None:
    """Sweep the generic network if `wanted`, or by default if that is quick."""
    with db.reading() as con:
        network = find_network(con, "generic", method)
        work = scalar(con, "SELECT count(*) ^ 2 / 2 * (SELECT count(*) FROM context, dataset) FROM network_gene")
    if network.network_id or wanted is False:
        return
    if wanted or work <= _QUICK_GENERIC:
        store(db, "generic", method, EdgeLimits())
    else:
        log.info(
            "The generic network is computed on demand. `yeti-db store %s` puts it in the edge view.", network.name
        )
