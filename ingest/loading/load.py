"""Loading entries in one transaction: all of them, or none and a list of every problem."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import pandas as pd

from yeti_db.errors import InputError, raise_together
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import KINDS, Entry, ExpressionEntry, MotifsEntry
from yeti_db.ingest.kinds import profiles
from yeti_db.ingest.kinds.gene_sets import load_gene_sets
from yeti_db.ingest.kinds.gene_table import load_genes
from yeti_db.ingest.kinds.interactions import load_interactions
from yeti_db.ingest.kinds.mesh import load_mesh
from yeti_db.ingest.kinds.ontology import load_ontology
from yeti_db.ingest.kinds.standard import load_standard
from yeti_db.ingest.loading.expand import Expander
from yeti_db.ingest.loading.manifest import entries_for
from yeti_db.ingest.provenance import Provenance, provenance
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.table import Source
from yeti_db.naming import check_name
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.ownership import mark_stale, unload
from yeti_db.storage.tables import column, next_id, scalar

_LOADERS: dict[str, Callable[[Connection, int, Any, GeneIndex], Report]] = {
    "genes": load_genes,
    "ontology": load_ontology,
    "standard": load_standard,
    "gene_sets": load_gene_sets,
    "interactions": load_interactions,
    "mesh": load_mesh,
}


def expand(entries: list[Entry], problems: list[str]) -> list[Entry]:
    """One named entry for each dataset, in the order of loading."""
    expander, complete = Expander(), []
    for entry in entries:
        try:
            parts = expander.split(entry)
        except InputError as error:
            parts = []
            problems.append(str(error))
        for part in parts:
            try:
                complete.append(expander.complete(part))
                check_name(str(complete[-1].name))
            except InputError as error:
                problems.append(str(error))
    for name, times in Counter(entry.name for entry in complete).items():
        if times > 1:
            problems.append(f"{times} inputs would all be called {name!r}. Give each its own name.")
    return sorted(complete, key=lambda entry: list(KINDS).index(entry.KIND))


def expression_entries(sources: tuple[Source, ...], options: dict[str, Any]) -> list[ExpressionEntry]:
    """For datasets that are read but not loaded."""
    problems: list[str] = []
    entries = expand(entries_for("expression", sources, options), problems)
    raise_together(problems)
    return [entry for entry in entries if isinstance(entry, ExpressionEntry)]


class _Loader:
    def __init__(self, con: Connection, resume: profiles.Resume, *, keep: bool, replace: bool) -> None:
        self.con, self.resume, self.keep, self.replace = con, resume, keep, replace
        self.genes = GeneIndex(con)
        self.resumed = 0

    def _read(self, input_id: int, source: Provenance[Entry]) -> Report:
        entry = source.entry
        if not isinstance(entry, ExpressionEntry | MotifsEntry):
            return _LOADERS[entry.KIND](self.con, input_id, entry, self.genes)
        if prepared := self.resume.find(source.fingerprint, self.genes):
            self.resumed += 1
        else:
            prepared = profiles.prepare(entry, self.genes)
            if self.keep:
                self.resume.save(source.fingerprint, prepared, self.genes)
        return profiles.store(self.con, input_id, entry, prepared)

    def load(self, entry: Entry) -> tuple[str, Report | None]:
        con, source = self.con, provenance(entry, self.genes)
        earlier = con.execute(
            "SELECT input_id, fingerprint, kind, list(path) FROM input JOIN input_file USING (input_id) "
            "WHERE name = ? AND kind IN (SELECT unnest(?)) GROUP BY ALL",
            [entry.name, list(KINDS)],
        ).fetchall()
        for input_id, fingerprint, kind, paths in earlier:
            if fingerprint == source.fingerprint:
                return "unchanged", None
            same_data = (
                column(con, "SELECT sha256 FROM input_file WHERE input_id = ?", input_id)[0] == source.files[0][2]
            )
            if kind != entry.KIND or not (self.replace or entry.SINGLE or same_data or source.files[0][1] in paths):
                raise InputError(
                    f"{source.files[0][1]}: the name {entry.name!r} is taken by {paths[0]}. "
                    f"Give another with --name{', or --replace' * (kind == entry.KIND)}."
                )
            unload(con, input_id)
        input_id = next_id(con)
        report = self._read(input_id, source)
        if twins := column(
            con, "SELECT name FROM input WHERE fingerprint = ? AND kind = ?", source.fingerprint, entry.KIND
        ):
            report.note(f"the same file is loaded already, as {twins[0]}.")
        source.record(con, input_id, entry.KIND, str(entry.name), report, entry.feeds)
        if entry.feeds:
            mark_stale(con)
        if entry.KIND == "genes":
            self.genes = GeneIndex(con)
        return "replaced" if earlier else "loaded", report


def load(db: Database, entries: list[Entry], problems: list[str], *, replace: bool) -> pd.DataFrame:
    """`problems` holds those found so far. What was prepared before a failure is reused by the next try."""
    entries = expand(entries, problems)
    if not entries:
        raise_together(problems)
    resume = profiles.Resume(db.resume_folder)
    outcomes: dict[str, tuple[str, Report | None]] = {}
    with db.writing(create=True) as con:
        was_fresh = scalar(con, "SELECT count(*) FROM build WHERE NOT stale")
        loader = _Loader(con, resume, keep=len(entries) + len(problems) > 1, replace=replace)
        for entry in track(entries, "Loading", len(entries)):
            try:
                outcomes[str(entry.name)] = loader.load(entry)
            except InputError as error:
                problems.append(str(error))
                if entry.KIND == "genes":
                    break  # every other file would be misread
        if problems and resume.folder.exists():
            log.info("Nothing was loaded. The work so far is kept in %s for the next try.", resume.folder)
        raise_together(list(dict.fromkeys(problems)))
        counts = load_counts(con, list(KINDS))
        went_stale = was_fresh and not scalar(con, "SELECT count(*) FROM build WHERE NOT stale")
    if len(entries) > 1:
        resume.clear()
    for name, (_, report) in outcomes.items():
        if report:
            report.tell(name)
    if loader.resumed:
        log.info("%d datasets were taken up from an earlier try.", loader.resumed)
    if went_stale:
        log.warning("The build and the networks made from it are now stale. Run `yeti-db build`.")
    counts = counts[counts.name.isin(outcomes)].reset_index(drop=True)
    counts.insert(2, "status", [outcomes[name][0] for name in counts.name])
    return counts


def load_counts(con: Connection, kinds: list[str]) -> pd.DataFrame:
    outcomes = ", ".join(
        f"coalesce(sum(n) FILTER (outcome = '{name}'), 0)::BIGINT AS \"{name}\""
        for name in ("read", "mapped", "merged", "dropped")
    )
    return con.execute(
        f"SELECT name, kind, {outcomes} FROM input JOIN input_count USING (input_id) "
        "WHERE kind IN (SELECT unnest(?)) GROUP BY input_id, name, kind ORDER BY input_id",
        [kinds],
    ).df()
