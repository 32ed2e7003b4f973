"""`Warehouse.knockdown`"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.outputs import check_tables
from yeti_db.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.ingest.text.table import Source

    Collections = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class Knockdown:
    _session: Session

    def infer(
        self,
        expression: Source,
        wells: Source | None = None,
        name: str | None = None,
        *,
        replace: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Make and store a directed network, and return every edge. `options` are those of the command."""
        from yeti_db.ingest.entries import KnockdownEntry, validated
        from yeti_db.ingest.loading.expand import Expander
        from yeti_db.knockdown.infer import infer

        entry = Expander().complete(
            validated(KnockdownEntry, options | {"path": expression, "wells": wells, "name": name})
        )
        with self._session.writing(create=True) as con:
            return infer(con, entry, str(entry.name), replace=replace)

    def prior(
        self,
        known: Source,
        name: str,
        *,
        binding: Collections = None,
        pathways: Collections = None,
        replace: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Train a prior on known regulator-target pairs, and return five learners' cross-validated AUROC.

        `binding` and `pathways` are GMT files or names of loaded gene sets; `options` are those of the command.
        """
        from yeti_db.ingest.entries import PriorEntry, validated
        from yeti_db.ingest.kinds.gene_sets import is_loaded
        from yeti_db.knockdown.prior import train_prior

        with self._session.writing(create=True) as con:
            for role, given in (("binding", binding), ("pathways", pathways)):
                names = [str(one) for one in ([given] if isinstance(given, str | Path) else given or [])]
                options[f"loaded_{role}"] = [one for one in names if is_loaded(con, one)]
                options[role] = [one for one in names if not is_loaded(con, one)]
            return train_prior(
                con, validated(PriorEntry, options | {"path": known, "name": name}), name, replace=replace
            )

    def assess(
        self, network: str, reference: Source, *, table: str = "contingency", out: str | Path | None = None
    ) -> pd.DataFrame:
        """One of the tables contingency, ranks, curves and regulators. The folder `out` gets all, and a figure."""
        from yeti_db.knockdown.assess import TABLES, assess, write_assessment
        from yeti_db.networks.lookup import find_network

        check_tables(table, TABLES, out)
        if out:
            self._session.check_outputs(Path(out, "assessment.png"), *(Path(out, f"{name}.tsv") for name in TABLES))
        with self._session.writing() as con:
            tables = assess(con, find_network(con, network), reference)
            if out:
                write_assessment(Path(out), tables)
        return tables[table]
