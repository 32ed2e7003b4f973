"""The commands of `Warehouse.knockdown`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.errors import InputError
from yeti_db.outputs import check_tables
from yeti_db.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.ingest.text.table import Source

    Collections = str | Path | Sequence[str | Path] | None


@dataclass(frozen=True)
class Knockdown:
    """Directed networks from knockdown experiments. docs/knockdown.md describes the methods."""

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
        """Make and store a directed network, and return every edge, the surest first.

        Args:
            expression: Genes by wells, as a file or a frame; or single cells, as h5ad or 10x files.
            wells: A table that names each well and the gene knocked down in it; else the file's own labels.
            name: The network's name; else the file's.
            replace: Whether to replace a network of that name that came from another file.
            **options: `targets`, `guides` and `batch` name columns of the table, and `controls` the controls' labels.
                `cell_line` and `time` choose wells, and `gene_info` L1000's landmark genes. `standardized` says that
                the values are z-scores or log ratios. `form` is screen, regression or two-class. `prior` is a
                probability or a trained prior's name. `g`, `mcdc` and `beads` belong to the paper's method. The
                options for reading expression apply too.

        Returns:
            The columns regulator, target, posterior, direction, log_odds, wells and direct.
        """
        from yeti_db.ingest.entries import KnockdownEntry, validated
        from yeti_db.ingest.loading.expand import Expander
        from yeti_db.knockdown.infer import infer

        entry = Expander().complete(
            validated(KnockdownEntry, options | {"path": expression, "wells": wells, "name": name})
        )
        with self._session.writing(create=True) as con:
            return infer(con, entry, str(entry.name), replace=replace)

    def checks(self, network: str) -> pd.DataFrame:
        """Return the checks of each knockdown, with the columns of the view `regulator_check`.

        Args:
            network: A knockdown network's name.
        """
        from yeti_db.networks.lookup import find_network

        with self._session.reading() as con:
            found = find_network(con, network)
            query = "SELECT * EXCLUDE network FROM regulator_check WHERE network = ? ORDER BY targets DESC, regulator"
            checks = con.execute(query, [found.name]).df()
        if checks.empty:
            raise InputError(f"{network} has no checks. They are made by `yeti-db knockdown infer`.")
        return checks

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

        Args:
            known: A table of regulators and targets, or a GMT file whose sets are named after their regulators.
            name: The prior's name, for `infer(prior=...)`.
            binding: The genes that each regulator binds, as GMT files or names of loaded gene sets.
            pathways: Libraries of pathways, given in the same way.
            replace: Whether to replace a prior of that name that came from another file.
            **options: `panels` are expression files, and `network` is a functional network; each is one more feature.
                `genes` is a list to train within. `rounds` of cross-validation are drawn by `seed`. `genome_size` and
                `regulators_per_gene` set the offset for sampling.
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
        """Compare a network with known regulation, beside plain |z|.

        Args:
            network: A knockdown network's name.
            reference: A table of regulators and targets, a GMT file named by regulator, or loaded gene sets.
            table: The table to return: contingency, ranks, curves or regulators.
            out: A folder that gets all four tables and a figure.
        """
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
