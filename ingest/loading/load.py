"""Loading entries in one transaction: all but the optional ones that fail, or none and a list of every problem."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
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
from yeti_db.ingest.kinds.orthologs import load_orthologs
from yeti_db.ingest.kinds.standard import load_standard
from yeti_db.ingest.loading.manifest import entries_for
from yeti_db.ingest.loading.plan import Plan, make_plan
from yeti_db.ingest.provenance import Provenance, provenance
from yeti_db.ingest.report import Report
from yeti_db.ingest.text.table import Source
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection, Database
from yeti_db.storage.ownership import mark_stale, unload
from yeti_db.storage.tables import column, next_id, scalar

_LOADERS: dict[str, Callable[[Connection, int, Any, GeneIndex], Report]] = {
    "genes": load_genes,
    "orthologs": load_orthologs,
    "ontology": load_ontology,
    "standard": load_standard,
    "gene_sets": load_gene_sets,
    "interactions": load_interactions,
    "mesh": load_mesh,
}


Outcomes = dict[str, tuple[str, Report | None]]
"""The status of each input by its name, with a report if it was read."""


def expression_entries(sources: tuple[Source, ...], options: dict[str, Any]) -> list[ExpressionEntry]:
    """Return the complete entries of datasets that are to be read but not loaded."""
    plan = make_plan(entries_for("expression", sources, options), [])
    raise_together(plan.problems)
    return [entry for entry in plan.entries if isinstance(entry, ExpressionEntry)]


class _StartOver(Exception):
    """Rolls back what an entry wrote before it was left out, as DuckDB has no savepoints."""


class _Loader:
    """Loads entries within one transaction. `written` tells whether the latest entry may have changed a table."""

    def __init__(self, con: Connection, resume: profiles.Resume, *, keep: bool, replace: bool) -> None:
        self.con, self.resume, self.keep, self.replace = con, resume, keep, replace
        self.genes = GeneIndex(con)
        self.resumed = 0
        self.written = False

    def _read(self, input_id: int, source: Provenance[Entry]) -> Report:
        entry = source.entry
        if not isinstance(entry, ExpressionEntry | MotifsEntry):
            self.written = True
            return _LOADERS[entry.KIND](self.con, input_id, entry, self.genes)
        self.written |= self.genes.bare  # without a gene table, reading adds genes
        if prepared := self.resume.find(source.fingerprint, self.genes):
            self.resumed += 1
        else:
            prepared = profiles.prepare(entry, self.genes)
            if self.keep:
                self.resume.save(source.fingerprint, prepared, self.genes)
        self.written = True
        return profiles.store(self.con, input_id, entry, prepared)

    def _check_may_replace(self, input_id: int, kind: str, source: Provenance[Entry]) -> None:
        """Refuse to take the name of a load that came from another file, unless the user asked for that."""
        entry, (role, location, sha256) = source.entry, source.files[0]
        earlier = self.con.execute(
            "SELECT path, sha256 FROM input_file WHERE input_id = ? ORDER BY role <> ?", [input_id, role]
        ).fetchall()[0]
        same_origin = location in (earlier[0], str(Path(earlier[0]).resolve())) or sha256 == earlier[1]
        if kind != entry.KIND or not (self.replace or same_origin):
            raise InputError(
                f"{location}: the name {entry.name!r} is taken by {earlier[0]}. "
                f"Give another with --name{', or --replace' * (kind == entry.KIND)}."
            )

    def _load(self, entry: Entry) -> tuple[str, Report | None]:
        con, source = self.con, provenance(entry, self.genes)
        earlier = con.execute(
            "SELECT input_id, fingerprint, kind FROM input WHERE name = ? AND kind IN (SELECT unnest(?))",
            [entry.name, list(KINDS)],
        ).fetchall()
        for input_id, fingerprint, kind in earlier:
            if fingerprint == source.fingerprint:
                return "unchanged", None
            self._check_may_replace(input_id, kind, source)
            self.written = True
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

    def load_all(self, plan: Plan) -> Outcomes:
        """Load the plan's entries. Those that fail leave the plan, as problems or as left out."""
        outcomes: Outcomes = {}
        half_written = False
        for entry in track(plan.entries, "Loading", len(plan.entries)):
            self.written = False
            try:
                outcomes[str(entry.name)] = self._load(entry)
            except InputError as error:
                plan.fail(entry, error)
                half_written |= self.written
                if entry.KIND == "genes":
                    break  # every other file would be misread
        if plan.problems and self.resume.folder.exists():
            log.info("Nothing was loaded. The work so far is kept in %s for the next try.", self.resume.folder)
        _raise_if_stopped(plan)
        if half_written:
            raise _StartOver
        return outcomes


def _raise_if_stopped(plan: Plan) -> None:
    """Raise the plan's problems. If nothing is left to load, the reasons for that count as problems too."""
    reasons = [] if plan.entries else [str(left.error) for left in plan.left_out]
    raise_together(list(dict.fromkeys(plan.problems + reasons)))


def _tell_left_out(plan: Plan) -> None:
    for left in plan.left_out:
        log.warning("%s was left out. %s", left.name, left.error)
    if names := [left.name for left in plan.left_out if left.worth_retrying]:
        log.warning("The rest is loaded. To add %s, run the same command again later.", ", ".join(names))


def _summary(con: Connection, plan: Plan, outcomes: Outcomes) -> pd.DataFrame:
    counts = load_counts(con, list(KINDS))
    counts = counts[counts.name.isin(outcomes)].reset_index(drop=True)
    counts.insert(2, "status", [outcomes[name][0] for name in counts.name])
    left_out = [(left.name, left.entry.KIND, "left out", 0, 0, 0, 0) for left in plan.left_out]
    return pd.DataFrame([*counts.itertuples(index=False, name=None), *left_out], columns=counts.columns)


def load(db: Database, entries: list[Entry], problems: list[str], *, replace: bool) -> pd.DataFrame:
    """Load entries, and return what became of each one's rows.

    `problems` holds those found so far. What was prepared before a failure is reused by the next try.
    """
    plan = make_plan(entries, problems)
    if not plan.entries:
        _raise_if_stopped(plan)
    resume = profiles.Resume(db.resume_folder)
    had_earlier_work = resume.folder.exists()
    while True:
        with suppress(_StartOver):
            with db.writing(create=True) as con:
                was_fresh = scalar(con, "SELECT count(*) FROM build WHERE NOT stale")
                loader = _Loader(con, resume, keep=len(plan.entries) + len(plan.problems) > 1, replace=replace)
                outcomes = loader.load_all(plan)
                summary = _summary(con, plan, outcomes)
                went_stale = was_fresh and not scalar(con, "SELECT count(*) FROM build WHERE NOT stale")
            break
    resume.clear()
    for name, (_, report) in outcomes.items():
        if report:
            report.tell(name)
    if loader.resumed and had_earlier_work:
        log.info("%d datasets were taken up from an earlier try.", loader.resumed)
    _tell_left_out(plan)
    if went_stale:
        log.warning("The build and the networks made from it are now stale. Run `yeti-db build`.")
    return summary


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
