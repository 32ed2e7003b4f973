"""`catalog`: selecting the processes of many datasets. Their edges are computed on demand."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from yeti_db.arrays.checkpoints import Clock
from yeti_db.errors import InputError, raise_together
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.provenance import provenance
from yeti_db.methods.base import Method
from yeti_db.methods.freshness import chosen_method, fresh_build_key
from yeti_db.naming import check_name
from yeti_db.networks.analysis import Analysis, Analyst
from yeti_db.networks.claims import claim_name, replaced_id
from yeti_db.networks.stored import PATIENCE
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection, Database
from yeti_db.studies.study import StudyFile, compendium_study, read_study


@dataclass
class _Job:
    """A network to make, from a file (`entry`) or else from the compendium's dataset `dataset_id`."""

    name: str
    fingerprint: str
    dataset_id: int | None = None
    entry: ExpressionEntry | None = None
    replace: bool = False


def _jobs(con: Connection, entries: list[ExpressionEntry], suffix: str) -> list[_Job]:
    if entries:
        genes, named = GeneIndex(con), [e.model_copy(update={"name": f"{e.name}{suffix}"}) for e in entries]
        return [_Job(str(entry.name), provenance(entry, genes).fingerprint, entry=entry) for entry in named]
    stored = "SELECT name || ?, fingerprint, input_id FROM input WHERE kind = 'expression' ORDER BY name"
    if not (jobs := [_Job(*row) for row in con.execute(stored, [suffix]).fetchall()]):
        raise InputError("The compendium has no expression datasets. Give files to analyze.")
    return jobs


def _pending(con: Connection, jobs: list[_Job], method: Method, *, replace: bool) -> list[_Job]:
    """Leave out what is up to date. Unasked, only analyses of the same data or the same file are replaced."""
    query = "SELECT name, summary ->> 'fingerprint', method, stale, summary ->> 'catalog' FROM network"
    held = {name: rest for name, *rest in con.execute(query).fetchall()}
    pending, problems = [], []
    for job in jobs:
        check_name(job.name)
        fingerprint, its_method, stale, catalogued = held.get(job.name, (None, None, True, True))
        same = (fingerprint, its_method) == (job.fingerprint, method.name)
        job.replace = replace or same
        try:
            if not (job.replace or catalogued):
                raise InputError(f"Another network is called {job.name}. Remove it, or give --replace.")
            replaced_id(con, job.name, "yeti", job.entry.path if job.entry else "", replace=job.replace)
        except InputError as error:
            problems.append(str(error))
        if stale or not same:
            pending.append(job)
    raise_together(problems)
    return pending


def _analyze_some(
    con: Connection, jobs: Iterator[_Job], method: Method, problems: list[str]
) -> Iterator[tuple[_Job, Analysis, StudyFile | None]]:
    """Analyze the next jobs until it is time to save them. A dataset that cannot be used is added to `problems`."""
    analyst, genes, clock = Analyst(con, method, many=True), GeneIndex(con), Clock()
    for job in jobs:
        try:
            file = read_study(job.entry, genes) if job.entry else None
            study = file.study if file else compendium_study(con, job.dataset_id or 0)
            analysis = analyst.analyze(job.name, study, job.fingerprint)
        except InputError as error:
            problems.append(f"{job.name}: {error}")
            continue
        analysis.summary["catalog"] = True
        yield job, analysis, file
        if clock.due():
            return


def catalog(db: Database, entries: list[ExpressionEntry], method_name: str | None, *, replace: bool) -> pd.DataFrame:
    """Analyze files, else the compendium's datasets. Results are saved as they come, so a rerun does only the rest."""
    with db.reading() as con:
        fresh_build_key(con, method := chosen_method(con, method_name))
        jobs = _jobs(con, entries, method.suffix)
        pending = _pending(con, jobs, method, replace=replace)
    problems: list[str] = []
    left, done = iter(track(pending, "Analyzing datasets", len(pending))), 0
    while done + len(problems) < len(pending):
        with db.reading() as con:
            finished = list(_analyze_some(con, left, method, problems))
        with db.writing(patience=PATIENCE) as con:
            for job, analysis, file in finished:
                network_id = claim_name(con, job.name, "yeti", job.entry.path if job.entry else "", replace=job.replace)
                if file:
                    file.save(con, network_id, job.name)
                analysis.save(con, network_id, job.dataset_id)
        done += len(finished)
    next(left, None)  # ends the progress bar
    log.info("%d analyzed, %d up to date already.", done, len(jobs) - len(pending))
    raise_together(problems)
    with db.reading() as con:
        return con.execute(
            "SELECT n.name AS network, any_value(summary ->> 'samples')::INTEGER AS samples, "
            "count(context) AS sources, arg_max(s.name, coefficient) AS strongest "
            "FROM stored_network n LEFT JOIN network_source s USING (network_id) "
            "WHERE n.name IN (SELECT unnest(?)) GROUP BY ALL ORDER BY ALL",
            [[job.name for job in jobs]],
        ).df()
