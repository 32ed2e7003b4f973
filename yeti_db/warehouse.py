"""The Python interface: one method for each command.

Each method imports what it needs, so that a quick query does not wait for the numerical libraries to load.
"""

import os
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from yeti_db.errors import InputError
from yeti_db.evaluation.commands import Evaluate
from yeti_db.explore.commands import Exploring
from yeti_db.explore.lists import Prioritizing
from yeti_db.gene_lists import gene_names
from yeti_db.graph.commands import Graph
from yeti_db.knockdown.commands import Knockdown
from yeti_db.network import Network
from yeti_db.parallel import Resources, parse_memory
from yeti_db.progress import log
from yeti_db.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from yeti_db.gene_lists import Genes
    from yeti_db.ingest.text.table import Source


class Warehouse(Exploring, Prioritizing):
    """A warehouse file, with one method for each command.

    The file is open only while a method runs, and threads may share one `Warehouse`. Notes go to the logger
    `yeti_db`, and expected failures raise `YetiError`.

    Args:
        path: The file; else `$YETI_DB`, else `yeti.duckdb`.
        threads: The threads that DuckDB, BLAS and the kernels may use together; else one for each core.
        memory: The memory to stay within, such as `"8GB"`.
        scheduler: The address of a Dask scheduler, for long steps.
    """

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        threads: int | None = None,
        memory: str | None = None,
        scheduler: str | None = None,
    ) -> None:
        self.path = Path(path or os.environ.get("YETI_DB") or "yeti.duckdb").expanduser()
        self._session = Session(self.path, Resources(threads, parse_memory(memory) if memory else None, scheduler))
        self.graph, self.knockdown = Graph(self._session), Knockdown(self._session)
        self.evaluate = Evaluate(self._session)

    def __repr__(self) -> str:
        return f"Warehouse({str(self.path)!r})"

    def __enter__(self) -> Warehouse:
        return self

    def __exit__(self, *_: object) -> None:
        """Leave a `with` block. The file is not held open, so there is nothing to close."""

    def ingest(self, kind: str, *sources: Source, replace: bool = False, **options: Any) -> pd.DataFrame:
        """Load files, URLs, accessions or data frames, and return what became of their rows.

        Args:
            kind: `manifest`, `genes`, `orthologs`, `ontology`, `expression`, `interactions`, `gene_sets`, `motifs`,
                `standard` or `mesh`.
            *sources: What to load.
            replace: Take the place of a load of the same name that came from another file.
            **options: The keys of that kind's manifest entry, such as `scale="counts"`.
        """
        from yeti_db.ingest.loading.load import load
        from yeti_db.ingest.loading.manifest import entries_for, read_manifest

        problems: list[str] = []
        if kind == "manifest":
            if options or not sources:
                raise InputError("Give a manifest file, and put options in its entries.")
            entries = [entry for source in sources for entry in read_manifest(str(source), problems)]
        else:
            entries = entries_for(kind.replace("-", "_"), sources, options)
            replace = replace or entries[0].SINGLE  # a warehouse has one gene table, so to load one is to replace it
        with self._session.working() as db:
            return load(db, entries, problems, replace=replace)

    def fetch(self, *sources: str, refresh: bool = False, to: str | Path | None = None) -> pd.DataFrame:
        """Download public data into the cache, and list the files.

        Args:
            *sources: URLs, accessions, public names such as `gene_info`, or manifests.
            refresh: Download again what is in the cache already.
            to: A folder into which to copy the files too.
        """
        from yeti_db.ingest.loading.fetch import fetch

        return fetch([str(source) for source in sources], refresh=refresh, folder=Path(to) if to else None)

    def build(
        self,
        method: str | None = None,
        *,
        regularize: bool | None = None,
        sample: int | None = None,
        generic: bool | None = None,
    ) -> pd.DataFrame:
        """Train the source networks, and return the status of the builds and networks.

        Args:
            method: The method to build; else all of them.
            regularize: False keeps the published method from weakening datasets that repeat others.
            sample: For a method that samples, the most training pairs of each label, or 0 for all.
            generic: Whether to store the generic network's strong edges; else if that is quick.
        """
        from yeti_db.methods.registry import planned_builds
        from yeti_db.networks.build import build
        from yeti_db.networks.stored import store_generic

        # Regularizing is what every method does unless it is told not to.
        planned = planned_builds(method, {"regularize": None if regularize else regularize, "sample": sample})
        with self._session.working() as db:
            for chosen, parameters in planned:
                with db.writing() as con:
                    build(con, chosen, parameters, db.resume_folder)
                store_generic(db, chosen, generic)
        status = self.status().query("state != 'loaded'").reset_index(drop=True)
        if stale := status.query("kind == 'yeti' and state == 'stale'").name.tolist():
            log.warning("Made from an earlier build, so stale until `yeti-db refresh`: %s.", ", ".join(stale))
        return status

    def materialize(self, genes: Genes | None = None, *, dry_run: bool = False, clear: bool = False) -> pd.DataFrame:
        """Put every pair of a gene list in the views `evidence` and `source_edge`, and return the size.

        Args:
            genes: The genes, or a file that lists them.
            dry_run: Only state the disk space that this needs.
            clear: Drop the lists that were materialized before.
        """
        import pandas as pd

        from yeti_db.genes.index import GeneIndex
        from yeti_db.networks import materialize

        if genes is None and not clear:
            raise InputError("Give --genes FILE, or --clear.")
        if clear and dry_run:
            raise InputError("--clear has no effect with --dry-run. Leave one out.")
        names = None if genes is None else gene_names(Path(genes) if isinstance(genes, str) else genes)
        with self._session.reading() if dry_run else self._session.writing() as con:
            if clear:
                materialize.clear(con)
            if names is None:
                return pd.DataFrame(columns=["genes", "pairs", "bytes"])
            keys = GeneIndex(con).require(names)
            return pd.DataFrame([materialize.materialize(con, keys, self.path.absolute().parent, dry_run=dry_run)])

    def analyze(
        self,
        expression: Source | None = None,
        name: str | None = None,
        method: str | None = None,
        *,
        tissue: str | None = None,
        samples: Source | None = None,
        contrast: str | None = None,
        covariates: str | Sequence[str] | None = None,
        formula: str | None = None,
        edges: bool = True,
        min_weight: float | None = None,
        replace: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Tailor a network to one study, store both, and return the selected processes as `sources` does.

        Args:
            expression: A file, URL, accession or data frame of genes by samples.
            name: The network's name; else the file's.
            method: The method to tailor by; else the default.
            tissue: In place of `expression`, a tissue or cell line that `tissues` lists.
            samples: A sheet or data frame with a row for each sample to use, and a column for each label.
            contrast: What to compare, as `"COLUMN:CASE,CONTROL"`, or the name of a column of numbers.
            covariates: The columns to adjust for, such as the donor in a paired design.
            formula: The whole model in place of `covariates`, such as `"batch + genotype * treatment"`.
            edges: Whether to score all gene pairs now. Otherwise edges are computed when asked for.
            min_weight: Store the edges from this weight up, and each gene's best; else from 0.1.
            replace: Take the place of an analysis of this name that was made from another file.
            **options: How to read the file, as for loading expression.
        """
        from yeti_db.ingest.loading.load import expression_entries
        from yeti_db.networks.analysis import analyze
        from yeti_db.networks.sweeping import EdgeLimits
        from yeti_db.networks.tissues import analyze_tissue
        from yeti_db.studies.question import Question, column_list

        question = Question(samples, contrast, column_list(covariates), formula)
        if min_weight is not None and not edges:
            raise InputError("--min-weight has no effect with --no-edges. Leave one out.")
        limits = EdgeLimits() if min_weight is None else EdgeLimits(min_weight)
        if (tissue is None) == (expression is None):
            raise InputError("Give either an expression file or --tissue NAME.")
        if expression is None:
            for option, value in (vars(question) | options).items():
                if value is not None and not (isinstance(value, list | tuple) and not value):
                    raise InputError(f"--{option.replace('_', '-')} has no effect with --tissue. Leave it out.")
            with self._session.working() as db:
                name = analyze_tissue(db, str(tissue), name, method, limits if edges else None, replace=replace)
            return self.sources(name)
        entry, *more = expression_entries((expression,), options | {"name": name})
        if more:
            paths = ", ".join(str(one.path) for one in [entry, *more][:8])
            raise InputError(f"That is {len(more) + 1} datasets. Use `yeti-db catalog`, or choose one: {paths}.")
        with self._session.working() as db:
            analyze(db, entry, method, limits if edges else None, question, replace=replace)
        return self.sources(str(entry.name))

    def refresh(self, *names: str) -> pd.DataFrame:
        """Redo stale analyses from the values that the warehouse holds, with the options that they had.

        Args:
            *names: The analyses to redo if they are stale; else all.
        """
        from yeti_db.networks.refresh import refresh

        with self._session.working() as db:
            return refresh(db, names)

    def network(self, name: str, method: str | None = None) -> Network:
        """Return a network as an object with `genes`, `weights`, `edges` and `explain`.

        Args:
            name: An analysis, a knockdown network, `generic` or `source:CONTEXT`.
            method: For the last two, the method whose build to use; else the default.
        """
        return Network(self._session, name, method)

    def store(
        self,
        network: str,
        *,
        method: str | None = None,
        min_weight: float = 0.1,
        per_gene: int = 25,
        max_edges: int = 2_000_000,
    ) -> pd.DataFrame:
        """Score all pairs of a network and keep its strong edges, for the `edge` view and quick queries.

        Args:
            network: An analysis, `generic` or `source:CONTEXT`.
            method: For the last two, the method whose build to use; else the default.
            min_weight: Keep every edge from this weight up.
            per_gene: Also keep this many best edges of each gene.
            max_edges: Raise `min_weight` as far as needed to keep no more than this.
        """
        from yeti_db.networks.stored import store
        from yeti_db.networks.sweeping import EdgeLimits

        with self._session.working() as db:
            name = store(db, network, method, EdgeLimits(min_weight, per_gene, max_edges))
        status = self.status()
        return status[(status.name == name) & (status.state == "fresh")].reset_index(drop=True)

    def sources(self, name: str, sets: str | Path | None = None) -> pd.DataFrame:
        """Return the processes selected for an analysis. With a contrast, each has a direction and an FDR.

        Args:
            name: An analysis.
            sets: Gene sets to test in its contrast instead: a GMT file, an address or the name of a load.
        """
        from yeti_db.networks.sources import own_sets, sources

        with self._session.network(name) as network:
            return sources(network) if sets is None else own_sets(network, str(sets))

    def genes(self, name: str, top: int = 0) -> pd.DataFrame:
        """Return each gene's expression and relevance, and with a contrast its log fold change, t, P and FDR.

        Args:
            name: An analysis.
            top: How many genes to return, the most telling first; 0 for all.
        """
        from yeti_db.networks.gene_table import gene_table

        with self._session.network(name) as network:
            return gene_table(network, top)

    def regulators(
        self, name: str, *, knockdowns: str | None = None, reference: Source | None = None, top: int = 0
    ) -> pd.DataFrame:
        """Rank the regulators whose signed targets explain a study's contrast, with an FDR.

        Args:
            name: An analysis with a contrast.
            knockdowns: A knockdown network, whose edges from 0.5 up are the targets.
            reference: In its place, a table of regulators, targets and signs, or gene sets named by regulator.
            top: How many regulators to return, the surest first; 0 for all.
        """
        from yeti_db.knockdown.regulators import rank_regulators

        with self._session.reading() as con:
            return rank_regulators(con, name, knockdowns, reference, top)

    def score(
        self, network: str, pairs: Source | Sequence[Sequence[str]], method: str | None = None, *, lenient: bool = False
    ) -> pd.DataFrame:
        """Return the exact weight of each pair of genes, in the order given.

        Args:
            network: The name of a network.
            pairs: A list of pairs, or a file or data frame with two columns of genes.
            method: For a generic or source network, the method whose build to use; else the default.
            lenient: Leave the weight empty where a gene is unknown, instead of failing.
        """
        return self.network(network, method).weights(pairs, lenient=lenient)

    def explain(self, network: str, gene_a: str, gene_b: str, method: str | None = None) -> pd.DataFrame:
        """Return the shares of an edge's log-odds, with the reasons in words as `attrs["summary"]`.

        The last row's `weight` is the edge's.

        Args:
            network: The name of a network.
            gene_a: One gene; in a knockdown network, the regulator.
            gene_b: The other gene.
            method: For a generic or source network, the method whose build to use; else the default.
        """
        return self.network(network, method).explain(gene_a, gene_b)

    def sql(self, query: str, parameters: Any = None, *, write: bool = False) -> pd.DataFrame:
        """Run SQL on the warehouse, and return the rows of its last statement.

        Args:
            query: DuckDB SQL.
            parameters: A list of values for `?`, or a dictionary of values for `$name`.
            write: Allow statements that change the warehouse or write files.
        """
        from yeti_db.upkeep import sql

        with self._session.writing() if write else self._session.reading() as con:
            return sql.query(con, query, parameters, write=write)

    def sql_batches(self, query: str, parameters: Any = None, *, write: bool = False) -> Generator[pd.DataFrame]:
        """Run SQL as `sql` does, and yield its rows as one or more frames, so that they need not fit in memory.

        The warehouse is open until the last frame has been taken. With `write`, the change is saved before the first.
        """
        from yeti_db.upkeep import sql

        return sql.batches(self._session, query, parameters, write=write)

    def status(self, name: str | None = None) -> pd.DataFrame:
        """List every load, build and network, and whether it is fresh.

        Args:
            name: Show instead all that is recorded about this one load or network.
        """
        from yeti_db.upkeep.status import details, overview

        with self._session.reading() as con:
            return overview(con) if name is None else details(con, name)

    def remove(self, name: str, kind: str | None = None, *, rewrite: bool = True) -> pd.DataFrame:
        """Remove a network or a load, with all rows that belong to it.

        Args:
            name: What to remove.
            kind: `network`, `expression` and so on, where two things share the name.
            rewrite: Write the file anew, so that no byte of the data stays. Otherwise `purge` does that later.
        """
        import pandas as pd

        from yeti_db.upkeep.remove import remove

        with self._session.working() as db:
            return pd.DataFrame({"removed": [name], "kind": [remove(db, name, kind, rewrite=rewrite)]})

    def purge(self) -> None:
        """Write the file anew and delete what interrupted commands left, so that no byte of removed data stays."""
        from yeti_db.upkeep.remove import purge

        with self._session.working() as db:
            purge(db)

    def demo(self, folder: str | Path = "yeti-demo", seed: int = 1) -> pd.DataFrame:
        """Simulate inputs, then load, build and analyze them. Return the planted processes beside those found.

        Args:
            folder: Where to write the simulated files.
            seed: The seed of the simulation.
        """
        from yeti_db.demo import demo

        return demo(Path(folder), self, seed)
