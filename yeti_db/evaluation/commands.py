"""`Warehouse.evaluate`"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.outputs import check_tables, write_tables
from yeti_db.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.ingest.text.table import Source


@dataclass(frozen=True)
class Evaluate:
    """Each method returns one `table`, and writes all of them with a figure into the folder `out`.

    With no `method`, every fresh build is measured. Nothing is stored in the warehouse.
    """

    _session: Session

    def _check(self, table: str, tables: tuple[str, ...], out: str | Path | None, stem: str) -> None:
        """Refuse an unknown table, or a folder in which a result would overwrite an input."""
        check_tables(table, tables, out)
        if out:
            self._session.check_outputs(Path(out, f"{stem}.png"), *(Path(out, f"{stem}_{name}.tsv") for name in tables))

    def genes(
        self, method: str | None = None, *, seed: int = 1, table: str = "summary", out: str | Path | None = None
    ) -> pd.DataFrame:
        """Accuracy on a third of the genes, trained without them: summary, contexts, calibration or curves."""
        from yeti_db.evaluation.genes import TABLES, evaluate_genes
        from yeti_db.methods.freshness import fresh_methods

        self._check(table, TABLES, out, "genes")
        with self._session.reading() as con:
            tables = evaluate_genes(con, fresh_methods(con, method), seed)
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
        """FAS, DSS and their controls: summary, scores, tests or trends. `options` are those of loading expression.

        Each dataset's disease is `disease`, or comes from the table `metadata`. `sets` holds the diseases' genes.
        """
        from yeti_db.evaluation.diseases import disease_scores
        from yeti_db.evaluation.statistics import TABLES, summarize
        from yeti_db.ingest.loading.load import expression_entries
        from yeti_db.methods.freshness import fresh_methods

        self._check(table, TABLES, out, "diseases")
        entries = expression_entries(datasets, options | {"mesh": disease})
        with self._session.reading() as con:
            methods = fresh_methods(con, method)
            tables = summarize(
                disease_scores(con, entries, str(sets) if sets else None, methods, seed), [one.name for one in methods]
            )
        if out:
            from yeti_db.evaluation.plots import plot_diseases

            write_tables(Path(out), {f"diseases_{name}": rows for name, rows in tables.items()})
            plot_diseases(Path(out, "diseases.png"), tables)
        return tables[table]
