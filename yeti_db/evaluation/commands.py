"""The commands of `Warehouse.evaluate`, which measure how good the networks are."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.outputs import check_tables, write_tables
from yeti_db.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.evaluation.peers import Peer
    from yeti_db.ingest.text.table import Source
    from yeti_db.methods.base import Method
    from yeti_db.storage.database import Connection

type Peers = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class Evaluate:
    """Measures of quality, with 95% intervals. Nothing is stored in the warehouse.

    These arguments recur:
        method: The method to measure; else every one that has a fresh build.
        peers: Edge lists of other networks to measure beside ours, each as `FILE` or `FILE:COLUMN` of scores.
        seed: The seed of all random choices.
        table: Which of the command's tables to return.
        out: A folder into which to write all of its tables, and a figure.
    """

    _session: Session

    def _check(self, table: str, tables: tuple[str, ...], out: str | Path | None, stem: str) -> None:
        """Refuse an unknown table, or a folder in which a result would overwrite an input."""
        check_tables(table, tables, out)
        if out:
            self._session.check_outputs(Path(out, f"{stem}.png"), *(Path(out, f"{stem}_{name}.tsv") for name in tables))

    @contextmanager
    def _opened(self, method: str | None, peers: Peers) -> Iterator[tuple[Connection, list[Method], list[Peer]]]:
        """Yield a connection, the methods to measure and the peers."""
        from yeti_db.evaluation.peers import read_peers
        from yeti_db.genes.index import GeneIndex
        from yeti_db.methods.freshness import fresh_methods

        files = [peers] if isinstance(peers, str | Path) else list(peers or [])
        with self._session.reading() as con:
            methods = fresh_methods(con, method)
            yield con, methods, read_peers(files, GeneIndex(con), [one.name for one in methods])

    def sets(self, *sets: str | Path, method: str | None = None, peers: Peers = None, seed: int = 1) -> pd.DataFrame:
        """Measure the generic networks on gene sets that never train, given as GMT files or names of loaded sets."""
        from yeti_db.evaluation.truths import evaluate_sets

        with self._opened(method, peers) as (con, methods, others):
            return evaluate_sets(con, [str(name) for name in sets], methods, others, seed)

    def later(
        self, obo: str | Path, annotations: str | Path, *, method: str | None = None, peers: Peers = None, seed: int = 1
    ) -> pd.DataFrame:
        """Measure the generic networks on what a later release of the ontology (OBO) and its annotations (GAF) adds."""
        from yeti_db.evaluation.truths import evaluate_later

        with self._opened(method, peers) as (con, methods, others):
            return evaluate_later(con, str(obo), [str(annotations)], methods, others, seed)

    def studies(
        self,
        *datasets: Source,
        sets: str | Path | None = None,
        method: str | None = None,
        edges: bool = False,
        seed: int = 1,
        **options: Any,
    ) -> pd.DataFrame:
        """Measure the specificity and calibration of the networks tailored to studies of several diseases.

        Args:
            *datasets: The studies' expression files.
            sets: The diseases' genes, as a GMT file or loaded sets; else those loaded as diseases.
            edges: Also score all pairs of each network, for the share of unexpressed genes in its stored edges.
            **options: How to read the files. `metadata` is a table with each study's name and disease.
        """
        from yeti_db.evaluation.studies import evaluate_studies
        from yeti_db.ingest.loading.load import expression_entries

        entries = expression_entries(datasets, options)
        with self._opened(method, None) as (con, methods, _):
            return evaluate_studies(con, entries, str(sets) if sets else None, methods, seed, edges=edges)

    def genes(
        self,
        method: str | None = None,
        *,
        peers: Peers = None,
        seed: int = 1,
        table: str = "summary",
        out: str | Path | None = None,
    ) -> pd.DataFrame:
        """Measure accuracy on a third of the genes, trained without them: summary, contexts, calibration or curves."""
        from yeti_db.evaluation.genes import TABLES, evaluate_genes

        self._check(table, TABLES, out, "genes")
        with self._opened(method, peers) as (con, methods, others):
            tables = evaluate_genes(con, methods, others, seed)
        if out:
            from yeti_db.evaluation.plots import plot_genes

            write_tables(Path(out), {f"genes_{name}": rows for name, rows in tables.items()})
            plot_genes(Path(out, "genes.png"), tables)
        return tables[table]

    def diseases(
        self,
        *datasets: Source,
        disease: str | None = None,
        sets: str | Path | None = None,
        method: str | None = None,
        seed: int = 1,
        table: str = "summary",
        out: str | Path | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Measure the publication's FAS and DSS with their controls: summary, scores, tests or trends.

        Each dataset's disease is `disease`, or comes from the table `metadata`. `sets` holds the diseases' genes,
        and `options` say how to read the files.
        """
        from yeti_db.evaluation.diseases import disease_scores
        from yeti_db.evaluation.statistics import TABLES, summarize
        from yeti_db.ingest.loading.load import expression_entries

        self._check(table, TABLES, out, "diseases")
        entries = expression_entries(datasets, options | {"mesh": disease})
        with self._opened(method, None) as (con, methods, _):
            tables = summarize(
                disease_scores(con, entries, str(sets) if sets else None, methods, seed), [one.name for one in methods]
            )
        if out:
            from yeti_db.evaluation.plots import plot_diseases

            write_tables(Path(out), {f"diseases_{name}": rows for name, rows in tables.items()})
            plot_diseases(Path(out, "diseases.png"), tables)
        return tables[table]
