"""`catalog`: the selections of many datasets. Their edges are computed on demand."""

from collections.abc import Iterator

import pandas as pd

from yeti_db.arrays.checkpoints import Clock
from yeti_db.compendium.datasets import stored_expression
from yeti_db.errors import InputError, raise_together
from yeti_db.genes.index import GeneIndex
from yeti_db.ingest.entries import ExpressionEntry
from yeti_db.ingest.provenance import provenance
from yeti_db.networks.analysis import PATIENCE, Analysis, analysis_of, same_build
from yeti_db.networks.names import Network, method_suffix
from yeti_db.networks.tailoring import Tailor
from yeti_db.progress import log, track
from yeti_db.storage.database import Connection, Database
from yeti_db.training.builds import fresh_build_key

Job = tuple[str, str, ExpressionEntry | int]
"""A network's name, its data's fingerprint, and a file or a dataset of the compendium."""


def _jobs(con: Connection, entries: list[ExpressionEntry], suffix: str) -> list[Job]:
    if entries:
        genes, named = GeneIndex(con), [e.model_copy(update={"name": f"{e.name}{suffix}"}) for e in entries]
        return [(str(entry.name), provenance(entry, genes).fingerprint, entry) for entry in named]
    stored = "SELECT name || ?, fingerprint, input_id FROM input WHERE kind = 'expression' ORDER BY name"
    if not (jobs := con.execute(stored, [suffix]).fetchall()):
        raise InputError("The compendium has no expression datasets. Give files to analyze.")
    return jobs


def _pending(con: Connection, jobs: list[Job], method: str) -> list[Job]:
    """A catalog replaces only its own analyses, and stale ones of the same data."""
    query = "SELECT name, summary ->> 'fingerprint', method, stale, summary ->> 'catalog' FROM network"
    held = {name: rest for name, *rest in con.execute(query).fetchall()}
    raise_together(
        [
            f"Another network is called {name}. Remove it, or rename the dataset."
            for name, fingerprint, _ in jobs
            if name in held and held[name][:2] != [fingerprint, method] and not held[name][3]
        ]
    )
    return [job for job in jobs if held.get(job[0], [])[:3] != [job[1], method, False]]


def _analyses(con: Connection, jobs: Iterator[Job], method: str, problems: list[str]) -> Iterator[Analysis]:
    """Until it is time to save."""
    tailor, genes, clock = Tailor(con, method, many=True), GeneIndex(con), Clock()
    for name, fingerprint, source in jobs:
        try:
            if isinstance(source, int):
                found = tailor(stored_expression(con, source))
                analysis = Analysis(Network(name, "yeti", method, found.context_ids), found, dataset_id=source)
            else:
                analysis = analysis_of(con, source, genes, tailor)
        except InputError as error:
            problems.append(f"{name}: {error}")
            continue
        analysis.tailoring.summary |= {"fingerprint": fingerprint, "catalog": True}
        yield analysis
        if clock.due():
            return


def catalog(db: Database, entries: list[ExpressionEntry], method: str) -> pd.DataFrame:
    """Results are saved as they come, so a rerun does only the rest."""
    with db.reading() as con:
        build_key, jobs = fresh_build_key(con, method), _jobs(con, entries, method_suffix(method))
        pending = _pending(con, jobs, method)
    problems: list[str] = []
    left, done = iter(track(pending, "Analyzing datasets", len(pending))), 0
    while done + len(problems) < len(pending):
        with db.reading() as con:
            same_build(con, method, build_key)
            finished = list(_analyses(con, left, method, problems))
        with db.writing(patience=PATIENCE) as con:
            same_build(con, method, build_key)
            for analysis in finished:
                analysis.save(con)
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
            [[job[0] for job in jobs]],
        ).df()
